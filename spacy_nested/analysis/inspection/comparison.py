"""Finds the labels that one corpus lacks, and the texts that it shares with another."""

from collections.abc import Iterator

from .corpus import Corpus, Excerpt, Finding, by_text, one_line, report
from .figures import count_labels


def compare(first: Corpus, second: Corpus) -> Iterator[Finding]:
    """Compare the training data, `first`, with dev or test data."""
    for having, lacking, advice in (
        (second, first, "A model cannot learn them. Add examples, or use convert's --labels."),
        (first, second, "Their accuracy cannot be measured. Add examples, or split again."),
    ):
        labels = count_labels(having)
        absent = sorted(set(labels.counts) - set(count_labels(lacking).counts))
        yield from report(
            [labels.examples[label] for label in absent],
            f"Labels of {having.name} that are not in {lacking.name} ({', '.join(absent)})",
            advice,
        )
    texts = by_text(first)
    yield from report(
        [same[0].excerpt() for text, same in by_text(second).items() if text in texts],
        f"Texts of {second.name} that are also in {first.name}",
        "Scores on them will be too high. Remove them from one, or use convert's --split.",
    )
    sentences = {one_line(excerpt.text) for excerpt in _long_sentences(first)}
    yield from report(
        [
            excerpt
            for excerpt in _long_sentences(second)
            if one_line(excerpt.text) in sentences and one_line(excerpt.document.text) not in texts
        ],
        f"Long sentences in other documents of {second.name} that are also in {first.name}",
        "A few stock sentences are harmless. If there are many, split the documents again.",
    )


def _long_sentences(corpus: Corpus) -> Iterator[Excerpt]:
    for document in corpus.documents:
        if len(document.doc) and document.doc.has_annotation("SENT_START"):
            yield from (document.excerpt(s) for s in document.doc.sents if len(s) >= 10)
