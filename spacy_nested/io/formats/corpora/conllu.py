"""Reads CoNLL-U with mentions as brackets in the `Entity` attribute, as in GUM and CorefUD."""

import re
from collections.abc import Iterator
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_line, parse_nullable_value

from ...errors import FormatError
from ...files import File
from ..job import Job
from ..record import Record
from .conllu_document import Document
from .sentences import MAX_DOCUMENT_WORDS

_ANNOTATED = re.compile(r"^#\s*global\.Entity\s*=|^\s*\d.*[\s|]Entity=[^\t]*$")
_READ_FIELDS = ("id", "misc")


def read_conllu(job: Job) -> Iterator[Record]:
    """Yield a record for each `# newdoc`, or else for each file or sentence."""
    for file in job.files:
        yield from _read_file(file, job.id_of(file), alone=job.alone)


def _read_file(file: File, file_id: str, *, alone: bool) -> Iterator[Record]:
    lines = list(file.lines())
    annotated = any(_ANNOTATED.search(line) for _, line in lines)
    has_documents = any(re.match(r"#\s*newdoc\b", line) for _, line in lines)
    by_sentence = not has_documents and (alone or len(lines) > MAX_DOCUMENT_WORDS)
    fields, id_, number = ["GRP", "etype"], None, 0
    document: Document | None = None
    for place, line in lines:
        key, _, value = (part.strip() for part in line.lstrip("#").partition("="))
        is_comment, is_blank = line.startswith("#"), not line.strip()
        starts_document = is_comment and key in ("newdoc", "newdoc id")
        if document and (starts_document or (is_blank and by_sentence)):
            yield document.finish(annotated)
            document = None
        if starts_document or (is_comment and key == "sent_id" and by_sentence):
            id_ = value
        elif is_comment and key == "global.Entity":
            fields = value.split("-")
        elif is_comment and key in ("newpar", "newpar id") and document:
            document.start_paragraph()
        elif is_blank and document:
            document.in_sentence = False
        elif not (is_comment or is_blank):
            if document is None:
                number += 1
                document, id_ = Document(id_ or f"{file_id}:{number}", place, fields), None
            document.add(place, _parse_row(place, line))
    if document:
        yield document.finish(annotated)


def _parse_row(place: str, line: str) -> dict[str, Any]:
    columns = line.strip().split("\t") if "\t" in line.strip() else line.split(maxsplit=9)
    if len(columns) != len(DEFAULT_FIELDS):
        raise FormatError(f"{place}: a CoNLL-U row has 10 columns, not {len(columns)}. Correct it.")
    try:
        parsed = parse_line(f"{columns[0]}\t{' '.join(columns[9].split())}", _READ_FIELDS)
    except (ParseException, ValueError) as error:
        raise FormatError(f"{place}: {error} Correct the row.") from None
    pos, tag = (parse_nullable_value(column) or "" for column in columns[3:5])
    head = int(columns[6]) if columns[6].isdecimal() else None
    cells = {"form": columns[1], "pos": pos, "tag": tag, "head": head}
    return {**parsed, "misc": parsed["misc"] or {}, **cells}
