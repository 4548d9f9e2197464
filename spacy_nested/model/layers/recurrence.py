"""Runs LSTMs on a CPU, over sequences or trees, without padding.

Each node continues the state of its parent, and the nodes of a level take their step together:
one matrix product, and one compiled loop for the rest. The inputs are projected beforehand into
a table, so equal inputs, such as a repeated word, share that work.
"""

import functools
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from .products import as_arrays, linear, make_buffer

Indices = NDArray[numpy.int64]


class Schedule(NamedTuple):
    """The order in which LSTMs visit their nodes, which are numbered level by level.

    sizes: The number of nodes in each level.
    parents: (n_nodes,), the node whose state each node continues, or -1 in the first level.
    output_rows: (n_lstms, n_nodes), the row of the input and output that each node stands for. A
        forward and a backward LSTM share a schedule, and differ only in this.
    """

    sizes: list[int]
    parents: Indices
    output_rows: Indices

    @classmethod
    def of_sequences(cls, lengths: Indices, backwards: Sequence[bool]) -> "Schedule":
        """Schedule sequences that are laid end to end, with one direction for each LSTM."""
        order = numpy.argsort(-lengths, kind="stable")
        sizes = numpy.bincount(lengths)[:0:-1].cumsum()[::-1]
        steps = numpy.arange(len(sizes)).repeat(sizes)
        nodes = numpy.arange(len(steps))
        sequences = order[nodes - (sizes.cumsum() - sizes)[steps]]
        ends = lengths.cumsum()[sequences]
        output_rows = [
            ends - 1 - steps if b else ends - lengths[sequences] + steps for b in backwards
        ]
        parents = numpy.where(steps > 0, nodes - sizes[steps - 1], -1)
        return cls(sizes.tolist(), parents, numpy.stack(output_rows))

    @classmethod
    def of_trees(cls, parents: Indices, levels: Indices) -> "Schedule":
        """Schedule one LSTM over a forest, given each node's parent, or -1, and its level."""
        order = levels.argsort(kind="stable")
        places = numpy.append(order.argsort(), -1)
        return cls(numpy.bincount(levels).tolist(), places[parents[order]], order[None])


class Recurrence:
    """Runs one-layer LSTMs or LSTM cells of equal size over the same inputs.

    `inputs` is (n_inputs, input_width). It is projected once, however many schedules then read it.
    """

    def __init__(self, lstms: Sequence[nn.LSTM | nn.LSTMCell], inputs: Tensor) -> None:
        input_weights, weights, biases, more_biases = zip(
            *(m.parameters() for m in lstms), strict=True
        )
        bias = torch.cat(biases) + torch.cat(more_biases)
        table = linear(inputs, torch.cat(input_weights), bias)
        self._table = table.view(len(inputs), len(lstms), -1)
        self._weights = torch.stack(weights).transpose(1, 2)
        # This layout multiplies faster, which repays the copy in all but short inputs.
        if len(inputs) > 64:
            self._weights = self._weights.contiguous()

    def __call__(self, schedule: Schedule, input_of_row: Indices | None = None) -> Tensor:
        """Compute the outputs of all the LSTMs, side by side: (n_nodes, n_lstms * width)."""
        rows = schedule.output_rows if input_of_row is None else input_of_row[schedule.output_rows]
        if self._table.requires_grad:
            return _Differentiable.apply(self._table, self._weights, schedule, rows).flatten(1)
        outputs, _, _ = _forward(self._table, self._weights, schedule, rows, for_backward=False)
        return outputs.flatten(1)

    def over_sequences(
        self, lengths: Indices, backwards: Sequence[bool], input_of_row: Indices | None = None
    ) -> Tensor:
        """Run over sequences laid end to end. Without gradients, one kernel does it all."""
        if self._table.requires_grad:
            return self(Schedule.of_sequences(lengths, backwards), input_of_row)
        from ..kernels.lstm_prediction import run_sequences

        n_lstms, width, _ = self._weights.shape
        outputs = make_buffer(int(lengths.sum()), n_lstms, width)
        order = numpy.argsort(-lengths, kind="stable")
        run_sequences(
            (lengths.cumsum() - lengths)[order],
            lengths[order],
            numpy.array(backwards),
            numpy.arange(len(outputs)) if input_of_row is None else input_of_row,
            *as_arrays(self._table.view(-1, n_lstms, 4, width), self._weights, outputs),
        )
        return outputs.flatten(1)


class _Scratch:
    """Holds the buffers of a level's matrix product, which torch and the kernels share.

    `narrow` has `width` values for each node, and `wide` has 4 * width, for the gates. `levels` has
    each level's start and end, and the end of the next level.
    """

    def __init__(self, weights: Tensor, sizes: Sequence[int]) -> None:
        n_lstms, width, _ = weights.shape
        narrow, wide = (torch.zeros(n_lstms * max(sizes) * k * width) for k in (1, 4))
        self.arrays = narrow.numpy(), wide.numpy()
        self.views = functools.cache(
            lambda n: (
                narrow.as_strided((n_lstms, n, width), (n * width, width, 1)),
                wide.as_strided((n_lstms, n, 4 * width), (4 * n * width, 4 * width, 1)),
            )
        )
        bounds = [0, *accumulate([*sizes, 0])]
        self.levels = list(zip(bounds, bounds[1:], bounds[2:], strict=False))


def _forward(
    table: Tensor, weights: Tensor, schedule: Schedule, rows: Indices, *, for_backward: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Compute the outputs, the memories and, if a backward pass follows, the activated gates."""
    from ..kernels.lstm_training import forward_level

    n_nodes, (n_lstms, width, _) = len(schedule.parents), weights.shape
    outputs = torch.empty(n_nodes, n_lstms, width)
    memories = torch.empty(n_lstms, n_nodes + 1, width)
    memories[:, -1] = 0
    activations = torch.empty(n_lstms, n_nodes if for_backward else 0, 4 * width)
    scratch = _Scratch(weights, schedule.sizes)
    arrays = (schedule.parents, rows, schedule.output_rows, table.detach().numpy(), *scratch.arrays)
    results = outputs.numpy(), memories.numpy(), activations.numpy()
    for start, end, next_end in scratch.levels:
        if start:
            narrow, wide = scratch.views(end - start)
            torch.bmm(narrow, weights, out=wide)
        forward_level(start, end, next_end, *arrays, *results)
    return outputs, memories, activations


class _Differentiable(torch.autograd.Function):
    """Gives `_forward` a gradient, by backpropagating through the levels in reverse."""

    @staticmethod
    def forward(
        ctx: Any, table: Tensor, weights: Tensor, schedule: Schedule, rows: Indices
    ) -> Tensor:
        results = _forward(table, weights, schedule, rows, for_backward=True)
        ctx.save_for_backward(weights, *results)
        ctx.schedule, ctx.rows, ctx.table_shape = schedule, rows, table.shape
        return results[0]

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, None, None]:
        from ..kernels.lstm_training import backward_level

        weights, outputs, memories, activations = ctx.saved_tensors
        sizes, parents, output_rows = ctx.schedule
        d_outputs = d_outputs.clone(memory_format=torch.contiguous_format)
        d_gates, d_table = torch.empty_like(activations), torch.zeros(ctx.table_shape)
        scratch = _Scratch(weights, sizes)
        arrays = (
            parents,
            ctx.rows,
            output_rows,
            memories.numpy(),
            activations.numpy(),
            *scratch.arrays,
        )
        results = [t.numpy() for t in (d_outputs, torch.zeros_like(memories), d_gates, d_table)]
        transposed = weights.transpose(1, 2).contiguous()
        for start, end, next_end in reversed(scratch.levels):
            backward_level(start, end, next_end, *arrays, *results)
            if start:
                narrow, wide = scratch.views(end - start)
                torch.bmm(wide, transposed, out=narrow)
        sources = torch.from_numpy(output_rows[:, parents[sizes[0] :]])
        d_weights = [
            outputs[:, d].index_select(0, rows).T @ d_gates[d, sizes[0] :]
            for d, rows in enumerate(sources)
        ]
        return d_table, torch.stack(d_weights), None, None
