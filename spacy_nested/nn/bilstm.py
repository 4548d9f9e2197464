"""The encoder, which puts each token's vector in the context of its segment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from .blocks import dropout
from .padding import locate, take
from .recurrence import Recurrence, Schedule, is_compiled_for


def run_lstms(
    lstms: Sequence[nn.LSTM], backwards: Sequence[bool], inputs: Tensor, lengths: Tensor
) -> Tensor:
    """Over sequences laid end to end: (n_elements, input_width) to (..., n_lstms * width)."""
    if is_compiled_for(inputs):
        return Recurrence(lstms, inputs)(Schedule.of_sequences(lengths.numpy(), backwards))
    sequences, positions = locate(lengths)
    n_steps, outputs = int(lengths.max()), []
    for lstm, backward in zip(lstms, backwards, strict=True):
        places = sequences * n_steps + (
            lengths[sequences] - 1 - positions if backward else positions
        )
        padded = inputs.new_zeros(len(lengths) * n_steps, inputs.shape[1])
        padded = padded.index_copy(0, places, inputs).view(len(lengths), n_steps, -1)
        outputs.append(take(lstm(padded)[0].flatten(0, 1), places))
    return torch.cat(outputs, dim=1)


class BiLSTM(nn.Module):
    """Eq. 1 of Lin et al. `width` is that of each direction. Further layers are residual."""

    def __init__(self, *, input_width: int, width: int, depth: int, dropout: float) -> None:
        super().__init__()
        widths = [input_width] + [2 * width] * (depth - 1)
        self.forwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in widths)
        self.backwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in widths)
        self.dropout = dropout

    def forward(self, vectors: Tensor, lengths: Tensor, *, first_layer: int = 0) -> Tensor:
        """Over sequences laid end to end: (n_tokens, input_width) to (n_tokens, 2 * width)."""
        for i, layer in enumerate(self._layers()[first_layer:], start=first_layer):
            inputs = dropout(vectors, self.dropout, self.training)
            outputs = run_lstms(layer, (False, True), inputs, lengths)
            vectors = vectors + outputs if i else outputs
        return vectors

    def wordwise(self, words: Tensor, groups: Sequence[tuple[Tensor, Tensor]]) -> Iterator[Tensor]:
        """`forward` of `words[word_of_token]` for each (word_of_token, lengths), without dropout.

        Over half of a layer's work is the projection of its input, done here once for each word.
        """
        recurrence = Recurrence(self._layers()[0], words)
        for word_of_token, lengths in groups:
            schedule = Schedule.of_sequences(lengths.numpy(), (False, True))
            yield self(recurrence(schedule, word_of_token.numpy()), lengths, first_layer=1)

    def _layers(self) -> list[tuple[nn.LSTM, nn.LSTM]]:
        return list(zip(self.forwards, self.backwards, strict=True))  # type: ignore[arg-type]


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
