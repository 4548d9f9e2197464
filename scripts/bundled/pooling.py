"""Averages the labels that several teachers gave to the same passages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spacy_nested.spans.mentions import Mark, MentionKey
from spacy_nested.training.distillation.passages import Passage
from spacy_nested.training.distillation.teacher import LOWEST_SCORE


def pool(labels: Sequence[Iterable[Passage]]) -> Iterator[Passage]:
    """Give each mention its mean score, which counts 0 for a teacher that did not find it."""
    for passages in zip(*labels, strict=True):
        means: dict[MentionKey, float] = defaultdict(float)
        for mark in (mark for passage in passages for mark in passage.marks):
            means[mark.key] += (1.0 if mark.score is None else mark.score) / len(labels)
        marks = [Mark(*span, mean) for span, mean in means.items() if mean >= LOWEST_SCORE]
        yield Passage(passages[0].text, marks)
