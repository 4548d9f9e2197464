"""Compiles greedy parsing. Its plain twin is `beam.search` with a beam of width 1.

Several segments are parsed side by side, each in a lane of its own, so that a step's products with
the weights are matrix products. A lane whose segment is finished takes the next segment.
"""

import numpy
from numpy import float32

from ..transition.system import (
    ACTIONS_PER_LABEL,
    COMPLETE,
    NO_LABEL,
    NOTHING_LEFT,
    REDUCE_TEMPORARY,
    SHIFT,
    TEMPORARY,
    TEMPORARY_LEFT,
    UNARY,
    WORDS_LEFT,
)
from .arithmetic import NEGLIGIBLE, add, add_product, copy, lstm_cell, relu
from .compiling import (
    Array,
    Bools2d,
    Bools3d,
    Doubles1d,
    Floats1d,
    Floats2d,
    Floats3d,
    Ints1d,
    Ints2d,
    kernel,
    subroutine,
)
from .composition import compose
from .matmul import make_products, multiply

_N_LANES = 12
# These are the columns of a stack entry. Entry 0 is the empty stack.
_START, _LABEL, _STATUS, _N_LABELS = range(4)
# These are the columns of a lane: its segment, the entry on top of its stack, the number of words
# that it has shifted, the number of temporary entries in its stack, and its latest action.
_SEGMENT, _TOP, _END, _N_TEMPORARY, _ACTION = range(5)
_IDLE = -1


@subroutine
def _mask_illegal(scores: Array, lane: Array, stack: Array, length: int, rules: tuple) -> None:
    """Give the score -inf to each action that one of the tables of `rules.py` forbids."""
    top, below = lane[_TOP], max(lane[_TOP] - 1, 0)
    remaining = TEMPORARY_LEFT if lane[_N_TEMPORARY] else NOTHING_LEFT
    by_top = rules[0][stack[top, _STATUS], stack[top, _LABEL]]
    by_below = rules[1][stack[below, _STATUS], stack[below, _LABEL]]
    by_count = rules[2][stack[top, _N_LABELS]]
    by_buffer = rules[3][WORDS_LEFT if lane[_END] < length else remaining]
    for k in range(len(scores)):
        if not (by_top[k] & by_below[k] & by_count[k] & by_buffer[k]):
            scores[k] = -numpy.inf


@subroutine
def _best(scores: Array) -> tuple[numpy.int64, float]:
    """Give the likeliest action, which is the first in a tie, and its log-probability."""
    best, total = numpy.int64(scores.argmax()), float32(0)
    for score in scores:
        if score - scores[best] > NEGLIGIBLE:
            total += numpy.exp(score - scores[best])
    return best, -numpy.log(total)


@subroutine
def _apply(action: int, lane: Array, stack: Array) -> None:
    """Change a lane and its stack's entries by an action, as `system.apply` does."""
    lane[_ACTION] = action
    if action == SHIFT:
        lane[_TOP] += 1
        entry = stack[lane[_TOP]]
        entry[_START], entry[_LABEL] = lane[_END], NO_LABEL
        entry[_STATUS], entry[_N_LABELS] = COMPLETE, 0
        lane[_END] += 1
        return
    label, move = (action - 1) // ACTIONS_PER_LABEL, (action - 1) % ACTIONS_PER_LABEL + 1
    if move != UNARY:
        lane[_TOP] -= 1
    entry = stack[lane[_TOP]]
    if entry[_STATUS] == TEMPORARY:
        lane[_N_TEMPORARY] -= 1
    entry[_LABEL], entry[_STATUS] = label, COMPLETE
    if move == REDUCE_TEMPORARY:
        entry[_STATUS] = TEMPORARY
        lane[_N_TEMPORARY] += 1
    entry[_N_LABELS] = entry[_N_LABELS] + 1 if move == UNARY else 1


@kernel
def parse_greedily(
    lengths: Ints1d,
    words: tuple[Floats2d, Floats2d, Floats2d],
    composition: tuple[Floats3d, Floats2d, bool],
    stack_lstm: tuple[Floats2d, Floats1d, Floats3d],
    history_lstm: tuple[Floats2d, Floats3d],
    classifier: tuple[Floats3d, Floats3d],
    rules: tuple[Bools3d, Bools3d, Bools2d, Bools2d],
    mentions: Ints2d,
    probabilities: Doubles1d,
) -> int:
    """Write each mention and its score to the last two arrays, and return their number.

    lengths: (n_segments,).
    words: Three arrays with a row for each token and each $: the buffer's term in the classifier's
        first layer, the leaf (Eq. 9), and the leaf's term in the Stack-LSTM's gates.
    composition: The weight, bias and `tanh` of `Composition`.
    stack_lstm: The Stack-LSTM's transposed input weights, its bias, and its packed recurrent ones.
    history_lstm: Each action's term in the gates, and the packed recurrent weights.
    classifier: The first layer's weights for the stack and history, and the output layer, packed.
        The output layer is empty if the first is the only one.
    rules: The four `rules.Tables`.
    mentions: (capacity, 5), whose first columns take the segment, start, end and label.
    """
    fronts, leaves, leaf_gates = words
    weights, biases, use_tanh = composition
    node_weight, stack_bias, stack_weight = stack_lstm
    action_gates, history_weight = history_lstm
    state_weight, output = classifier

    n_lanes, depth = min(_N_LANES, len(lengths)), lengths.max() + 2
    width, history_width = leaves.shape[1], action_gates.shape[1] // 4
    lanes = numpy.full((n_lanes, 5), _IDLE)
    stacks = numpy.zeros((n_lanes, depth, 4), numpy.int64)
    nodes = numpy.zeros((n_lanes, depth, width), float32)
    outputs, memories = numpy.zeros_like(nodes), numpy.zeros_like(nodes)
    # These are the summed log-probabilities of a lane's actions: so far, and up to each SHIFT.
    totals, totals_at_shift = numpy.zeros(n_lanes), numpy.zeros((n_lanes, depth))
    histories = numpy.zeros((n_lanes, history_width), float32)
    history_memories = numpy.zeros_like(histories)
    # The rest is scratch space: the inputs and results of the matrix products, and so on.
    states = numpy.zeros((n_lanes, width + history_width), float32)
    features = make_products(n_lanes, state_weight)
    belows = numpy.zeros((n_lanes, width), float32)
    gates = make_products(n_lanes, stack_weight)
    history_gates = make_products(n_lanes, history_weight)
    node, earlier = numpy.zeros(width, float32), numpy.zeros(history_width, float32)
    all_scores = make_products(n_lanes, output) if len(output) else features
    firsts = numpy.zeros(len(lengths), numpy.int64)
    for segment in range(1, len(lengths)):
        firsts[segment] = firsts[segment - 1] + lengths[segment - 1] + 1

    n_found = n_started = n_finished = 0
    while n_finished < len(lengths):
        for i, lane in enumerate(lanes):
            if lane[_SEGMENT] == _IDLE and n_started < len(lengths):
                lane[:], histories[i], history_memories[i], totals[i] = 0, 0, 0, 0
                lane[_SEGMENT], n_started = n_started, n_started + 1
            copy(states[i, :width], outputs[i, lane[_TOP]])
            copy(states[i, width:], histories[i])
        multiply(features, states, state_weight)
        for i, lane in enumerate(lanes):
            if lane[_SEGMENT] != _IDLE:
                add(features[i, : fronts.shape[1]], fronts[firsts[lane[_SEGMENT]] + lane[_END]])
        if len(output):
            relu(features)
            multiply(all_scores, features, output)

        # Each lane chooses an action, and puts the node that it makes on top of its stack.
        for i, lane in enumerate(lanes):
            segment, top, end = lane[_SEGMENT], lane[_TOP], lane[_END]
            if segment == _IDLE:
                continue
            scores = all_scores[i, : len(action_gates)]
            _mask_illegal(scores, lane, stacks[i], lengths[segment], rules)
            action, log_probability = _best(scores)
            totals[i] += log_probability
            # Weights that are not finite give no probability, and no legal choice.
            if (action == SHIFT and end == lengths[segment]) or not numpy.isfinite(scores[action]):
                lane[_SEGMENT], n_finished = _IDLE, n_finished + 1
                continue
            _apply(action, lane, stacks[i])
            new_top = lane[_TOP]
            if action == SHIFT:
                copy(nodes[i, new_top], leaves[firsts[segment] + end])
                totals_at_shift[i, end] = totals[i]
            else:
                left = node[:0] if new_top == top else nodes[i, new_top]
                k = action - 1
                compose(node, left, nodes[i, top], weights[k], biases[k], use_tanh)
                copy(nodes[i, new_top], node)
                entry, found = stacks[i, new_top], mentions[n_found]
                if entry[_STATUS] == COMPLETE:
                    start = entry[_START]
                    found[0], found[1], found[2], found[3] = segment, start, end, entry[_LABEL]
                    probabilities[n_found] = numpy.exp(totals[i] - totals_at_shift[i, start])
                    n_found += 1
            copy(belows[i], outputs[i, new_top - 1])

        # The Stack-LSTM reads the new node, and the history's LSTM reads the action.
        multiply(gates, belows, stack_weight)
        multiply(history_gates, histories, history_weight)
        for i, lane in enumerate(lanes):
            segment, top, action = lane[_SEGMENT], lane[_TOP], lane[_ACTION]
            if segment == _IDLE:
                continue
            if action == SHIFT:
                inputs = leaf_gates[firsts[segment] + lane[_END] - 1]
            else:
                add_product(gates[i, : 4 * width], nodes[i, top], node_weight)
                inputs = stack_bias
            lstm_cell(gates[i], inputs, memories[i, top - 1], memories[i, top], outputs[i, top])
            copy(earlier, history_memories[i])
            lstm_cell(
                history_gates[i], action_gates[action], earlier, history_memories[i], histories[i]
            )
    return n_found
