"""Lists errors, and the changes between two pipelines, as the rows of a table."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...spans.mentions import Mark, MentionKey
from ...spans.table import find_context
from .case import Case
from .comparison import Change

_SPAN_COLUMNS = ("start", "end", "text", "label")
ERROR_COLUMNS = (
    *("id", "error"),
    *(f"{side}_{name}" for side in ("gold", "predicted") for name in _SPAN_COLUMNS),
    *("score", "context"),
)
CHANGE_COLUMNS = ("id", "change", *_SPAN_COLUMNS, "score", "context")


def make_error_rows(cases: Iterable[Case]) -> Iterator[dict[str, Any]]:
    """Yield a row with the keys `ERROR_COLUMNS` for each error, in the order of the corpus."""
    for case in cases:
        for error in sorted(case.errors, key=lambda error: error.span):
            spans = [span for span in (error.gold, error.found) if span]
            start, end = min(span.start for span in spans), max(span.end for span in spans)
            yield {
                "id": case.id,
                "error": error.type,
                **_describe(case.text, error.gold, prefix="gold_"),
                **_describe(case.text, error.found, prefix="predicted_"),
                "score": None if error.found is None else _round_score(case.found[error.found]),
                "context": case.text[slice(*find_context(case.text, start, end))],
            }


def make_change_rows(changes: Iterable[Change]) -> Iterator[dict[str, Any]]:
    """Yield a row for each change, with the keys `CHANGE_COLUMNS` and `context_start`."""
    for name, case, mark in changes:
        low, high = find_context(case.text, mark.start, mark.end)
        yield {
            "id": case.id,
            "change": name,
            **_describe(case.text, mark.key),
            "score": _round_score(mark),
            "context": case.text[low:high],
            "context_start": low,
        }


def _describe(text: str, span: MentionKey | None, prefix: str = "") -> dict[str, Any]:
    names = [prefix + name for name in _SPAN_COLUMNS]
    if span is None:
        return dict.fromkeys(names)
    values = span.start, span.end, text[span.start : span.end], span.label
    return dict(zip(names, values, strict=True))


def _round_score(mark: Mark) -> float | None:
    return None if mark.score is None else round(mark.score, 4)
