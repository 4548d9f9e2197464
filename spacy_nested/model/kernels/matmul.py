"""Compiles a matrix product that other kernels can call. Its plain twin is torch's `linear`.

Numba has no product of its own without SciPy, and torch's is slow on some processors for matrices
as small as ours. The product is computed a tile at a time, and a tile's sums stay in the CPU's
vector registers. Numba cannot be told that in Python, so the tile's loop is written in LLVM IR.

A layer is first packed as panels, (n_panels, input_width + 2, TILE_WIDTH), so that a tile reads its
weights in order. The next row is the bias, and zeros fill the last panel's spare columns.

Weights that are whole multiples of `WEIGHT_STEP` can be packed as pairs of 16-bit integers, which a
panel's last row then says. The vectors are rounded to such pairs too, with an error below 2e-5 of
their largest value. One instruction of x86 multiplies a pair, so this saves a third of the time.
"""

from typing import Any

import numpy
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32, int32

from .arithmetic import copy
from .backend import WEIGHT_STEP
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
_HAS_FAST_PAIRS = bool(_FEATURES.get("avx512bw" if _N_LANES == 16 else "avx2"))
# A tile of six rows and two registers' width leaves four of AVX's 16 registers for the operands.
_TILE_HEIGHT, TILE_WIDTH = 6, 2 * _N_LANES
# This many rows of the input stay in the cache while all the columns are computed.
_BLOCK_HEIGHT = 8 * _TILE_HEIGHT
_FLOATS, _INTEGERS = (ir.VectorType(kind, _N_LANES) for kind in (ir.FloatType(), ir.IntType(32)))


def _add_product(builder: Any, total: Any, left: Any, right: Any) -> Any:
    term = builder.fmul(left, right, flags=["contract"])
    return builder.fadd(total, term, flags=["contract"])


def _add_pairs(builder: Any, total: Any, left: Any, right: Any) -> Any:
    """Add the products of each cell's two integers to a 32-bit sum. LLVM fuses these steps."""
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * _N_LANES) for bits in (16, 32))
    terms = builder.mul(*(builder.sext(builder.bitcast(x, halves), wide) for x in (left, right)))
    masks = (_INTEGERS(list(range(i, 2 * _N_LANES, 2))) for i in range(2))
    sums = builder.add(*(builder.shuffle_vector(terms, terms, mask) for mask in masks))
    return builder.add(total, sums)


def _make_tile(height: int, *, as_pairs: bool) -> Any:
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
        register, accumulate = (_INTEGERS, _add_pairs) if as_pairs else (_FLOATS, _add_product)
        integer = panel.type

        def address(array: Any, *indices: Any, kind: Any) -> Any:
            pointer = cgutils.get_item_pointer(context, builder, array[0], array[1], indices)
            return builder.bitcast(pointer, kind.as_pointer())

        def load_weights(k: Any, kind: Any) -> list[Any]:
            return [builder.load(address(panels, panel, k, j, kind=kind), align=4) for j in columns]

        def broadcast(i: Any, k: Any, kind: Any) -> Any:
            value = builder.load(address(vectors, i, k, kind=kind.element))
            lanes = builder.insert_element(kind(None), value, ir.IntType(32)(0))
            return builder.shuffle_vector(lanes, lanes, _INTEGERS(None))

        rows = [builder.add(first_row, integer(i)) for i in range(height)]
        rows = [builder.select(builder.icmp_signed("<", i, last_row), i, last_row) for i in rows]
        columns = [integer(j) for j in range(0, TILE_WIDTH, _N_LANES)]
        width = builder.sub(builder.extract_value(panels[1].shape, 1), integer(2))
        depth = builder.lshr(width, integer(1 if as_pairs else 0))
        starts = [_INTEGERS(None)] * len(columns) if as_pairs else load_weights(width, _FLOATS)
        sums = [[cgutils.alloca_once_value(builder, start) for start in starts] for _ in rows]
        with cgutils.for_range(builder, depth) as loop:
            weights = load_weights(loop.index, register)
            for i, row_sums in zip(rows, sums, strict=True):
                lanes = broadcast(i, loop.index, register)
                for weight, total in zip(weights, row_sums, strict=True):
                    builder.store(accumulate(builder, builder.load(total), lanes, weight), total)
        first_column = builder.mul(panel, integer(TILE_WIDTH))
        biases = load_weights(width, _FLOATS)
        for i, row_sums in zip(rows, sums, strict=True):
            for j, bias, total in zip(columns, biases, row_sums, strict=True):
                value = builder.load(total)
                if as_pairs:
                    unit = broadcast(i, depth, _FLOATS)
                    value = _add_product(builder, bias, builder.sitofp(value, _FLOATS), unit)
                pointer = address(products, i, builder.add(first_column, j), kind=_FLOATS)
                builder.store(value, pointer, align=4)
        return context.get_dummy_value()

    @intrinsic
    def tile(
        context: Any, products: Any, vectors: Any, panels: Any, first: Any, last: Any, panel: Any
    ) -> Any:
        return types.void(products, vectors, panels, *[types.intp] * 3), write_code

    return tile


def _make_multiply(*, as_pairs: bool) -> Any:
    tall_tile, low_tile = (_make_tile(height, as_pairs=as_pairs) for height in (_TILE_HEIGHT, 2))

    @subroutine
    def multiply_block(products: Array, vectors: Array, panels: Array) -> None:
        last, rest = len(vectors) - 1, (len(vectors) + 1) // _TILE_HEIGHT * _TILE_HEIGHT
        for panel in range(len(panels)):
            for row in range(0, rest, _TILE_HEIGHT):
                tall_tile(products, vectors, panels, row, last, panel)
            for row in range(rest, last + 1, 2):
                low_tile(products, vectors, panels, row, last, panel)

    return multiply_block


_multiply_floats, _multiply_pairs = _make_multiply(as_pairs=False), _make_multiply(as_pairs=True)


@subroutine
def _round_to_pairs(vectors: Array, width: int) -> Array:
    """Round each row to 16-bit integers. Its last cell holds the unit of its products."""
    pairs = numpy.empty((len(vectors), width // 2 + 1), float32)
    integers = pairs.view(numpy.int16)
    for i in range(len(vectors)):
        # Without their sign, floats have the order of their bits, whose maximum is vectorized.
        bits = int32(1 << 28)  # This tiny float keeps the scale of a row of zeros finite.
        for j in range(width):
            bits = max(bits, int32(float32(vectors[i, j]).view(int32) & 0x7FFFFFFF))
        scale = float32(2**15 - 1) / int32(bits).view(float32)
        for j in range(width):
            integers[i, j] = int32(numpy.rint(scale * vectors[i, j]))
        pairs[i, -1] = WEIGHT_STEP / scale
    return pairs


@subroutine
def multiply(products: Array, vectors: Array, panels: Array) -> None:
    """Apply a packed layer to `vectors`, and write as many of the first rows of `products`."""
    for first in range(0, len(vectors), _BLOCK_HEIGHT):
        block = vectors[first : first + _BLOCK_HEIGHT]
        if len(panels) and panels[0, -1, 0]:
            _multiply_pairs(products[first:], _round_to_pairs(block, panels.shape[1] - 2), panels)
        else:
            _multiply_floats(products[first:], block, panels)


@subroutine
def make_products(n_rows: int, panels: Array) -> Array:
    """Make room for the results of `multiply`, which writes the spare columns too."""
    return numpy.empty((n_rows, len(panels) * TILE_WIDTH), float32)


@kernel
def apply_linear(products: Floats2d, vectors: StridedFloats2d, panels: Floats3d) -> None:
    """Let Python call `multiply`."""
    multiply(products, vectors, panels)


@kernel
def apply_to_rows(products: Floats2d, vectors: Floats2d, rows: Ints2d, panels: Floats3d) -> None:
    """Apply a packed layer to `vectors[rows[i]]`, laid side by side, for each i."""
    gathered = numpy.empty((_BLOCK_HEIGHT, rows.shape[1], vectors.shape[1]), float32)
    for first in range(0, len(rows), _BLOCK_HEIGHT):
        height = min(_BLOCK_HEIGHT, len(rows) - first)
        for i in range(height):
            for k in range(rows.shape[1]):
                copy(gathered[i, k], vectors[rows[first + i, k]])
        multiply(products[first:], gathered.reshape(_BLOCK_HEIGHT, -1)[:height], panels)


@subroutine
def _counts_steps(weight: Array) -> bool:
    """Tell whether all weights are whole steps, and too small for any sum to overflow."""
    for row in weight:
        total = 0.0
        for value in row:
            steps = abs(value / WEIGHT_STEP)
            total += steps
            if steps != numpy.rint(steps) or steps >= 2**15 or total > 2**16:
                return False
    return True


@kernel
def fill_panels(panels: Floats3d, weight: StridedFloats2d, bias: Floats1d, may_round: bool) -> None:
    """Pack a layer whose weight is (width, input_width), as in torch. `bias` may be empty."""
    width, depth = weight.shape
    as_pairs = may_round and _HAS_FAST_PAIRS and depth % 2 == 0 and _counts_steps(weight)
    integers = panels.view(numpy.int16)
    for panel in range(len(panels)):
        first = panel * TILE_WIDTH
        n_columns = min(TILE_WIDTH, width - first)
        for k in range(depth):
            if as_pairs:
                for j in range(n_columns):
                    integers[panel, k // 2, 2 * j + k % 2] = weight[first + j, k] / WEIGHT_STEP
            else:
                for j in range(n_columns):
                    panels[panel, k, j] = weight[first + j, k]
            for j in range(n_columns, TILE_WIDTH):
                panels[panel, k, j] = 0
        for j in range(TILE_WIDTH):
            panels[panel, depth, j] = bias[first + j] if first + j < len(bias) else 0
        panels[panel, -1, 0] = as_pairs
