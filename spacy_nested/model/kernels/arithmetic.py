"""Implements the arithmetic that the Numba kernels share, as loops that the compiler vectorizes."""

from numpy import float32

from .compiling import Array, subroutine

# A score this far below the best adds nothing to a softmax in float32.
NEGLIGIBLE = -16


@subroutine
def tanh(x: float32) -> float32:
    """Compute tanh to within 1e-6. Unlike a call to the C library, this can be vectorized.

    The coefficients are a minimax fit of x * p / q to tanh(x), for x from -8 to 8.
    """
    x = float32(8) if x > float32(8) else x
    x = float32(-8) if x < float32(-8) else x
    s = x * x
    p = float32(0.00293882546) + s * float32(1.13102019e-05)
    p = float32(0.999999362) + s * (float32(0.129136391) + s * p)
    q = float32(0.000237028168) + s * float32(2.42383477e-07)
    q = float32(1) + s * (float32(0.462467378) + s * (float32(0.0237638176) + s * q))
    return x * p / q


@subroutine
def sigmoid(x: float32) -> float32:
    return float32(0.5) * tanh(float32(0.5) * x) + float32(0.5)


@subroutine
def lstm_cell(gates: Array, inputs: Array, earlier: Array, memory: Array, output: Array) -> None:
    """Take one LSTM step from the memory `earlier`, and write `memory` and `output`.

    `gates + inputs` is (4 * width,), in torch's order: input gate, forget gate, candidate and
    output gate. `gates` is left holding their activations, which the backward pass needs.
    """
    width = len(memory)
    input_gate, forget_gate = gates[:width], gates[width : 2 * width]
    candidate, output_gate = gates[2 * width : 3 * width], gates[3 * width :]
    for j in range(4 * width):
        gates[j] += inputs[j]
    for j in range(2 * width):
        gates[j] = sigmoid(gates[j])
    for j in range(width):
        candidate[j] = tanh(candidate[j])
    for j in range(width):
        memory[j] = forget_gate[j] * earlier[j] + input_gate[j] * candidate[j]
    for j in range(width):
        output_gate[j] = sigmoid(output_gate[j])
        output[j] = output_gate[j] * tanh(memory[j])


@subroutine
def add(total: Array, values: Array) -> None:
    for j in range(len(total)):
        total[j] += values[j]


@subroutine
def copy(target: Array, values: Array) -> None:
    """Copy one array into another. Faster than slice assignment, which checks for overlap."""
    for j in range(len(target)):
        target[j] = values[j]


@subroutine
def relu(rows: Array) -> None:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            rows[i, j] = float32(0) if rows[i, j] < 0 else rows[i, j]


@subroutine
def add_product(total: Array, vector: Array, matrix: Array) -> None:
    """Compute `total += vector @ matrix`, four rows of the matrix at a time."""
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
