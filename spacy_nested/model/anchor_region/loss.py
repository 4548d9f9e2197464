"""Implements the Bag Loss of Lin et al. (2019), Eq. 6 to 8.

A candidate is one token of one bag. A bag's type is the paper's word for its mention's label.
"""

import torch
from torch import Tensor


def anchor_weights(type_log_probs: Tensor, bags: Tensor, *, alpha: float) -> Tensor:
    """Weigh each candidate by how likely it is to be its bag's anchor (Eq. 8).

    No gradient flows through the weights, or the loss could fall by moving them alone.

    type_log_probs: (n_candidates,), log P(the bag's type | token).
    bags: (n_candidates,), each candidate's bag, numbered from 0.
    """
    log_probs = type_log_probs.detach()
    best = torch.full_like(log_probs, -torch.inf).scatter_reduce(0, bags, log_probs, "amax")
    return torch.exp(alpha * (log_probs - best[bags]))


def margin_loss(scores: Tensor, gold: Tensor, *, margin: float) -> Tensor:
    """Compute the max-margin loss of one boundary (Eq. 7) for each candidate.

    scores: (n_candidates, n_tokens), with -inf where no boundary can be.
    gold: (n_candidates,), the index of the right token.
    """
    best_rival = scores.scatter(1, gold[:, None], -torch.inf).amax(dim=1)
    return (margin - scores.gather(1, gold[:, None])[:, 0] + best_rival).clamp(min=0)


def softmax_loss(scores: Tensor, gold: Tensor) -> Tensor:
    """Compute a cross-entropy in place of Eq. 7, so that boundary scores are probabilities."""
    return torch.nn.functional.cross_entropy(scores, gold, reduction="none")


def bag_loss(
    *,
    type_log_probs: Tensor,
    nil_log_probs: Tensor,
    region_losses: Tensor,
    bags: Tensor,
    confidences: Tensor,
    alpha: float,
) -> Tensor:
    """Sum Eq. 6 over the candidates. Each tensor is (n_candidates,).

    We add `confidences`, the weights of the target mentions. A mention with a confidence of 0.7
    is taught as a mention by 0.7 and as NIL by 0.3, so that its score comes to match.
    """
    weights = confidences * anchor_weights(type_log_probs, bags, alpha=alpha)
    return (weights * (region_losses - type_log_probs) - (1 - weights) * nil_log_probs).sum()
