"""Measures the best recall that each algorithm could reach on raw text by default."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.training import Example

from ...component.pipe import NestedMentions, list_factories
from ...spans.alignment import Cause
from ...spans.offsets import trim
from ...spans.text.tokenizer import FINE_TOKENIZER, make_fine_tokenizer
from ...spans.text.tokenizing import tokenize
from .corpus import Corpus, Excerpt, Finding, report


class Ceilings(NamedTuple):
    """Holds each factory's best possible recall, and findings about the mentions that it loses."""

    recall: dict[str, float]
    findings: list[Finding]


def measure_ceilings(corpus: Corpus, nlp: Language, spans_key: str) -> Ceilings:
    """Align the gold as training does, and count the mentions that each algorithm loses."""
    annotated = [document for document in corpus.documents if document.spans]
    examples = [Example(tokenize(nlp, each.text), each.doc) for each in annotated]
    labels = sorted({span.label_ for _, span in corpus.mentions()} - {""})
    recall: dict[str, float] = {}
    findings: list[Finding] = []
    for factory in list_factories() if labels else ():
        component = _untrained(factory, spans_key, labels)
        lost: dict[Cause, list[Excerpt]] = defaultdict(list)
        n_gold = 0
        for document, example in zip(annotated, examples, strict=True):
            alignment = component.align(example)
            n_gold += alignment.n_gold
            for span, cause in alignment.problems.items():
                lost[cause].append(Excerpt(document, *span))
        if not recall:  # These findings are the same for every factory.
            findings += _shared_findings(lost, nlp)
        recall[factory] = 1 - sum(map(len, lost.values())) / n_gold
        findings += report(
            lost[Cause.UNREPRESENTABLE],
            f"Mentions beyond {factory}",
            f"They are {component.decoder_limits}.",
        )
    return Ceilings(recall, findings)


def _untrained(factory: str, spans_key: str, labels: list[str]) -> NestedMentions:
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(factory, config={"spans_key": spans_key})
    assert isinstance(component, NestedMentions)
    doc = nlp.make_doc("word")
    doc.spans[spans_key] = []
    component.initialize(lambda: [Example(doc, doc)], labels=labels)
    return component


def _shared_findings(lost: dict[Cause, list[Excerpt]], nlp: Language) -> Iterator[Finding]:
    inside = lost[Cause.INSIDE_TOKEN]
    advice = "A finer tokenizer would not help. Check the boundaries."
    if n_reached := _count_reached_by_fine_tokens(inside, nlp):
        advice = (
            f'{n_reached} of them can be reached with @tokenizers = "{FINE_TOKENIZER}" in the '
            "config's [nlp.tokenizer]. Check the boundaries of any others."
        )
    yield from report(inside, "Mentions that the tokenizer cannot reach", advice)
    yield from report(
        lost[Cause.ACROSS_SENTENCES],
        "Mentions that cross a sentence boundary that the components would guess",
        "Set sentences that keep them whole, with an earlier component.",
    )
    yield from report(
        lost[Cause.OVER_WINDOW],
        "Mentions longer than the default window",
        "Raise the model's setting `window`, or check their boundaries.",
    )


def _count_reached_by_fine_tokens(excerpts: list[Excerpt], nlp: Language) -> int:
    tokenize_finely = make_fine_tokenizer()(nlp)
    edges = {}
    for document in {excerpt.document for excerpt in excerpts}:
        tokens = tokenize_finely(document.text)
        edges[document] = {edge for t in tokens for edge in (t.idx, t.idx + len(t))}
    extents = (
        (excerpt, trim(excerpt.document.text, excerpt.start, excerpt.end)) for excerpt in excerpts
    )
    return len(
        [excerpt for excerpt, extent in extents if edges[excerpt.document].issuperset(extent)]
    )
