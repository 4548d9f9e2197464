"""Mentions as plain offsets, and how they nest. Ends are exclusive everywhere."""

from collections.abc import Sequence
from typing import NamedTuple

# How reports group mentions by their tokens: each group's name, and the most that it holds.
LENGTH_GROUPS = {"1": 1, "2-3": 3, "4-8": 8, "9-20": 20, "21-50": 50, "over 50": float("inf")}

# How a mention refers to its entity: "Lyon", "the city" or "it".
KINDS = ("name", "nominal", "pronoun")


class Mention(NamedTuple):
    """Token offsets and the index of a label."""

    start: int
    end: int
    label: int

    @property
    def length(self) -> int:
        return self.end - self.start


class Prediction(NamedTuple):
    """A mention with its probability and, if the algorithm finds one, its head token."""

    start: int
    end: int
    label: int
    score: float
    anchor: int | None = None


def length_group(n_tokens: int) -> str:
    return next(name for name, most in LENGTH_GROUPS.items() if n_tokens <= most)


def find_parents(extents: Sequence[tuple[int, int]]) -> list[int | None]:
    """For each (start, end), the index of the shortest other extent that contains it.

    Equal extents form a chain, the first outermost. Of two that cross, neither is the parent.
    """
    parents: list[int | None] = [None] * len(extents)
    still_open: list[int] = []
    for i in sorted(range(len(extents)), key=lambda i: (extents[i][0], -extents[i][1])):
        start, end = extents[i]
        still_open = [j for j in still_open if extents[j][1] > start]
        parents[i] = min(
            (j for j in reversed(still_open) if extents[j][1] >= end),
            key=lambda j: extents[j][1] - extents[j][0],
            default=None,
        )
        still_open.append(i)
    return parents


def find_depths(extents: Sequence[tuple[int, int]]) -> list[int]:
    """1 for an outermost extent, and for any other, one more than its parent's."""
    parents, depths = find_parents(extents), [1] * len(extents)
    for i in sorted(range(len(extents)), key=lambda i: (extents[i][0], -extents[i][1])):
        if (parent := parents[i]) is not None:
            depths[i] = depths[parent] + 1
    return depths
