"""Static vectors that travel inside a component, so that its pipeline needs none."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_LARGEST = 7


class KeptVectors(nn.Module):
    """A frozen table of vectors that are already projected. Its last row, -1, is zero.

    A value is one of 15 levels of its row's scale, in half a byte. More words in the same room
    are worth more than finer values.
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
        scales = vectors.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / _LARGEST
        levels = nn.functional.pad((vectors / scales).round() + _LARGEST, (0, self.width % 2))
        low, high = levels.chunk(2, dim=1)
        self.packed[:-1] = low + 16 * high
        self.scales[:-1] = scales

    def forward(self, rows: Tensor) -> Tensor:
        packed = self.packed[rows]
        levels = torch.cat([packed & 15, packed >> 4], dim=1)[:, : self.width]
        return (levels.float() - _LARGEST) * self.scales[rows]
