"""Finds the sentences with the most errors, for the page of a report."""

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from typing import Any

from ...spans.mentions import divide, uncrossed
from .case import Case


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
