"""The transition system and the parser, as a Head."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import exp
from typing import Any

from torch import Tensor

from ...mentions import Mention, Prediction
from ...nn.head import Head
from ...nn.recurrence import is_compiled_for
from .beam import Step, search
from .greedy import decode_greedily
from .parser import Parser
from .system import EMPTY, SHIFT, System, apply
from .trace import trace_gold


class TransitionHead(Head):
    """`layers` are the remaining arguments of `Parser`."""

    def __init__(self, *, width: int, n_labels: int, labels_per_span: int, **layers: Any) -> None:
        super().__init__()
        self.system = System(n_labels=n_labels, labels_per_span=labels_per_span)
        self.parser = Parser(width=width, n_actions=self.system.n_actions, **layers)
        self.limits = (
            "crossing an earlier mention, which anchor_region can learn, or past "
            f"model.labels_per_span = {labels_per_span} labels on one span"
        )

    def representable(self, mentions: Sequence[Mention], length: int) -> list[Mention]:
        return self.system.representable(mentions)

    def loss(self, vectors: Tensor, lengths: Tensor, gold: Sequence[Sequence[Mention]]) -> Tensor:
        """Eq. 11. Its L2 term is the optimizer's."""
        return -self.parser(vectors, lengths, trace_gold(self.system, gold, lengths)).sum()

    def decode(
        self, vectors: Tensor, lengths: Tensor, *, threshold: float, beam_width: int
    ) -> list[list[Prediction]]:
        if beam_width == 1 and is_compiled_for(vectors):
            return decode_greedily(self.parser, self.system, vectors, lengths, threshold=threshold)
        sequences = search(self.parser, self.system, vectors, lengths, beam_width=beam_width)
        return [[p for p in score_mentions(steps) if p.score >= threshold] for steps in sequences]

    def resize(self, n_labels: int) -> None:
        self.system = replace(self.system, n_labels=n_labels)
        self.parser.resize(self.system.n_actions)


def score_mentions(steps: Iterable[Step]) -> Iterator[Prediction]:
    """A mention's score is the probability of all actions from after its first word's SHIFT to
    the one that completes it."""
    top, total = EMPTY, 0.0
    totals_at_shift = []
    for action, log_prob in steps:
        top = apply(top, action)
        total += log_prob
        if action == SHIFT:
            totals_at_shift.append(total)
        elif not top.is_temporary:
            yield Prediction(top.start, top.end, top.label, exp(total - totals_at_shift[top.start]))
