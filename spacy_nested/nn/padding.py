"""Sequences of different lengths in one tensor."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

# A batch holds at most this many tokens, padding included, which bounds memory.
TOKEN_BUDGET = 4096
# Starting another batch costs about as much as computing this much padding.
PADDING_BUDGET = 384


def batch_by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, in batches that need little padding."""
    batch: list[int] = []
    padding = 0
    for i in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        if batch:
            longest = lengths[batch[0]]
            padding += longest - lengths[i]
            if padding > PADDING_BUDGET or longest * (len(batch) + 1) > TOKEN_BUDGET:
                yield batch
                batch, padding = [], 0
        batch.append(i)
    if batch:
        yield batch


def length_mask(lengths: Tensor, n_steps: int) -> Tensor:
    """(n_sequences, n_steps): true where a sequence has an element."""
    return torch.arange(n_steps, device=lengths.device) < lengths[:, None]


def take(values: Tensor, rows: Tensor) -> Tensor:
    """`values[rows]`, with a gradient that is the same in every run on several threads."""
    return values.index_select(0, rows.flatten()).unflatten(0, rows.shape)


def pad(flat: Tensor, lengths: Tensor) -> Tensor:
    """(sum of lengths, width) to (n_sequences, longest, width), filled with zeros."""
    mask = length_mask(lengths, int(lengths.max()))
    padded = flat.new_zeros(mask.numel(), flat.shape[1])
    return padded.index_copy(0, mask.flatten().nonzero()[:, 0], flat).unflatten(0, mask.shape)


def reverse(padded: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each of (n_sequences, n_steps, width), leaving its padding at the end."""
    n_sequences, n_steps, _ = padded.shape
    steps = torch.arange(n_steps, device=padded.device)
    firsts = torch.arange(n_sequences, device=padded.device)[:, None] * n_steps
    mirrored = torch.where(steps < lengths[:, None], lengths[:, None] - 1 - steps, steps)
    return take(padded.flatten(0, 1), firsts + mirrored)
