"""Tells whether a mention is a name, a nominal or a pronoun. Neither paper has this layer."""

from collections.abc import Sequence

import numpy
import torch
from torch import Tensor, nn

from ...spans.mentions import KINDS, Target
from ..predictions import PredictionArrays
from .padding import starts_of, take
from .products import linear

_HIDDEN_WIDTH = 32


class KindClassifier(nn.Module):
    """Classifies a mention by the vectors of its first, second and last token.

    In both methods, `vectors` is (n_tokens, width) and `lengths` is (n_segments,).
    """

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(3 * width, _HIDDEN_WIDTH)
        self.output = nn.Linear(_HIDDEN_WIDTH, len(KINDS))

    def loss(self, vectors: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Sum the cross-entropy over the mentions whose kind is known."""
        rows = [
            (segment, mention.start, mention.end, evidence.kind)
            for segment, target in enumerate(targets)
            for mention, evidence in target.mentions.items()
            if evidence.kind is not None
        ]
        if not rows:
            return vectors.new_zeros(())
        table = torch.as_tensor(numpy.array(rows), device=vectors.device)
        scores = self._score(vectors, lengths, table[:, :3])
        return nn.functional.cross_entropy(scores, table[:, 3], reduction="sum")

    def classify(
        self, vectors: Tensor, lengths: Tensor, found: PredictionArrays
    ) -> PredictionArrays:
        """Give each found mention its likeliest kind."""
        if not len(found.owners):
            return found
        extents = torch.as_tensor(numpy.stack(found[:3], axis=1), device=vectors.device)
        kinds = self._score(vectors, lengths, extents).argmax(dim=1)
        return found._replace(kinds=kinds.cpu().numpy())

    def _score(self, vectors: Tensor, lengths: Tensor, extents: Tensor) -> Tensor:
        """Map (n_mentions, 3) rows of segment, start and end to (n_mentions, n_kinds) scores."""
        segments, starts, ends = extents.unbind(dim=1)
        lasts = ends - 1
        tokens = torch.stack([starts, torch.minimum(starts + 1, lasts), lasts], dim=1)
        features = take(vectors, tokens + take(starts_of(lengths), segments)[:, None])
        return self.output(linear(features.flatten(1), self.hidden.weight, self.hidden.bias).relu())
