"""Scores for parts of the mentions. The counts of each division add up to the overall ones."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from spacy.scorer import PRFScore

from ..annotations.offsets import CharSpan
from ..mentions import LENGTH_GROUPS, length_group
from .case import Case, figures


def score_groups(cases: Sequence[Case]) -> dict[str, dict[str, Any]]:
    nested = {
        case: {case.sentence_of(span) for span in case.gold if case.depths[span] > 1}
        for case in cases
    }

    def nesting(case: Case, span: CharSpan) -> str:
        return "nested" if case.sentence_of(span) in nested[case] else "flat"

    return {
        "by_label": _divide(cases, lambda _, span: span.label, order=str),
        "by_depth": _divide(cases, lambda case, span: str(case.depths[span]), order=int),
        "by_length": _divide(
            cases,
            lambda case, span: length_group(len(case.words.under(span))),
            order=LENGTH_GROUPS.get,
        ),
        "by_sentence": _divide(cases, nesting, order=["nested", "flat"].index),
    }


def _divide(
    cases: Sequence[Case], group_of: Callable[[Case, CharSpan], str], *, order: Callable[[str], Any]
) -> dict[str, Any]:
    scores: dict[str, PRFScore] = defaultdict(PRFScore)
    for case in cases:
        for span in case.spans:
            scores[group_of(case, span)] += case.count([span])
    return {name: figures(scores[name]) for name in sorted(scores, key=order)}
