"""Defines mentions as plain offsets, and finds how they nest. End offsets are always exclusive.

The networks count tokens and number their labels, so they use `Mention` and `Prediction`. The code
that shows mentions counts characters and names the labels, so it uses `CharSpan` and `Mark` from
`annotations`.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

# Reports group mentions by length. This maps each group's name to its greatest number of tokens.
LENGTH_GROUPS = {"1": 1, "2-3": 3, "4-8": 8, "9-20": 20, "21-50": 50, "over 50": float("inf")}

# A mention's kind says how it refers to its entity: "Lyon", "the city" or "it".
KINDS = ("name", "nominal", "pronoun")
# In `Target.unknown`, this label marks a run of tokens that is unknown for every label.
ANY_LABEL = -1


class Mention(NamedTuple):
    """A mention is identified by its token offsets and the index of its label."""

    start: int
    end: int
    label: int

    @property
    def length(self) -> int:
        return self.end - self.start


class Prediction(NamedTuple):
    """A prediction is a mention in token offsets, with the probability that a model gives it.

    The anchor is the index of a token, and the kind is an index into `KINDS`. Either is None if the
    model does not predict it.
    """

    start: int
    end: int
    label: int
    score: float
    anchor: int | None = None
    kind: int | None = None


class Evidence(NamedTuple):
    """The training data gives each mention a weight from 0 to 1, and maybe an index in `KINDS`."""

    weight: float = 1.0
    kind: int | None = None


class Target(NamedTuple):
    """A target holds all that a head learns from one segment.

    A span that is not among `mentions` is taught as no mention, unless it is unknown. Each entry
    of `unknown` is a run of tokens in which mentions with that label may be missing.
    """

    mentions: Mapping[Mention, Evidence]
    unknown: Sequence[Mention] = ()

    @classmethod
    def of(cls, mentions: Iterable[Mention]) -> "Target":
        """Make the target of a fully annotated segment whose mentions are all certain."""
        return cls(dict.fromkeys(mentions, Evidence()))

    def restricted_to(self, learnable: Collection[Mention]) -> "Target":
        """Make a target with only these mentions. The others become unknown, and not absent."""
        if len(learnable) == len(self.mentions):
            return self
        kept = {mention: self.mentions[mention] for mention in learnable}
        return Target(kept, [*self.unknown, *(m for m in self.mentions if m not in kept)])


def length_group(n_tokens: int) -> str:
    return next(name for name, most in LENGTH_GROUPS.items() if n_tokens <= most)


def find_parents(extents: Sequence[tuple[int, int]]) -> list[int | None]:
    """Find, for each (start, end), the index of the shortest other extent that contains it.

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
    """Give each extent its depth: 1 if it is outermost, or else one more than its parent's."""
    parents, depths = find_parents(extents), [1] * len(extents)
    for i in sorted(range(len(extents)), key=lambda i: (extents[i][0], -extents[i][1])):
        if (parent := parents[i]) is not None:
            depths[i] = depths[parent] + 1
    return depths
