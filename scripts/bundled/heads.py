"""Teaches a finished pipeline to give heads, and leaves its mentions and scores as they are."""

import re
from random import Random
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Adam, warmup_linear

from spacy_nested.component.bridge import get_shim
from spacy_nested.spans.examples import cut_example
from spacy_nested.spans.groups import make_group, read_gold

_N_EPOCHS, _BATCH_SIZE = 8, 16
# These are no part of a bare name. A parser takes them for proper nouns.
_TITLE = re.compile(
    r"(?:mrs?|ms|miss|dr|sir|lady|lord|madame|monsieur|captain|colonel|general|major|aunt|uncle|"
    r"king|queen|prince|princess|father|mother|professor|judge|squire|master|old|young)\.?"
)


def add_heads(nlp: Language, gold: list[Doc], parser: str) -> None:
    """Train only the layer for heads, on the heads that a parser gives to the gold mentions."""
    pieces = [x.reference for doc in gold for x in cut_example(Example(doc, doc), 1)]
    pieces = [piece for piece in pieces if any(len(span) > 1 for span in piece.spans["nested"])]
    parses = spacy.load(parser, exclude=["ner", "lemmatizer"]).pipe(x.text for x in pieces)
    for piece, parsed in zip(pieces, parses, strict=True):
        marks = []
        for mark in read_gold(piece.spans["nested"]):
            span = parsed.char_span(mark.start, mark.end, alignment_mode="expand")
            assert span is not None
            head = _find_head(span)
            is_inside = mark.start <= head.start_char and head.end_char <= mark.end
            marks.append(
                mark._replace(head=(head.start_char, head.end_char) if is_inside else None)
            )
        piece.spans["nested"] = make_group(piece, marks)
    examples = [Example(nlp.make_doc(piece.text), piece) for piece in pieces]
    pipe: Any = nlp.get_pipe("anchor_region")
    shim, random = get_shim(pipe.model), Random(0)
    assert shim.ensemble is not None
    for name, parameter in shim.ensemble.named_parameters():
        parameter.requires_grad_(".attributes.heads." in name)
    stream = (x for _ in range(_N_EPOCHS) for x in random.sample(examples, len(examples)))
    batches = list(minibatch(stream, _BATCH_SIZE))
    rates: Any = warmup_linear(0.01, 20, len(batches))
    optimizer = Adam(rates)
    for batch in batches:
        pipe.update(batch, sgd=optimizer)
        optimizer.step_schedules()
    with torch.no_grad():
        for parameter in shim.ensemble.parameters():
            parameter.copy_(parameter.half())


def _find_head(span: Span) -> Span:
    """Take the root, and if that is a proper noun, the rest of its name without any title."""
    doc, root = span.doc, span.root
    start = root.i
    while root.pos_ == "PROPN" and start > span.start:
        before = doc[start - 1]
        if before.pos_ != "PROPN" or _TITLE.fullmatch(before.lower_):
            break
        start -= 1
    return doc[start : root.i + 1]
