"""Defines the corpus that `inspect` reads, and the findings that it reports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from spacy.tokens import Doc, Span


class Finding(NamedTuple):
    """A finding describes one problem with the data, in words for the user."""

    summary: str
    example: str
    advice: str


class Excerpt(NamedTuple):
    """An excerpt is a range of a document's characters, which prints as a finding's example."""

    document: "Document"
    start: int
    end: int
    label: str = ""

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]

    @property
    def quoted(self) -> str:
        text = self.text
        shortened = text if len(text) <= 60 else f"{text[:35]}...{text[-20:]}"
        return f"{self.label} {shortened!r}".strip()

    def __str__(self) -> str:
        return f"{self.quoted} at character {self.start} of document {self.document.id}"


@dataclass(eq=False)
class Document:
    doc: Doc
    id: str
    spans_key: str

    @cached_property
    def text(self) -> str:
        return self.doc.text

    @property
    def is_annotated(self) -> bool:
        return self.spans_key in self.doc.spans

    @cached_property
    def spans(self) -> list[Span]:
        """The document's mentions, sorted by start and then longest first."""
        spans = self.doc.spans.get(self.spans_key, ())
        return sorted(spans, key=lambda span: (span.start, -span.end, span.label_))

    @cached_property
    def distinct(self) -> list[Span]:
        return list({(s.start, s.end, s.label): s for s in self.spans}.values())

    def excerpt(self, span: Span | None = None) -> Excerpt:
        if span is None:
            return Excerpt(self, 0, len(self.text))
        return Excerpt(self, span.start_char, span.end_char, span.label_)


class Corpus(NamedTuple):
    name: str
    documents: Sequence[Document]

    def mentions(self) -> Iterator[tuple[Document, Span]]:
        """Yield each distinct mention with its document."""
        return ((document, span) for document in self.documents for span in document.distinct)


def report(cases: Sequence[object], summary: str, advice: str) -> Iterator[Finding]:
    """Yield a finding if there are any cases, with their number and the first as its example."""
    if cases:
        yield Finding(f"{summary}: {len(cases)}", str(cases[0]), advice)


def by_text(corpus: Corpus) -> dict[str, list[Document]]:
    """Group the documents whose texts differ only in white space."""
    documents = defaultdict(list)
    for document in corpus.documents:
        if text := one_line(document.text):
            documents[text].append(document)
    return documents


def one_line(text: str) -> str:
    return " ".join(text.split())
