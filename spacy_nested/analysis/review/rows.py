"""Describes a finding as the row of a table, and as a passage for the page."""

from typing import Any

from ...spans.mentions import Mark
from ...spans.table import find_context
from .findings import Finding

COLUMNS = (
    *("id", "start", "end", "text", "label", "finding", "suggestion", "score"),
    *("suggested_start", "suggested_end", "suggested_label", "context"),
)


def make_row(finding: Finding) -> dict[str, Any]:
    """Make a row with the keys `COLUMNS`. Its `label` is the annotated one, if there is one."""
    text, span, suggested = finding.case.text, finding.span, finding.suggested
    return {
        "id": finding.case.id,
        "start": span.start,
        "end": span.end,
        "text": text[span.start : span.end],
        "label": None if finding.annotated is None else finding.annotated.label,
        "finding": finding.type,
        "suggestion": _describe_suggestion(finding),
        "score": round(finding.score, 4),
        "suggested_start": suggested.start,
        "suggested_end": suggested.end,
        "suggested_label": suggested.label,
        "context": text[slice(*_find_context(finding))],
    }


def make_passage(finding: Finding) -> dict[str, Any]:
    """Give a finding's row with its context, and the annotations and the suggestion in it."""
    low, high = _find_context(finding)
    annotated = [
        mark._replace(error=finding.type if span == finding.annotated else None).shift(-low)
        for span, mark in finding.case.gold.items()
        if low <= span.start and span.end <= high
    ]
    return {
        "row": make_row(finding),
        "text": finding.case.text[low:high],
        "annotated": annotated,
        "suggested": [Mark(*finding.suggested).shift(-low)],
    }


def _find_context(finding: Finding) -> tuple[int, int]:
    a, b = finding.span, finding.suggested
    return find_context(finding.case.text, min(a.start, b.start), max(a.end, b.end))


def _describe_suggestion(finding: Finding) -> str:
    start, end, label = finding.suggested
    words = " ".join(finding.case.text[start:end].split())
    if finding.type == "missed":
        return f"add “{words}” as {label}"
    if finding.type == "boundary":
        return f"change the extent to “{words}”"
    advice = f"change the label to {label}"
    if finding.votes:
        advice += ", as in {} of this phrase's {} mentions".format(*finding.votes)
    return advice
