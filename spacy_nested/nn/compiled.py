"""What the Numba kernels share. Modules with kernels are imported only when one is to run."""

from collections.abc import Callable
from typing import Any

import numba
from numpy import float32
from numpy.typing import NDArray

Array = NDArray[Any]

# Sums may be reordered, so that loops are vectorized. Infinity and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "nogil": True,
}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled on first use, and kept on disk if there is a place for that."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


@kernel
def tanh(x: float32) -> float32:
    """Within 1e-6, in arithmetic that can be vectorized, as a call to the C library cannot.

    p / q is Lambert's continued fraction for tanh(x / 2), and the last line doubles the argument.
    """
    half = float32(0.5) * x
    half = float32(4.5) if half > float32(4.5) else half
    half = float32(-4.5) if half < float32(-4.5) else half
    s = half * half
    p = half * (float32(135135) + s * (float32(17325) + s * (float32(378) + s)))
    q = float32(135135) + s * (float32(62370) + s * (float32(3150) + s * float32(28)))
    return float32(2) * p * q / (p * p + q * q)


@kernel
def sigmoid(x: float32) -> float32:
    return float32(0.5) * tanh(float32(0.5) * x) + float32(0.5)


@kernel
def lstm_cell(gates: Array, inputs: Array, earlier: Array, memory: Array, output: Array) -> None:
    """`gates + inputs` is (4 * width,), in torch's order. `gates` is left activated."""
    width = len(memory)
    admit, keep = gates[:width], gates[width : 2 * width]
    candidate, emit = gates[2 * width : 3 * width], gates[3 * width :]
    for j in range(4 * width):
        gates[j] += inputs[j]
    for j in range(2 * width):
        gates[j] = sigmoid(gates[j])
    for j in range(width):
        candidate[j] = tanh(candidate[j])
    for j in range(width):
        memory[j] = keep[j] * earlier[j] + admit[j] * candidate[j]
    for j in range(width):
        emit[j] = sigmoid(emit[j])
        output[j] = emit[j] * tanh(memory[j])


@kernel
def add(total: Array, values: Array) -> None:
    for j in range(len(total)):
        total[j] += values[j]


@kernel
def copy(target: Array, values: Array) -> None:
    """Unlike assignment to a slice, this does not look for overlap."""
    for j in range(len(target)):
        target[j] = values[j]


@kernel
def dot(first: Array, second: Array) -> float32:
    total = float32(0)
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@kernel
def add_product(total: Array, vector: Array, matrix: Array) -> None:
    """`total += vector @ matrix`, four rows at a time."""
    n_blocked = len(vector) // 4 * 4
    for k in range(0, n_blocked, 4):
        a, b, c, d = vector[k], vector[k + 1], vector[k + 2], vector[k + 3]
        w, x, y, z = matrix[k], matrix[k + 1], matrix[k + 2], matrix[k + 3]
        for j in range(len(total)):
            total[j] += a * w[j] + b * x[j] + c * y[j] + d * z[j]
    for k in range(n_blocked, len(vector)):
        a, w = vector[k], matrix[k]
        for j in range(len(total)):
            total[j] += a * w[j]


@kernel
def find_maxima(values: Array, rows: Array, lengths: Array, winners: Array) -> None:
    """For each run of `rows` and each column, write the row that has the highest value."""
    best, first = values[0].copy(), 0
    for i, length in enumerate(lengths):
        copy(best, values[rows[first]])
        winner = winners[i]
        winner[:] = rows[first]
        for row in rows[first + 1 : first + length]:
            value = values[row]
            for j in range(len(best)):
                winner[j] = row if value[j] > best[j] else winner[j]
                best[j] = max(value[j], best[j])
        first += length
