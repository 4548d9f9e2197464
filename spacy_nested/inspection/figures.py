"""Labels, lengths and depth."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ..mentions import find_parents
from .corpus import Corpus, Document, Place

_LENGTHS = {"1": 1, "2-3": 3, "4-8": 8, "9-20": 20, "21-50": 50, "over 50": float("inf")}


class Row(NamedTuple):
    name: str
    n_mentions: int
    example: str


class Tally:
    """Mentions by some property, with the first of each as an example."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, Place] = {}

    def add(self, name: str, place: Place) -> None:
        self.counts[name] += 1
        self.examples.setdefault(name, place)

    def rows(self, order: list[str]) -> list[Row]:
        return [Row(n, self.counts[n], self.examples[n].quoted) for n in order if n in self.counts]


def count_labels(corpus: Corpus) -> Tally:
    labels = Tally()
    for document, span in corpus.mentions():
        labels.add(span.label_, document.place(span))
    return labels


def describe(corpus: Corpus) -> dict[str, list[Row]]:
    labels, lengths, depths = count_labels(corpus), Tally(), Tally()
    for document in corpus.documents:
        for span, depth in zip(document.distinct, _depths(document), strict=True):
            n_words = sum(not token.is_space for token in span)
            name = next(name for name, most in _LENGTHS.items() if n_words <= most)
            lengths.add(name, document.place(span))
            depths.add(str(depth), document.place(span))
    return {
        "label": labels.rows([label for label, _ in labels.counts.most_common()]),
        "tokens": lengths.rows(list(_LENGTHS)),
        "depth": depths.rows(sorted(depths.counts, key=int)),
    }


def _depths(document: Document) -> Iterator[int]:
    """1 for an outermost mention. A parent comes before its children."""
    depths: list[int] = []
    for parent in find_parents([(span.start, span.end) for span in document.distinct]):
        depths.append(1 if parent is None else depths[parent] + 1)
    return iter(depths)
