"""Finds the sentences with the most errors, for the page of a report."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from typing import Any

from ..spans.mentions import Mark, MentionKey, divide, uncrossed
from ..spans.table import find_context
from .comparison import Change
from .matching import Case


def find_worst(cases: Sequence[Case], n: int) -> list[dict[str, Any]]:
    """Find the `n` passages with the most errors. In a tie, the shorter comes first."""
    passages = (passage for case in cases for passage in _list_passages(case))
    return nsmallest(n, passages, key=lambda passage: (-passage["n_errors"], len(passage["text"])))


def _list_passages(case: Case) -> Iterator[dict[str, Any]]:
    """Yield the sentences that have an error. Sentences that a mention joins are one passage."""
    types = {span: error.type for error in case.errors for span in (error.gold, error.found)}
    gold = [case.gold[span]._replace(error=types.get(span)) for span in sorted(case.gold)]
    found = [case.found[span]._replace(error=types.get(span)) for span in sorted(case.found)]
    starts = uncrossed(case.sentence_starts, [*gold, *found])
    ends = [*starts[1:], len(case.text)]
    parts = zip(starts, ends, divide(gold, starts), divide(found, starts), strict=True)
    for start, end, gold_marks, found_marks in parts:
        n_errors = sum(1 for mark in gold_marks if mark.error)
        n_errors += sum(1 for mark in found_marks if mark.error == "spurious")
        if n_errors:
            yield {
                "document": case.id,
                "start": start,
                "text": case.text[start:end],
                "n_errors": n_errors,
                "gold": gold_marks,
                "predicted": found_marks,
            }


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
