"""The anchor detector of Lin et al. (2019), section 3.1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

NIL = 0  # Label i is class i + 1, so that new labels go at the end.
# A new label starts unlikely: most tokens anchor nothing, and old predictions should stand.
INITIAL_LABEL_BIAS = -5.0


class AnchorDetector(nn.Module):
    """Classifies each token, in each slot, as the anchor of a mention with some label or as NIL."""

    def __init__(self, *, width: int, hidden_width: int, n_slots: int, n_labels: int) -> None:
        super().__init__()
        self.n_slots = n_slots
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, (n_labels + 1) * n_slots)
        with torch.no_grad():
            self.output.bias[n_slots:] = INITIAL_LABEL_BIAS

    def forward(self, vectors: Tensor) -> Tensor:
        """Map (n_tokens, width) to (n_classes, n_slots, n_tokens) log-probabilities (Eq. 2, 3).

        With the tokens last, the softmax over a few classes is vectorized.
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
    def keep_labels(self, labels: Sequence[int]) -> None:
        classes = [NIL, *(label + 1 for label in labels)]
        rows = [k * self.n_slots + slot for k in classes for slot in range(self.n_slots)]
        self.output.weight = nn.Parameter(self.output.weight[rows])
        self.output.bias = nn.Parameter(self.output.bias[rows])
        self.output.out_features = len(rows)
