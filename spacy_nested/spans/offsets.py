"""Expresses gold spans as character offsets into the text that the pipeline sees."""

from collections.abc import Callable

from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc
from spacy.training import Example

from .mentions import Extent, MentionKey


def text_of(doc: Doc) -> str:
    """Give `doc.text` without making a Token for each word."""
    strings, rows = doc.vocab.strings, doc.to_array([ORTH, SPACY]).tolist()
    return "".join([strings[orth] + " " if space else strings[orth] for orth, space in rows])


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Move offsets inwards past any white space. If nothing is left, start >= end."""
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def gold_char_spans(example: Example, spans_key: str) -> list[MentionKey]:
    """List the distinct gold spans in order. As in spaCy, the texts may differ in white space."""
    gold = example.reference.spans[spans_key]
    spans = sorted({MentionKey(span.start_char, span.end_char, span.label_) for span in gold})
    return project_spans(example, spans)


def project_spans(example: Example, spans: list[MentionKey]) -> list[MentionKey]:
    """Move spans from the reference's text to the predicted Doc's, and sort the distinct ones."""
    place = map_offsets(example)
    return sorted({MentionKey(*place(start, end), label) for start, end, label in spans})


def map_offsets(example: Example) -> Callable[[int, int], Extent]:
    """Make the function that moves an extent from the reference's text to the predicted Doc's."""
    source, target = text_of(example.reference), text_of(example.predicted)
    if source == target:
        return lambda start, end: (start, end)
    if "".join(source.lower().split()) != "".join(target.lower().split()):
        raise ValueError(
            f"An example's reference ({source[:40]!r}...) and predicted Doc ({target[:40]!r}...) "
            "hold different texts. Make both from the same text."
        )
    moved = dict(zip(_visible(source), _visible(target), strict=False))

    def place(start: int, end: int) -> Extent:
        inside = [moved[i] for i in range(start, end) if i in moved]
        return (inside[0], inside[-1] + 1) if inside else (0, 0)

    return place


def _visible(text: str) -> list[int]:
    return [i for i, character in enumerate(text) if not character.isspace()]
