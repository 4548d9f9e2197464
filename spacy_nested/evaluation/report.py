"""All the figures for a pipeline on a corpus, as plain values."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.training import Example

from ..annotations.marks import Mark
from .anchors import score_anchors
from .case import Case, figures
from .confidence import Outcome, best_point, bootstrap, calibrate, trace_curve
from .errors import KINDS
from .groups import score_groups
from .running import run_pipeline
from .worst import find_worst


def evaluate_pipeline(
    nlp: Language, examples: Iterable[Example], spans_key: str = "nested", *, n_worst: int = 0
) -> dict[str, Any]:
    """The JSON report of docs/evaluation.md. The pipeline and examples are left as they were.

    `n_worst` adds the key "worst", for the page. It is not in the JSON, since it quotes the corpus.
    """
    examples = list(examples)
    annotated = {i: e for i, e in enumerate(examples, start=1) if spans_key in e.reference.spans}
    if not any(example.reference.spans[spans_key] for example in annotated.values()):
        raise ValueError(
            f"No example has a gold mention in doc.spans[{spans_key!r}]. Pass the gold's key."
        )
    run = run_pipeline(nlp, list(annotated.values()), spans_key)
    cases = [
        Case(example, found, spans_key=spans_key, id_=str(example.reference.user_data.get("id", i)))
        for (i, example), found in zip(annotated.items(), run.found, strict=True)
    ]
    by_document = [case.count(case.spans) for case in cases]
    overall = figures(sum(by_document, PRFScore()))
    kinds = Counter(error.kind for case in cases for error in case.errors)
    curve = trace_curve(
        _outcomes(cases, run.candidates),
        n_gold=overall["n_gold"],
        lowest=run.lowest_threshold,
        own=run.threshold,
    )
    return {
        "spans_key": spans_key,
        "predicted_key": run.key,
        "n_documents": len(cases),
        "n_unannotated": len(examples) - len(cases),
        **overall,
        "n_unscored": sum(not _is_scored(mark) for marks in run.found for mark in marks),
        "interval": bootstrap(by_document),
        "threshold": run.threshold,
        "best": best_point(curve, run.threshold),
        "calibration": calibrate(_outcomes(cases, run.found)),
        **score_groups(cases),
        "errors": {kind: kinds[kind] for kind in KINDS},
        "anchors": None if run.anchors is None else score_anchors(cases, run.anchors, run.labels),
        "curve": curve,
        **({"worst": find_worst(cases, n_worst)} if n_worst else {}),
    }


def _is_scored(mark: Mark) -> bool:
    return mark.score is not None and 0 <= mark.score <= 1


def _outcomes(cases: Sequence[Case], found: Sequence[Sequence[Mark]]) -> list[Outcome]:
    """Nothing, unless every mention has a probability."""
    pairs = [(case, mark) for case, marks in zip(cases, found, strict=True) for mark in marks]
    if not all(_is_scored(mark) for _, mark in pairs):
        return []
    return [(mark.score or 0.0, mark.span in case.gold) for case, mark in pairs]
