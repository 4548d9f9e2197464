"""Compiles a matrix product that other kernels can call. Its plain twin is torch's `linear`.

Numba has no product of its own without SciPy, and torch's is slow on some processors for matrices
as small as ours. The product is computed a tile at a time, and a tile's sums stay in the CPU's
vector registers. Numba cannot be told that in Python, so the tile's loop is written in LLVM IR.

A layer is first packed as panels, (n_panels, input_width + 1, TILE_WIDTH), so that a tile reads its
weights in order. A panel's last row is the bias, and zeros fill the last panel's spare columns.
"""

from typing import Any

import numpy
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .arithmetic import copy
from .compiling import (
    Array,
    Floats1d,
    Floats2d,
    Floats3d,
    Ints2d,
    StridedFloats2d,
    kernel,
    subroutine,
)

_FEATURES = binding.get_host_cpu_features()
_N_LANES = 16 if _FEATURES.get("avx512f") else 8 if _FEATURES.get("avx") else 4
# A tile of six rows and two registers' width leaves four of AVX's 16 registers for the operands.
_TILE_HEIGHT, TILE_WIDTH = 6, 2 * _N_LANES
# This many rows of the input stay in the cache while all the columns are computed.
_BLOCK_HEIGHT = 8 * _TILE_HEIGHT


def _make_tile(height: int) -> Any:
    """Make a function that computes one panel's columns of `height` rows of `multiply`.

    Where the rows would run past the last one, that one is computed again.
    """

    def write_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        *values, first_row, last_row, panel = arguments
        arrays = [
            (kind, context.make_array(kind)(context, builder, value))
            for kind, value in zip(signature.args, values, strict=False)
        ]
        products, vectors, panels = arrays
        register, integer = ir.VectorType(ir.FloatType(), _N_LANES), panel.type
        first_lane = ir.VectorType(ir.IntType(32), _N_LANES)(None)

        def address(array: Any, *indices: Any, kind: Any = register) -> Any:
            pointer = cgutils.get_item_pointer(context, builder, array[0], array[1], indices)
            return builder.bitcast(pointer, kind.as_pointer())

        def load_weights(k: Any) -> list[Any]:
            return [builder.load(address(panels, panel, k, j), align=4) for j in columns]

        rows = [builder.add(first_row, integer(i)) for i in range(height)]
        rows = [builder.select(builder.icmp_signed("<", i, last_row), i, last_row) for i in rows]
        columns = [integer(j) for j in range(0, TILE_WIDTH, _N_LANES)]
        depth = builder.sub(builder.extract_value(panels[1].shape, 1), integer(1))
        sums = [[cgutils.alloca_once_value(builder, b) for b in load_weights(depth)] for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            weights = load_weights(loop.index)
            for i, row_sums in zip(rows, sums, strict=True):
                value = builder.load(address(vectors, i, loop.index, kind=ir.FloatType()))
                lanes = builder.insert_element(register(None), value, ir.IntType(32)(0))
                lanes = builder.shuffle_vector(lanes, lanes, first_lane)
                for weight, total in zip(weights, row_sums, strict=True):
                    term = builder.fmul(lanes, weight, flags=["contract"])
                    new_total = builder.fadd(builder.load(total), term, flags=["contract"])
                    builder.store(new_total, total)
        first_column = builder.mul(panel, integer(TILE_WIDTH))
        for i, row_sums in zip(rows, sums, strict=True):
            for j, total in zip(columns, row_sums, strict=True):
                pointer = address(products, i, builder.add(first_column, j))
                builder.store(builder.load(total), pointer, align=4)
        return context.get_dummy_value()

    @intrinsic
    def tile(
        context: Any, products: Any, vectors: Any, panels: Any, first: Any, last: Any, panel: Any
    ) -> Any:
        return types.void(products, vectors, panels, *[types.intp] * 3), write_code

    return tile


_tall_tile, _low_tile = _make_tile(_TILE_HEIGHT), _make_tile(2)


@subroutine
def multiply(products: Array, vectors: Array, panels: Array) -> None:
    """Apply a packed layer to `vectors`, and write as many of the first rows of `products`."""
    for first in range(0, len(vectors), _BLOCK_HEIGHT):
        last = min(first + _BLOCK_HEIGHT, len(vectors)) - 1
        rest = first + (last - first + 2) // _TILE_HEIGHT * _TILE_HEIGHT
        for panel in range(len(panels)):
            for row in range(first, rest, _TILE_HEIGHT):
                _tall_tile(products, vectors, panels, row, last, panel)
            for row in range(rest, last + 1, 2):
                _low_tile(products, vectors, panels, row, last, panel)


@subroutine
def make_products(n_rows: int, panels: Array) -> Array:
    """Make room for the results of `multiply`, which writes the spare columns too."""
    return numpy.empty((n_rows, len(panels) * TILE_WIDTH), numpy.float32)


@kernel
def apply_linear(products: Floats2d, vectors: StridedFloats2d, panels: Floats3d) -> None:
    """Let Python call `multiply`."""
    multiply(products, vectors, panels)


@kernel
def apply_to_rows(products: Floats2d, vectors: Floats2d, rows: Ints2d, panels: Floats3d) -> None:
    """Apply a packed layer to `vectors[rows[i]]`, laid side by side, for each i."""
    gathered = numpy.empty((_BLOCK_HEIGHT, rows.shape[1], vectors.shape[1]), numpy.float32)
    for first in range(0, len(rows), _BLOCK_HEIGHT):
        height = min(_BLOCK_HEIGHT, len(rows) - first)
        for i in range(height):
            for k in range(rows.shape[1]):
                copy(gathered[i, k], vectors[rows[first + i, k]])
        multiply(products[first:], gathered.reshape(_BLOCK_HEIGHT, -1)[:height], panels)


@kernel
def fill_panels(panels: Floats3d, weight: StridedFloats2d, bias: Floats1d) -> None:
    """Pack a layer whose weight is (width, input_width), as in torch. `bias` may be empty."""
    width, depth = weight.shape
    for panel in range(len(panels)):
        first = panel * TILE_WIDTH
        n_columns = min(TILE_WIDTH, width - first)
        for k in range(depth):
            for j in range(n_columns):
                panels[panel, k, j] = weight[first + j, k]
            for j in range(n_columns, TILE_WIDTH):
                panels[panel, k, j] = 0
        for j in range(TILE_WIDTH):
            panels[panel, depth, j] = bias[first + j] if first + j < len(bias) else 0
