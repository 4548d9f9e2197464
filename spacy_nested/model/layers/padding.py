"""Batches and indexes sequences of different lengths, which are laid end to end in one tensor."""

from collections.abc import Iterator

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor

# A batch would hold at most this many tokens if it were padded, which bounds memory.
TOKEN_BUDGET = 6144


def batch_by_length(lengths: NDArray[numpy.int64]) -> Iterator[NDArray[numpy.int64]]:
    """Divide the indices of `lengths`, longest first, into batches within the token budget."""
    order = (-lengths).argsort(kind="stable")
    start = 0
    while start < len(order):
        end = start + max(TOKEN_BUDGET // lengths.item(order.item(start)), 1)
        yield order[start:end]
        start = end


def starts_of(lengths: Tensor) -> Tensor:
    """Give the index of each sequence's first element."""
    return lengths.cumsum(0) - lengths


def locate(lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Give each element the index of its sequence, and its position in that sequence."""
    sequences = torch.repeat_interleave(lengths)
    elements = torch.arange(len(sequences), device=lengths.device)
    return sequences, elements - take(starts_of(lengths), sequences)


def take(values: Tensor, rows: Tensor) -> Tensor:
    """Compute `values[rows]`, with a gradient that is the same in every run on several threads."""
    if rows.dim() == 1:
        return values.index_select(0, rows)
    return values.index_select(0, rows.flatten()).unflatten(0, rows.shape)
