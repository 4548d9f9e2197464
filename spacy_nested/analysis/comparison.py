"""Compares two pipelines on the same documents, by the paired bootstrap."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ..spans.mentions import Mark
from .confidence import LEVEL, find_interval, resample
from .matching import Case

# A change is named by whether the first pipeline outputs the mention, and whether it is gold.
CHANGES = {
    (True, True): "gained",
    (False, True): "lost",
    (False, False): "error removed",
    (True, False): "error added",
}


class Change(NamedTuple):
    """A mention that only one of two pipelines outputs."""

    type: str
    case: Case
    mark: Mark


def compare(cases: Sequence[Case], others: Sequence[Case]) -> dict[str, Any]:
    """Subtract the other pipeline's F1 from the first one's, overall and for each label.

    Each resample draws the same documents for both pipelines, so that the interval leaves out
    the luck that they share.
    """
    changes = list(list_changes(cases, others))
    labels = sorted({span.label for case in (*cases, *others) for span in case.spans})
    counts = numpy.stack([_count(cases, labels), _count(others, labels)], axis=1)
    f_scores = _f_score(counts.sum(axis=0))
    samples = _f_score(resample(counts)) if len(cases) > 1 else None

    def describe(i: int) -> dict[str, Any]:
        own, other = f_scores[:, i].tolist()
        interval = None if samples is None else find_interval(samples[:, 0, i] - samples[:, 1, i])
        return {"f": own, "other_f": other, "difference": own - other, "interval": interval}

    return {
        "level": LEVEL,
        **describe(-1),
        "by_label": {label: describe(i) for i, label in enumerate(labels)},
        "changes": [
            {"id": case.id, **mark.key._asdict(), "change": name} for name, case, mark in changes
        ],
    }


def list_changes(cases: Sequence[Case], others: Sequence[Case]) -> Iterator[Change]:
    """Yield the mentions on which two pipelines differ, in the order of the corpus."""
    for case, other in zip(cases, others, strict=True):
        if case.text != other.text:
            raise ValueError(
                f"Document {case.id}: a tokenizer changes its white space, so the offsets of the "
                "two pipelines cannot be compared. Pass --gold-tokens."
            )
        for span in sorted(case.found.keys() ^ other.found.keys()):
            mark = case.found.get(span) or other.found[span]
            yield Change(CHANGES[span in case.found, span in case.gold], case, mark)


def _count(cases: Sequence[Case], labels: Sequence[str]) -> NDArray:
    """Count correct mentions and errors, in the shape (n_documents, n_labels + 1, 2).

    The last row of a document is the sum over its labels.
    """
    rows = {label: i for i, label in enumerate(labels)}
    counts = numpy.zeros((len(cases), len(labels) + 1, 2), dtype=int)
    for i, case in enumerate(cases):
        for span in case.spans:
            column = 0 if span in case.gold and span in case.found else 1
            counts[i, rows[span.label], column] += 1
    counts[:, -1] = counts.sum(axis=1)
    return counts


def _f_score(counts: NDArray) -> NDArray:
    correct, errors = counts[..., 0], counts[..., 1]
    return 2 * correct / numpy.maximum(2 * correct + errors, 1)
