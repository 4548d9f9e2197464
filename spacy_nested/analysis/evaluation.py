"""Gathers all the figures for a pipeline on a corpus, as plain values."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.training import Example

from ..spans.mentions import KINDS, LENGTH_GROUPS, Mark, MentionKey, length_group
from .anchors import score_anchors
from .confidence import Outcome, best_point, bootstrap, calibrate, trace_curve
from .examples import find_worst
from .matching import ERROR_TYPES, Case, figures
from .predictions import PipelineOutput, run_pipeline


class Evaluation(NamedTuple):
    """Holds a pipeline's output on the annotated documents of a corpus, beside their gold."""

    spans_key: str
    run: PipelineOutput
    cases: list[Case]
    n_unannotated: int


def evaluate_pipeline(
    nlp: Language, examples: Iterable[Example], spans_key: str = "nested", *, n_worst: int = 0
) -> dict[str, Any]:
    """Compute the JSON report of docs/evaluation.md. The pipeline and examples are not changed.

    `n_worst` adds the key "worst", for the page. It is not in the JSON, since it quotes the corpus.
    """
    return make_report(run_evaluation(nlp, examples, spans_key), n_worst=n_worst)


def run_evaluation(nlp: Language, examples: Iterable[Example], spans_key: str) -> Evaluation:
    """Run a pipeline on the examples whose gold has the key."""
    examples = list(examples)
    annotated = {i: e for i, e in enumerate(examples, start=1) if spans_key in e.reference.spans}
    if not any(example.reference.spans[spans_key] for example in annotated.values()):
        raise ValueError(
            f"No example has a gold mention in doc.spans[{spans_key!r}]. Pass the gold's key."
        )
    run = run_pipeline(nlp, list(annotated.values()), spans_key)
    cases = [
        Case(example, found, spans_key=spans_key, id_=example.reference.user_data.get("id", i))
        for (i, example), found in zip(annotated.items(), run.found, strict=True)
    ]
    return Evaluation(spans_key, run, cases, len(examples) - len(cases))


def make_report(evaluation: Evaluation, *, n_worst: int = 0) -> dict[str, Any]:
    """Compute the report that `evaluate_pipeline` describes, from a finished run."""
    spans_key, run, cases, n_unannotated = evaluation
    by_document = [case.count(case.spans) for case in cases]
    overall = figures(sum(by_document, PRFScore()))
    errors = Counter(error.type for case in cases for error in case.errors)
    curve = trace_curve(
        _list_outcomes(cases, run.candidates),
        n_gold=overall["n_gold"],
        lowest=run.lowest_threshold,
        own=run.threshold,
    )
    scored = [outcome for outcome in _list_outcomes(cases, run.found) if outcome[0] != inf]
    return {
        "spans_key": spans_key,
        "predicted_key": run.key,
        "n_documents": len(cases),
        "n_unannotated": n_unannotated,
        "n_partial": sum(1 for case in cases if not case.coverage.is_complete),
        **overall,
        "n_unjudged": sum(case.n_unjudged for case in cases),
        "n_unscored": overall["n_predicted"] - len(scored),
        "interval": bootstrap(by_document),
        "threshold": run.threshold,
        "best": best_point(curve, run.threshold),
        "calibration": calibrate(scored),
        **score_groups(cases),
        **score_kinds(cases),
        "errors": {name: errors[name] for name in ERROR_TYPES},
        "confusion": count_confusions(cases),
        "anchors": None if run.anchors is None else score_anchors(cases, run.anchors, run.labels),
        "curve": curve,
        **({"worst": find_worst(cases, n_worst)} if n_worst else {}),
    }


def _list_outcomes(cases: Sequence[Case], found: Sequence[Sequence[Mark]]) -> list[Outcome]:
    """List the judged predictions, or none at all if their scores are not probabilities.

    A span without a score, such as a rule's, is output at every threshold, so it gets infinity.
    """
    outcomes = [
        (inf if mark.score is None else mark.score, mark.key in case.gold)
        for case, marks in zip(cases, found, strict=True)
        for mark in marks
        if case.can_judge(mark.key)
    ]
    scores = [score for score, _ in outcomes if score != inf]
    return outcomes if scores and all(0 <= score <= 1 for score in scores) else []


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
