"""Runs one-layer LSTMs over sequences or trees. The kernels do so without padding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
import torch
from torch import Tensor, nn

from ..kernels.backend import uses_kernels
from .padding import locate, take
from .products import as_arrays, linear, make_buffer, pack, product


class Weights(NamedTuple):
    """The parameters of an LSTM, whose rows are the gates in torch's order."""

    of_inputs: Tensor
    of_states: Tensor
    bias: Tensor

    @classmethod
    def of(cls, lstm: nn.LSTM | nn.LSTMCell) -> "Weights":
        suffix = "_l0" if isinstance(lstm, nn.LSTM) else ""
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        of_inputs, of_states, *biases = (getattr(lstm, name + suffix) for name in names)
        return cls(of_inputs, of_states, torch.add(*biases))


def run_lstms(
    lstms: Sequence[nn.LSTM], backwards: Sequence[bool], inputs: Tensor, lengths: Tensor
) -> Tensor:
    """Run LSTMs side by side over sequences that are laid end to end, each in its own direction.

    `inputs` is (n_elements, input_width), and the result is (n_elements, n_lstms * width).
    """
    if uses_kernels() and not torch.is_grad_enabled():
        return PackedLSTMs(lstms, backwards)(inputs, lengths)
    sequences, positions = locate(lengths)
    n_steps, outputs = int(lengths.max()), []
    for lstm, backward in zip(lstms, backwards, strict=True):
        steps = lengths[sequences] - 1 - positions if backward else positions
        if uses_kernels():
            parents = torch.arange(len(inputs)) + (1 if backward else -1)
            outputs.append(run_over_trees(lstm, inputs, parents.masked_fill(steps == 0, -1), steps))
        else:
            rows = sequences * n_steps + steps
            padded = inputs.new_zeros(len(lengths) * n_steps, inputs.shape[1])
            padded = padded.index_copy(0, rows, inputs).view(len(lengths), n_steps, -1)
            outputs.append(take(lstm(padded)[0].flatten(0, 1), rows))
    return torch.cat(outputs, dim=1)


class PackedLSTMs:
    """Computes `run_lstms` on the kernels, without a gradient.

    Over half of an LSTM's work is the projection of its input. Given `words`, which is (n_words,
    input_width), that is done once for each word, and an input is then the index of a word.
    `n_rows` is as in `pack`.
    """

    def __init__(
        self,
        lstms: Sequence[nn.LSTM],
        backwards: Sequence[bool],
        words: Tensor | None = None,
        *,
        n_rows: int = 0,
    ) -> None:
        self._width, self._backwards, self._layers = lstms[0].hidden_size, backwards, []
        for of_inputs, of_states, bias in map(Weights.of, lstms):
            if words is None:
                table, weight = bias[None], torch.cat([of_states, of_inputs], dim=1)
            else:
                table, weight = linear(words, of_inputs, bias), of_states
            self._layers.append((*as_arrays(table), pack(weight, n_rows=n_rows)))

    def __call__(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        from ..kernels.lstm_prediction import run_sequences

        sizes, values = as_arrays(lengths, inputs)
        if values.ndim == 1:
            rows, vectors = values, numpy.empty((len(values), 0), numpy.float32)
        else:
            rows, vectors = numpy.zeros(len(values), numpy.int64), values
        order = numpy.argsort(-sizes, kind="stable")
        places = (sizes.cumsum() - sizes)[order], sizes[order]
        outputs = make_buffer(len(values), len(self._layers), self._width)
        for i, (layer, backward) in enumerate(zip(self._layers, self._backwards, strict=True)):
            run_sequences(*places, backward, vectors, rows, *layer, outputs, i)
        return torch.from_numpy(outputs.reshape(len(values), -1))


def run_over_trees(
    lstm: nn.LSTM | nn.LSTMCell, inputs: Tensor, parents: Tensor, levels: Tensor
) -> Tensor:
    """Run an LSTM on the kernels, with each node continuing the state of its parent.

    `parents` is (n_nodes,), with -1 for a root, and `levels` is each node's distance from its root.
    """
    forest = as_arrays(levels.argsort(stable=True), levels.bincount(), parents)
    return _CompiledLSTM.apply(inputs, *Weights.of(lstm), forest)


class _CompiledLSTM(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, of_inputs: Tensor, of_states: Tensor, bias: Tensor, forest: tuple
    ) -> Tensor:
        from ..kernels.lstm_training import run_forest

        gates = product(inputs, of_inputs, bias)
        memories, outputs = (torch.zeros(len(inputs) + 1, of_states.shape[1]) for _ in range(2))
        run_forest(*forest, pack(of_states), *as_arrays(gates, memories, outputs))
        ctx.save_for_backward(inputs, of_inputs, of_states, memories, outputs)
        ctx.forest, ctx.gates = forest, gates
        return outputs[:-1]

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        from ..kernels.lstm_training import run_forest_backward

        inputs, of_inputs, of_states, memories, outputs = ctx.saved_tensors
        # The gates are overwritten with their gradients, so they cannot serve a second pass.
        d_gates, d_outputs = ctx.gates, nn.functional.pad(d_outputs, (0, 0, 0, 1))
        del ctx.gates
        arrays = as_arrays(d_gates, memories, d_outputs)
        run_forest_backward(*ctx.forest, pack(of_states.T), *arrays)
        states = torch.from_numpy(outputs.numpy()[ctx.forest[-1]])
        d_weights = (product(d_gates.T, values.T) for values in (inputs, states))
        return product(d_gates, of_inputs.T), *d_weights, d_gates.sum(dim=0), None
