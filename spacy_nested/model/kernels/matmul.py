"""Compiles a matrix product that other kernels can call. Its plain twin is torch's `linear`.

Numba has no product of its own without SciPy, and torch's is slow on some processors for matrices
as small as ours. The product is computed a tile at a time, and a tile's sums stay in the CPU's
vector registers. Numba cannot be told that in Python, so the tile's loop is written in LLVM IR.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arithmetic import Array, add_product, copy
from .compiling import kernel, subroutine

_FEATURES = binding.get_host_cpu_features()
_N_LANES = 16 if _FEATURES.get("avx512f") else 8 if _FEATURES.get("avx") else 4
# A tile of six rows and two registers' width leaves four of AVX's 16 registers for the operands.
_TILE_HEIGHT, TILE_WIDTH = 6, 2 * _N_LANES
# This many rows of the input stay in the cache while all the columns are computed.
_BLOCK_HEIGHT = 8 * _TILE_HEIGHT


def _write_tile_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Write the IR that sets `products[row:, column:]`, for one tile, as `multiply` does."""
    *arrays, row, column = arguments
    products, vectors, matrix, bias = (
        context.make_array(kind)(context, builder, array)
        for kind, array in zip(signature.args, arrays, strict=False)
    )
    depth, width = cgutils.unpack_tuple(builder, matrix.shape)
    register = ir.VectorType(ir.FloatType(), _N_LANES)
    first_lane = ir.VectorType(ir.IntType(32), _N_LANES)(None)

    def address(array: Any, i: Any, row_length: Any, j: Any) -> Any:
        return builder.gep(array.data, [builder.add(builder.mul(i, row_length), j)])

    def load(pointer: Any) -> Any:
        return builder.load(builder.bitcast(pointer, register.as_pointer()), align=4)

    rows = [builder.add(row, row.type(i)) for i in range(_TILE_HEIGHT)]
    columns = [builder.add(column, row.type(j)) for j in range(0, TILE_WIDTH, _N_LANES)]
    biases = [load(builder.gep(bias.data, [j])) for j in columns]
    sums = [[cgutils.alloca_once_value(builder, first) for first in biases] for _ in rows]
    with cgutils.for_range(builder, depth) as loop:
        weights = [load(address(matrix, loop.index, width, j)) for j in columns]
        for i, row_sums in zip(rows, sums, strict=True):
            value = builder.load(address(vectors, i, depth, loop.index))
            lanes = builder.insert_element(register(None), value, ir.IntType(32)(0))
            lanes = builder.shuffle_vector(lanes, lanes, first_lane)
            for weight, total in zip(weights, row_sums, strict=True):
                term = builder.fmul(lanes, weight, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
    for i, row_sums in zip(rows, sums, strict=True):
        for j, total in zip(columns, row_sums, strict=True):
            pointer = builder.bitcast(address(products, i, width, j), register.as_pointer())
            builder.store(builder.load(total), pointer, align=4)
    return context.get_dummy_value()


@intrinsic
def _multiply_tile(
    context: Any, products: Any, vectors: Any, matrix: Any, bias: Any, row: Any, column: Any
) -> Any:
    """Declare the types of the tile's arguments. The arrays must be contiguous float32."""
    table = types.float32[:, ::1]
    signature = types.void(table, table, table, types.float32[::1], types.intp, types.intp)
    return signature, _write_tile_code


@subroutine
def multiply(products: Array, vectors: Array, matrix: Array, bias: Array) -> None:
    """Set `products` to `vectors @ matrix + bias`: (n, depth) by (depth, width), plus (width,)."""
    height, width = products.shape
    if height < _TILE_HEIGHT or width < TILE_WIDTH:
        for i in range(height):
            copy(products[i], bias)
            add_product(products[i], vectors[i], matrix)
        return
    for first in range(0, height, _BLOCK_HEIGHT):
        for j in range(0, width, TILE_WIDTH):
            for i in range(first, min(first + _BLOCK_HEIGHT, height), _TILE_HEIGHT):
                # A tile that would cross the edge moves back, and repeats a little work.
                row, column = min(i, height - _TILE_HEIGHT), min(j, width - TILE_WIDTH)
                _multiply_tile(products, vectors, matrix, bias, row, column)  # type: ignore[call-arg]


@kernel
def apply_linear(outputs: Array, inputs: Array, matrix: Array, bias: Array) -> None:
    """Let Python call `multiply`."""
    multiply(outputs, inputs, matrix, bias)
