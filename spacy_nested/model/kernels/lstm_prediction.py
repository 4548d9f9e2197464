"""Compiles a whole LSTM pass for prediction as one kernel. Its plain twin is torch's `nn.LSTM`."""

from typing import Any

import numpy
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32, uint64

from .arithmetic import sigmoid, tanh
from .compiling import Floats2d, Floats3d, Ints1d, kernel
from .matmul import make_products, multiply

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
    starts: Ints1d,
    lengths: Ints1d,
    backward: bool,
    vectors: Floats2d,
    rows: Ints1d,
    table: Floats2d,
    panels: Floats3d,
    outputs: Floats3d,
    column: int,
) -> None:
    """Run an LSTM over sequences, which are listed longest first, and write `outputs[:, column]`.

    An element's gates are its row of `table`, plus the packed layer `panels` applied to the
    previous output and the element's vector, side by side.

    starts, lengths: (n_sequences,), where each sequence lies among the elements.
    vectors: (n_elements, input_width), whose width is 0 if the table holds the inputs' share.
    rows: (n_elements,), each element's row in `table`, which is (n_rows, 4 * width).
    outputs: (n_elements, n_lstms, width).
    """
    # Offsets are unsigned, since a check for negative ones would keep a loop from being vectorized.
    width, input_width = uint64(outputs.shape[2]), uint64(vectors.shape[1])
    forget, candidate, output = width, width + width, width + width + width
    states = numpy.empty((_SEQUENCES_AT_A_TIME, panels.shape[1]), float32)
    memories = numpy.empty((_SEQUENCES_AT_A_TIME, outputs.shape[2]), float32)
    gates, direction = make_products(_SEQUENCES_AT_A_TIME, panels), -1 if backward else 1
    zeros = starts + (lengths - 1) * backward
    for first in range(0, len(lengths), _SEQUENCES_AT_A_TIME):
        n_running = min(_SEQUENCES_AT_A_TIME, len(lengths) - first)
        states[:n_running], memories[:n_running], gates[:n_running] = 0, 0, 0
        for step in range(lengths[first]):
            while lengths[first + n_running - 1] <= step:
                n_running -= 1
            for i in range(n_running):
                element = zeros[first + i] + direction * step
                for j in range(input_width):
                    states[i, width + j] = vectors[element, j]
                # The table is too large for the cache, so the row is ordered before the product.
                for k in range(0, table.shape[1], _VALUES_IN_CACHE_LINE):
                    _prefetch(table, rows[element] * table.shape[1] + k)  # type: ignore[call-arg]
            if step or input_width:
                multiply(gates, states[:n_running], panels)
            for i in range(n_running):
                element = zeros[first + i] + direction * step
                row = rows[element]
                for j in range(width):
                    added = sigmoid(gates[i, j] + table[row, j])
                    added *= tanh(gates[i, candidate + j] + table[row, candidate + j])
                    kept = sigmoid(gates[i, forget + j] + table[row, forget + j])
                    memories[i, j] = kept * memories[i, j] + added
                for j in range(width):
                    shown = sigmoid(gates[i, output + j] + table[row, output + j])
                    states[i, j] = shown * tanh(memories[i, j])
                for j in range(width):
                    outputs[element, column, j] = states[i, j]
