"""Chooses between the Numba kernels and their plain torch twins, once for each batch.

A kernel is a compiled loop, and its twin is torch code that computes the same result.

The two paths give the same mentions. The kernels are faster, but they run only in float32 on a
CPU, and a process spends from one to several seconds on loading or compiling them. So a process
predicts with torch until it has had enough work to repay that cost.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor

# Scores that differ by less than this are a tie, because rounding varies with the batch and path.
TIE = 1e-3

# A process changes to the kernels after this much work, counted in tokens.
_WORK_BEFORE_COMPILING = 10_000
# The fixed cost of a call equals that of about this many tokens.
_WORK_PER_CALL = 100

_uses_kernels: ContextVar[bool] = ContextVar("uses_kernels", default=False)
_work_done = 0


def choose_kernels(weight: Tensor, *, n_tokens: int, is_train: bool) -> bool:
    """Decide whether a batch runs on the kernels. `weight` is any parameter of the network."""
    global _work_done
    if not weight.is_cpu or weight.dtype != torch.float32:
        return False
    if is_train:
        return True
    _work_done += n_tokens + _WORK_PER_CALL
    return _work_done > _WORK_BEFORE_COMPILING


def prefer_kernels() -> None:
    """Use the kernels wherever they apply from now on, as if enough work had been done."""
    global _work_done
    _work_done = _WORK_BEFORE_COMPILING


@contextmanager
def using_kernels(choice: bool) -> Iterator[None]:
    """Make every layer follow this choice, in the current thread."""
    token = _uses_kernels.set(choice)
    try:
        yield
    finally:
        _uses_kernels.reset(token)


def uses_kernels() -> bool:
    """Tell a layer which path was chosen for the current batch."""
    return _uses_kernels.get()
