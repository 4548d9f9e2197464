"""Compiles an LSTM over a forest, and its gradient. `layers/recurrence.py` calls them.

order: (n_nodes,), the nodes, level by level. `sizes` has the number in each level.
parents: (n_nodes,), the node whose state each continues. -1 picks a last row of zeros.
gates: (n_nodes, 4 * width). They come as the inputs' share, the forward pass leaves their
    activations, and the backward pass leaves their gradients.
"""

import numpy
from numpy import float32

from .arithmetic import add, copy, lstm_cell, tanh
from .compiling import Array, Floats2d, Floats3d, Ints1d, kernel, subroutine
from .matmul import make_products, multiply

# A slope below this is within the error of our tanh.
_FLAT = float32(2e-6)


@kernel
def run_forest(
    order: Ints1d,
    sizes: Ints1d,
    parents: Ints1d,
    panels: Floats3d,
    gates: Floats2d,
    memories: Floats2d,
    outputs: Floats2d,
) -> None:
    """Write `memories` and `outputs`, (n_nodes + 1, width). `panels` are the recurrent weights."""
    states = numpy.empty((sizes.max(), outputs.shape[1]), float32)
    products, start = make_products(len(states), panels), 0
    for size in sizes:
        level, start = order[start : start + size], start + size
        for i, node in enumerate(level):
            copy(states[i], outputs[parents[node]])
        multiply(products, states[:size], panels)
        for i, node in enumerate(level):
            earlier = memories[parents[node]]
            lstm_cell(gates[node], products[i], earlier, memories[node], outputs[node])


@subroutine
def _slope(value: float32, lowest: float32) -> float32:
    """Give the derivative of sigmoid from its value if `lowest` is 0, or of tanh if it is -1.

    A saturated unit has none. Our tanh only comes near 1, and what that leaves would make the
    gradient explode, when multiplied by the huge vectors that composition without tanh can make.
    """
    slope = (value - lowest) * (float32(1) - value)
    return float32(0) if slope < _FLAT else slope


@subroutine
def _cell_backward(
    gates: Array, earlier: Array, memory: Array, d_output: Array, d_memory: Array, d_gates: Array
) -> None:
    """Backpropagate through `lstm_cell`, and write the gradient of the gates to `d_gates`.

    `d_memory` comes in as the gradient from later nodes, and is left as the gradient of `earlier`.
    """
    width, of_sigmoid, of_tanh = len(memory), float32(0), float32(-1)
    input_gate, forget_gate, candidate, output_gate = gates.reshape(4, width)
    d_input_gate, d_forget_gate, d_candidate, d_output_gate = d_gates.reshape(4, width)
    for j in range(width):
        squashed = tanh(memory[j])
        d_output_gate[j] = d_output[j] * squashed * _slope(output_gate[j], of_sigmoid)
        d_memory[j] += d_output[j] * output_gate[j] * _slope(squashed, of_tanh)
    for j in range(width):
        d_input_gate[j] = d_memory[j] * candidate[j] * _slope(input_gate[j], of_sigmoid)
        d_candidate[j] = d_memory[j] * input_gate[j] * _slope(candidate[j], of_tanh)
    for j in range(width):
        d_forget_gate[j] = d_memory[j] * earlier[j] * _slope(forget_gate[j], of_sigmoid)
        d_memory[j] *= forget_gate[j]


@kernel
def run_forest_backward(
    order: Ints1d,
    sizes: Ints1d,
    parents: Ints1d,
    panels: Floats3d,
    gates: Floats2d,
    memories: Floats2d,
    d_outputs: Floats2d,
) -> None:
    """Backpropagate through `run_forest`. `panels` are the transposed recurrent weights."""
    d_gates = numpy.empty((sizes.max(), gates.shape[1]), float32)
    d_states, d_memories = make_products(len(d_gates), panels), numpy.zeros_like(memories)
    end = len(order)
    for size in sizes[::-1]:
        level, end = order[end - size : end], end - size
        for i, node in enumerate(level):
            earlier, memory, d_memory = memories[parents[node]], memories[node], d_memories[node]
            _cell_backward(gates[node], earlier, memory, d_outputs[node], d_memory, d_gates[i])
            add(d_memories[parents[node]], d_memory)
            copy(gates[node], d_gates[i])
        multiply(d_states, d_gates[:size], panels)
        for i, node in enumerate(level):
            add(d_outputs[parents[node]], d_states[i])
