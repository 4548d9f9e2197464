"""Averages the labels that several teachers gave to the same passages."""

from collections.abc import Iterable, Iterator, Sequence

from spacy_nested.spans.mentions import Mark, MentionKey
from spacy_nested.training.distillation.passages import Passage
from spacy_nested.training.distillation.teacher import LOWEST_SCORE


def pool(labels: Sequence[Iterable[Passage]]) -> Iterator[Passage]:
    for passages in zip(*labels, strict=True):
        yield Passage(passages[0].text, pool_marks([passage.marks for passage in passages]))


def pool_marks(by_teacher: Sequence[Sequence[Mark]], lowest: float = LOWEST_SCORE) -> list[Mark]:
    """Give each mention its mean score, which counts 0 for a teacher that did not find it.

    Its other attributes come from the first teacher that found it.
    """
    pooled: dict[MentionKey, Mark] = {}
    for mark in (mark for marks in by_teacher for mark in marks):
        first = pooled.setdefault(mark.key, mark._replace(score=0.0))
        share = (1.0 if mark.score is None else mark.score) / len(by_teacher)
        pooled[mark.key] = first._replace(score=(first.score or 0) + share)
    return [mark for mark in pooled.values() if (mark.score or 0) >= lowest]
