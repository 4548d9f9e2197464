"""Defines a component's whole torch module, which is one network or several that vote."""

from collections import defaultdict
from collections.abc import Sequence

from torch import nn

from ..spans.mentions import Mention
from .decoder import Decoder
from .network import Network, NetworkPlan, Shapes

# A member's score below this counts as 0. It is fixed so that no score depends on the threshold.
LOWEST_VOTE = 0.02


class Ensemble(nn.Module):
    """Holds networks, called members, that share no weights and differ by their random draws."""

    def __init__(self, plan: NetworkPlan, shapes: Shapes) -> None:
        super().__init__()
        self.shapes = shapes
        self.members = [Network(plan, shapes) for _ in range(plan.n_members)]
        for i, member in enumerate(self.members):
            self.add_module(str(i), member)

    def resize(self, n_labels: int) -> None:
        for member in self.members:
            member.decoder.resize(n_labels)
        self.shapes["n_labels"] = n_labels

    def restrict_labels(self, labels: Sequence[int]) -> None:
        for member in self.members:
            member.decoder.restrict_labels(labels)
        self.shapes["n_labels"] = len(labels)

    def grow_attributes(self, shapes: Shapes) -> None:
        """Give each member untrained layers for the attributes that are new in these shapes."""
        self.shapes, device = shapes, next(self.parameters()).device
        for member in self.members:
            member.grow_attributes(shapes)
        self.to(device)


def vote(by_member: Sequence[Sequence[Mention]], threshold: float) -> list[Mention]:
    """Pool the members' predictions for one segment, and keep those with a high mean score.

    A mention keeps the anchor and the attributes of its most confident member.
    """
    by_mention = defaultdict(list)
    for predictions in by_member:
        for prediction in predictions:
            by_mention[prediction.key].append(prediction)
    n_members = len(by_member)
    pooled = (
        max(votes, key=lambda p: p.score)._replace(score=sum(p.score for p in votes) / n_members)
        for votes in by_mention.values()
    )
    return [prediction for prediction in pooled if prediction.score >= threshold]


def reconcile(decoder: Decoder, predictions: list[Mention], length: int) -> list[Mention]:
    """Drop the less likely mentions until the algorithm can represent the rest together."""

    def is_representable(some: list[Mention]) -> bool:
        return len(decoder.representable([p.key for p in some], length)) == len(some)

    if is_representable(predictions):
        return predictions
    kept: list[Mention] = []
    for prediction in sorted(predictions, key=lambda p: -p.score):
        if is_representable([*kept, prediction]):
            kept.append(prediction)
    return kept
