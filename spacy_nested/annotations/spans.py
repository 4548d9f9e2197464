"""Writes predictions to a Doc."""

from collections.abc import Sequence

import numpy
from spacy.tokens import Doc, Span, SpanGroup

from ..mentions import Prediction

FLAT_VIEWS = ("outermost", "innermost")


def write_spans(
    doc: Doc,
    predictions: Sequence[Prediction],
    *,
    spans_key: str,
    labels: Sequence[str],
    with_anchors: bool,
) -> None:
    """Replace the group with a new one: by start, then longest first, then label."""
    ordered = sorted(predictions, key=lambda p: (p.start, -p.end, labels[p.label]))
    attrs: dict[str, object] = {"scores": numpy.array([p.score for p in ordered], dtype="float32")}
    if with_anchors:
        attrs["anchors"] = [p.anchor for p in ordered]
    spans = [Span(doc, p.start, p.end, labels[p.label]) for p in ordered]
    doc.spans[spans_key] = SpanGroup(doc, name=spans_key, attrs=attrs, spans=spans)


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
