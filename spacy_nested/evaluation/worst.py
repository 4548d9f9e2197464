"""The sentences with the most errors."""

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from typing import Any

from ..annotations.marks import Mark, divide, uncrossed
from .case import Case


def find_worst(cases: Sequence[Case], n: int) -> list[dict[str, Any]]:
    """Of those with equally many errors, the shorter comes first."""
    passages = (passage for case in cases for passage in _list_passages(case))
    return nsmallest(n, passages, key=lambda passage: (-passage["n_errors"], len(passage["text"])))


def _list_passages(case: Case) -> Iterator[dict[str, Any]]:
    """Sentences with an error. Those that a mention joins are one passage."""
    kinds = {span: error.kind for error in case.errors for span in (error.gold, error.found)}
    gold = [Mark(*span, error=kinds.get(span)) for span in sorted(case.gold)]
    found = [case.found[span]._replace(error=kinds.get(span)) for span in sorted(case.found)]
    starts = uncrossed(case.sentence_starts, [*gold, *found])
    ends = [*starts[1:], len(case.text)]
    parts = zip(starts, ends, divide(gold, starts), divide(found, starts), strict=True)
    for start, end, wanted, given in parts:
        n_errors = sum(mark.error is not None for mark in wanted)
        n_errors += sum(mark.error == "spurious" for mark in given)
        if n_errors:
            yield {
                "document": case.id,
                "start": start,
                "text": case.text[start:end],
                "n_errors": n_errors,
                "gold": wanted,
                "predicted": given,
            }
