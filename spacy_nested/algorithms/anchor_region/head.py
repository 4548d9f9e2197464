"""The anchor detector and the region recognizer, trained and decoded together."""

from collections.abc import Sequence
from functools import partial

import numpy
import torch
from torch import Tensor

from ...mentions import Mention, Prediction
from ...nn.head import Head
from ...nn.padding import locate, starts_of, take
from ...nn.recurrence import is_compiled_for
from .bags import make_bags
from .compiled import find_candidates
from .detector import NIL, AnchorDetector
from .loss import bag_loss, margin_loss, softmax_loss
from .regions import Anchors, RegionRecognizer

# However low the threshold, a token is no anchor for a type that is less likely than this.
MIN_ANCHOR_PROBABILITY = 0.01


class AnchorRegionHead(Head):
    """With `region_width`, the last that many columns of the vectors come from the region
    recognizer's own encoder, and the rest from the anchor detector's. Otherwise both read all.
    """

    def __init__(
        self,
        *,
        width: int,
        n_labels: int,
        region_width: int | None,
        hidden_width: int,
        conv_window: int,
        n_slots: int,
        distance_bias: bool,
        max_length: int | None,
        alpha: float,
        margin: float | None,
    ) -> None:
        super().__init__()
        self.n_slots = n_slots
        self.max_length = max_length
        self.alpha = alpha
        self.margin = margin
        self.anchor_width = width - (region_width or 0)
        self.region_width = region_width or width
        self.detector = AnchorDetector(
            width=self.anchor_width, hidden_width=hidden_width, n_slots=n_slots, n_labels=n_labels
        )
        self.regions = RegionRecognizer(
            width=self.region_width,
            hidden_width=hidden_width,
            conv_window=conv_window,
            n_slots=n_slots,
            distance_bias=distance_bias,
            max_length=max_length,
        )
        self.limits = f"covered by more mentions than model.n_slots = {n_slots} allows"
        if max_length is not None:
            self.limits += f", or longer than model.max_length = {max_length}"
        self.limits += ": raise the setting"

    def representable(self, mentions: Sequence[Mention], length: int) -> list[Mention]:
        short = [m for m in mentions if m.length <= (self.max_length or length)]
        return [bag.mention for bag in make_bags(short, self.n_slots)]

    def loss(self, vectors: Tensor, lengths: Tensor, gold: Sequence[Sequence[Mention]]) -> Tensor:
        log_probs = self.detector(vectors[:, : self.anchor_width])
        nil_log_probs = log_probs[NIL]
        members = self._list_members(gold)
        if not members:
            return -nil_log_probs.sum()

        columns = torch.as_tensor(numpy.array(members), device=vectors.device).unbind(dim=1)
        segments, tokens, slots, bags, starts, ends, labels = columns
        rows = starts_of(lengths)[segments] + tokens
        # A token outside every mention is a bag of its own, with type NIL and weight 1.
        outside = torch.ones_like(nil_log_probs)
        outside[slots, rows] = 0
        anchors = Anchors(segments, tokens, slots)
        left, right = self.regions(vectors[:, -self.region_width :], lengths, anchors)
        boundary_loss = (
            softmax_loss if self.margin is None else partial(margin_loss, margin=self.margin)
        )
        return -(nil_log_probs * outside).sum() + bag_loss(
            type_log_probs=log_probs[labels + 1, slots, rows],
            nil_log_probs=nil_log_probs[slots, rows],
            region_losses=boundary_loss(left, starts) + boundary_loss(right, ends - 1),
            bags=bags,
            alpha=self.alpha,
        )

    def decode(
        self, vectors: Tensor, lengths: Tensor, *, threshold: float, anchors_only: bool = False
    ) -> list[list[Prediction]]:
        """With `anchors_only`, each detected anchor is a one-token mention scored by P(type)."""
        min_anchor = max(threshold, MIN_ANCHOR_PROBABILITY)
        if anchors_only:
            (segments, tokens, _), labels, probs = self._detect(vectors, lengths, min_anchor)
            columns = torch.stack([segments, tokens, tokens + 1, labels, tokens], dim=1)
            scores, rows = probs.tolist(), columns.tolist()
        elif is_compiled_for(vectors) and self.margin is None and self.max_length is None:
            scores, rows = find_candidates(
                self.detector,
                self.regions,
                (vectors[:, : self.anchor_width], vectors[:, -self.region_width :]),
                lengths,
                min_anchor=min_anchor,
                threshold=threshold,
            )
        else:
            scores, rows = self._find_candidates(vectors, lengths, min_anchor)
        # Of several anchors that yield one mention, the most confident comes last and stays.
        best = {
            (segment, start, end, label): (score, anchor)
            for score, (segment, start, end, label, anchor) in sorted(
                zip(scores, rows, strict=True)
            )
            if score >= threshold
        }
        found: list[list[Prediction]] = [[] for _ in range(len(lengths))]
        for (segment, start, end, label), (score, anchor) in best.items():
            found[segment].append(Prediction(start, end, label, score, anchor))
        return found

    def resize(self, n_labels: int) -> None:
        self.detector.resize(n_labels)

    def _list_members(self, gold: Sequence[Sequence[Mention]]) -> list[tuple[int, ...]]:
        """(segment, token, slot, bag, start, end, label) for each token of each bag."""
        bags = [(i, bag) for i, ms in enumerate(gold) for bag in make_bags(ms, self.n_slots)]
        return [
            (segment, token, bag.slot, number, *bag.mention)
            for number, (segment, bag) in enumerate(bags)
            for token in bag.tokens
        ]

    def _find_candidates(
        self, vectors: Tensor, lengths: Tensor, min_anchor: float
    ) -> tuple[list[float], list[list[int]]]:
        """Each anchor's score, and its (segment, start, end, label, anchor)."""
        anchors, labels, scores = self._detect(vectors, lengths, min_anchor)
        if not len(labels):
            return [], []
        left, right = self.regions(vectors[:, -self.region_width :], lengths, anchors)
        firsts, lasts = self.regions.best_regions(left, right)
        if self.margin is None:
            scores = scores * left.softmax(dim=1).gather(1, firsts[:, None])[:, 0]
            scores = scores * right.softmax(dim=1).gather(1, lasts[:, None])[:, 0]
        rows = torch.stack([anchors.segments, firsts, lasts + 1, labels, anchors.tokens], dim=1)
        return scores.tolist(), rows.tolist()

    def _detect(
        self, vectors: Tensor, lengths: Tensor, min_anchor: float
    ) -> tuple[Anchors, Tensor, Tensor]:
        """The anchors that could reach the threshold, with their labels and P(type)."""
        probs = self.detector(vectors[:, : self.anchor_width]).exp_()
        best = probs[NIL + 1 :].amax(dim=0)
        detected = best >= min_anchor
        if self.margin is not None:
            # The paper's rule: a token is an anchor if its best class is not NIL.
            detected &= best > probs[NIL]
        rows, slots = detected.T.nonzero(as_tuple=True)
        scores, labels = probs[NIL + 1 :, slots, rows].max(dim=0)
        segments, tokens = (take(places, rows) for places in locate(lengths))
        return Anchors(segments, tokens, slots), labels, scores
