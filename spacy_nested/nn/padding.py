"""Sequences of different lengths, laid end to end in one tensor."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

# A batch would hold at most this many tokens if it were padded, which bounds memory.
TOKEN_BUDGET = 6144


def batch_by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Indices into `lengths`, longest first, in batches within the budget."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    start = 0
    while start < len(order):
        end = start + max(TOKEN_BUDGET // lengths[order[start]], 1)
        yield order[start:end]
        start = end


def starts_of(lengths: Tensor) -> Tensor:
    return lengths.cumsum(0) - lengths


def locate(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """For each element, its sequence and its position there."""
    sequences = torch.repeat_interleave(lengths)
    elements = torch.arange(len(sequences), device=lengths.device)
    return sequences, elements - take(starts_of(lengths), sequences)


def take(values: Tensor, rows: Tensor) -> Tensor:
    """`values[rows]`, with a gradient that is the same in every run on several threads."""
    if rows.dim() == 1:
        return values.index_select(0, rows)
    return values.index_select(0, rows.flatten()).unflatten(0, rows.shape)
