"""Prepares the arrays for compiled greedy decoding, whose plain twin is `beam.search`.

All that depends on a word alone is computed first, for the whole batch, in matrix products.
"""

import numpy
import torch
from torch import Tensor
from torch.nn.functional import pad

from ..layers.products import as_arrays, linear
from ..predictions import MISSING, MentionArrays
from .parser import Parser
from .rules import tabulate
from .system import System


def decode_greedily(
    parser: Parser, system: System, vectors: Tensor, lengths: Tensor
) -> MentionArrays:
    """Parse each segment of `vectors`, (n_tokens, width), by taking the likeliest legal action."""
    from ..kernels.matmul import TILE_WIDTH
    from .greedy_kernels import parse_greedily

    buffers, leaves = parser.buffer(vectors, lengths)
    classifier, cell, history = parser.classifier, parser.stack.cell, parser.history
    first_layer = classifier.hidden or classifier.output
    from_buffer, from_state = first_layer.weight.split(
        [buffers.shape[1], parser.stack.width + history.width], dim=1
    )
    stack_bias = cell.bias_ih + cell.bias_hh
    action_weight, history_weight, *history_biases = history.lstm.parameters()
    action_gates = linear(history.table, action_weight, torch.add(*history_biases))
    output = classifier.output.weight.T if classifier.hidden else classifier.output.weight.T[:0]
    # Spare columns make the output layer wide enough for the fast product.
    spare = (0, max(TILE_WIDTH - system.n_actions, 0))

    # A span has at most `labels_per_span` mentions, and n words form under 2n spans.
    capacity = 2 * len(vectors) * min(system.labels_per_span, system.n_labels)
    mentions, scores = numpy.empty((capacity, 5), numpy.int64), numpy.empty(capacity)
    n_found = parse_greedily(
        lengths.numpy(),
        as_arrays(
            linear(buffers, from_buffer, first_layer.bias),
            leaves,
            linear(leaves, cell.weight_ih, stack_bias),
        ),
        (*as_arrays(parser.composition.weight, parser.composition.bias), parser.composition.tanh),
        as_arrays(cell.weight_ih.T, cell.weight_hh.T, stack_bias),
        as_arrays(action_gates, history_weight.T),
        as_arrays(from_state.T, pad(output, spare), pad(classifier.output.bias, spare)),
        tuple(tabulate(system)),
        mentions,
        scores,
    )
    mentions[:n_found, 4] = MISSING  # This algorithm has no anchors.
    return MentionArrays.from_rows(mentions[:n_found], scores[:n_found])
