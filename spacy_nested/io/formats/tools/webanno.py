"""Reads WebAnno TSV 3, which INCEpTION also writes. Offsets are in UTF-16 units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...errors import FormatError, quote
from ...files import File
from ..job import Job
from ..layers import Feature, choose_feature
from ..offsets import from_utf16
from ..record import Annotation, Record, Word

_ROW = re.compile(r"\d+-\d+(\.\d+)?\s+(\d{1,12})-(\d{1,12})(?:\t| +)(.*)")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_NUMBERED = re.compile(r"((?:\\.|[^\\])*)\[(\d+)\]")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
# The text between sentences is not in the file. Up to this much of it becomes newlines.
_MAX_GAP = 100


class _Row(NamedTuple):
    place: str
    is_subtoken: bool
    start: int
    end: int
    fields: str


@dataclass
class _Sentence:
    lines: list[str] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)


def read_webanno(job: Job) -> Iterator[Record]:
    """Read one layer from all the files. A header lists only the layers that its file uses."""
    parsed = {file: _parse(file) for file in job.files}
    known = dict.fromkeys(column for columns, _ in parsed.values() for column in columns)
    place = f"{job.files[0]} and the others" if len(parsed) > 1 else str(job.files[0])
    chosen = choose_feature(place, list(known), job.options.layer)
    for file, (columns, sentences) in parsed.items():
        index = columns.index(chosen) if chosen and chosen in columns else None
        record = _build(Record(job.id_of(file), str(file), "", None), sentences, columns, index)
        if chosen and file in job.names:  # an annotator opened it, and marked nothing
            record.mentions = record.mentions or []
        yield record


def _parse(file: File) -> tuple[list[Feature], list[_Sentence]]:
    """Read the sentences, and the columns of the span layers, which come before any others."""
    columns: list[Feature] = []
    sentences: list[_Sentence] = []
    for place, line in file.lines():
        if line.startswith("#T_SP="):
            layer, *features = line.removeprefix("#T_SP=").strip().split("|")
            columns += [Feature(layer.split(".")[-1], feature) for feature in features or [""]]
        elif line.startswith("#Text="):
            if not sentences or sentences[-1].rows:
                sentences.append(_Sentence())
            sentences[-1].lines.append(_unescape(line.removeprefix("#Text=")))
        elif sentences and (match := _ROW.fullmatch(line.lstrip())):
            row = _Row(place, bool(match[1]), int(match[2]), int(match[3]), match[4])
            sentences[-1].rows.append(row)
        elif line.strip() and not line.startswith("#"):
            raise FormatError(
                f"{place}: {quote(line)} is not a row of WebAnno TSV 3. Write it after a '#Text=' "
                "line, as '1-1<tab>0-4<tab>word<tab>annotations'."
            )
    return columns, [sentence for sentence in sentences if sentence.rows]


def _build(
    record: Record, sentences: Sequence[_Sentence], columns: Sequence[Feature], chosen: int | None
) -> Record:
    """Fill in the record's text, tokens and mentions. `chosen` is the column of the labels."""
    record.words, record.sentence_starts = [], []
    parts: list[str] = []
    mentions: dict[object, Annotation] = {}
    length = source_end = 0
    for sentence in sentences:
        text, base = "\n".join(sentence.lines), sentence.rows[0].start
        gap = min(max(base - source_end, 0), _MAX_GAP)
        parts += [" " if gap == 1 else "\n" * gap, text]
        record.sentence_starts.append(first := length + gap)
        length, source_end = first + len(text), base + len(text.encode("utf-16-le")) // 2
        at = from_utf16(text)
        for row in sentence.rows:
            start, end = at(row.start - base), at(row.end - base)
            values = _read_values(row, text[start:end] if start >= 0 else "", len(columns))
            start, end = first + start, first + end
            if not row.is_subtoken:
                record.words.append(Word(start, end, _read_tag(columns, values)))
            for value in _STACKED.findall("" if chosen is None else values[chosen]):
                numbered = _NUMBERED.fullmatch(value)
                label, key = numbered.groups() if numbered else (value, len(mentions))
                if label == "_" or chosen is None:
                    continue
                if key in mentions:
                    ((earlier, later),) = mentions[key].pieces
                    mentions[key].pieces[0] = min(earlier, start), max(later, end)
                else:
                    if label == "*":
                        record.changed["No value, so named after their layer"] += 1
                    label = columns[chosen].layer if label == "*" else _unescape(label)
                    mentions[key] = Annotation(label, [(start, end)])
    record.text = "".join(parts)
    record.mentions = None if chosen is None else list(mentions.values())
    return record


def _read_values(row: _Row, selected: str, n_columns: int) -> list[str]:
    """Return a row's annotation cells, after checking its word against the selected text."""
    if "\t" in row.fields.strip(" \t") or row.fields.startswith("\t"):
        word, *values = (value.strip(" ") for value in row.fields.rstrip(" \t").split("\t"))
    else:
        word, *values = ([""] if row.start == row.end else []) + row.fields.split() or [""]
    if selected.strip() not in (word.strip(), _unescape(word).strip()):
        raise FormatError(
            f"{row.place}: the offsets select {quote(selected)} in the '#Text=' line, not "
            f"{quote(word)}. Correct them."
        )
    if len(values) < n_columns:
        raise FormatError(
            f"{row.place}: the header names {n_columns} columns of annotations, and the row has "
            f"{len(values)}. Write '_' where there is none."
        )
    return values


def _read_tag(columns: Sequence[Feature], values: Sequence[str]) -> str:
    tag = dict(zip(columns, values, strict=False)).get(Feature("POS", "PosValue"), "_")
    return "" if tag in ("_", "*") else _unescape(tag)


def _unescape(text: str) -> str:
    return re.sub(
        r"\\([][\\|_;*tnrfb\x00-\x1f]|->)", lambda match: _ESCAPES.get(match[1], match[1]), text
    )
