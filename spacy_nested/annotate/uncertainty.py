"""Chooses the texts about which a pipeline is least sure, as the ones to annotate next."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from spacy.tokens import Doc

from ..spans.groups import read_scores
from .annotator import Result
from .items import Batch, Item
from .views import Annotated

# Candidates that the pipeline would reject count too, down to this probability.
CANDIDATE_THRESHOLD = 0.05
# This many tokens are added to each text's length, so that a lone doubtful word ranks lower.
_EXTRA_TOKENS = 20


def measure_uncertainty(doc: Doc, keys: Sequence[str]) -> float:
    """Estimate how many decisions about candidate mentions are wrong, for each 100 tokens."""
    scores = (score for key in keys for score in read_scores(doc.spans[key]) if score is not None)
    return 100 * sum(min(score, 1 - score) for score in scores) / (len(doc) + _EXTRA_TOKENS)


def as_uncertainties(batch: Annotated, keys: Sequence[str]) -> list[float]:
    """Return the uncertainty of each text in a batch."""
    return [round(measure_uncertainty(doc, keys), 3) for _, doc in batch]


def choose_most_uncertain(done: Iterable[tuple[Batch, Result]], n: int) -> list[Item]:
    """Return `n` items, the most uncertain first, each with the new field "uncertainty"."""
    chosen = heapq.nlargest(n, _pair_up(done), key=lambda pair: pair[1])
    return [item._replace(fields={**item.fields, "uncertainty": value}) for item, value in chosen]


def _pair_up(done: Iterable[tuple[Batch, Result]]) -> Iterator[tuple[Item, float]]:
    """Yield each text that was annotated, with its uncertainty."""
    for batch, result in done:
        values = (value for piece in result.pieces for value in piece)
        for i, item in enumerate(batch):
            if isinstance(item, Item) and i not in result.failures:
                yield item, next(values)
