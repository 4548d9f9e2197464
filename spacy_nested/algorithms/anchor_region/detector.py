"""The anchor detector (section 3.1)."""

import torch
from torch import Tensor, nn

NIL = 0  # Label i is class i + 1, so that new labels go at the end.
# A new label starts unlikely: most tokens anchor nothing, and old predictions should stand.
INITIAL_LABEL_BIAS = -5.0


class AnchorDetector(nn.Module):
    def __init__(self, *, width: int, hidden_width: int, n_slots: int, n_labels: int) -> None:
        super().__init__()
        self.n_slots = n_slots
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, (n_labels + 1) * n_slots)
        with torch.no_grad():
            self.output.bias[n_slots:] = INITIAL_LABEL_BIAS

    def forward(self, vectors: Tensor) -> Tensor:
        """Eq. 2 and 3: (n_tokens, width) to log-probabilities, (n_classes, n_slots, n_tokens).

        With the tokens last, the softmax over a few classes is vectorized.
        """
        hidden = self.hidden(vectors).relu_()
        scores = torch.addmm(self.output.bias[:, None], self.output.weight, hidden.T)
        return scores.view(-1, self.n_slots, len(vectors)).log_softmax(dim=0)

    @torch.no_grad()
    def resize(self, n_labels: int) -> None:
        """A new label starts as a fixed, small share of NIL, and so takes nothing from others."""
        n_new = n_labels + 1 - self.output.out_features // self.n_slots
        weight, bias = self.output.weight, self.output.bias
        new_weight = weight[: self.n_slots].repeat(n_new, 1)
        new_bias = bias[: self.n_slots].repeat(n_new) + INITIAL_LABEL_BIAS
        self.output.weight = nn.Parameter(torch.cat([weight, new_weight]))
        self.output.bias = nn.Parameter(torch.cat([bias, new_bias]))
        self.output.out_features = len(self.output.bias)
