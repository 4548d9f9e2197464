"""Counts a corpus's mentions by label, by length and by depth."""

from collections import Counter
from typing import NamedTuple

from ...spans.mentions import LENGTH_GROUPS, find_depths, length_group
from .corpus import Corpus, Excerpt


class Row(NamedTuple):
    name: str
    n_mentions: int
    example: str


class Tally:
    """Counts mentions by some property, and holds the first with each value as its example."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.examples: dict[str, Excerpt] = {}

    def add(self, name: str, excerpt: Excerpt) -> None:
        self.counts[name] += 1
        self.examples.setdefault(name, excerpt)

    def rows(self, order: list[str]) -> list[Row]:
        return [Row(n, self.counts[n], self.examples[n].quoted) for n in order if n in self.counts]


def count_labels(corpus: Corpus) -> Tally:
    labels = Tally()
    for document, span in corpus.mentions():
        labels.add(span.label_, document.excerpt(span))
    return labels


def describe(corpus: Corpus) -> dict[str, list[Row]]:
    labels, lengths, depths = count_labels(corpus), Tally(), Tally()
    for document in corpus.documents:
        extents = [(span.start, span.end) for span in document.distinct]
        for span, depth in zip(document.distinct, find_depths(extents), strict=True):
            n_words = len([token for token in span if not token.is_space])
            lengths.add(length_group(n_words), document.excerpt(span))
            depths.add(str(depth), document.excerpt(span))
    return {
        "label": labels.rows([label for label, _ in labels.counts.most_common()]),
        "tokens": lengths.rows(list(LENGTH_GROUPS)),
        "depth": depths.rows(sorted(depths.counts, key=int)),
    }
