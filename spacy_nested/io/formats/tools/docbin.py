"""Reads a DocBin with its mentions under any key or in `doc.ents`, and keeps its Docs whole."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc, Span, SpanGroup

from ....spans.coverage import Coverage
from ....spans.groups import read_attr, read_marks
from ...documents import load_docs
from ...errors import FormatError
from ...files import File
from ..job import Job
from ..record import Annotation, Record

ENTS = "ents"


def read_docbin(job: Job) -> Iterator[Record]:
    """Yield a record for each Doc, which holds the Doc itself too."""
    for file in job.files:
        docs = list(load_docs(file, job.nlp.vocab))
        key = _choose_key(file, docs, job.options.layer, job.spans_key)
        for number, doc in enumerate(docs, start=1):
            id_ = str(doc.user_data.get("id", f"{file.id}:{number}"))
            record = Record(id_, f"{file}, document {number}", doc.text, None, doc=doc, layer=key)
            # The other keys of user data are tuples, which belong to extension attributes.
            names = [name for name in doc.user_data if isinstance(name, str) and name != "id"]
            record.fields = {name: doc.user_data[name] for name in names}
            if key in doc.spans:
                _read_group(record, doc.spans[key])
            elif key == ENTS and doc.has_annotation("ENT_IOB"):
                record.mentions = [_annotation(span) for span in doc.ents]
            yield record


def _read_group(record: Record, group: SpanGroup) -> None:
    try:
        described = zip(read_marks(group), read_attr(group, "weights"), strict=True)
        record.coverage = Coverage.of(group)
    except (ValueError, TypeError, IndexError) as error:
        raise FormatError(f"{record.place}: its span group has unusable attrs. {error}") from None
    record.mentions = [
        Annotation(mark.label, [(mark.start, mark.end)], mark.kind, mark.score, mark.anchor, weight)
        for mark, weight in described
    ]


def _annotation(span: Span) -> Annotation:
    return Annotation(span.label_, [(span.start_char, span.end_char)])


def _choose_key(file: File, docs: Sequence[Doc], wanted: str | None, usual: str) -> str:
    """Choose the wanted key, or the usual one if it has mentions, or the only one that has."""
    keys = {key for doc in docs for key in doc.spans}
    filled = {key for doc in docs for key, group in doc.spans.items() if len(group)}
    ents = {ENTS} if any(doc.ents for doc in docs) else set()
    if wanted:
        options = {wanted} & (keys | ents)
    else:
        options = filled & {usual} or filled | ents or keys & {usual} or keys
    if len(options) == 1 or not docs:
        return min(options, default=ENTS)
    if not keys | ents:
        raise FormatError(f"{file} has no span groups and no entities. Give an annotated corpus.")
    raise FormatError(
        f"{file}: choose the mentions with --layer, from {', '.join(sorted(keys | ents))}."
    )
