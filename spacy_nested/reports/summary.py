"""Says in a few lines what an evaluation scored, and what it left out."""

from collections import Counter
from collections.abc import Iterator

from .tables import Report, format_interval


def summarize(report: Report) -> Iterator[str]:
    """Yield the lines that stand above the tables of a report."""
    yield (
        f"Documents: {report['n_documents']}. Gold mentions: {report['n_gold']}. "
        f"Predicted: {report['n_predicted']}. Correct: {report['n_correct']}."
    )
    key, written = report["spans_key"], report["predicted_key"]
    if n := report["n_unannotated"]:
        yield f"Documents left out, for lack of doc.spans[{key!r}]: {n}."
    if n := report["n_partial"]:
        yield (
            f"Partly annotated documents: {n}. Predictions not judged, because their label or "
            f"place is not annotated: {report['n_unjudged']}."
        )
    if written != key:
        yield f"The gold is under {key!r}, and the pipeline's mentions under {written!r}."
    if n := report["n_unscored"]:
        yield f"Predictions without a probability, which no threshold affects: {n}."
    if (kinds := report["kinds"]) and kinds["n_compared"]:
        yield (
            f"Correct mentions with the right kind: {kinds['n_right']} of {kinds['n_compared']} "
            f"({kinds['accuracy']:.1%})."
        )
    if calibration := report["calibration"]:
        yield f"Expected calibration error: {calibration['error']:.3f}."
    if comparison := report.get("against"):
        yield from _summarize_comparison(comparison)


def _summarize_comparison(comparison: Report) -> Iterator[str]:
    interval = comparison["interval"]
    if interval is None:
        verdict = "One document is too few for an interval."
    else:
        verdict = f"The {comparison['level']:.0%} interval is {format_interval(interval)}, so "
        if interval[0] > 0:
            verdict += "this pipeline is better."
        elif interval[1] < 0:
            verdict += "the other pipeline is better."
        else:
            verdict += "these documents do not show which is better."
    yield f"F1 against {comparison['pipeline']}: {100 * comparison['difference']:+.2f}. {verdict}"
    counts = Counter(change["change"] for change in comparison["changes"])
    yield (
        f"Gold mentions gained: {counts['gained']}, lost: {counts['lost']}. "
        f"Wrong predictions removed: {counts['error removed']}, added: {counts['error added']}."
    )
