"""The decoder's inner loop, compiled. `AnchorRegionHead` has its plain twin."""

import numpy
from numpy import float32

from ...nn.compiled import Array, add, copy, dot, kernel, tanh
from .detector import NIL

# In repetitive text boundaries tie, and rounding varies with the batch. The nearest then wins.
_TIE = 1e-3


@kernel
def _classify(scores: Array, slot: int, n_slots: int, floor: float) -> tuple[int, float]:
    """A token's likeliest label in a slot, and its probability, or 0 if that is surely too low."""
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


@kernel
def _convolve(features: Array, parts: Array, bias: Array) -> None:
    """Eq. 4, from each token's product with each of the kernel's parts."""
    n_tokens, n_parts, width = parts.shape
    for i in range(n_tokens):
        feature = features[i]
        copy(feature, bias)
        for k in range(n_parts):
            if 0 <= i + k - n_parts // 2 < n_tokens:
                add(feature, parts[i + k - n_parts // 2, k])
        for j in range(width):
            feature[j] = tanh(feature[j])


@kernel
def _point(
    features: Array, anchor: int, step: int, query: Array, biases: Array, buckets: Array
) -> tuple[int, float]:
    """The best boundary from the anchor on, leftwards for a step of -1, and its probability."""
    best, best_score, highest, total = anchor, -numpy.inf, -numpy.inf, 0.0
    for i in range(anchor, len(features) if step > 0 else -1, step):
        score = dot(features[i], query) + biases[buckets[abs(i - anchor)]]
        if score > best_score + _TIE:
            best, best_score = i, score
        if score > highest:
            highest, total = score, total * numpy.exp(highest - score) + 1
        else:
            total += numpy.exp(score - highest)
    return best, numpy.exp(best_score - highest) / total


@kernel
def _project(outputs: Array, state: Array, weight: Array, bias: Array, part: int) -> None:
    for j in range(len(outputs) * (len(weight) > 0)):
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
    """Write (segment, start, end, label, anchor) and a score for each, and return their number.

    `compiled.py` says what the arrays hold.
    """
    parts, convolution_bias = convolution
    distance_weight, distance_bias, buckets = distances
    features = numpy.empty((lengths.max(), parts.shape[2]), float32)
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
                        i, p = _point(
                            features[:length], anchor, 2 * side - 1, query, biases, buckets
                        )
                        found[1 + side], probability = i + side, probability * p
                if probability >= threshold:
                    found[0], found[3], found[4] = segment, label, anchor
                    probabilities[n_found] = probability
                    n_found += 1
        first += length
    return n_found
