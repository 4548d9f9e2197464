"""A word's vector from its spelling."""

import torch
from torch import Tensor, nn

from .bilstm import BiLSTM
from .blocks import Convolution
from .padding import length_mask

# Code points share the rows of one table, so any script works without an alphabet. Row 0 pads.
N_ROWS = 2048


def _embed(table: nn.Embedding, code_points: Tensor) -> Tensor:
    return table(torch.where(code_points > 0, code_points % (N_ROWS - 1) + 1, 0))


class CharacterLSTM(nn.Module):
    """The last state of each direction of a BiLSTM (Lample et al., 2016), as in both papers."""

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(N_ROWS, input_width, padding_idx=0)
        self.lstm = BiLSTM(input_width=input_width, width=width // 2, depth=1, dropout=0.0)

    def forward(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """(n_words, n_characters), padded with zeros, to (n_words, width)."""
        from_left, from_right = self.lstm(_embed(self.table, code_points), lengths).chunk(2, dim=-1)
        words = torch.arange(len(lengths), device=lengths.device)
        return torch.cat([from_left[words, lengths - 1], from_right[:, 0]], dim=-1)


class CharacterCNN(nn.Module):
    """Max-pooled trigram filters, which cost less than the BiLSTM."""

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(N_ROWS, input_width, padding_idx=0)
        self.filters = Convolution(input_width=input_width, width=width, window=1)

    def forward(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """(n_words, n_characters), padded with zeros, to (n_words, width)."""
        features = self.filters(_embed(self.table, code_points))
        padding = ~length_mask(lengths, code_points.shape[1])
        return features.masked_fill(padding[..., None], -torch.inf).max(dim=1).values


CHARACTER_ENCODERS = {"lstm": CharacterLSTM, "cnn": CharacterCNN}
