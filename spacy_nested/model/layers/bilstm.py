"""Implements the BiLSTM encoder, which puts each token's vector in the context of its segment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from torch import Tensor, nn

from ..kernels.backend import uses_kernels
from .blocks import dropout
from .padding import take
from .recurrence import PackedLSTMs, run_lstms


class BiLSTM(nn.Module):
    """The bidirectional LSTM of Lin et al. (2019), Eq. 1.

    `width` is the width of each direction. The paper has one layer; any further ones are residual.
    """

    def __init__(self, *, input_width: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        widths = [input_width] + [2 * width] * (depth - 1)
        self.forwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in widths)
        self.backwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in widths)
        self.dropout = dropout

    def forward(self, vectors: Tensor, lengths: Tensor) -> Tensor:
        """Map (n_tokens, input_width) to (n_tokens, 2 * width), for sequences laid end to end."""
        for i, layer in enumerate(self._layers()):
            inputs = dropout(vectors, self.dropout, self.training)
            outputs = run_lstms(layer, (False, True), inputs, lengths)
            vectors = vectors + outputs if i > 0 else outputs
        return vectors

    def over_words(
        self, words: Tensor, groups: Sequence[tuple[Tensor, Tensor]]
    ) -> Iterator[Tensor]:
        """Compute `forward(words[word_of_token], lengths)` for each group, without dropout."""
        if not uses_kernels():
            yield from (self(take(words, tokens), lengths) for tokens, lengths in groups)
            return
        n_rows = sum(len(tokens) for tokens, _ in groups)
        first = PackedLSTMs(self._layers()[0], (False, True), words, n_rows=n_rows)
        others = [PackedLSTMs(layer, (False, True), n_rows=n_rows) for layer in self._layers()[1:]]
        for word_of_token, lengths in groups:
            vectors = first(word_of_token, lengths)
            for layer in others:
                vectors += layer(vectors, lengths)
            yield vectors

    def _layers(self) -> list[tuple[nn.LSTM, nn.LSTM]]:
        return list(zip(self.forwards, self.backwards, strict=True))  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class BiLSTMSettings:
    """The settings of a BiLSTM, which is built once the width of its input is known."""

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
