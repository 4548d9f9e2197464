"""Makes new training sentences, by putting one mention of a batch in the place of another."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from ..mentions import Mention, Target
from .recurrence import Indices

# From this length on, mentions count as equally long.
_LONG = 3


class Passage(NamedTuple):
    """One segment to learn from: the indices of its tokens in the batch, and its target."""

    tokens: Indices
    target: Target


def swap_mentions(
    passages: Sequence[Passage], is_lower: NDArray[numpy.bool_], rate: float
) -> list[Passage]:
    """Replace mentions at this rate, each with all the mentions inside it.

    A replacement has the same label, a like length and the same case of its first word, so that a
    name takes the place of a name. `is_lower` has a value for each token of the batch. A mention
    is not moved if another crosses it, or if it overlaps a part of its segment that is unknown.
    """

    def group(passage: Passage, mention: Mention) -> tuple[int, int, bool]:
        first = passage.tokens.item(mention.start)
        return mention.label, min(mention.length, _LONG), is_lower.item(first)

    donors = defaultdict(list)
    for passage in passages:
        for mention in _movable(passage.target):
            donors[group(passage, mention)].append((passage, mention))
    swapped = []
    for passage in passages:
        untouched_end = len(passage.tokens)
        chosen = [mention for mention in _movable(passage.target) if random.random() < rate]
        for mention in sorted(chosen, reverse=True):
            if mention.end <= untouched_end and not _is_crossed(mention, passage.target):
                donor, replacement = random.choice(donors[group(passage, mention)])
                passage = _replace(passage, mention, donor, replacement)
                untouched_end = mention.start
        swapped.append(passage)
    return swapped


def _movable(target: Target) -> list[Mention]:
    return [
        mention
        for mention in target.mentions
        if not any(run.start < mention.end and mention.start < run.end for run in target.unknown)
    ]


def _holds(outer: Mention, inner: Mention) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _is_crossed(mention: Mention, target: Target) -> bool:
    start, end, _ = mention
    return any(a < start < b < end or start < a < end < b for a, b, _ in target.mentions)


def _replace(passage: Passage, old: Mention, donor: Passage, new: Mention) -> Passage:
    growth, shift = new.length - old.length, old.start - new.start

    def make_room(mention: Mention) -> Mention:
        start, end = (edge + growth if edge >= old.end else edge for edge in mention[:2])
        return Mention(start, end, mention.label)

    mentions = {
        make_room(mention): evidence
        for mention, evidence in passage.target.mentions.items()
        if not _holds(old, mention)
    }
    for mention, evidence in donor.target.mentions.items():
        if _holds(new, mention):
            mentions[Mention(mention.start + shift, mention.end + shift, mention.label)] = evidence
    parts = (
        passage.tokens[: old.start],
        donor.tokens[new.start : new.end],
        passage.tokens[old.end :],
    )
    unknown = [make_room(run) for run in passage.target.unknown]
    return Passage(numpy.concatenate(parts), Target(mentions, unknown))
