"""Compiles one level of `recurrence.py`'s LSTMs and its gradient, all but the matrix product.

The arrays `narrow` and `wide` hold that product's operand and result for one level, flattened
from (n_lstms, n_nodes_in_level, width) and (..., 4 * width). A parent of -1 picks a last row
of zeros.
"""

from numpy import float32

from .arithmetic import Array, add, copy, lstm_cell, tanh
from .compiling import kernel, subroutine


@kernel
def forward_level(
    start: int,
    end: int,
    next_end: int,
    parents: Array,
    rows: Array,
    output_rows: Array,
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
            earlier, output = memories[d, parents[node]], outputs[output_rows[d, node], d]
            lstm_cell(gates, table[rows[d, node], d], earlier, memories[d, node], output)
            if activations.shape[1]:
                copy(activations[d, node], gates)
        for node in range(end, next_end):
            at = (d * (next_end - end) + node - end) * width
            copy(narrow[at : at + width], outputs[output_rows[d, parents[node]], d])


@kernel
def backward_level(
    start: int,
    end: int,
    next_end: int,
    parents: Array,
    rows: Array,
    output_rows: Array,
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
            add(d_outputs[output_rows[d, parents[node]], d], narrow[at : at + width])
        for node in range(start, end):
            parent, d_node_gates = parents[node], d_gates[d, node]
            d_memory, d_output = d_memories[d, node], d_outputs[output_rows[d, node], d]
            earlier, memory = memories[d, parent], memories[d, node]
            _cell_backward(activations[d, node], earlier, memory, d_output, d_memory, d_node_gates)
            add(d_memories[d, parent], d_memory)
            add(d_table[rows[d, node], d], d_node_gates)
            at = (d * (end - start) + node - start) * 4 * width
            copy(wide[at : at + 4 * width], d_node_gates)


@subroutine
def _cell_backward(
    gates: Array, earlier: Array, memory: Array, d_output: Array, d_memory: Array, d_gates: Array
) -> None:
    """Backpropagate through `lstm_cell`, and write the gradient of the gates to `d_gates`.

    `d_memory` comes in as the gradient from later nodes, and is left as the gradient of `earlier`.
    """
    width, one = len(memory), float32(1)
    input_gate, forget_gate, candidate, output_gate = gates.reshape(4, width)
    d_input_gate, d_forget_gate, d_candidate, d_output_gate = d_gates.reshape(4, width)
    for j in range(width):
        squashed = tanh(memory[j])
        d_output_gate[j] = d_output[j] * squashed * output_gate[j] * (one - output_gate[j])
        d_memory[j] += d_output[j] * output_gate[j] * (one - squashed * squashed)
    for j in range(width):
        d_input_gate[j] = d_memory[j] * candidate[j] * input_gate[j] * (one - input_gate[j])
        d_candidate[j] = d_memory[j] * input_gate[j] * (one - candidate[j] * candidate[j])
    for j in range(width):
        d_memory[j] *= forget_gate[j]
        d_forget_gate[j] = d_memory[j] * earlier[j] * (one - forget_gate[j])
