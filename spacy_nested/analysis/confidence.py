"""Measures how far figures and scores can be trusted: intervals, calibration and thresholds."""

from collections.abc import Sequence
from typing import Any

import numpy
from numpy.typing import ArrayLike, NDArray
from spacy.scorer import PRFScore

LEVEL = 0.95
N_RESAMPLES = 1000
N_BINS = 10

# An outcome is a prediction's score, and whether the prediction is correct.
Outcome = tuple[float, bool]


def bootstrap(documents: Sequence[PRFScore]) -> dict[str, Any] | None:
    """Compute percentile intervals of precision, recall and F1. One document gives None."""
    if len(documents) < 2:
        return None
    counts = numpy.array([(score.tp, score.fp, score.fn) for score in documents])
    samples = [PRFScore(tp=tp, fp=fp, fn=fn).to_dict() for tp, fp, fn in resample(counts).tolist()]
    return {"level": LEVEL, **{k: find_interval([s[k] for s in samples]) for k in "prf"}}


def resample(counts: NDArray) -> NDArray:
    """Draw documents with replacement, from a fixed seed, and add up the counts of each draw.

    `counts` has the shape (n_documents, ...), and the result (N_RESAMPLES, ...).
    """
    generator, n = numpy.random.default_rng(0), len(counts)
    draws = (generator.integers(n, size=n) for _ in range(N_RESAMPLES))
    return numpy.array([counts[draw].sum(axis=0) for draw in draws])


def find_interval(samples: ArrayLike) -> list[float]:
    """Find the bounds that hold the middle `LEVEL` of the samples."""
    return numpy.quantile(numpy.asarray(samples), [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()


def calibrate(outcomes: Sequence[Outcome]) -> dict[str, Any] | None:
    """Compute the expected calibration error, and list the bins that hold a prediction."""
    if not outcomes:
        return None
    scores, correct = _as_columns(outcomes)
    bin_of = numpy.minimum((scores * N_BINS).astype(int), N_BINS - 1)
    bins = []
    for i in numpy.unique(bin_of).tolist():
        in_bin = bin_of == i
        n_predicted = int(numpy.count_nonzero(in_bin))
        bins.append(
            {
                "low": i / N_BINS,
                "high": (i + 1) / N_BINS,
                "n_predicted": n_predicted,
                "mean_score": float(scores[in_bin].mean()),
                "p": int(numpy.count_nonzero(correct[in_bin])) / n_predicted,
            }
        )
    gaps = sum(b["n_predicted"] * abs(b["mean_score"] - b["p"]) for b in bins)
    return {"error": gaps / len(outcomes), "bins": bins}


def trace_curve(
    outcomes: Sequence[Outcome], *, n_gold: int, lowest: float, own: float | None
) -> list[dict[str, float]]:
    """Compute precision, recall and F1 at the pipeline's `own` threshold, and at each hundredth.

    Thresholds below `lowest`, and those that leave no mention, are left out.
    """
    scores, correct = _as_columns(outcomes)
    thresholds = {i / 100 for i in range(101)} | {lowest, lowest if own is None else own}
    curve = []
    for threshold in sorted(t for t in thresholds if t >= lowest):
        if len(accepted := correct[scores >= threshold]):
            tp = int(numpy.count_nonzero(accepted))
            score = PRFScore(tp=tp, fp=len(accepted) - tp, fn=n_gold - tp)
            curve.append({"threshold": float(threshold), **score.to_dict()})
    return curve


def best_point(curve: Sequence[dict[str, float]], own: float | None) -> dict[str, float] | None:
    """Find the point with the highest F1. In a tie, the one nearest the `own` threshold wins."""
    return max(curve, key=lambda at: (at["f"], -abs(at["threshold"] - (own or 0))), default=None)


def _as_columns(outcomes: Sequence[Outcome]) -> tuple[NDArray, NDArray]:
    scores = numpy.array([score for score, _ in outcomes], dtype=float)
    return scores, numpy.array([is_correct for _, is_correct in outcomes], dtype=bool)
