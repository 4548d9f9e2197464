"""Writes predictions to a Doc."""

from collections.abc import Sequence
from typing import Any

import numpy
from spacy.tokens import Doc, Span, SpanGroup

from .mentions import KINDS, Prediction

FLAT_VIEWS = ("outermost", "innermost")


def make_group(
    doc: Doc,
    predictions: Sequence[Prediction],
    *,
    spans_key: str,
    label_hashes: Sequence[int],
    with_anchors: bool,
    with_kinds: bool,
) -> SpanGroup:
    """Make a span group of the predictions, in their order."""
    attrs: dict[str, Any] = {"scores": numpy.array([p.score for p in predictions], dtype="float32")}
    if with_anchors:
        attrs["anchors"] = [p.anchor for p in predictions]
    if with_kinds:
        attrs["kinds"] = [None if p.kind is None else KINDS[p.kind] for p in predictions]
    spans = [Span(doc, p.start, p.end, label_hashes[p.label]) for p in predictions]
    return SpanGroup(doc, name=spans_key, attrs=attrs, spans=spans)


def merge_groups(predicted: SpanGroup, earlier: SpanGroup) -> SpanGroup:
    """Add the spans of an earlier component to the predicted ones. They get no score.

    The result is sorted by start, then longest first, then by label. A span that is in both groups
    keeps its score, and takes the earlier component's id.
    """
    spans = {_key(span): span for span in (*predicted, *earlier)}
    rows = {_key(span): i for i, span in enumerate(predicted)}
    keys = sorted(spans)
    attrs: dict[str, Any] = {
        name: [values[rows[key]] if key in rows else None for key in keys]
        for name, values in predicted.attrs.items()
    }
    attrs["scores"] = numpy.array(attrs["scores"], dtype="float32")  # None becomes NaN.
    ordered = [spans[key] for key in keys]
    return SpanGroup(predicted.doc, name=predicted.name, attrs=attrs, spans=ordered)


def _key(span: Span) -> tuple[int, int, str]:
    return span.start, -span.end, span.label_


def write_ents(
    doc: Doc, predictions: Sequence[Prediction], *, view: str, labels: Sequence[str]
) -> None:
    """Replace `doc.ents` with the longest, or shortest, mentions that do not overlap.

    Between equally long ones, the higher score wins.
    """
    sign = -1 if view == "outermost" else 1
    taken = numpy.zeros(len(doc), dtype=bool)
    ents = []
    for p in sorted(predictions, key=lambda p: (sign * (p.end - p.start), -p.score)):
        if not taken[p.start : p.end].any():
            taken[p.start : p.end] = True
            ents.append(Span(doc, p.start, p.end, labels[p.label]))
    doc.set_ents(ents)
