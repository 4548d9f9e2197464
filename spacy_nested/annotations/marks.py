"""Spans from any component as plain values, which outlive their Doc."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Span, SpanGroup

from .offsets import CharSpan


class Mark(NamedTuple):
    """A mention in characters, with what is known of it."""

    start: int
    end: int
    label: str
    score: float | None = None
    anchor: tuple[int, int] | None = None
    error: str | None = None  # the type of error, if evaluation has found one
    kind: str | None = None  # "name", "nominal" or "pronoun"

    @property
    def span(self) -> CharSpan:
        return CharSpan(self.start, self.end, self.label)


def read_marks(spans: SpanGroup | Iterable[Span]) -> list[Mark]:
    scores, anchors = read_attr(spans, "scores"), read_attr(spans, "anchors")
    kinds = read_attr(spans, "kinds")
    marks = []
    for i, span in enumerate(spans):
        score = None if scores is None else float(scores[i])
        token = None if anchors is None or anchors[i] is None else span.doc[int(anchors[i])]
        anchor = None if token is None else (token.idx, token.idx + len(token))
        kind = None if kinds is None else kinds[i]
        marks.append(Mark(span.start_char, span.end_char, span.label_, score, anchor, kind=kind))
    return marks


def read_attr(spans: SpanGroup | Iterable[Span], name: str) -> Sequence[Any] | None:
    """A group's value for each of its spans, if it has them."""
    if not isinstance(spans, SpanGroup) or spans.attrs.get(name) is None:
        return None
    values = spans.attrs[name]
    if len(values) != len(spans):
        raise ValueError(
            f"The span group has {len(spans)} spans but {len(values)} {name}: it was edited "
            f"after it was predicted. Update attrs[{name!r}] too, or remove it."
        )
    return values


def uncrossed(cuts: Sequence[int], marks: Iterable[Mark]) -> list[int]:
    """Those of the sorted offsets that are not inside a mention."""
    inside = {
        i
        for mark in marks
        for i in range(bisect_right(cuts, mark.start), bisect_left(cuts, mark.end))
    }
    return [cut for i, cut in enumerate(cuts) if i not in inside]


def divide(marks: Iterable[Mark], starts: Sequence[int]) -> list[list[Mark]]:
    """The mentions of each stretch of a text, in its own offsets. The first starts at 0."""
    parts: list[list[Mark]] = [[] for _ in starts]
    for mark in marks:
        i = bisect_right(starts, mark.start) - 1
        zero = starts[i]
        anchor = mark.anchor and (mark.anchor[0] - zero, mark.anchor[1] - zero)
        parts[i].append(mark._replace(start=mark.start - zero, end=mark.end - zero, anchor=anchor))
    return parts
