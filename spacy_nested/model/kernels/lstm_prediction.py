"""Compiles a whole LSTM pass for prediction as one kernel. Its plain twin is torch's `nn.LSTM`."""

from typing import Any

import numpy
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32

from .arithmetic import Array, sigmoid, tanh
from .compiling import kernel
from .matmul import multiply

# The states and gates of this many sequences fit in the CPU's nearest cache.
_SEQUENCES_AT_A_TIME = 24
_VALUES_IN_CACHE_LINE = 16


@intrinsic
def _prefetch(context: Any, values: Any, index: Any) -> Any:
    """Ask the CPU to start loading `values.flat[index]` into its cache, without waiting for it."""

    def write_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(values)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        # LLVM's three options say that this is a read, into the second-level cache, of data.
        options = [cgutils.int32_t(option) for option in (0, 2, 1)]
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(prefetch, [address, *options])
        return context.get_dummy_value()

    return types.void(values, types.intp), write_code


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
                    # The table is too large for the cache, so the next step's row is ordered now.
                    if step + 1 < lengths[first + i]:
                        following = rows[element - 1 if backwards[d] else element + 1]
                        for j in range(0, 4 * width, _VALUES_IN_CACHE_LINE):
                            _prefetch(table, (following * n_lstms + d) * 4 * width + j)  # type: ignore[call-arg]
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
