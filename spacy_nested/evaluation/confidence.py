"""How far to trust the figures and the scores: bootstrap, calibration and thresholds."""

from collections.abc import Sequence
from typing import Any

import numpy
from spacy.scorer import PRFScore

LEVEL = 0.95
N_RESAMPLES = 1000
N_BINS = 10

# A prediction's score, and whether it is correct.
Outcome = tuple[float, bool]


def bootstrap(documents: Sequence[PRFScore]) -> dict[str, Any] | None:
    """Percentile intervals, from a fixed seed. One document has no spread to measure."""
    if len(documents) < 2:
        return None
    counts = numpy.array([(score.tp, score.fp, score.fn) for score in documents])
    generator, samples = numpy.random.default_rng(0), []
    for _ in range(N_RESAMPLES):
        tp, fp, fn = counts[generator.integers(len(counts), size=len(counts))].sum(axis=0).tolist()
        samples.append(PRFScore(tp=tp, fp=fp, fn=fn).to_dict())
    tails = [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
    bounds = {k: numpy.quantile([sample[k] for sample in samples], tails).tolist() for k in "prf"}
    return {"level": LEVEL, **bounds}


def calibrate(outcomes: Sequence[Outcome]) -> dict[str, Any] | None:
    """The expected calibration error, and the bins that hold a prediction."""
    if not outcomes:
        return None
    scores, correct = numpy.array(outcomes, dtype=float).T
    places = numpy.minimum((scores * N_BINS).astype(int), N_BINS - 1)
    bins = [
        {
            "low": i / N_BINS,
            "high": (i + 1) / N_BINS,
            "n_predicted": int((places == i).sum()),
            "mean_score": float(scores[places == i].mean()),
            "p": float(correct[places == i].mean()),
        }
        for i in numpy.unique(places).tolist()
    ]
    gaps = sum(b["n_predicted"] * abs(b["mean_score"] - b["p"]) for b in bins)
    return {"error": gaps / len(outcomes), "bins": bins}


def trace_curve(
    outcomes: Sequence[Outcome], *, n_gold: int, lowest: float, own: float | None
) -> list[dict[str, float]]:
    """P, R and F1 at the pipeline's own threshold and at each hundredth that leaves a mention."""
    scores, correct = numpy.array(outcomes, dtype=float).reshape(-1, 2).T
    thresholds = {i / 100 for i in range(101)} | {lowest, lowest if own is None else own}
    curve = []
    for threshold in sorted(t for t in thresholds if t >= lowest):
        if len(kept := correct[scores >= threshold]):
            tp = int(kept.sum())
            score = PRFScore(tp=tp, fp=len(kept) - tp, fn=n_gold - tp)
            curve.append({"threshold": float(threshold), **score.to_dict()})
    return curve


def best_point(curve: Sequence[dict[str, float]], own: float | None) -> dict[str, float] | None:
    """Of equally good thresholds, the nearest to the pipeline's own."""
    return max(curve, key=lambda at: (at["f"], -abs(at["threshold"] - (own or 0))), default=None)
