"""Compiles the parser's inner loops. Their plain twins are in `stack_lstm.py` and `beam.py`."""

import numpy
from numpy import float32

from ...nn.arithmetic import NEGLIGIBLE, Array, add, add_product, copy, lstm_cell, tanh
from ...nn.compiling import kernel, subroutine
from .rules import NOTHING_LEFT, TEMPORARY_LEFT, WORDS_LEFT
from .system import ACTIONS_PER_LABEL, COMPLETE, NO_LABEL, REDUCE_TEMPORARY, SHIFT, TEMPORARY, UNARY

# These are the columns of a stack entry. Entry 0 is the empty stack.
_START, _LABEL, _STATUS, _N_LABELS = range(4)


@subroutine
def compose(
    node: Array, left: Array, right: Array, weight: Array, bias: Array, use_tanh: bool
) -> None:
    """Write the node that Eq. 7 or 8 makes of two children. For UNARY, `left` is empty."""
    copy(node, bias)
    add_product(node, left, weight)
    add_product(node, right, weight[len(node) :])
    if use_tanh:
        for j in range(len(node)):
            node[j] = tanh(node[j])


@kernel
def compose_trees(
    nodes: Array, actions: Array, children: Array, weights: Array, biases: Array, use_tanh: bool
) -> None:
    """Overwrite each node that has children with their composition. They precede it in `nodes`."""
    for i in range(len(nodes)):
        if actions[i] != SHIFT:
            left, right = children[i]
            first = nodes[left] if left >= 0 else nodes[i, :0]
            k = actions[i] - 1
            compose(nodes[i], first, nodes[right], weights[k], biases[k], use_tanh)


@kernel
def compose_trees_backward(
    nodes: Array,
    actions: Array,
    children: Array,
    weights: Array,
    use_tanh: bool,
    d_nodes: Array,
    d_weights: Array,
    d_biases: Array,
) -> None:
    """Backpropagate through `compose_trees`. `d_nodes` is left as the gradient of the leaves."""
    width = nodes.shape[1]
    for i in range(len(nodes) - 1, -1, -1):
        if actions[i] == SHIFT:
            continue
        k, d_node = actions[i] - 1, d_nodes[i]
        if use_tanh:
            for j in range(width):
                d_node[j] *= float32(1) - nodes[i, j] * nodes[i, j]
        add(d_biases[k], d_node)
        for side, child in enumerate(children[i]):
            if child < 0:
                continue
            for row in range(width):
                weight, d_weight = weights[k, side * width + row], d_weights[k, side * width + row]
                value, total = nodes[child, row], float32(0)
                for j in range(width):
                    d_weight[j] += value * d_node[j]
                    total += weight[j] * d_node[j]
                d_nodes[child, row] += total
        d_node[:] = 0


@subroutine
def _mask_illegal(scores: Array, stack: Array, top: int, remaining: int, rules: tuple) -> None:
    """Give the score -inf to each action that one of the tables of `rules.py` forbids."""
    below = max(top - 1, 0)
    by_top = rules[0][stack[top, _STATUS], stack[top, _LABEL]]
    by_below = rules[1][stack[below, _STATUS], stack[below, _LABEL]]
    by_count, by_buffer = rules[2][stack[top, _N_LABELS]], rules[3][remaining]
    for k in range(len(scores)):
        if not (by_top[k] & by_below[k] & by_count[k] & by_buffer[k]):
            scores[k] = -numpy.inf


@subroutine
def _classify(scores: Array, features: Array, output: Array, bias: Array) -> None:
    """Score the actions. Without a hidden layer, `output` is empty and the features are scores."""
    if not len(output):
        copy(scores, features)
    for k in range(len(output)):
        total, weight = bias[k], output[k]
        for j in range(len(features)):
            total += weight[j] * (features[j] if features[j] > 0 else float32(0))
        scores[k] = total


@subroutine
def _best(scores: Array) -> tuple[numpy.int64, float]:
    """Give the likeliest action, which is the first in a tie, and its log-probability."""
    best, total = numpy.int64(scores.argmax()), float32(0)
    for score in scores:
        if score - scores[best] > NEGLIGIBLE:
            total += numpy.exp(score - scores[best])
    return best, -numpy.log(total)


@kernel
def parse_greedily(
    lengths: Array,
    words: tuple[Array, Array, Array],
    composition: tuple[Array, Array, bool],
    stack_lstm: tuple[Array, Array, Array],
    history_lstm: tuple[Array, Array],
    classifier: tuple[Array, Array, Array, Array],
    rules: tuple[Array, Array, Array, Array],
    mentions: Array,
    probabilities: Array,
) -> int:
    """Write each mention and its score to the last two arrays, and return their number.

    lengths: (n_segments,).
    words: Three arrays with a row for each token and each $: the buffer's term in the classifier's
        first layer, the leaf (Eq. 9), and the leaf's term in the Stack-LSTM's gates.
    composition: The weight, bias and `tanh` of `Composition`.
    stack_lstm: The Stack-LSTM's transposed input and recurrent weights, and its bias.
    history_lstm: Each action's term in the gates, and the transposed recurrent weights.
    classifier: The first layer's transposed weights for the stack and for the history, and the
        output layer's weight and bias.
    rules: The four `rules.Tables`.
    mentions: (capacity, 5), whose first columns take the segment, start, end and label.
    """
    fronts, leaves, leaf_gates = words
    weights, biases, use_tanh = composition
    node_weight, stack_weight, stack_bias = stack_lstm
    action_gates, history_weight = history_lstm
    from_stack, from_history, output, output_bias = classifier

    depth, width = lengths.max() + 2, leaves.shape[1]
    stack = numpy.zeros((depth, 4), numpy.int64)
    nodes = numpy.zeros((depth, width), float32)
    outputs, memories = numpy.zeros_like(nodes), numpy.zeros_like(nodes)
    totals_at_shift = numpy.zeros(depth)
    node, gates = numpy.zeros(width, float32), numpy.zeros(4 * width, float32)
    # The rows of `history` are that LSTM's output, its memory, and its memory of the step before.
    history = numpy.zeros((3, len(history_weight)), float32)
    history_gates = numpy.zeros(4 * len(history_weight), float32)
    features = numpy.zeros(fronts.shape[1], float32)
    scores = numpy.zeros(len(action_gates), float32)

    n_found = first = 0
    for segment, length in enumerate(lengths):
        history[:] = 0
        top = end = n_temporary = 0
        total = 0.0
        while True:
            copy(features, fronts[first + end])
            add_product(features, outputs[top], from_stack)
            add_product(features, history[0], from_history)
            _classify(scores, features, output, output_bias)
            remaining = TEMPORARY_LEFT if n_temporary else NOTHING_LEFT
            _mask_illegal(scores, stack, top, WORDS_LEFT if end < length else remaining, rules)
            action, log_probability = _best(scores)
            total += log_probability
            # Weights that are not finite give no probability, and no legal choice.
            if (action == SHIFT and end == length) or not numpy.isfinite(scores[action]):
                break

            gates[:] = 0
            if action == SHIFT:
                top += 1
                stack[top, _START], stack[top, _LABEL] = end, NO_LABEL
                stack[top, _STATUS], stack[top, _N_LABELS] = COMPLETE, 0
                copy(nodes[top], leaves[first + end])
                inputs = leaf_gates[first + end]
                totals_at_shift[end] = total
                end += 1
            else:
                label, move = (
                    (action - 1) // ACTIONS_PER_LABEL,
                    (action - 1) % ACTIONS_PER_LABEL + 1,
                )
                left = node[:0] if move == UNARY else nodes[top - 1]
                compose(node, left, nodes[top], weights[action - 1], biases[action - 1], use_tanh)
                if move != UNARY:
                    top -= 1
                if stack[top, _STATUS] == TEMPORARY:
                    n_temporary -= 1
                stack[top, _LABEL], stack[top, _STATUS] = label, COMPLETE
                if move == REDUCE_TEMPORARY:
                    stack[top, _STATUS] = TEMPORARY
                    n_temporary += 1
                stack[top, _N_LABELS] = stack[top, _N_LABELS] + 1 if move == UNARY else 1
                copy(nodes[top], node)
                add_product(gates, node, node_weight)
                inputs = stack_bias
                if move != REDUCE_TEMPORARY:
                    found, start = mentions[n_found], stack[top, _START]
                    found[0], found[1], found[2], found[3] = segment, start, end, label
                    probabilities[n_found] = numpy.exp(total - totals_at_shift[start])
                    n_found += 1
            add_product(gates, outputs[top - 1], stack_weight)
            lstm_cell(gates, inputs, memories[top - 1], memories[top], outputs[top])

            history_gates[:] = 0
            add_product(history_gates, history[0], history_weight)
            copy(history[2], history[1])
            lstm_cell(history_gates, action_gates[action], history[2], history[1], history[0])
        first += length + 1
    return n_found
