"""Applies a linear layer by whichever matrix product is faster for the batch."""

import weakref
from collections import defaultdict
from math import prod
from typing import Any

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..kernels.backend import uses_kernels
from .padding import take

# With fewer rows than this, packing the weights costs more than our kernel saves.
_FEWEST_ROWS = 128
# The same holds for packing them as integers.
_FEWEST_ROWS_TO_ROUND = 500
_VALUES_IN_CACHE_LINE = 16
# These are blocks of memory that are not in use, by the logarithm of their size.
_spare_blocks: dict[int, list[NDArray[numpy.float32]]] = defaultdict(list)


def as_arrays(*tensors: Tensor) -> tuple[NDArray[Any], ...]:
    """Give tensors to a kernel as arrays, which share memory with the contiguous ones."""
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


def make_buffer(*shape: int) -> NDArray[numpy.float32]:
    """Make an unfilled array that starts a cache line, in memory that is then used again.

    Fresh memory for each batch would cost an eighth of the time, in page faults.
    """
    size = prod(shape)
    spare = _spare_blocks[size.bit_length()]
    try:
        block = spare.pop()
    except IndexError:
        block = numpy.empty(2 ** size.bit_length() + _VALUES_IN_CACHE_LINE, numpy.float32)
        block = block[-block.ctypes.data // block.itemsize % _VALUES_IN_CACHE_LINE :]
    # Every view of the array keeps `values` alive.
    values = numpy.frombuffer(block.data, numpy.float32, size)
    weakref.finalize(values, spare.append, block)
    return values.reshape(shape)


def pack(weight: Tensor, bias: Tensor | None = None, *, n_rows: int = 0) -> NDArray[numpy.float32]:
    """Lay a linear layer out as the panels that `kernels/matmul.py` reads.

    `n_rows` is about how many rows a prediction applies it to. For many, it may become integers.
    """
    from ..kernels.matmul import TILE_WIDTH, fill_panels

    panels = make_buffer(-(-len(weight) // TILE_WIDTH), weight.shape[1] + 2, TILE_WIDTH)
    biases = numpy.empty(0, numpy.float32) if bias is None else as_arrays(bias)[0]
    fill_panels(panels, weight.detach().numpy(), biases, n_rows >= _FEWEST_ROWS_TO_ROUND)
    return panels


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute torch's `linear` for `inputs` of shape (n_rows, input_width)."""
    # The kernel checks no bounds, so torch is left to report inputs of the wrong width.
    if len(inputs) < _FEWEST_ROWS or inputs.shape[1:] != weight.shape[1:] or not uses_kernels():
        return nn.functional.linear(inputs, weight, bias)
    if torch.is_grad_enabled():
        return _Linear.apply(inputs, weight, bias)
    # Gathered rows are contiguous, and only those are rounded fast.
    return _multiply_rows(inputs, torch.arange(len(inputs))[:, None], weight, bias)


def linear_of_rows(layer: nn.Linear, vectors: Tensor, rows: Tensor) -> Tensor:
    """Apply a layer to the vectors that each row of `rows` picks, laid side by side."""
    if len(rows) < _FEWEST_ROWS or torch.is_grad_enabled() or not uses_kernels():
        return linear(take(vectors, rows).flatten(1), layer.weight, layer.bias)
    return _multiply_rows(vectors, rows, layer.weight, layer.bias)


def product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute `linear` as a part of training, where torch is the faster on several threads."""
    if torch.get_num_threads() > 1:
        return nn.functional.linear(inputs, weight, bias)
    from ..kernels.matmul import TILE_WIDTH, apply_linear

    panels = pack(weight, bias)
    outputs = make_buffer(len(inputs), len(panels) * TILE_WIDTH)
    apply_linear(outputs, inputs.detach().numpy(), panels)
    return torch.from_numpy(outputs[:, : len(weight)]).contiguous()


def _multiply_rows(vectors: Tensor, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Compute `linear_of_rows` as a part of prediction, which may round to integers."""
    from ..kernels.matmul import TILE_WIDTH, apply_to_rows

    panels = pack(weight, bias, n_rows=len(rows))
    outputs = make_buffer(len(rows), len(panels) * TILE_WIDTH)
    apply_to_rows(outputs, *as_arrays(vectors, rows), panels)
    return torch.from_numpy(outputs[:, : len(weight)]).contiguous()


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        inputs, weight = ctx.saved_tensors
        d_bias = d_outputs.sum(dim=0) if ctx.needs_input_grad[2] else None
        return product(d_outputs, weight.T), product(d_outputs.T, inputs.T), d_bias
