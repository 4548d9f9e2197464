"""Expresses gold spans as character offsets into the text that the pipeline sees."""

from typing import NamedTuple

from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from spacy.training import Example


class CharSpan(NamedTuple):
    """A span identifies a mention by its character offsets and the name of its label."""

    start: int
    end: int
    label: str


def text_of(doc: Doc) -> str:
    """Give `doc.text` without making a Token for each word."""
    strings, rows = doc.vocab.strings, doc.to_array([ORTH, SPACY]).tolist()
    return "".join([strings[orth] + " " if space else strings[orth] for orth, space in rows])


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Move offsets inwards past any white space. If nothing is left, start >= end."""
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def gold_char_spans(example: Example, spans_key: str) -> list[CharSpan]:
    """List the distinct gold spans in order. As in spaCy, the texts may differ in white space."""
    gold = example.reference.spans[spans_key]
    spans = sorted({CharSpan(span.start_char, span.end_char, span.label_) for span in gold})
    return project_spans(example, spans)


def project_spans(example: Example, spans: list[CharSpan]) -> list[CharSpan]:
    """Move spans from the reference's text to the predicted Doc's, and sort the distinct ones."""
    return sorted(set(move_spans(example, spans)))


def move_spans(example: Example, spans: list[CharSpan]) -> list[CharSpan]:
    """Move each span from the reference's text to the predicted Doc's."""
    if not spans:
        return []
    source, target = text_of(example.reference), text_of(example.predicted)
    if source == target:
        return spans
    if "".join(source.lower().split()) != "".join(target.lower().split()):
        raise ValueError(
            f"An example's reference ({source[:40]!r}...) and predicted Doc ({target[:40]!r}...) "
            "hold different texts. Make both from the same text."
        )
    moved = dict(zip(_visible(source), _visible(target), strict=False))
    projected = []
    for start, end, label in spans:
        inside = [moved[i] for i in range(start, end) if i in moved]
        projected.append(
            CharSpan(inside[0], inside[-1] + 1, label) if inside else CharSpan(0, 0, label)
        )
    return projected


def _visible(text: str) -> list[int]:
    return [i for i, character in enumerate(text) if not character.isspace()]
