"""Compiles the search for mentions' heads. Its plain twin is `HeadFinder.forward`."""

import numpy
from numpy import float32

from .arithmetic import add_product, copy, relu
from .compiling import Floats1d, Floats2d, Ints2d, kernel


@kernel
def find_heads(
    extents: Ints2d,
    keys: Floats2d,
    edges: Floats2d,
    tables: tuple[Floats2d, Floats2d],
    from_last: tuple[Floats2d, Floats1d],
    outputs: tuple[Floats1d, Floats1d],
) -> None:
    """Narrow each row of `extents`, which has a mention's first and last token, to its head.

    keys, edges: The terms of each token and of each mention, (n_tokens or n_mentions, width).
    tables: The embeddings of a token's place in the mention, and of its distance from the last.
    from_last: That layer's transposed weight, and its bias.
    outputs: The weights that score a token as the head's last, and as its first.
    """
    (places, distances), (weight, bias), (as_last, as_first) = tables, from_last, outputs
    most, zero = len(distances) - 1, float32(0)
    states = numpy.empty(((extents[:, 1] - extents[:, 0]).max() + 1, len(bias)), float32)
    hidden, shift = numpy.empty((1, len(bias)), float32), numpy.empty(len(bias), float32)
    for i, (start, stop) in enumerate(extents):
        best, last = float32(-numpy.inf), 0
        for k in range(stop - start + 1):
            score, place = zero, min(k, most) * len(distances) + min(stop - start - k, most)
            for j in range(len(bias)):
                state = states[k, j] = keys[start + k, j] + edges[i, j] + places[place, j]
                score += (state if state > zero else zero) * as_last[j]
            if score >= best:
                best, last = score, k
        copy(hidden[0], states[last])
        relu(hidden)
        copy(shift, bias)
        add_product(shift, hidden[0], weight)
        best, first = float32(-numpy.inf), 0
        for k in range(last + 1):
            score, distance = zero, min(last - k, most)
            for j in range(len(bias)):
                state = states[k, j] + shift[j] + distances[distance, j]
                score += (state if state > zero else zero) * as_first[j]
            if score >= best:
                best, first = score, k
        extents[i, 0], extents[i, 1] = start + first, start + last
