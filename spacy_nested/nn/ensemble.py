"""The whole torch module of a component: one network, or several that vote."""

from collections import defaultdict
from collections.abc import Sequence

from torch import nn

from ..mentions import Mention, Prediction
from .head import Head
from .network import Network, NetworkPlan, Shapes

# A member's score below this counts as 0. It is fixed so that no score depends on the threshold.
LOWEST_VOTE = 0.02


class Ensemble(nn.Module):
    """Members share no weights. They differ by their initial weights and their dropout."""

    def __init__(self, plan: NetworkPlan, shapes: Shapes) -> None:
        super().__init__()
        self.shapes = shapes
        self.members = [Network(plan, shapes) for _ in range(plan.n_members)]
        for i, member in enumerate(self.members):
            self.add_module(str(i), member)

    def resize(self, n_labels: int) -> None:
        for member in self.members:
            member.head.resize(n_labels)
        self.shapes["n_labels"] = n_labels


def vote(ballots: Sequence[Sequence[Prediction]], threshold: float) -> list[Prediction]:
    """From each member's predictions for one segment, those whose mean score is high enough.

    A mention keeps the anchor of its most confident member.
    """
    by_mention = defaultdict(list)
    for ballot in ballots:
        for prediction in ballot:
            by_mention[prediction[:3]].append(prediction)
    pooled = (
        max(votes, key=lambda p: p.score)._replace(score=sum(p.score for p in votes) / len(ballots))
        for votes in by_mention.values()
    )
    return [prediction for prediction in pooled if prediction.score >= threshold]


def reconcile(head: Head, predictions: list[Prediction], length: int) -> list[Prediction]:
    """Where the members' mentions together are beyond the algorithm, the likelier ones stay."""

    def can_stand(some: list[Prediction]) -> bool:
        return len(head.representable([Mention(*p[:3]) for p in some], length)) == len(some)

    if can_stand(predictions):
        return predictions
    kept: list[Prediction] = []
    for prediction in sorted(predictions, key=lambda p: -p.score):
        if can_stand([*kept, prediction]):
            kept.append(prediction)
    return kept
