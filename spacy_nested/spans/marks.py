"""Reads the spans of any component into `Mark`s, which are plain values that outlive their Doc."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from math import isnan
from typing import Any, NamedTuple

from spacy.tokens import Span, SpanGroup

from .offsets import CharSpan

# The attributes of a span group that hold one value for each span.
SPAN_ATTRS = ("scores", "anchors", "kinds", "weights")


class Mark(NamedTuple):
    """A mark is a `CharSpan` with all that a page or a table shows about the mention.

    score: The probability, or None for gold and for a span that a rule added.
    anchor: The character offsets of the head word.
    error: The type of error, if evaluation has found one.
    kind: "name", "nominal" or "pronoun".
    """

    start: int
    end: int
    label: str
    score: float | None = None
    anchor: tuple[int, int] | None = None
    error: str | None = None
    kind: str | None = None

    @property
    def span(self) -> CharSpan:
        return CharSpan(self.start, self.end, self.label)

    def shift(self, distance: int) -> "Mark":
        """Move the mention and its anchor by a number of characters."""
        anchor = self.anchor and (self.anchor[0] + distance, self.anchor[1] + distance)
        return self._replace(start=self.start + distance, end=self.end + distance, anchor=anchor)


def read_marks(spans: SpanGroup | Iterable[Span]) -> list[Mark]:
    """Make a `Mark` of each span, in order, with the score, anchor and kind that its group has."""
    if not isinstance(spans, SpanGroup):
        return [Mark(span.start_char, span.end_char, span.label_) for span in spans]
    columns = read_scores(spans), read_attr(spans, "anchors"), read_attr(spans, "kinds")
    marks = []
    for span, score, head, kind in zip(spans, *columns, strict=True):
        token = None if head is None else span.doc[int(head)]
        anchor = None if token is None else (token.idx, token.idx + len(token))
        marks.append(Mark(span.start_char, span.end_char, span.label_, score, anchor, kind=kind))
    return marks


def read_scores(group: SpanGroup) -> list[float | None]:
    """List the score of each span, with None for a span that has no score."""
    scores = read_attr(group, "scores")
    return [None if score is None or isnan(score) else float(score) for score in scores]


def read_attr(group: SpanGroup, name: str) -> list[Any]:
    """List each span's value of a group attribute, with None for a span that has no value.

    spaCy's `span_ruler` appends spans to a group and leaves its attributes as they are, so a
    short list belongs to the first spans. Any other edit that can be seen here is refused.
    """
    if group.attrs.get(name) is None:
        return [None] * len(group)
    values = list(group.attrs[name])
    if len(values) > len(group) or (len(values) < len(group) and _has_shifted(group, name)):
        raise ValueError(
            f"The span group has {len(group)} spans but {len(values)} {name}: spans were removed "
            f"or put in front after it was predicted. Filter with spacy_nested.select, and add "
            f"spans at the end; or update attrs[{name!r}] too."
        )
    return values + [None] * (len(group) - len(values))


def _has_shifted(group: SpanGroup, name: str) -> bool:
    """Tell whether spans were put before those that the group's attributes describe."""
    # The sum `rules + predicted` takes its name from `rules` and its attributes from `predicted`.
    namesake = group.doc.spans.get(group.name)
    if namesake and name not in namesake.attrs:
        return True
    anchors = group.attrs.get("anchors")
    pairs = zip(group, () if anchors is None else anchors, strict=False)
    return any(head is not None and not span.start <= head < span.end for span, head in pairs)


def uncrossed(cuts: Sequence[int], marks: Iterable[Mark]) -> list[int]:
    """Keep those of the sorted offsets that are not inside a mention."""
    inside = {
        i
        for mark in marks
        for i in range(bisect_right(cuts, mark.start), bisect_left(cuts, mark.end))
    }
    return [cut for i, cut in enumerate(cuts) if i not in inside]


def divide(marks: Iterable[Mark], starts: Sequence[int]) -> list[list[Mark]]:
    """Share mentions out among the stretches of a text that begin at `starts`, the first at 0.

    The offsets of each mention then count from the start of its stretch.
    """
    parts: list[list[Mark]] = [[] for _ in starts]
    for mark in marks:
        i = bisect_right(starts, mark.start) - 1
        parts[i].append(mark.shift(-starts[i]))
    return parts
