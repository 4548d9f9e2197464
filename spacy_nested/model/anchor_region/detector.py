"""Implements the anchor detector of Lin et al. (2019), section 3.1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..decoder import spread_labels

# NIL is the class of a token that is no anchor. Label i is class i + 1, so new labels go last.
NIL = 0
# A new label starts unlikely: most tokens anchor nothing, and old predictions should stand.
INITIAL_LABEL_BIAS = -5.0


class AnchorDetector(nn.Module):
    """Classifies each token as an anchor with some label, or as NIL (Lin et al., 2019, Eq. 2, 3).

    The paper classifies a token once. We classify it once in each slot, so that it can anchor
    several mentions. `bags.py` explains the slots.
    """

    def __init__(self, *, width: int, hidden_width: int, n_slots: int, n_labels: int) -> None:
        super().__init__()
        self.n_slots = n_slots
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, (n_labels + 1) * n_slots)
        with torch.no_grad():
            spread_labels(self.output.weight[n_slots:])
            self.output.bias[n_slots:] = INITIAL_LABEL_BIAS

    def forward(self, vectors: Tensor) -> Tensor:
        """Map (n_tokens, width) to log-probabilities: (n_labels + 1, n_slots, n_tokens).

        The tokens come last so that torch can vectorize the softmax over a few classes.
        """
        hidden = self.hidden(vectors).relu_()
        scores = torch.addmm(self.output.bias[:, None], self.output.weight, hidden.T)
        return scores.view(-1, self.n_slots, len(vectors)).log_softmax(dim=0)

    @torch.no_grad()
    def resize(self, n_labels: int) -> None:
        """Add labels. Each starts as a small, fixed share of NIL, so old predictions stand."""
        n_new = n_labels + 1 - self.output.out_features // self.n_slots
        weight, bias = self.output.weight, self.output.bias
        new_weight = weight[: self.n_slots].repeat(n_new, 1)
        new_bias = bias[: self.n_slots].repeat(n_new) + INITIAL_LABEL_BIAS
        self.output.weight = nn.Parameter(torch.cat([weight, new_weight]))
        self.output.bias = nn.Parameter(torch.cat([bias, new_bias]))
        self.output.out_features = len(self.output.bias)

    @torch.no_grad()
    def restrict_labels(self, labels: Sequence[int]) -> None:
        classes = [NIL, *(label + 1 for label in labels)]
        rows = [k * self.n_slots + slot for k in classes for slot in range(self.n_slots)]
        self.output.weight = nn.Parameter(self.output.weight[rows])
        self.output.bias = nn.Parameter(self.output.bias[rows])
        self.output.out_features = len(rows)
