"""Compiles the decoder's inner loops. Their plain twin is its method `_find_candidates`."""

import numpy
from numpy import float32

from ..anchor_region.detector import NIL
from .arithmetic import NEGLIGIBLE, Array, add, copy, dot, tanh
from .backend import TIE
from .compiling import kernel, subroutine
from .matmul import multiply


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


@kernel
def detect_anchors(
    scores: Array, n_slots: int, min_anchor: float, anchors: Array, probabilities: Array
) -> int:
    """Write each anchor and its probability to the last two arrays, and return their number.

    scores: (n_tokens, (n_labels + 1) * n_slots), the detector's output before the softmax.
    anchors: (n_tokens * n_slots, 3), for rows of token, slot and label.
    """
    # A probability is at most the sigmoid of the lead over NIL. The margin is for rounding.
    floor = min(numpy.log(min_anchor) - numpy.log1p(-min_anchor), 10.0) - 1e-3
    n_found = 0
    for token in range(len(scores)):
        for slot in range(n_slots):
            label, probability = _classify(scores[token], slot, n_slots, floor)
            if probability >= min_anchor:
                anchors[n_found, 0], anchors[n_found, 1], anchors[n_found, 2] = token, slot, label
                probabilities[n_found] = probability
                n_found += 1
    return n_found


@subroutine
def _convolve(features: Array, parts: Array, bias: Array) -> None:
    """Compute Eq. 4 from each token's product with each column of the convolution's filter."""
    n_tokens, width = len(parts), len(bias)
    n_parts = parts.shape[1] // width
    for i in range(n_tokens):
        feature = features[i]
        copy(feature, bias)
        for k in range(n_parts):
            if 0 <= i + k - n_parts // 2 < n_tokens:
                add(feature, parts[i + k - n_parts // 2, k * width :])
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


@kernel
def find_regions(
    lengths: Array,
    states: Array,
    convolution: tuple[Array, Array],
    anchors: Array,
    pointers: Array,
    distances: tuple[Array, Array],
    mentions: Array,
    probabilities: Array,
) -> None:
    """Write each anchor's mention, and multiply its probability by those of the two boundaries.

    lengths: (n_segments,).
    states: (n_tokens, width), the input of the region recognizer.
    convolution: The filter, (width, (2 * window + 1) * hidden_width), and its bias.
    anchors: (n_anchors, 3), as `detect_anchors` writes them.
    pointers: (n_anchors, 2, hidden_width), each anchor's query for its left and right boundary.
    distances: Each anchor's score for each bucket of distances, (n_anchors, 2, n_buckets), and
        the bucket of each distance.
    mentions: (n_anchors, 5), for rows of segment, start, end, label and anchor.
    """
    (filters, bias), (biases, buckets) = convolution, distances
    parts = numpy.empty((lengths.max(), filters.shape[1]), float32)
    features = numpy.empty((lengths.max(), len(bias)), float32)
    scores, no_bias = numpy.empty(lengths.max(), float32), numpy.zeros(filters.shape[1], float32)

    segment, first, end = -1, 0, 0
    for i in range(len(anchors)):
        # The convolution is computed at a segment's first anchor, so never for one without any.
        if anchors[i, 0] >= end:
            while anchors[i, 0] >= end:
                segment += 1
                first, end = end, end + lengths[segment]
            multiply(parts[: end - first], states[first:end], filters, no_bias)
            _convolve(features, parts[: end - first], bias)
        anchor = anchors[i, 0] - first
        mentions[i, 0], mentions[i, 3], mentions[i, 4] = segment, anchors[i, 2], anchor
        for side in range(2):
            step, query = 2 * side - 1, pointers[i, side]
            boundary, probability = _find_boundary(
                features, anchor, step, query, biases[i, side], buckets, scores[: end - first]
            )
            # Side 0 gives the start. Side 1 gives the end, which is exclusive.
            mentions[i, 1 + side] = boundary + side
            probabilities[i] *= probability
