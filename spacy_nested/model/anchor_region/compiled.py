"""Calls the compiled decoder, which serves the softmax boundary loss without a length limit."""

import numpy
import torch
from torch import Tensor

from ..layers.products import as_arrays, pack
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
    from ..kernels.regions import find_mentions

    (n_tokens, width), n_slots = vectors[1].shape, detector.n_slots
    hidden, output, pointers = (
        pack(layer.weight, layer.bias)
        for layer in (detector.hidden, detector.output, regions.pointers)
    )
    if regions.distances is None:
        distances = pack(torch.zeros(n_slots * 2 * N_DISTANCES, width))
    else:
        distances = pack(regions.distances.weight, regions.distances.bias)
    convolution = regions.convolution.linear
    columns = convolution.weight.split(width, dim=1)
    buckets = distance_buckets(torch.arange(int(lengths.max())))
    mentions, scores = (
        numpy.empty((n_tokens * n_slots, 5), "int64"),
        numpy.empty(n_tokens * n_slots),
    )
    n_found = find_mentions(
        *as_arrays(lengths),
        as_arrays(*vectors),
        (hidden, output, n_slots, len(detector.output.bias)),
        (pack(torch.cat(columns)), *as_arrays(convolution.bias), len(columns)),
        (pointers, distances, buckets.numpy(), N_DISTANCES),
        min_anchor,
        mentions,
        scores,
    )
    (rows,) = (scores[:n_found] >= threshold).nonzero()
    return MentionArrays.from_rows(mentions[rows], scores[rows])
