"""Bag Loss (Eq. 6 to 8). A member is one token of one bag."""

import torch
from torch import Tensor


def anchor_weights(type_log_probs: Tensor, bags: Tensor, *, alpha: float) -> Tensor:
    """Eq. 8, as a constant for the gradient.

    type_log_probs: (n_members,), log P(the bag's type | token).
    bags: (n_members,), each member's bag, numbered from 0.
    """
    log_probs = type_log_probs.detach()
    best = torch.full_like(log_probs, -torch.inf).scatter_reduce(0, bags, log_probs, "amax")
    return torch.exp(alpha * (log_probs - best[bags]))


def margin_loss(scores: Tensor, gold: Tensor, *, margin: float) -> Tensor:
    """Eq. 7. `scores` is (n_members, n_tokens), -inf where no boundary can be."""
    best_rival = scores.scatter(1, gold[:, None], -torch.inf).amax(dim=1)
    return (margin - scores.gather(1, gold[:, None])[:, 0] + best_rival).clamp(min=0)


def softmax_loss(scores: Tensor, gold: Tensor) -> Tensor:
    """Our replacement for Eq. 7, which makes boundary scores probabilities."""
    return torch.nn.functional.cross_entropy(scores, gold, reduction="none")


def bag_loss(
    *,
    type_log_probs: Tensor,
    nil_log_probs: Tensor,
    region_losses: Tensor,
    bags: Tensor,
    alpha: float,
) -> Tensor:
    """Eq. 6, summed over the members of mentions' bags. Each tensor is (n_members,)."""
    weights = anchor_weights(type_log_probs, bags, alpha=alpha)
    return (weights * (region_losses - type_log_probs) - (1 - weights) * nil_log_probs).sum()
