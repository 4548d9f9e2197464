"""Turns the mentions that were found in segments into each Doc's predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy

from ..model.calibration import soften
from ..model.predictions import MISSING, PredictionArrays
from ..spans.mentions import Prediction
from ..spans.text.segments import Segments
from ..spans.text.tokens import TokenTable


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The settings that choose among the decoded mentions, and calibrate their scores."""

    labels: Sequence[str]
    threshold: float
    label_thresholds: Mapping[str, float]
    temperature: float
    one_label_per_span: bool

    @property
    def raw_thresholds(self) -> list[float]:
        """Each label's threshold, on the scale of the network's own scores."""
        thresholds = (self.label_thresholds.get(label, self.threshold) for label in self.labels)
        return [soften(threshold, 1 / self.temperature) for threshold in thresholds]

    def apply(self, found: PredictionArrays) -> PredictionArrays:
        if self.label_thresholds:
            found = found.select(found.scores >= numpy.array(self.raw_thresholds)[found.labels])
        if self.one_label_per_span:
            found = found.deduplicate(found.ends, found.starts, found.owners)
        return found._replace(scores=soften(found.scores, self.temperature))


def place_in_docs(
    found: PredictionArrays, segments: Segments, tokens: TokenTable, selection: Selection
) -> list[list[Prediction]]:
    """Give each Doc's predictions in its own offsets: by start, then longest first, then label."""
    found = selection.apply(found.select(segments.owns(found.owners, found.starts, found.ends)))
    firsts, words = segments.firsts[found.owners], segments.words
    starts, lasts = words[firsts + found.starts], words[firsts + found.ends - 1]
    docs = tokens.doc_of(starts)
    zeros = tokens.doc_starts[docs]
    anchors = numpy.where(found.anchors == MISSING, MISSING, words[firsts + found.anchors] - zeros)
    found = found._replace(
        owners=docs, starts=starts - zeros, ends=lasts + 1 - zeros, anchors=anchors
    )
    alphabetical = sorted(selection.labels)
    ranks = numpy.array([alphabetical.index(label) for label in selection.labels])
    order = numpy.lexsort((ranks[found.labels], -lasts, starts))
    return found.select(order).to_lists(len(tokens.docs))
