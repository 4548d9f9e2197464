"""Scores groups of mentions. The counts of each grouping add up to the overall counts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from spacy.scorer import PRFScore

from ...spans.mentions import KINDS, LENGTH_GROUPS, MentionKey, length_group
from .case import Case, figures


def score_groups(cases: Sequence[Case]) -> dict[str, dict[str, Any]]:
    """Score the mentions by label, depth and length, and by whether their sentence has nesting."""
    nested = {
        case: {case.sentence_of(span) for span in case.gold if case.depths[span] > 1}
        for case in cases
    }

    def nesting(case: Case, span: MentionKey) -> str:
        return "nested" if case.sentence_of(span) in nested[case] else "flat"

    return {
        "by_label": _score_by(cases, lambda _, span: span.label, order=str),
        "by_depth": _score_by(cases, lambda case, span: str(case.depths[span]), order=int),
        "by_length": _score_by(
            cases,
            lambda case, span: length_group(len(case.words.under(span))),
            order=LENGTH_GROUPS.get,
        ),
        "by_sentence": _score_by(cases, nesting, order=["nested", "flat"].index),
    }


def score_kinds(cases: Sequence[Case]) -> dict[str, Any]:
    """Score the mentions by kind, and count how often a correct mention has the right kind.

    Both figures are None unless the gold and the predictions have kinds.
    """
    in_gold = any(mark.kind for case in cases for mark in case.gold.values())
    if not (in_gold and any(mark.kind for case in cases for mark in case.found.values())):
        return {"by_kind": None, "kinds": None}
    pairs = [
        (mark.kind, case.found[span].kind)
        for case in cases
        for span, mark in case.gold.items()
        if mark.kind and span in case.found and case.found[span].kind
    ]
    n_right = sum(1 for gold, predicted in pairs if gold == predicted)
    order = {kind: i for i, kind in enumerate(KINDS)}
    return {
        "by_kind": _score_by(
            cases,
            lambda case, span: (case.gold.get(span) or case.found[span]).kind or "none",
            order=lambda kind: (order.get(kind, len(order)), kind),
        ),
        "kinds": {
            "accuracy": n_right / max(len(pairs), 1),
            "n_compared": len(pairs),
            "n_right": n_right,
        },
    }


def count_confusions(cases: Sequence[Case]) -> dict[str, dict[str, Any]]:
    """For each label, count what became of its gold mentions, and its spurious predictions."""
    labels = sorted({span.label for case in cases for span in case.spans})
    predicted_as: dict[str, Counter[str]] = {label: Counter() for label in labels}
    others = {label: dict.fromkeys(["boundary", "missed", "spurious"], 0) for label in labels}
    for case in cases:
        for span in case.gold.keys() & case.found.keys():
            predicted_as[span.label][span.label] += 1
        for error in case.errors:
            if error.type == "label" and error.found:
                predicted_as[error.span.label][error.found.label] += 1
            else:
                others[error.span.label][error.type] += 1
    return {
        label: {"predicted_as": dict(sorted(predicted_as[label].items())), **others[label]}
        for label in labels
    }


def _score_by(
    cases: Sequence[Case],
    group_of: Callable[[Case, MentionKey], str],
    *,
    order: Callable[[str], Any],
) -> dict[str, Any]:
    scores: dict[str, PRFScore] = defaultdict(PRFScore)
    for case in cases:
        for span in case.spans:
            scores[group_of(case, span)] += case.count([span])
    return {name: figures(scores[name]) for name in sorted(scores, key=order)}
