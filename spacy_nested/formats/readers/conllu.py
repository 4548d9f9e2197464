"""CoNLL-U with mentions as brackets in the `Entity` attribute, as in GUM and CorefUD."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_line, parse_nullable_value

from ...inputs.errors import FormatError, quote
from ...inputs.files import File
from ..job import Job
from ..record import Annotation, Extent, Record, Word
from ..tokenized import MAX_DOCUMENT_WORDS

_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<single>\))?|(?P<closes>[^()]+)\)")
_BRACKETS = re.compile(f"(?:{_BRACKET.pattern})*+")
_PART = re.compile(r"(.*)\[(\d{1,9})/\d+\]")
_ID_FIELDS, _LABEL_FIELDS = ("GRP", "eid"), ("etype", "entity", "type")
_READ_FIELDS = ("id", "misc")


def read_conllu(job: Job) -> Iterator[Record]:
    for file in job.files:
        yield from _read_file(file, job.alone)


def _read_file(file: File, alone: bool) -> Iterator[Record]:
    lines = list(file.lines())
    annotated = any("Entity" in line for _, line in lines)
    has_documents = any(re.match(r"#\s*newdoc\b", line) for _, line in lines)
    by_sentence = not has_documents and (alone or len(lines) > MAX_DOCUMENT_WORDS)
    fields, id_, number = ["GRP", "etype"], None, 0
    document: _Document | None = None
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
        elif is_blank and document:
            document.in_sentence = False
        elif not (is_comment or is_blank):
            if document is None:
                number += 1
                document, id_ = _Document(id_ or f"{file.id}:{number}", place, fields), None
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
    return {**parsed, "misc": parsed["misc"] or {}, "form": columns[1], "pos": pos, "tag": tag}


class _Document:
    def __init__(self, id_: str, place: str, fields: list[str]) -> None:
        self.words: list[Word] = []
        self.starts: list[int] = []
        self.mentions: list[Annotation] = []
        self.record = Record(id_, place, "", self.mentions, self.words, self.starts)
        self.in_sentence = False
        self._id_field = next((i for i, name in enumerate(fields) if name in _ID_FIELDS), 0)
        self._label_field = next((i for i, name in enumerate(fields) if name in _LABEL_FIELDS), 1)
        self._parts: list[str] = []
        self._length = 0
        self._space = ""
        # A token of several words, such as "don't": its last word, and what is left of its text.
        self._compound: tuple[int, str] = (0, "")
        self._open: dict[str, list[tuple[str, str, int]]] = defaultdict(list)
        self._unfinished: dict[str, Annotation] = {}

    def add(self, place: str, row: dict[str, Any]) -> None:
        if not self.in_sentence:
            self.starts.append(self._length + len(self._space))
            self.in_sentence, self._compound = True, (0, "")
        number, form = row["id"], row["form"]
        last, rest = self._compound
        if isinstance(number, tuple) and number[1] == ".":  # an empty node has no text
            extent = self._length, self._length
        elif isinstance(number, tuple) or (number or 0) > last or not last:
            extent = self._write(form, row["misc"].get("SpaceAfter") != "No")
            if isinstance(number, tuple):
                self._compound = number[2], form
                return
            self.words.append(Word(*extent, row["tag"], row["pos"]))
        else:
            extent = self._divide(row, rest, is_last=number == last)
        self._read_brackets(place, row["misc"].get("Entity") or "", extent)

    def finish(self, annotated: bool) -> Record:
        for place, label, _ in (entry for stack in self._open.values() for entry in stack):
            raise FormatError(f"{place}: the {label} mention is never closed. Add its 'id)'.")
        self.record.text = "".join(self._parts)
        self.record.mentions = self.mentions if annotated else None
        return self.record

    def _write(self, form: str, space_after: bool) -> Extent:
        self._parts += [self._space, form]
        self._length += len(self._space) + len(form)
        self._space = " " * space_after
        return self._length - len(form), self._length

    def _divide(self, row: dict[str, Any], rest: str, *, is_last: bool) -> Extent:
        """A word gets its own letters of the token. In "du", for "de le", they share them all."""
        form, start = row["form"], self._length - len(rest)
        if rest == form if is_last else rest.startswith(form) and rest != form:
            self._compound = self._compound[0], rest[len(form) :]
            self.words.append(Word(start, start + len(form), row["tag"], row["pos"]))
        elif not self.words or self.words[-1].start != start:
            self.words.append(Word(start, self._length, row["tag"], row["pos"]))
        return self.words[-1][:2]

    def _read_brackets(self, place: str, brackets: str, extent: Extent) -> None:
        if not _BRACKETS.fullmatch(brackets):
            raise FormatError(
                f"{place}: Entity={quote(brackets)} is not a row of brackets. Write '(id-type' to "
                "open a mention and 'id)' to close it."
            )
        for bracket in _BRACKET.finditer(brackets):
            values = (bracket["opens"] or bracket["closes"]).split("-")
            id_ = values[min(self._id_field, len(values) - 1)]
            if bracket["opens"]:
                label = "".join(values[self._label_field :][:1])
                self._open[id_].append((place, label, extent[0]))
            if bracket["single"] or bracket["closes"]:
                if not self._open[id_]:
                    raise FormatError(
                        f"{place}: {quote(id_ + ')')} closes a mention that is not open. Open it."
                    )
                _, label, start = self._open[id_].pop()
                self._close(id_, label, (start, extent[1]))

    def _close(self, id_: str, label: str, extent: Extent) -> None:
        """The parts of a discontinuous mention have ids such as "e4[1/2]"."""
        part = _PART.fullmatch(id_)
        if part and int(part[2]) > 1 and part[1] in self._unfinished:
            self._unfinished[part[1]].pieces.append(extent)
            return
        self.mentions.append(Annotation(label, [extent]))
        if part:
            self._unfinished[part[1]] = self.mentions[-1]
