"""Stores static word vectors inside a component, so that its pipeline needs none."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MAX_LEVEL = 7


class QuantizedVectors(nn.Module):
    """A frozen table of word vectors that are already projected, with four bits for each value.

    A value is one of 15 levels, times its row's scale. In a file of a given size, more words help
    more than finer values. The last row, -1, is zero, and serves the words that have no vector.
    """

    packed: Tensor
    scales: Tensor

    def __init__(self, words: Sequence[str], *, width: int) -> None:
        super().__init__()
        self.width = width
        self.rows = {word: row for row, word in enumerate(words)}
        n_rows, n_bytes = len(words) + 1, (width + 1) // 2
        self.register_buffer("packed", torch.zeros(n_rows, n_bytes, dtype=torch.uint8))
        self.register_buffer("scales", torch.zeros(n_rows, 1, dtype=torch.float16))

    def fill(self, vectors: Tensor) -> None:
        """Quantize and store `vectors`, which is (n_words, width)."""
        scales = vectors.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / _MAX_LEVEL
        levels = nn.functional.pad((vectors / scales).round() + _MAX_LEVEL, (0, self.width % 2))
        low, high = levels.chunk(2, dim=1)
        self.packed[:-1] = low + 16 * high
        self.scales[:-1] = scales

    def forward(self, rows: Tensor) -> Tensor:
        """Map (n_words,) rows to their (n_words, width) vectors."""
        packed = self.packed[rows]
        levels = torch.cat([packed & 15, packed >> 4], dim=1)[:, : self.width]
        return levels.float().sub_(_MAX_LEVEL).mul_(self.scales[rows])
