"""Finds problems in the annotations themselves, which hurt any algorithm."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from spacy.tokens import Span

from .corpus import Corpus, Document, Finding, by_text, report
from .figures import count_labels

# A label with fewer mentions than this is reported, as it is by `spacy debug data`.
FEW_MENTIONS = 50


def find_problems(corpus: Corpus) -> Iterator[Finding]:
    documents = corpus.documents
    yield from report(
        [d.excerpt() for d in documents if not d.is_annotated],
        "Documents without the span group, which will give no loss and no score",
        "If they were read and hold no mention, give them an empty group.",
    )
    yield from report(
        [
            f"documents {a.id} and {b.id}"
            for same in by_text(corpus).values()
            for a, b in pairwise(same)
        ],
        "Documents that repeat the text of another",
        "Keep one of each, above all if their mentions differ.",
    )
    neighbours = [
        (d, a, b) for d in documents for a, b in pairwise(d.spans) if _extent(a) == _extent(b)
    ]
    yield from report(
        [d.excerpt(a) for d, a, b in neighbours if a.label == b.label],
        "Mentions that repeat another",
        "Training and scoring count each once. `spacy nested convert` removes them.",
    )
    yield from report(
        [f"{b.label_} and {d.excerpt(a)}" for d, a, b in neighbours if a.label != b.label],
        "Mentions with the extent of another, and a different label",
        "Both algorithms can learn that. If it is a disagreement, choose one label.",
    )
    yield from report(
        [example for document in documents for example in _crossing(document)],
        "Mentions that cross an earlier one",
        "Check their boundaries. If they are meant, use anchor_region: no forest holds both.",
    )
    excerpts = [document.excerpt(span) for document, span in corpus.mentions()]
    yield from report(
        [
            excerpt
            for excerpt in excerpts
            if excerpt.text != excerpt.text.strip() or not excerpt.text
        ],
        "Mentions that are empty or have white space at an edge",
        "No prediction can match them. `spacy nested convert` trims them.",
    )
    yield from report(
        [excerpt for excerpt in excerpts if not excerpt.label],
        "Mentions with no label",
        "Label them, or remove them.",
    )
    yield from _label_problems(corpus)


def _label_problems(corpus: Corpus) -> Iterator[Finding]:
    labels = count_labels(corpus)
    rare = [label for label, count in labels.counts.items() if label and count < FEW_MENTIONS]
    yield from report(
        [labels.examples[label] for label in rare],
        f"Labels with fewer than {FEW_MENTIONS} mentions ({', '.join(rare)})",
        "For training, annotate more, or merge or drop them with convert's --labels.",
    )
    spellings = defaultdict(list)
    for label in labels.counts:
        spellings[label.casefold().strip()].append(label)
    yield from report(
        [" and ".join(map(repr, same)) for same in spellings.values() if len(same) > 1],
        "Labels spelled in several ways",
        "Rename them with convert's --labels OLD=NEW.",
    )


def _crossing(document: Document) -> Iterator[str]:
    still_open: list[Span] = []
    for span in document.distinct:
        still_open = [other for other in still_open if other.end > span.start]
        if crossed := [other for other in still_open if other.end < span.end]:
            yield f"{document.excerpt(crossed[0]).quoted} and {document.excerpt(span)}"
        still_open.append(span)


def _extent(span: Span) -> tuple[int, int]:
    return span.start, span.end
