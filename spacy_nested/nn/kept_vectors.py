"""Static vectors that travel inside a component, so that its pipeline needs none."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_LARGEST = torch.iinfo(torch.int8).max


class KeptVectors(nn.Module):
    """Frozen vectors, already projected, in one byte a value. The last row, -1, is zero."""

    values: Tensor
    scales: Tensor

    def __init__(self, words: Sequence[str], *, width: int) -> None:
        super().__init__()
        self.rows = {word: row for row, word in enumerate(words)}
        self.register_buffer("values", torch.zeros(len(words) + 1, width, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(len(words) + 1, 1))

    def fill(self, vectors: Tensor) -> None:
        """From (n_words, width)."""
        scales = vectors.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / _LARGEST
        self.values[:-1] = (vectors / scales).round()
        self.scales[:-1] = scales

    def forward(self, rows: Tensor) -> Tensor:
        return self.values[rows] * self.scales[rows]
