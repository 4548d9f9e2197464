"""The region recognizer (section 3.2)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...nn.blocks import Convolution
from ...nn.padding import pad, take

# Distances from 2 ** (N_DISTANCES / 2) tokens on share the last bucket.
N_DISTANCES = 16


class Anchors(NamedTuple):
    """Each is (n_anchors,). They are sorted by segment."""

    segments: Tensor
    tokens: Tensor
    slots: Tensor


class RegionRecognizer(nn.Module):
    def __init__(
        self,
        *,
        width: int,
        hidden_width: int,
        conv_window: int,
        n_slots: int,
        distance_bias: bool,
        max_length: int | None,
    ) -> None:
        super().__init__()
        self.n_slots = n_slots
        self.max_length = max_length
        self.convolution = Convolution(input_width=width, width=hidden_width, window=conv_window)
        # Eq. 5 is r_j . (Lambda h_i + U): one affine map of the anchor for each slot and side.
        self.pointers = nn.Linear(width, n_slots * 2 * hidden_width)
        self.distances = nn.Linear(width, n_slots * 2 * N_DISTANCES) if distance_bias else None

    def forward(self, vectors: Tensor, lengths: Tensor, anchors: Anchors) -> tuple[Tensor, Tensor]:
        """Each token's score as the first and as the last token of each anchor's mention.

        Both are (n_anchors, n_tokens), and -inf where that boundary cannot be. Eq. 5's tanh is
        left out, as in the authors' code, because it saturates and stops learning. Without it
        the bias b shifts all of an anchor's scores alike, so that is left out too.
        """
        n_tokens = vectors.shape[1]
        states = take(vectors.flatten(0, 1), anchors.segments * n_tokens + anchors.tokens)
        scores = self._point(vectors, self._for_slots(self.pointers, states, anchors), anchors)

        positions = torch.arange(n_tokens, device=vectors.device)
        offsets = positions - anchors.tokens[:, None]
        if self.distances is not None:
            buckets = (2 * torch.log2(positions + 1.0) + 1e-3).long().clamp(max=N_DISTANCES - 1)
            biases = self._for_slots(self.distances, states, anchors)
            scores = scores + biases.gather(2, buckets[offsets.abs()][:, None].expand(-1, 2, -1))

        barred = positions >= lengths[anchors.segments, None]
        if self.max_length is not None:
            barred |= offsets.abs() >= self.max_length
        left, right = scores.unbind(dim=1)
        return (
            left.masked_fill(barred | (offsets > 0), -torch.inf),
            right.masked_fill(barred | (offsets < 0), -torch.inf),
        )

    def best_regions(self, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
        """The first and last token with the highest summed score, within the length limit."""
        if self.max_length is None:
            return left.argmax(dim=1), right.argmax(dim=1)
        n_tokens = left.shape[1]
        reach = torch.arange(n_tokens, device=left.device) + self.max_length - 1
        reach = reach.clamp(max=n_tokens - 1)
        best_so_far, where = right.cummax(dim=1)
        firsts = (left + best_so_far[:, reach]).argmax(dim=1)
        return firsts, where.gather(1, reach[firsts, None])[:, 0]

    def _for_slots(self, layer: nn.Linear, states: Tensor, anchors: Anchors) -> Tensor:
        """The part of the layer's output for each anchor's slot: (n_anchors, 2, width)."""
        outputs = layer(states).view(len(states) * self.n_slots, 2, -1)
        rows = torch.arange(len(states), device=states.device) * self.n_slots + anchors.slots
        return take(outputs, rows)

    def _point(self, vectors: Tensor, queries: Tensor, anchors: Anchors) -> Tensor:
        """Eq. 4 and 5, in the segments that have anchors: (n_anchors, 2, n_tokens)."""
        segments, groups, counts = anchors.segments.unique_consecutive(
            return_inverse=True, return_counts=True
        )
        features = torch.tanh(self.convolution(take(vectors, segments))).transpose(1, 2)
        grouped = pad(queries.flatten(1), counts)
        scores = grouped.view(len(segments), -1, features.shape[1]) @ features
        ranks = (
            torch.arange(len(groups), device=groups.device) - (counts.cumsum(0) - counts)[groups]
        )
        return take(scores.view(-1, 2, vectors.shape[1]), groups * grouped.shape[1] + ranks)
