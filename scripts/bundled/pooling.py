"""Averages the labels that several teachers gave to the same passages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spacy_nested.annotations.marks import Mark
from spacy_nested.annotations.offsets import CharSpan
from spacy_nested.distillation.passages import Passage
from spacy_nested.distillation.teacher import LOWEST_SCORE

# Each teacher's odds are scaled so that its own threshold falls on this score.
_COMMON_THRESHOLD = 0.4


def pool(labels: Sequence[Iterable[Passage]], thresholds: Sequence[float]) -> Iterator[Passage]:
    """Give each mention its mean score, which counts 0 for a teacher that did not find it."""
    if len(labels) == 1:
        yield from labels[0]
        return
    factors = [_odds(_COMMON_THRESHOLD) / _odds(threshold) for threshold in thresholds]
    for passages in zip(*labels, strict=True):
        means: dict[CharSpan, float] = defaultdict(float)
        for passage, factor in zip(passages, factors, strict=True):
            for mark in passage.marks:
                score = mark.score or 0
                means[mark.span] += factor * score / (factor * score + 1 - score) / len(labels)
        marks = [Mark(*span, mean) for span, mean in means.items() if mean >= LOWEST_SCORE]
        yield Passage(passages[0].text, marks)


def _odds(probability: float) -> float:
    return probability / (1 - probability)
