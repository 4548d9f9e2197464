"""Compiles a whole LSTM pass for prediction as one kernel. Its plain twin is torch's `nn.LSTM`."""

import numpy
from numpy import float32

from .arithmetic import Array, sigmoid, tanh
from .compiling import kernel
from .product_kernels import multiply

# The states and gates of this many sequences fit in the CPU's nearest cache.
_SEQUENCES_AT_A_TIME = 24


@kernel
def run_sequences(
    starts: Array,
    lengths: Array,
    backwards: Array,
    rows: Array,
    table: Array,
    weights: Array,
    outputs: Array,
) -> None:
    """Run some LSTMs over sequences, which are listed longest first, and write `outputs`.

    starts, lengths: (n_sequences,), where each sequence lies among the elements.
    backwards: (n_lstms,), whether each LSTM reads from the end.
    rows: (n_elements,), each element's row in `table`.
    table: (n_inputs, n_lstms, 4, width), the inputs' share of the gates, in torch's order.
    weights: (n_lstms, width, 4 * width), which give the previous output's share.
    outputs: (n_elements, n_lstms, width).
    """
    n_lstms, width, _ = weights.shape
    states = numpy.empty((_SEQUENCES_AT_A_TIME, width), float32)
    memories = numpy.empty((_SEQUENCES_AT_A_TIME, width), float32)
    products = numpy.empty((_SEQUENCES_AT_A_TIME, 4 * width), float32)
    gates, no_bias = products.reshape(-1, 4, width), numpy.zeros(4 * width, float32)
    for d in range(n_lstms):
        for first in range(0, len(lengths), _SEQUENCES_AT_A_TIME):
            n_running = min(_SEQUENCES_AT_A_TIME, len(lengths) - first)
            products[:n_running], memories[:n_running] = 0, 0
            for step in range(lengths[first]):
                while lengths[first + n_running - 1] <= step:
                    n_running -= 1
                if step > 0:
                    multiply(products[:n_running], states[:n_running], weights[d], no_bias)
                for i in range(n_running):
                    position = lengths[first + i] - 1 - step if backwards[d] else step
                    element = starts[first + i] + position
                    row = rows[element]
                    for j in range(width):
                        input_gate = sigmoid(gates[i, 0, j] + table[row, d, 0, j])
                        forget_gate = sigmoid(gates[i, 1, j] + table[row, d, 1, j])
                        candidate = tanh(gates[i, 2, j] + table[row, d, 2, j])
                        memories[i, j] = forget_gate * memories[i, j] + input_gate * candidate
                    for j in range(width):
                        output_gate = sigmoid(gates[i, 3, j] + table[row, d, 3, j])
                        states[i, j] = output_gate * tanh(memories[i, j])
                    for j in range(width):
                        outputs[element, d, j] = states[i, j]
