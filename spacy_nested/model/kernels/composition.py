"""Compiles the composition of nodes. Its plain twin is `Composition` in `stack_lstm.py`."""

from numpy import float32

from ..transition.system import SHIFT
from .arithmetic import add, add_product, copy, tanh
from .compiling import Array, Floats2d, Floats3d, Ints1d, Ints2d, kernel, subroutine


@subroutine
def compose(
    node: Array, left: Array, right: Array, weight: Array, bias: Array, use_tanh: bool
) -> None:
    """Write the node that Eq. 7 or 8 makes of two children. For UNARY, `left` is empty."""
    copy(node, bias)
    add_product(node, left, weight)
    add_product(node, right, weight[len(node) :])
    if use_tanh:
        for j in range(len(node)):
            node[j] = tanh(node[j])


@kernel
def compose_trees(
    nodes: Floats2d,
    actions: Ints1d,
    children: Ints2d,
    weights: Floats3d,
    biases: Floats2d,
    use_tanh: bool,
) -> None:
    """Overwrite each node that has children with their composition. They precede it in `nodes`."""
    for i in range(len(nodes)):
        if actions[i] != SHIFT:
            left, right = children[i]
            first = nodes[left] if left >= 0 else nodes[i, :0]
            k = actions[i] - 1
            compose(nodes[i], first, nodes[right], weights[k], biases[k], use_tanh)


@kernel
def compose_trees_backward(
    nodes: Floats2d,
    actions: Ints1d,
    children: Ints2d,
    weights: Floats3d,
    use_tanh: bool,
    d_nodes: Floats2d,
    d_weights: Floats3d,
    d_biases: Floats2d,
) -> None:
    """Backpropagate through `compose_trees`. `d_nodes` is left as the gradient of the leaves."""
    width = nodes.shape[1]
    for i in range(len(nodes) - 1, -1, -1):
        if actions[i] == SHIFT:
            continue
        k, d_node = actions[i] - 1, d_nodes[i]
        if use_tanh:
            for j in range(width):
                d_node[j] *= float32(1) - nodes[i, j] * nodes[i, j]
        add(d_biases[k], d_node)
        for side, child in enumerate(children[i]):
            if child < 0:
                continue
            for row in range(width):
                weight, d_weight = weights[k, side * width + row], d_weights[k, side * width + row]
                value, total = nodes[child, row], float32(0)
                for j in range(width):
                    d_weight[j] += value * d_node[j]
                    total += weight[j] * d_node[j]
                d_nodes[child, row] += total
        d_node[:] = 0
