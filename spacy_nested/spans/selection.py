"""Filters a span group, and keeps all that each span carries with it."""

from collections.abc import Collection, Iterable
from copy import deepcopy

import numpy
from spacy.tokens import SpanGroup

from .groups import SPAN_ATTRS, read_attr, read_marks
from .mentions import KINDS


def select(
    spans: SpanGroup,
    *,
    kinds: Iterable[str] | None = None,
    labels: Iterable[str] | None = None,
    subtypes: Iterable[str] | None = None,
    threshold: float | None = None,
) -> SpanGroup:
    """Make a new group of the spans with one of these kinds, labels and subtypes, and this score.

    The new group has the attributes of the old one, which is left as it was. A rule's span among
    the predicted ones passes every threshold, and matches no kind or subtype.
    """
    if not isinstance(spans, SpanGroup):
        raise TypeError(
            f"select takes a span group, and got a {type(spans).__name__}. "
            "Pass doc.spans['nested']."
        )
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"select: the threshold is {threshold}. Give a probability from 0 to 1.")
    marks, attrs = read_marks(spans), spans.attrs
    conditions = {"kind": kinds, "label": labels, "subtype": subtypes}
    wanted = {field: _as_set(names) for field, names in conditions.items() if names is not None}
    known = {
        "kind": KINDS,
        "label": attrs.get("known_labels"),
        "subtype": attrs.get("known_subtypes"),
    }
    for field, names in wanted.items():
        if (choices := known[field]) is not None:
            present = {getattr(mark, field) for mark in marks} - {None}
            require_known(field, names, {*choices, *present}, caller="select")
    for attr, condition in ("kinds", kinds), ("subtypes", subtypes), ("scores", threshold):
        if condition is not None and attr not in attrs and marks:
            raise _explain_missing(attr, is_predicted="scores" in attrs)
    chosen = [
        i
        for i, mark in enumerate(marks)
        if all(getattr(mark, field) in names for field, names in wanted.items())
        and _reaches(mark.score, threshold)
    ]
    return _take(spans, chosen)


def require_known(field: str, names: Iterable[str], known: Collection[str], *, caller: str) -> None:
    """Refuse a label, kind or subtype that a pipeline does not have, and list those that it has."""
    if unknown := sorted(set(names) - set(known)):
        raise ValueError(
            f"{caller}: {unknown[0]!r} is not a {field} of this pipeline. "
            f"Choose from {', '.join(sorted(known))}."
        )


def _as_set(names: Iterable[str]) -> set[str]:
    return {names} if isinstance(names, str) else set(names)


def _explain_missing(attr: str, *, is_predicted: bool) -> ValueError:
    if is_predicted:
        return ValueError(
            f"select: these mentions have no {attr}, because their pipeline did not learn any. "
            f"Leave out `{attr}`, or use a pipeline that was trained on data with {attr}."
        )
    return ValueError(
        f"select: these spans have no {attr}. spaCy drops a group's attrs in Doc.from_docs, and "
        "when a list or a span ruler's matches are assigned to its key. Select before that step, "
        "or run the pipeline on the Doc again."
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
