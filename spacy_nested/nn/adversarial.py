"""Adversarial training: a second pass, with the input moved in the direction that hurts most."""

from collections.abc import Callable

import torch
from torch import Tensor


def backpropagate(
    loss_of: Callable[[Tensor], Tensor], inputs: Tensor, lengths: Tensor, *, size: float
) -> float:
    """Returns the loss of the true input, (n_tokens, width), which is all there is for size 0.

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
