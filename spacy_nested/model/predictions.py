"""Holds the predictions for a batch as arrays, so that Python need not loop over them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ..spans.mentions import Mention

# An array holds this where a `Mention` holds None.
MISSING = -1


class MentionArrays(NamedTuple):
    """Holds many `Mention`s, as one (n_mentions,) array for their owners and one for each field.

    A mention's owner is the index of the segment, or later of the Doc, that it lies in. Its offsets
    count from the start of its owner.
    """

    owners: NDArray[numpy.int64]
    starts: NDArray[numpy.int64]
    ends: NDArray[numpy.int64]
    labels: NDArray[numpy.int64]
    scores: NDArray[numpy.float64]
    anchors: NDArray[numpy.int64]
    kinds: NDArray[numpy.int64]
    subtypes: NDArray[numpy.int64]
    head_starts: NDArray[numpy.int64]
    head_ends: NDArray[numpy.int64]

    @classmethod
    def from_rows(cls, rows: NDArray[numpy.int64], scores: NDArray[Any]) -> "MentionArrays":
        """Read rows of (owner, start, end, label, anchor), which is how decoders write them."""
        columns: list[Any] = [*rows.T[:4], scores.astype(numpy.float64), rows[:, 4]]
        return cls(*columns, *numpy.full((len(cls._fields) - len(columns), len(rows)), MISSING))

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[Mention]]) -> "MentionArrays":
        """Read a list of predictions for each owner."""
        rows = [
            (owner, *[MISSING if value is None else value for value in mention])
            for owner, mentions in enumerate(lists)
            for mention in mentions
        ]
        exact = cls(*numpy.array(rows, dtype=numpy.float64).reshape(-1, len(cls._fields)).T)
        return cls._make(field.astype(numpy.int64) for field in exact)._replace(scores=exact.scores)

    @classmethod
    def join(cls, parts: Sequence["MentionArrays"]) -> "MentionArrays":
        if len(parts) == 1:
            return parts[0]
        return cls(*map(numpy.concatenate, zip(*parts, strict=True)))

    def select(self, rows: NDArray[Any]) -> "MentionArrays":
        """Take some of the mentions, by their indices or by a mask."""
        return MentionArrays(*(field[rows] for field in self))

    def deduplicate(self, *keys: NDArray[numpy.int64]) -> "MentionArrays":
        """Keep the most confident of the mentions that agree in all these keys."""
        order = numpy.lexsort((self.anchors, self.scores, *keys))
        table = numpy.stack(keys)[:, order]
        is_last = numpy.ones(len(order), dtype=bool)
        is_last[:-1] = (table[:, 1:] != table[:, :-1]).any(axis=0)
        return self.select(order[is_last])

    def to_lists(self, n_owners: int) -> list["MentionList"]:
        """Give the predictions of each owner, in the order that they have here."""
        found = self.select(self.owners.argsort(kind="stable"))
        columns = [*(field.tolist() for field in found[1:5]), *map(_with_none, found[5:])]
        bounds = found.owners.searchsorted(numpy.arange(n_owners + 1)).tolist()
        return [MentionList(columns, slice(start, end)) for start, end in pairwise(bounds)]


class MentionList(Sequence[Mention]):
    """Some rows of a table that has a column for each field of `Mention`.

    Span groups are written from the columns, since a tuple for each mention would cost a twentieth
    of the time, most of it in garbage collection.
    """

    def __init__(self, columns: Sequence[list[Any]], rows: slice) -> None:
        self._columns, self._rows = columns, rows

    @classmethod
    def columns_of(cls, mentions: Sequence[Mention]) -> Any:
        """Make one `Mention` whose fields are lists, with a value for each of these mentions."""
        if isinstance(mentions, cls):
            return Mention._make([column[mentions._rows] for column in mentions._columns])
        return Mention._make([m[i] for m in mentions] for i in range(len(Mention._fields)))

    def __len__(self) -> int:
        return self._rows.stop - self._rows.start

    def __iter__(self) -> Iterator[Mention]:
        # This is `Mention._make`, without a call to Python for each mention.
        return map(tuple.__new__, repeat(Mention), zip(*self.columns_of(self), strict=True))

    def __getitem__(self, index: Any) -> Any:
        rows = range(self._rows.start, self._rows.stop)[index]
        if isinstance(rows, range):
            return list(self)[index]
        return Mention._make(column[rows] for column in self._columns)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)


def _with_none(values: NDArray[numpy.int64]) -> list[int | None]:
    if values.min(initial=0) > MISSING:
        return values.tolist()
    boxed = values.astype(object)
    boxed[values == MISSING] = None
    return boxed.tolist()


def soften(probability: Any, temperature: float) -> Any:
    """Divide the log-odds of a probability, or of an array of them, by `temperature`.

    This calibrates an overconfident network.
    Softening with the reciprocal of the temperature undoes this.
    """
    if temperature == 1:
        return probability
    right, wrong = probability ** (1 / temperature), abs(1 - probability) ** (1 / temperature)
    return right / (right + wrong)
