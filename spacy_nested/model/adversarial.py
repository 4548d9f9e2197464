"""Implements adversarial training, which neither paper uses.

Each batch is learned a second time, with its input moved in the direction that raises the loss
most.
"""

from collections.abc import Callable

import torch
from torch import Tensor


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
