"""Prepares the arrays for the compiled decoder, which runs on a CPU.

The decoder loops over the anchors. It supports only the softmax boundary loss without a length
limit. Whatever every token needs is computed here first, for the whole batch, in matrix products.
"""

import numpy
import torch
from torch import Tensor

from ...nn.predictions import PredictionArrays
from ...nn.products import as_arrays, linear
from .detector import AnchorDetector
from .regions import RegionRecognizer, distance_buckets


def find_candidates(
    detector: AnchorDetector,
    regions: RegionRecognizer,
    vectors: tuple[Tensor, Tensor],
    lengths: Tensor,
    *,
    min_anchor: float,
    threshold: float,
) -> PredictionArrays:
    """Find each anchor's mention. Several anchors may give the same one.

    `vectors` are the inputs of the detector and of the region recognizer, each (n_tokens, width).
    """
    from .kernels import find_mentions

    for_anchors, for_regions = vectors
    convolution, n_tokens = regions.convolution.linear, len(for_anchors)
    # `parts` will hold what each token adds to the features of each token in its window.
    filters = convolution.weight.view(convolution.out_features, -1, for_regions.shape[1])
    parts = linear(for_regions, filters.transpose(0, 1).flatten(0, 1))
    hidden = linear(for_anchors, detector.hidden.weight, detector.hidden.bias).relu_()
    distances = regions.distances
    mentions = numpy.empty((n_tokens * detector.n_slots, 5), numpy.int64)
    scores = numpy.empty(len(mentions))
    n_found = find_mentions(
        lengths.numpy(),
        *as_arrays(detector.output(hidden), for_regions),
        as_arrays(parts.view(n_tokens, -1, convolution.out_features), convolution.bias),
        as_arrays(regions.pointers.weight, regions.pointers.bias),
        as_arrays(
            distances.weight if distances else torch.empty(0, 0),
            distances.bias if distances else torch.empty(0),
            distance_buckets(torch.arange(int(lengths.max()))),
        ),
        detector.n_slots,
        float(min_anchor),
        float(threshold),
        mentions,
        scores,
    )
    return PredictionArrays.from_rows(mentions[:n_found], scores[:n_found])
