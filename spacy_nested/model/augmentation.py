"""Augments training in two ways that neither paper uses.

Swapping puts one mention of a batch in the place of another, so that the model meets names in new
contexts. Adversarial training learns each batch a second time, with its input moved in the
direction that raises the loss most.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..spans.mentions import Mention, MentionKey, Target

# From this length on, mentions count as equally long.
_LONG = 3


class TrainingSegment(NamedTuple):
    """Pairs the indices of one segment's tokens in the batch with the target to learn from it."""

    tokens: NDArray[numpy.int64]
    target: Target


def swap_mentions(
    segments: Sequence[TrainingSegment], is_lower: NDArray[numpy.bool_], rate: float
) -> list[TrainingSegment]:
    """Replace mentions at this rate, each with all the mentions inside it.

    A replacement has the same label, a similar length and the same case of its first word, so that
    a name takes the place of a name. `is_lower` has a value for each token of the batch. A mention
    is not moved if another crosses it, or if it overlaps a part of its segment that is unknown.
    """

    def group(segment: TrainingSegment, mention: MentionKey) -> tuple[int, int, bool]:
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


def _movable(target: Target) -> list[MentionKey]:
    return [
        mention
        for mention in target.mentions
        if not any(run.start < mention.end and mention.start < run.end for run in target.unknown)
    ]


def _contains(outer: MentionKey, inner: MentionKey) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _is_crossed(mention: MentionKey, target: Target) -> bool:
    start, end, _ = mention
    return any(a < start < b < end or start < a < end < b for a, b, _ in target.mentions)


def _replace(
    segment: TrainingSegment, old: MentionKey, donor: TrainingSegment, new: MentionKey
) -> TrainingSegment:
    growth, shift = new.length - old.length, old.start - new.start

    def make_room(edge: int) -> int:
        return edge + growth if edge >= old.end else edge

    def keep_around(mention: Mention) -> Mention:
        """Move a mention along. Its head is forgotten if it was a part of the old words."""
        edges = mention.head_start, mention.head_end
        if any(edge is not None and old.start < edge < old.end for edge in edges):
            mention = mention._replace(head_start=None, head_end=None)
        return mention.move(make_room)

    own, given = segment.target.mentions.values(), donor.target.mentions.values()
    mentions = [keep_around(mention) for mention in own if not _contains(old, mention.key)]
    mentions += [mention.shift(shift) for mention in given if _contains(new, mention.key)]
    parts = (
        segment.tokens[: old.start],
        donor.tokens[new.start : new.end],
        segment.tokens[old.end :],
    )
    unknown = [MentionKey(make_room(a), make_room(b), x) for a, b, x in segment.target.unknown]
    return TrainingSegment(numpy.concatenate(parts), Target.of(mentions, unknown))


def backpropagate(
    loss_of: Callable[[Tensor], Tensor], inputs: Tensor, lengths: Tensor, *, size: float
) -> float:
    """Backpropagate the loss of `inputs`, (n_tokens, width), and of a moved copy of them.

    The loss of the true inputs is returned. With a `size` of 0, there is no second pass.
    Each segment moves by `size` times its own norm, so the size suits any width and scale.
    """
    clean = inputs.detach().requires_grad_() if size else inputs
    loss = loss_of(clean)
    loss.backward()
    if size and clean.grad is not None:
        segments = torch.repeat_interleave(lengths)

        def norms(values: Tensor) -> Tensor:
            squares = values.square().sum(dim=1)
            return squares.new_zeros(len(lengths)).index_add_(0, segments, squares).sqrt()

        steps = size * norms(clean.detach()) / norms(clean.grad).clamp(min=1e-9)
        moved = (clean.detach() + steps[segments, None] * clean.grad).requires_grad_()
        loss_of(moved).backward()
        assert moved.grad is not None
        inputs.backward(clean.grad + moved.grad)
    return loss.item()
