"""A word's vector from its spelling. The code points of all words come laid end to end."""

import torch
from torch import Tensor, nn

from .bilstm import BiLSTM
from .padding import starts_of, take
from .recurrence import as_arrays, is_compiled_for

# Code points share the rows of one table, so any script works without an alphabet. Row 0 pads.
N_ROWS = 2048


def _rows(code_points: Tensor) -> Tensor:
    return code_points % (N_ROWS - 1) + 1


class CharacterLSTM(nn.Module):
    """The last state of each direction of a BiLSTM (Lample et al., 2016), as in both papers."""

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(N_ROWS, input_width, padding_idx=0)
        self.lstm = BiLSTM(input_width=input_width, width=width // 2, depth=1, dropout=0.0)

    def forward(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """(n_characters,) to (n_words, width)."""
        from_left, from_right = self.lstm(self.table(_rows(code_points)), lengths).chunk(2, dim=1)
        starts = starts_of(lengths)
        return torch.cat([take(from_left, starts + lengths - 1), take(from_right, starts)], dim=1)


class CharacterCNN(nn.Module):
    """Max-pooled trigram filters, which cost less than the BiLSTM."""

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(N_ROWS, input_width, padding_idx=0)
        self.filters = nn.Linear(3 * input_width, width)

    def forward(self, code_points: Tensor, lengths: Tensor) -> Tensor:
        """(n_characters,) to (n_words, width)."""
        rows, starts = _rows(code_points), starts_of(lengths)
        before = rows.index_fill(0, starts + lengths - 1, 0).roll(1)
        after = rows.index_fill(0, starts, 0).roll(-1)
        # Each distinct trigram is filtered once.
        keys, trigram_of = ((before * N_ROWS + rows) * N_ROWS + after).unique(return_inverse=True)
        trigrams = torch.stack([keys // N_ROWS**2, keys // N_ROWS % N_ROWS, keys % N_ROWS], dim=1)
        features = self.filters(self.table(trigrams).flatten(1))
        if not is_compiled_for(features):
            return nn.functional.embedding_bag(trigram_of, features, starts, mode="max")
        from .compiled import find_maxima

        winners = torch.empty(len(lengths), features.shape[1], dtype=torch.int64)
        find_maxima(*as_arrays(features, trigram_of, lengths, winners))
        return features.gather(0, winners)


CHARACTER_ENCODERS = {"lstm": CharacterLSTM, "cnn": CharacterCNN}
