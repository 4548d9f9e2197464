"""Augments the training data, by putting one mention of a batch in the place of another.

Neither paper does this. It lets the model meet names in new contexts.
"""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from ..spans.mentions import Mention, Target
from .layers.recurrence import Indices

# From this length on, mentions count as equally long.
_LONG = 3


class TrainingSegment(NamedTuple):
    """Pairs the indices of one segment's tokens in the batch with the target to learn from it."""

    tokens: Indices
    target: Target


def swap_mentions(
    segments: Sequence[TrainingSegment], is_lower: NDArray[numpy.bool_], rate: float
) -> list[TrainingSegment]:
    """Replace mentions at this rate, each with all the mentions inside it.

    A replacement has the same label, a similar length and the same case of its first word, so that
    a name takes the place of a name. `is_lower` has a value for each token of the batch. A mention
    is not moved if another crosses it, or if it overlaps a part of its segment that is unknown.
    """

    def group(segment: TrainingSegment, mention: Mention) -> tuple[int, int, bool]:
        first = segment.tokens.item(mention.start)
        return mention.label, min(mention.length, _LONG), is_lower.item(first)

    donors = defaultdict(list)
    for segment in segments:
        for mention in _movable(segment.target):
            donors[group(segment, mention)].append((segment, mention))
    swapped = []
    for segment in segments:
        untouched_end = len(segment.tokens)
        chosen = [mention for mention in _movable(segment.target) if random.random() < rate]
        for mention in sorted(chosen, reverse=True):
            if mention.end <= untouched_end and not _is_crossed(mention, segment.target):
                donor, replacement = random.choice(donors[group(segment, mention)])
                segment = _replace(segment, mention, donor, replacement)
                untouched_end = mention.start
        swapped.append(segment)
    return swapped


def _movable(target: Target) -> list[Mention]:
    return [
        mention
        for mention in target.mentions
        if not any(run.start < mention.end and mention.start < run.end for run in target.unknown)
    ]


def _contains(outer: Mention, inner: Mention) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _is_crossed(mention: Mention, target: Target) -> bool:
    start, end, _ = mention
    return any(a < start < b < end or start < a < end < b for a, b, _ in target.mentions)


def _replace(
    segment: TrainingSegment, old: Mention, donor: TrainingSegment, new: Mention
) -> TrainingSegment:
    growth, shift = new.length - old.length, old.start - new.start

    def make_room(mention: Mention) -> Mention:
        start, end = (edge + growth if edge >= old.end else edge for edge in mention[:2])
        return Mention(start, end, mention.label)

    mentions = {
        make_room(mention): evidence
        for mention, evidence in segment.target.mentions.items()
        if not _contains(old, mention)
    }
    for mention, evidence in donor.target.mentions.items():
        if _contains(new, mention):
            mentions[Mention(mention.start + shift, mention.end + shift, mention.label)] = evidence
    parts = (
        segment.tokens[: old.start],
        donor.tokens[new.start : new.end],
        segment.tokens[old.end :],
    )
    unknown = [make_room(run) for run in segment.target.unknown]
    return TrainingSegment(numpy.concatenate(parts), Target(mentions, unknown))
