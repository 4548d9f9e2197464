"""Makes new training sentences, by putting one mention of a batch in the place of another."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy

from ..mentions import Mention
from .recurrence import Indices

# From this length on, mentions count as equally long.
_LONG = 3


class Passage(NamedTuple):
    tokens: Indices  # in the batch
    mentions: Sequence[Mention]


def swap_mentions(passages: Sequence[Passage], is_lower: Indices, rate: float) -> list[Passage]:
    """Each mention is replaced at this rate, with all inside it, unless another crosses it.

    Its replacement has the same label, length and case of the first word, so that a name takes the
    place of a name. `is_lower` has a value for each token of the batch.
    """

    def kind(passage: Passage, mention: Mention) -> tuple[int, int, int]:
        first = passage.tokens.item(mention.start)
        return mention.label, min(mention.length, _LONG), is_lower.item(first)

    donors = defaultdict(list)
    for passage in passages:
        for mention in passage.mentions:
            donors[kind(passage, mention)].append((passage, mention))
    swapped = []
    for passage in passages:
        untouched_end = len(passage.tokens)
        for mention in sorted(
            (m for m in passage.mentions if random.random() < rate), reverse=True
        ):
            if mention.end <= untouched_end and not _is_crossed(mention, passage):
                passage = _replace(passage, mention, *random.choice(donors[kind(passage, mention)]))
                untouched_end = mention.start
        swapped.append(passage)
    return swapped


def _holds(outer: Mention, inner: Mention) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _is_crossed(mention: Mention, passage: Passage) -> bool:
    start, end, _ = mention
    return any(a < start < b < end or start < a < end < b for a, b, _ in passage.mentions)


def _replace(passage: Passage, old: Mention, donor: Passage, new: Mention) -> Passage:
    growth, shift = new.length - old.length, old.start - new.start
    around = [
        Mention(
            m.start + growth * (m.start >= old.end), m.end + growth * (m.end >= old.end), m.label
        )
        for m in passage.mentions
        if not _holds(old, m)
    ]
    inside = [
        Mention(m.start + shift, m.end + shift, m.label) for m in donor.mentions if _holds(new, m)
    ]
    parts = (
        passage.tokens[: old.start],
        donor.tokens[new.start : new.end],
        passage.tokens[old.end :],
    )
    return Passage(numpy.concatenate(parts), around + inside)
