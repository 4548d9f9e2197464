"""The encoder, which puts each token's vector in the context of its segment."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .blocks import dropout
from .padding import length_mask, reverse


class BiLSTM(nn.Module):
    """Eq. 1 of Lin et al. `width` is that of each direction.

    Two one-way LSTMs over padded input equal a bidirectional one over packed input, and let
    torch use its fused CPU kernel.
    """

    def __init__(self, *, input_width: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        widths = [input_width] + [2 * width] * (depth - 1)
        self.forwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in widths)
        self.backwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in widths)
        self.dropout = dropout

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """(n_sequences, n_steps, input_width) to (..., 2 * width), zero in the padding."""
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            vectors = dropout(vectors, self.dropout, self.training)
            from_left, _ = forwards(vectors)
            from_right, _ = backwards(reverse(vectors, lengths))
            vectors = torch.cat([from_left, reverse(from_right, lengths)], dim=-1)
        return vectors * length_mask(lengths, vectors.shape[1])[..., None]


@dataclass(frozen=True, kw_only=True)
class BiLSTMSettings:
    """A BiLSTM that is built once the width of its input is known."""

    width: int
    depth: int
    dropout: float

    @property
    def output_width(self) -> int:
        return 2 * self.width

    def build(self, input_width: int) -> BiLSTM:
        return BiLSTM(
            input_width=input_width, width=self.width, depth=self.depth, dropout=self.dropout
        )
