"""Defines the corpus that `inspect` reads, and the findings that it reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..component.pipe import NestedMentions, list_factories
from ..spans.alignment import Cause
from ..spans.mentions import LENGTH_GROUPS, find_depths, length_group
from ..spans.offsets import trim
from ..spans.text.tokenizer import FINE_TOKENIZER, make_fine_tokenizer, tokenize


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


class Ceilings(NamedTuple):
    """Holds each factory's best possible recall, and findings about the mentions that it loses."""

    recall: dict[str, float]
    findings: list[Finding]


def measure_ceilings(corpus: Corpus, nlp: Language, spans_key: str) -> Ceilings:
    """Align the gold as training does, and count the mentions that each algorithm loses."""
    annotated = [document for document in corpus.documents if document.spans]
    examples = [Example(tokenize(nlp, each.text), each.doc) for each in annotated]
    labels = sorted({span.label_ for _, span in corpus.mentions()} - {""})
    recall: dict[str, float] = {}
    findings: list[Finding] = []
    for factory in list_factories() if labels else ():
        component = _untrained(factory, spans_key, labels)
        lost: dict[Cause, list[Excerpt]] = defaultdict(list)
        n_gold = 0
        for document, example in zip(annotated, examples, strict=True):
            alignment = component.align(example)
            n_gold += alignment.n_gold
            for span, cause in alignment.problems.items():
                lost[cause].append(Excerpt(document, *span))
        if not recall:  # These findings are the same for every factory.
            findings += _shared_findings(lost, nlp)
        recall[factory] = 1 - sum(map(len, lost.values())) / n_gold
        findings += report(
            lost[Cause.UNREPRESENTABLE],
            f"Mentions beyond {factory}",
            f"They are {component.decoder_limits}.",
        )
    return Ceilings(recall, findings)


def _untrained(factory: str, spans_key: str, labels: list[str]) -> NestedMentions:
    nlp = spacy.blank("xx")
    component = nlp.add_pipe(factory, config={"spans_key": spans_key})
    assert isinstance(component, NestedMentions)
    doc = nlp.make_doc("word")
    doc.spans[spans_key] = []
    component.initialize(lambda: [Example(doc, doc)], labels=labels)
    return component


def _shared_findings(lost: dict[Cause, list[Excerpt]], nlp: Language) -> Iterator[Finding]:
    inside = lost[Cause.INSIDE_TOKEN]
    advice = "A finer tokenizer would not help. Check the boundaries."
    if n_reached := _count_reached_by_fine_tokens(inside, nlp):
        advice = (
            f'{n_reached} of them can be reached with @tokenizers = "{FINE_TOKENIZER}" in the '
            "config's [nlp.tokenizer]. Check the boundaries of any others."
        )
    yield from report(inside, "Mentions that the tokenizer cannot reach", advice)
    yield from report(
        lost[Cause.ACROSS_SENTENCES],
        "Mentions that cross a sentence boundary that the components would guess",
        "Set sentences that keep them whole, with an earlier component.",
    )
    yield from report(
        lost[Cause.OVER_WINDOW],
        "Mentions longer than the default window",
        "Raise the model's setting `window`, or check their boundaries.",
    )


def _count_reached_by_fine_tokens(excerpts: list[Excerpt], nlp: Language) -> int:
    tokenize_finely = make_fine_tokenizer()(nlp)
    edges = {}
    for document in {excerpt.document for excerpt in excerpts}:
        tokens = tokenize_finely(document.text)
        edges[document] = {edge for t in tokens for edge in (t.idx, t.idx + len(t))}
    extents = (
        (excerpt, trim(excerpt.document.text, excerpt.start, excerpt.end)) for excerpt in excerpts
    )
    return len(
        [excerpt for excerpt, extent in extents if edges[excerpt.document].issuperset(extent)]
    )
