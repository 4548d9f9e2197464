"""A DocBin with its gold under any key, or in `doc.ents`. Its other annotations are kept."""

from collections.abc import Iterator, Sequence

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...inputs.docbins import load_docs
from ...inputs.errors import FormatError
from ...inputs.files import File
from ..job import Job
from ..record import Annotation, Record

ENTS = "ents"


def read_docbin(job: Job) -> Iterator[Record]:
    for file in job.files:
        docs = list(load_docs(file, Vocab()))
        key = _choose_key(file, docs, job.options.layer)
        for number, doc in enumerate(docs, start=1):
            spans = doc.spans.get(key)
            if spans is None and key == ENTS and doc.has_annotation("ENT_IOB"):
                spans = doc.ents
            id_ = str(doc.user_data.get("id", f"{file.id}:{number}"))
            record = Record(id_, f"{file}, document {number}", doc.text, None, doc=doc)
            if spans is not None:
                record.mentions = [
                    Annotation(s.label_, [(s.start_char, s.end_char)]) for s in spans
                ]
            yield record


def _choose_key(file: File, docs: Sequence[Doc], wanted: str | None) -> str:
    keys = {key for doc in docs for key in doc.spans}
    filled = {key for doc in docs for key, group in doc.spans.items() if len(group)}
    ents = {ENTS} if any(doc.ents for doc in docs) else set()
    options = {wanted} & (keys | ents) if wanted else filled & {"nested"} or filled | ents or keys
    if len(options) == 1 or not docs:
        return min(options, default=ENTS)
    if not keys | ents:
        raise FormatError(f"{file} has no span groups and no entities. Give an annotated corpus.")
    raise FormatError(
        f"{file}: choose the mentions with --layer, from {', '.join(sorted(keys | ents))}."
    )
