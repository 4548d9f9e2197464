"""Prepares the arrays for the compiled decoder, which runs on a CPU.

The decoder loops over the anchors. It supports only the softmax boundary loss without a length
limit. The layers that apply to every token or every anchor run here, for the whole batch at once.
"""

import numpy
import torch
from torch import Tensor

from ..layers.padding import take
from ..layers.products import as_arrays, linear
from ..predictions import MentionArrays
from .detector import AnchorDetector
from .regions import N_DISTANCES, RegionRecognizer, distance_buckets


def find_candidates(
    detector: AnchorDetector,
    regions: RegionRecognizer,
    vectors: tuple[Tensor, Tensor],
    lengths: Tensor,
    *,
    min_anchor: float,
    threshold: float,
) -> MentionArrays:
    """Find each anchor's mention. Several anchors may give the same one.

    `vectors` are the inputs of the detector and of the region recognizer, each (n_tokens, width).
    """
    from ..kernels.regions import detect_anchors, find_regions

    for_anchors, for_regions = vectors
    hidden = linear(for_anchors, detector.hidden.weight, detector.hidden.bias).relu_()
    anchors = numpy.empty((len(hidden) * detector.n_slots, 3), numpy.int64)
    scores = numpy.empty(len(anchors))
    n_anchors = detect_anchors(
        detector.output(hidden).numpy(), detector.n_slots, float(min_anchor), anchors, scores
    )
    anchors, scores = anchors[:n_anchors], scores[:n_anchors]
    mentions = numpy.empty((n_anchors, 5), numpy.int64)
    if n_anchors:
        tokens, slots, _ = torch.from_numpy(anchors).unbind(dim=1)
        pointers, biases = regions.make_queries(take(for_regions, tokens), slots)
        if biases is None:
            biases = torch.zeros(n_anchors, 2, N_DISTANCES)
        convolution = regions.convolution.linear
        filters = convolution.weight.view(convolution.out_features, -1, for_regions.shape[1])
        find_regions(
            *as_arrays(lengths, for_regions),
            as_arrays(filters.permute(2, 1, 0).flatten(1), convolution.bias),
            anchors,
            *as_arrays(pointers),
            as_arrays(biases, distance_buckets(torch.arange(int(lengths.max())))),
            mentions,
            scores,
        )
    is_found = scores >= threshold
    return MentionArrays.from_rows(mentions[is_found], scores[is_found])
