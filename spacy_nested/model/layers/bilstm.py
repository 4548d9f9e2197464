"""Implements the BiLSTM encoder, which puts each token's vector in the context of its segment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..kernels.backend import uses_kernels
from .blocks import dropout
from .padding import locate, take
from .recurrence import Recurrence


def run_lstms(
    lstms: Sequence[nn.LSTM], backwards: Sequence[bool], inputs: Tensor, lengths: Tensor
) -> Tensor:
    """Run LSTMs side by side over sequences that are laid end to end, each in its own direction.

    `inputs` is (n_elements, input_width), and the result is (n_elements, n_lstms * width).
    """
    if uses_kernels():
        return Recurrence(lstms, inputs).over_sequences(lengths.numpy(), backwards)
    sequences, positions = locate(lengths)
    n_steps, outputs = int(lengths.max()), []
    for lstm, backward in zip(lstms, backwards, strict=True):
        padded_rows = sequences * n_steps + (
            lengths[sequences] - 1 - positions if backward else positions
        )
        padded = inputs.new_zeros(len(lengths) * n_steps, inputs.shape[1])
        padded = padded.index_copy(0, padded_rows, inputs).view(len(lengths), n_steps, -1)
        outputs.append(take(lstm(padded)[0].flatten(0, 1), padded_rows))
    return torch.cat(outputs, dim=1)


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

    def forward(self, vectors: Tensor, lengths: Tensor, *, first_layer: int = 0) -> Tensor:
        """Map (n_tokens, input_width) to (n_tokens, 2 * width), for sequences laid end to end."""
        for i, layer in enumerate(self._layers()[first_layer:], start=first_layer):
            inputs = dropout(vectors, self.dropout, self.training)
            outputs = run_lstms(layer, (False, True), inputs, lengths)
            vectors = vectors + outputs if i > 0 else outputs
        return vectors

    def over_words(
        self, words: Tensor, groups: Sequence[tuple[Tensor, Tensor]]
    ) -> Iterator[Tensor]:
        """Compute `forward(words[word_of_token], lengths)` for each group, without dropout.

        Over half of a layer's work is the projection of its input. The kernels do that once for
        each row of `words`, which is (n_words, input_width).
        """
        if not uses_kernels():
            yield from (self(take(words, tokens), lengths) for tokens, lengths in groups)
            return
        recurrence = Recurrence(self._layers()[0], words)
        for word_of_token, lengths in groups:
            outputs = recurrence.over_sequences(
                lengths.numpy(), (False, True), word_of_token.numpy()
            )
            yield self(outputs, lengths, first_layer=1)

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
