"""Holds the predictions for a batch as arrays, so that Python need not loop over them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ..spans.mentions import Prediction

# An array holds this in place of the anchor or kind of a mention that has none.
MISSING = -1


class PredictionArrays(NamedTuple):
    """Holds many `Prediction`s, as one (n_mentions,) array for each field.

    A mention's owner is the index of the segment, or later of the Doc, that it lies in. Its offsets
    and anchor count from the start of its owner.
    """

    owners: NDArray[numpy.int64]
    starts: NDArray[numpy.int64]
    ends: NDArray[numpy.int64]
    labels: NDArray[numpy.int64]
    scores: NDArray[numpy.float64]
    anchors: NDArray[numpy.int64]
    kinds: NDArray[numpy.int64]

    @classmethod
    def from_rows(cls, rows: NDArray[numpy.int64], scores: NDArray[Any]) -> "PredictionArrays":
        """Read rows of (owner, start, end, label, anchor), which is how decoders write them."""
        owners, starts, ends, labels, anchors = rows.T
        kinds = numpy.full(len(rows), MISSING)
        return cls(owners, starts, ends, labels, scores.astype(numpy.float64), anchors, kinds)

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[Prediction]]) -> "PredictionArrays":
        """Read a list of predictions for each owner."""
        rows = [
            (owner, p.start, p.end, p.label, _or_missing(p.anchor), _or_missing(p.kind))
            for owner, predictions in enumerate(lists)
            for p in predictions
        ]
        table = numpy.array(rows, dtype=numpy.int64).reshape(-1, 6)
        scores = numpy.array([p.score for predictions in lists for p in predictions])
        return cls.from_rows(table[:, :5], scores)._replace(kinds=table[:, 5])

    @classmethod
    def join(cls, parts: Sequence["PredictionArrays"]) -> "PredictionArrays":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(numpy.concatenate, zip(*parts, strict=True)))

    def select(self, rows: NDArray[Any]) -> "PredictionArrays":
        """Take some of the mentions, by their indices or by a mask."""
        return PredictionArrays(*(field[rows] for field in self))

    def deduplicate(self, *keys: NDArray[numpy.int64]) -> "PredictionArrays":
        """Keep the most confident of the mentions that agree in all these keys."""
        order = numpy.lexsort((self.anchors, self.scores, *keys))
        table = numpy.stack(keys)[:, order]
        is_last = numpy.ones(len(order), dtype=bool)
        is_last[:-1] = (table[:, 1:] != table[:, :-1]).any(axis=0)
        return self.select(order[is_last])

    def to_lists(self, n_owners: int) -> list[list[Prediction]]:
        """Give a list of predictions for each owner, in the order that they have here."""
        found = self.select(self.owners.argsort(kind="stable"))
        columns = [field.tolist() for field in found[1:5]]
        columns += [_with_none(found.anchors), _with_none(found.kinds)]
        predictions = list(map(Prediction._make, zip(*columns, strict=True)))
        bounds = found.owners.searchsorted(numpy.arange(n_owners + 1)).tolist()
        return [predictions[start:end] for start, end in pairwise(bounds)]


def _or_missing(value: int | None) -> int:
    return MISSING if value is None else value


def _with_none(values: NDArray[numpy.int64]) -> list[int | None]:
    return [None if value == MISSING else value for value in values.tolist()]
