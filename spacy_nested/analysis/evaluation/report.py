"""Gathers all the figures for a pipeline on a corpus, as plain values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.training import Example

from ...spans.mentions import Mark
from .anchors import score_anchors
from .case import Case, figures
from .confidence import Outcome, best_point, bootstrap, calibrate, trace_curve
from .errors import ERROR_TYPES
from .groups import count_confusions, score_groups, score_kinds
from .running import PipelineOutput, run_pipeline
from .worst import find_worst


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
