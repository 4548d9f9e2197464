"""Compiles `AnchorRegionDecoder.decode`. Its plain twin is that class's `_find_candidates`.

One segment is decoded at a time, so that all that is computed from it stays in the CPU's cache.
"""

import numpy
from numpy import float32

from .arithmetic import NEGLIGIBLE, add, copy, relu, tanh
from .backend import TIE
from .compiling import (
    Array,
    Doubles1d,
    Floats1d,
    Floats2d,
    Floats3d,
    Ints1d,
    Ints2d,
    kernel,
    subroutine,
)
from .matmul import TILE_WIDTH, make_products, multiply


@subroutine
def _classify(scores: Array, slot: int, n_slots: int) -> tuple[int, float]:
    """Give a token's likeliest label in a slot, and its probability (Eq. 3). NIL is class 0."""
    best, total = n_slots + slot, 0.0
    for k in range(best, len(scores), n_slots):
        best = k if scores[k] > scores[best] else best
    for k in range(slot, len(scores), n_slots):
        total += numpy.exp(scores[k] - scores[best])
    return best // n_slots - 1, 1 / total


@subroutine
def _convolve(features: Array, parts: Array, bias: Array, n_parts: int) -> None:
    """Compute Eq. 4 from each token's product with each column of the convolution's filter."""
    for i in range(len(parts)):
        feature = features[i]
        copy(feature, bias)
        for k in range(n_parts):
            if 0 <= i + k - n_parts // 2 < len(parts):
                add(feature, parts[i + k - n_parts // 2, k * len(bias) :])
        for j in range(len(bias)):
            feature[j] = tanh(feature[j])


@subroutine
def _apply_slot(products: Array, states: Array, panels: Array, slot: int, size: int) -> int:
    """Compute one slot's `size` outputs of a layer, and give the column at which they start."""
    first, last = slot * size // TILE_WIDTH, (slot * size + size - 1) // TILE_WIDTH
    multiply(products, states, panels[first : last + 1])
    return slot * size % TILE_WIDTH


@subroutine
def _find_boundary(
    features: Array,
    anchor: int,
    step: int,
    query: Array,
    biases: Array,
    buckets: Array,
    scores: Array,
) -> tuple[int, float]:
    """Find the best boundary and its probability (Eq. 5), to the left if `step` is -1.

    The boundary nearest the anchor wins a tie. `scores` is scratch space, one for each distance.
    """
    n_options = len(features) - anchor if step > 0 else anchor + 1
    highest = float32(-numpy.inf)
    for k in range(n_options):
        score = biases[buckets[k]]
        for j in range(features.shape[1]):
            score += features[anchor + step * k, j] * query[j]
        scores[k], highest = score, max(highest, score)
    best, total = -1, 0.0
    for k in range(n_options):
        if best < 0 and scores[k] >= highest - TIE:
            best = k
        if scores[k] - highest > NEGLIGIBLE:
            total += numpy.exp(scores[k] - highest)
    if best < 0:  # The weights are not finite.
        return anchor, 0.0
    return anchor + step * best, numpy.exp(scores[best] - highest) / total


@kernel
def find_mentions(
    lengths: Ints1d,
    vectors: tuple[Floats2d, Floats2d],
    detector: tuple[Floats3d, Floats3d, int, int],
    convolution: tuple[Floats3d, Floats1d, int],
    queries: tuple[Floats3d, Floats3d, Ints1d, int],
    min_anchor: float,
    mentions: Ints2d,
    probabilities: Doubles1d,
) -> int:
    """Write each anchor's mention and its score to the last two arrays, and return their number.

    vectors: The inputs of the detector and of the region recognizer, each (n_tokens, width).
    detector: Its two packed layers, the number of slots, and the number of outputs.
    convolution: The filter's columns as one packed layer, its bias, and the number of columns.
    queries: The packed layers `pointers` and `distances`, each distance's bucket, and the number
        of buckets.
    mentions: (n_tokens * n_slots, 5), for rows of segment, start, end, label and anchor.
    """
    hidden_layer, output_layer, n_slots, n_outputs = detector
    filters, bias, n_parts = convolution
    pointer_layer, distance_layer, buckets, n_buckets = queries
    longest, width = lengths.max(), len(bias)
    hidden, classes = make_products(longest, hidden_layer), make_products(longest, output_layer)
    parts, features = make_products(longest, filters), numpy.empty((longest, width), float32)
    pointers, biases = make_products(longest, pointer_layer), make_products(longest, distance_layer)
    anchors = numpy.empty((longest, vectors[1].shape[1]), float32)
    scores = numpy.empty(longest, float32)
    # A probability is at most the sigmoid of the lead over NIL. The margin is for rounding.
    least_lead = min(numpy.log(min_anchor) - numpy.log1p(-min_anchor), 10.0) - 1e-3

    n_found = end = 0
    for segment, length in enumerate(lengths):
        end, has_features = end + length, False
        states = vectors[1][end - length : end]
        multiply(hidden, vectors[0][end - length : end], hidden_layer)
        relu(hidden[:length])
        multiply(classes, hidden[:length], output_layer)
        for slot in range(n_slots):
            first = n_found
            for token in range(length):
                best = float32(-numpy.inf)
                for k in range(n_slots + slot, n_outputs, n_slots):
                    best = max(best, classes[token, k])
                if best - classes[token, slot] >= least_lead:
                    label, probability = _classify(classes[token, :n_outputs], slot, n_slots)
                    if probability >= min_anchor:
                        mentions[n_found, 0], mentions[n_found, 3] = segment, label
                        mentions[n_found, 4], probabilities[n_found] = token, probability
                        copy(anchors[n_found - first], states[token])
                        n_found += 1
            if n_found == first:
                continue
            if not has_features:
                multiply(parts, states, filters)
                _convolve(features, parts[:length], bias, n_parts)
                has_features = True
            some = anchors[: n_found - first]
            at_pointers = _apply_slot(pointers, some, pointer_layer, slot, 2 * width)
            at_biases = _apply_slot(biases, some, distance_layer, slot, 2 * n_buckets)
            for i in range(first, n_found):
                for side in range(2):
                    boundary, probability = _find_boundary(
                        features[:length],
                        mentions[i, 4],
                        2 * side - 1,
                        pointers[i - first, at_pointers + side * width :],
                        biases[i - first, at_biases + side * n_buckets :],
                        buckets,
                        scores,
                    )
                    # Side 0 gives the start. Side 1 gives the end, which is exclusive.
                    mentions[i, 1 + side] = boundary + side
                    probabilities[i] *= probability
    return n_found
