"""Applies a linear layer by whichever matrix product is faster for the batch."""

from typing import Any

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ..kernels.backend import uses_kernels

# With fewer rows than this, transposing the weights costs more than our kernel saves.
_FEWEST_ROWS = 256


def as_arrays(*tensors: Tensor) -> tuple[NDArray[Any], ...]:
    """Give tensors to a kernel as arrays, which share memory with the contiguous ones."""
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


def make_buffer(*shape: int) -> Tensor:
    """Make an unfilled tensor. NumPy asks for huge memory pages, which saves many page faults."""
    return torch.from_numpy(numpy.empty(shape, numpy.float32))


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Compute torch's `linear` for `inputs` of shape (n_rows, input_width)."""
    # The kernel checks no bounds, so torch is left to report inputs of the wrong width.
    suits_kernel = len(inputs) >= _FEWEST_ROWS and inputs.shape[1:] == weight.shape[1:]
    if not suits_kernel or torch.is_grad_enabled() or not uses_kernels():
        return nn.functional.linear(inputs, weight, bias)
    from ..kernels.matmul import apply_linear

    outputs = make_buffer(len(inputs), len(weight))
    bias = torch.zeros(len(weight)) if bias is None else bias
    apply_linear(*as_arrays(outputs, inputs, weight.T, bias))
    return outputs
