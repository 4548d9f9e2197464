"""An evaluation report as sentences and tables, for the terminal and for the page."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

Report = Mapping[str, Any]

_GROUPS = {
    "by_label": ("By label", "label"),
    "by_depth": ("By depth of nesting", "depth"),
    "by_length": ("By length", "tokens"),
    "by_sentence": ("Sentences with and without nesting", "sentences"),
}
_ERRORS = {
    "boundary": "right label, overlapping extent",
    "label": "right extent, wrong label",
    "missed": "any other gold mention not found",
    "spurious": "any other wrong prediction",
}


class Table(NamedTuple):
    title: str
    header: tuple[str, ...]
    rows: list[tuple[object, ...]]
    aligns: str  # an l or r for each column


def summarize(report: Report) -> Iterator[str]:
    """What was scored, and what was not."""
    yield (
        f"Documents: {report['n_documents']}, gold mentions: {report['n_gold']}, "
        f"predicted: {report['n_predicted']}, correct: {report['n_correct']}."
    )
    key, written = report["spans_key"], report["predicted_key"]
    if n := report["n_unannotated"]:
        yield f"Documents left out for lack of doc.spans[{key!r}]: {n}."
    if written != key:
        yield f"The gold is under {key!r}, and the pipeline's mentions under {written!r}."
    if n := report["n_unscored"]:
        yield f"No calibration or best threshold. Mentions without a probability: {n}."
    if calibration := report["calibration"]:
        yield f"Expected calibration error: {calibration['error']:.3f}."


def make_tables(report: Report) -> Iterator[Table]:
    yield _overall(report)
    for key, (title, name) in _GROUPS.items():
        rows = [(k, *_prf(v), v["n_gold"], v["n_predicted"]) for k, v in report[key].items()]
        yield Table(title, (name, "P", "R", "F1", "gold", "predicted"), rows, "lrrrrr")
    errors = report["errors"]
    total = max(sum(errors.values()), 1)
    rows = [(kind, n, f"{n / total:.1%}", _ERRORS[kind]) for kind, n in errors.items()]
    yield Table("Errors by kind", ("error", "count", "share", "meaning"), rows, "lrrl")
    if anchors := report["anchors"]:
        gaps = {measure: anchors[measure] - report[measure] for measure in "prf"}
        parts = {"anchor detector": anchors, "whole model": report, "gap": gaps}
        rows = [(name, *_prf(scores)) for name, scores in parts.items()]
        yield Table("The anchor detector alone", ("part", "P", "R", "F1"), rows, "lrrr")
        words = [*anchors["words"].items(), ("(no anchor)", anchors["other_words"])]
        rows = [(label, " | ".join(counts)) for label, counts in words]
        yield Table("Anchor words", ("type", "most frequent anchors"), rows, "ll")


def _overall(report: Report) -> Table:
    own = "" if report["threshold"] is None else f"{report['threshold']:g}"
    rows: list[tuple[object, ...]] = [("as set", own, *_prf(report))]
    if interval := report["interval"]:
        bounds = ["-".join(f"{100 * x:.1f}" for x in interval[measure]) for measure in "prf"]
        rows.append((f"{interval['level']:.0%} interval", "", *bounds))
    if best := report["best"]:
        rows.append(("best threshold", f"{best['threshold']:g}", *_prf(best)))
    return Table("Overall", ("overall", "threshold", "P", "R", "F1"), rows, "lrrrr")


def _prf(scores: Report) -> list[str]:
    """A share of nothing is shown as a dash."""
    bases = {"p": scores.get("n_predicted"), "r": scores.get("n_gold"), "f": None}
    return ["-" if n == 0 else f"{100 * scores[measure]:.2f}" for measure, n in bases.items()]
