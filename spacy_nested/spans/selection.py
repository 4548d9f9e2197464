"""Filters a span group, and keeps each span's score, anchor and kind with it."""

from collections.abc import Iterable
from copy import deepcopy

import numpy
from spacy.tokens import SpanGroup

from .marks import SPAN_ATTRS, Mark, read_attr, read_marks
from .mentions import KINDS


def select(
    spans: SpanGroup,
    *,
    kinds: Iterable[str] | None = None,
    labels: Iterable[str] | None = None,
    threshold: float | None = None,
) -> SpanGroup:
    """Make a new group of the spans with one of these kinds and labels, and at least this score.

    The new group has the attributes of the old one, which is left as it was. A span without a
    score, such as a rule's, passes every threshold. A span without a kind matches no kind.
    """
    if not isinstance(spans, SpanGroup):
        raise TypeError(
            f"select takes a span group, and got a {type(spans).__name__}. "
            "Pass doc.spans['nested']."
        )
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"select: the threshold is {threshold}. Give a probability from 0 to 1.")
    marks = read_marks(spans)
    wanted_kinds, wanted_labels = _as_set(kinds), _as_set(labels)
    if wanted_kinds is not None:
        _check_kinds(wanted_kinds, spans, marks)
    chosen = [
        i
        for i, mark in enumerate(marks)
        if (wanted_kinds is None or mark.kind in wanted_kinds)
        and (wanted_labels is None or mark.label in wanted_labels)
        and _reaches(mark.score, threshold)
    ]
    return _take(spans, chosen)


def _as_set(names: Iterable[str] | None) -> set[str] | None:
    if names is None:
        return None
    return {names} if isinstance(names, str) else set(names)


def _check_kinds(kinds: set[str], group: SpanGroup, marks: list[Mark]) -> None:
    if unknown := sorted(kinds - set(KINDS)):
        raise ValueError(f"select: {unknown[0]!r} is not a kind. Choose from {', '.join(KINDS)}.")
    if "kinds" not in group.attrs and any(mark.score is not None for mark in marks):
        raise ValueError(
            "select: these mentions have no kinds, because their pipeline did not learn any. "
            "Leave out `kinds`, or use a pipeline that was trained on data with kinds."
        )


def _reaches(score: float | None, threshold: float | None) -> bool:
    if score is None or threshold is None:
        return True
    # Scores are stored as float32, in which 0.7 is a little less than Python's 0.7.
    return bool(numpy.float32(score) >= numpy.float32(threshold))


def _take(group: SpanGroup, indices: list[int]) -> SpanGroup:
    attrs = deepcopy(group.attrs)
    for name in SPAN_ATTRS:
        if attrs.get(name) is not None:
            values = read_attr(group, name)
            attrs[name] = [values[i] for i in indices]
    if attrs.get("scores") is not None:
        # NumPy turns None into NaN. Scores that a user gave as a list keep their precision.
        dtype = getattr(group.attrs["scores"], "dtype", float)
        attrs["scores"] = numpy.array(attrs["scores"], dtype=dtype)
    return SpanGroup(group.doc, name=group.name, attrs=attrs, spans=[group[i] for i in indices])
