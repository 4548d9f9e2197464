"""Trains the teachers of `general`, and pools all that they say about each passage."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from tqdm import tqdm

from spacy_nested.spans.examples import cut_example
from spacy_nested.spans.groups import read_gold, read_marks
from spacy_nested.spans.mentions import Mark
from spacy_nested.training.distillation.passages import SPANS_KEY, Passage

from ..bundling import read_split
from ..pooling import pool_marks
from .encoder import encode_missing, read_encoded
from .merging import describe, find_names, resolve_rivals
from .names import NamedPassage
from .tagger import NameTagger, train_tagger
from .teacher import train_teacher

GOLD_LENGTH = 150
_BATCH_SIZE = 64


def label_general(
    texts: Sequence[str],
    named: Sequence[NamedPassage],
    earlier: Mapping[str, list[Mark]],
    parser: str,
    folder: Path,
) -> tuple[list[Passage], list[Passage]]:
    """Label the texts, and give GUM's training documents their heads and subtypes.

    named: Those of the texts that have gold names.
    earlier: What a fine-tuned transformer found in the texts that it has labelled.
    folder: Keeps the encoded passages and the teachers, so that a stopped run resumes.
    """
    blank = spacy.blank("en")
    pieces, docs = prepare_teacher(blank, texts, parser, folder)
    if not (folder / "tagger.pt").exists():
        cased = [passage for passage in named if not passage.text.islower()]
        torch.save(train_tagger(cased, [docs[x.text] for x in cased]), folder / "tagger.pt")
    teacher = spacy.load(folder / "teacher", vocab=blank.vocab)
    tagger = torch.load(folder / "tagger.pt", weights_only=False)
    names = {passage.text: passage.names for passage in named}
    labelled = []
    for doc, marks in _predict(teacher, [docs[text] for text in texts]):
        text = doc.text
        marks = pool_marks([marks, earlier[text]], lowest=0.1) if text in earlier else marks
        found = find_names(doc, tagger, names.get(text, ()))
        marks = describe(doc, resolve_rivals(doc, marks), found, is_gold=False)
        labelled.append(Passage(text, marks))
    return labelled, [_describe_gold(some, docs, tagger) for some in pieces]


def prepare_teacher(
    blank: Language, texts: Sequence[str], parser: str, folder: Path
) -> tuple[list[list[Doc]], dict[str, Doc]]:
    """Encode the texts and GUM, and train GUM's teacher, as far as the folder lacks those.

    The results are the pieces of each of GUM's documents, and the encoded Doc of each text.
    """
    gum = read_split(blank, "gum", "train")
    pieces = [[x.reference for x in cut_example(Example(doc, doc), GOLD_LENGTH)] for doc in gum]
    gold = [piece for some in pieces for piece in some]
    encode_missing(parser, [*(piece.text for piece in gold), *texts], folder / "encoded")
    docs = {doc.text: doc for doc in read_encoded(folder / "encoded", blank.vocab)}
    if not (folder / "teacher").exists():
        train_teacher([Example(docs[x.text], x) for x in gold]).to_disk(folder / "teacher")
    return pieces, docs


def _predict(teacher: Language, docs: Sequence[Doc]) -> Iterator[tuple[Doc, list[Mark]]]:
    for batch in minibatch(tqdm(docs, mininterval=30), _BATCH_SIZE):
        for doc in teacher.pipe(batch):
            yield doc, read_marks(doc.spans.pop(SPANS_KEY))


def _describe_gold(pieces: Sequence[Doc], docs: Mapping[str, Doc], tagger: NameTagger) -> Passage:
    """Describe a document's mentions as the passages' are, so that all follow one convention."""
    text, marks = "", []
    for piece in pieces:
        doc, gold = docs[piece.text], read_gold(piece.spans[SPANS_KEY])
        described = describe(doc, gold, find_names(doc, tagger, ()), is_gold=True)
        marks += [mark.shift(len(text)) for mark in described]
        text += piece.text
    return Passage(text, marks)
