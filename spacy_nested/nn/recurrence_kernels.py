"""One level of `recurrence.py`'s LSTMs, forwards and backwards, apart from its matrix product.

`narrow` and `wide` hold that product's operand and result for one level, flattened from
(n_lstms, n_nodes_in_level, width) and (..., 4 * width). A parent of -1 picks a last row of zeros.
"""

from numpy import float32

from .compiled import Array, add, copy, kernel, lstm_cell, tanh


@kernel
def forward_level(
    start: int,
    end: int,
    next_end: int,
    parents: Array,
    rows: Array,
    targets: Array,
    table: Array,
    narrow: Array,
    wide: Array,
    outputs: Array,
    memories: Array,
    activations: Array,
) -> None:
    """Finish nodes `start` to `end` from `wide`, and put the next level's inputs in `narrow`."""
    n_lstms, _, width = memories.shape
    for d in range(n_lstms):
        for node in range(start, end):
            at = (d * (end - start) + node - start) * 4 * width
            gates = wide[at : at + 4 * width]
            earlier, output = memories[d, parents[node]], outputs[targets[d, node], d]
            lstm_cell(gates, table[rows[d, node], d], earlier, memories[d, node], output)
            if activations.shape[1]:
                copy(activations[d, node], gates)
        for node in range(end, next_end):
            at = (d * (next_end - end) + node - end) * width
            copy(narrow[at : at + width], outputs[targets[d, parents[node]], d])


@kernel
def backward_level(
    start: int,
    end: int,
    next_end: int,
    parents: Array,
    rows: Array,
    targets: Array,
    memories: Array,
    activations: Array,
    narrow: Array,
    wide: Array,
    d_outputs: Array,
    d_memories: Array,
    d_gates: Array,
    d_table: Array,
) -> None:
    """Take in the next level's gradients from `narrow`, and put this level's in `wide`."""
    n_lstms, _, width = memories.shape
    for d in range(n_lstms):
        for node in range(end, next_end):
            at = (d * (next_end - end) + node - end) * width
            add(d_outputs[targets[d, parents[node]], d], narrow[at : at + width])
        for node in range(start, end):
            parent, found = parents[node], d_gates[d, node]
            d_memory, d_output = d_memories[d, node], d_outputs[targets[d, node], d]
            earlier, memory = memories[d, parent], memories[d, node]
            _cell_backward(activations[d, node], earlier, memory, d_output, d_memory, found)
            add(d_memories[d, parent], d_memory)
            add(d_table[rows[d, node], d], found)
            at = (d * (end - start) + node - start) * 4 * width
            copy(wide[at : at + 4 * width], found)


@kernel
def _cell_backward(
    gates: Array, earlier: Array, memory: Array, d_output: Array, d_memory: Array, d_gates: Array
) -> None:
    """`d_memory` comes as the gradient from later nodes, and is left as that of `earlier`."""
    width, one = len(memory), float32(1)
    admit, keep, candidate, emit = gates.reshape(4, width)
    d_admit, d_keep, d_candidate, d_emit = d_gates.reshape(4, width)
    for j in range(width):
        squashed = tanh(memory[j])
        d_emit[j] = d_output[j] * squashed * emit[j] * (one - emit[j])
        d_memory[j] += d_output[j] * emit[j] * (one - squashed * squashed)
    for j in range(width):
        d_admit[j] = d_memory[j] * candidate[j] * admit[j] * (one - admit[j])
        d_candidate[j] = d_memory[j] * admit[j] * (one - candidate[j] * candidate[j])
    for j in range(width):
        d_memory[j] *= keep[j]
        d_keep[j] = d_memory[j] * earlier[j] * (one - keep[j])
