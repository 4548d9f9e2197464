"""Reads the JSON of SpERT, OneIE, W2NER, DyGIE++ and GLiNER, in which offsets count words."""

from collections.abc import Callable, Iterator
from itertools import accumulate

from ...errors import FormatError, quote
from ...json_rows import Value, read_rows, row_id
from ..job import Job
from ..offsets import remove_white_space
from ..options import Ends
from ..record import LDC_KINDS, Extent, Record
from .sentences import Sentence, group_sentences, join_sentences


def read_spert(job: Job) -> Iterator[Record]:
    """Read SpERT's sentences, whose mentions are under "entities"."""
    return _read(job, lambda row: _spans(job, row, "entities", "type", ("org_id", "orig_id")))


def read_oneie(job: Job) -> Iterator[Record]:
    """Read OneIE's sentences, whose mentions are under "entity_mentions"."""
    return _read(job, lambda row: _spans(job, row, "entity_mentions", "entity_type", ("doc_id",)))


def read_w2ner(job: Job) -> Iterator[Record]:
    """Read W2NER's sentences, whose mentions list the indices of their words."""
    return _read(job, _word_lists)


def read_gliner(job: Job) -> Iterator[Record]:
    """Read a document from each record, with inclusive ends."""
    for file in job.files:
        for number, row in enumerate(read_rows(file), start=1):
            words = Sentence(row.place, row["tokenized_text"].texts(), annotated=bool(row["ner"]))
            for mention in row["ner"].items():
                start, end, label = mention.triple()
                extent = start, job.options.exclusive_end(end, Ends.INCLUSIVE)
                words.add(str(mention), label, [extent])
            record = join_sentences(row_id(file, number, row, "id"), [words])
            record.sentence_starts = None  # a record may hold many sentences
            yield record


def read_dygiepp(job: Job) -> Iterator[Record]:
    """Read a document from each record. Offsets count from its start, with inclusive ends."""
    for file in job.files:
        for number, row in enumerate(read_rows(file), start=1):
            if not row["sentences"].items():
                raise row["sentences"].error("a list of sentences")
            sentences = [Sentence(row.place, words.texts()) for words in row["sentences"].items()]
            whole = Sentence(row.place, [word for s in sentences for word in s.words])
            whole.annotated = bool(row["ner"])
            for mention in _dygiepp_mentions(row["ner"], sentences):
                start, end, label = mention.triple()
                whole.add(
                    str(mention), label, [(start, job.options.exclusive_end(end, Ends.INCLUSIVE))]
                )
            record = join_sentences(row_id(file, number, row, "doc_key"), [whole])
            record.sentence_starts = join_sentences("", sentences).sentence_starts
            yield record


def _dygiepp_mentions(ner: Value, sentences: list[Sentence]) -> Iterator[Value]:
    """Yield the mentions, and refuse offsets that count from each sentence, which would fit too."""
    firsts = accumulate((len(sentence.words) for sentence in sentences), initial=0)
    for some in ner.items():
        first = next(firsts, 0)
        for mention in some.items():
            if mention.triple()[0] < first:
                raise FormatError(
                    f"{mention}: the mention starts before its sentence, which begins at word "
                    f"{first}. Count words from the start of the document."
                )
            yield mention


def _read(job: Job, parse: Callable[[Value], Sentence]) -> Iterator[Record]:
    for file in job.files:
        yield from group_sentences(file, map(parse, read_rows(file)), alone=job.alone)


def _spans(job: Job, row: Value, key: str, label_key: str, id_keys: tuple[str, ...]) -> Sentence:
    tags = row["pos"].texts() if row["pos"].items() else None
    sentence = Sentence(row.place, row["tokens"].texts(), tags, annotated=bool(row[key]))
    if document := row.first(*id_keys):
        sentence.document = document.name()
    for mention in row[key].items():
        start = mention["start"].number()
        end = job.options.exclusive_end(mention["end"].number())
        kind = LDC_KINDS.get(str(mention["mention_type"].data))
        sentence.add(str(mention), mention[label_key].name(), [(start, end)], kind)
        selected, quoted = " ".join(sentence.words[start:end]), mention["text"].optional_text()
        if quoted and remove_white_space(quoted) != remove_white_space(selected):
            raise FormatError(
                f"{mention}: the offsets select {quote(selected)}, not {quote(quoted)}. Correct "
                "them, or check --ends."
            )
    return sentence


def _word_lists(row: Value) -> Sentence:
    """Read a W2NER sentence. It lists each word of a mention, so there can be gaps."""
    sentence = Sentence(row.place, row["sentence"].texts(), annotated=bool(row["ner"]))
    for mention in row["ner"].items():
        pieces: list[Extent] = []
        for i in sorted({index.number() for index in mention["index"].items()}):
            start = pieces.pop()[0] if pieces and pieces[-1][1] == i else i
            pieces.append((start, i + 1))
        if not pieces:
            raise mention["index"].error("a list of word numbers")
        sentence.add(str(mention), mention["type"].name(), pieces)
    return sentence
