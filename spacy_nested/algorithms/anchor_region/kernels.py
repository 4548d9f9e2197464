"""Compiles the decoder's inner loop. Its plain twin is `AnchorRegionHead._find_candidates`."""

import numpy
from numpy import float32

from ...nn.arithmetic import NEGLIGIBLE, Array, add, copy, dot, tanh
from ...nn.backend import TIE
from ...nn.compiling import kernel, subroutine
from .detector import NIL


@subroutine
def _classify(scores: Array, slot: int, n_slots: int, floor: float) -> tuple[int, float]:
    """Give a token's likeliest label in a slot, and its probability (Eq. 3).

    The probability is given as 0 if the label's score leads that of NIL by less than `floor`.
    """
    nil, best = NIL * n_slots + slot, (NIL + 1) * n_slots + slot
    for k in range(best, len(scores), n_slots):
        if scores[k] > scores[best]:
            best = k
    if not scores[best] - scores[nil] >= floor:
        return 0, 0.0
    total = 0.0
    for k in range(slot, len(scores), n_slots):
        total += numpy.exp(scores[k] - scores[best])
    return best // n_slots - (NIL + 1), 1 / total


@subroutine
def _convolve(features: Array, parts: Array, bias: Array) -> None:
    """Compute Eq. 4 from each token's product with each column of the convolution's filter."""
    n_tokens, n_parts, width = parts.shape
    for i in range(n_tokens):
        feature = features[i]
        copy(feature, bias)
        for k in range(n_parts):
            if 0 <= i + k - n_parts // 2 < n_tokens:
                add(feature, parts[i + k - n_parts // 2, k])
        for j in range(width):
            feature[j] = tanh(feature[j])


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

    The boundary nearest the anchor wins a tie. `scores` is scratch space, one for each token.
    """
    end = len(scores) if step > 0 else -1
    highest = float32(-numpy.inf)
    for i in range(anchor, end, step):
        scores[i] = dot(features[i], query) + biases[buckets[abs(i - anchor)]]
        highest = max(highest, scores[i])
    best, total = -1, 0.0
    for i in range(anchor, end, step):
        if best < 0 and scores[i] >= highest - TIE:
            best = i
        if scores[i] - highest > NEGLIGIBLE:
            total += numpy.exp(scores[i] - highest)
    if best < 0:  # The weights are not finite.
        return anchor, 0.0
    return best, numpy.exp(scores[best] - highest) / total


@subroutine
def _project(outputs: Array, state: Array, weight: Array, bias: Array, part: int) -> None:
    """Compute one part of a linear layer's output. A layer that is absent has no weights."""
    if len(weight) == 0:
        return
    for j in range(len(outputs)):
        row = part * len(outputs) + j
        outputs[j] = bias[row] + dot(weight[row], state)


@kernel
def find_mentions(
    lengths: Array,
    scores: Array,
    states: Array,
    convolution: tuple[Array, Array],
    pointers: tuple[Array, Array],
    distances: tuple[Array, Array, Array],
    n_slots: int,
    min_anchor: float,
    threshold: float,
    mentions: Array,
    probabilities: Array,
) -> int:
    """Write each anchor's mention and its score to the last two arrays, and return their number.

    lengths: (n_segments,).
    scores: (n_tokens, (n_labels + 1) * n_slots), the detector's output before the softmax.
    states: (n_tokens, width), the input of the region recognizer.
    convolution: Each token's products with the filter, (n_tokens, 2 * window + 1, hidden_width),
        and the filter's bias.
    pointers: The weight and bias of `RegionRecognizer.pointers`.
    distances: The weight and bias of `RegionRecognizer.distances`, which are empty without that
        layer, and the bucket of each distance.
    mentions: (n_tokens * n_slots, 5), for rows of segment, start, end, label and anchor.
    """
    parts, convolution_bias = convolution
    distance_weight, distance_bias, buckets = distances
    features = numpy.empty((lengths.max(), parts.shape[2]), float32)
    boundary_scores = numpy.empty(lengths.max(), float32)
    query = numpy.empty(parts.shape[2], float32)
    biases = numpy.zeros(max(len(distance_bias) // (2 * n_slots), buckets.max() + 1), float32)
    # A probability is at most the sigmoid of the lead over NIL. The margin is for rounding.
    floor = min(numpy.log(min_anchor) - numpy.log1p(-min_anchor), 10.0) - 1e-3

    n_found = first = 0
    for segment, length in enumerate(lengths):
        is_convolved = False
        for anchor in range(length):
            for slot in range(n_slots):
                label, probability = _classify(scores[first + anchor], slot, n_slots, floor)
                if probability < min_anchor:
                    continue
                if not is_convolved:
                    _convolve(features, parts[first : first + length], convolution_bias)
                    is_convolved = True
                found, state = mentions[n_found], states[first + anchor]
                for side in range(2):
                    if probability >= threshold:
                        _project(query, state, pointers[0], pointers[1], 2 * slot + side)
                        _project(biases, state, distance_weight, distance_bias, 2 * slot + side)
                        step = -1 if side == 0 else 1
                        i, p = _find_boundary(
                            features, anchor, step, query, biases, buckets, boundary_scores[:length]
                        )
                        # Side 0 gives the start. Side 1 gives the end, which is exclusive.
                        found[1 + side], probability = i + side, probability * p
                if probability >= threshold:
                    found[0], found[3], found[4] = segment, label, anchor
                    probabilities[n_found] = probability
                    n_found += 1
        first += length
    return n_found
