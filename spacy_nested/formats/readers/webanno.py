"""WebAnno TSV 3, which INCEpTION also writes. Offsets are in UTF-16 units."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...inputs.errors import FormatError, quote
from ...inputs.files import File
from ..job import Job
from ..record import Annotation, Record, Word
from ..standoff import from_utf16

_ROW = re.compile(r"\d+-\d+(\.\d+)?\s+(\d{1,12})-(\d{1,12})(?:\t| +)(.*)")
_STACKED = re.compile(r"(?:\\.|[^|\\])+")
_NUMBERED = re.compile(r"(.*)(?<!\\)\[(\d+)\]")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_WORD_LAYERS = ("POS", "Lemma", "Stem", "MorphologicalFeatures", "Token", "SurfaceForm")
_LABEL_FEATURES = ("value", "label", "entity", "type")
# The text between sentences is not in the file. Up to this much of it becomes newlines.
_MAX_GAP = 100


class _Column(NamedTuple):
    layer: str
    feature: str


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
    """A header may list only the layers that its file uses, so one is chosen for all files."""
    parsed = {file: _parse(file) for file in job.files}
    known = dict.fromkeys(column for columns, _ in parsed.values() for column in columns)
    place = f"{job.files[0]}{' and the others' * (len(parsed) > 1)}"
    chosen = _choose(place, list(known), job.options.layer)
    for file, (columns, sentences) in parsed.items():
        index = columns.index(chosen) if chosen and chosen in columns else None
        yield _build(file, sentences, columns, index)


def _parse(file: File) -> tuple[list[_Column], list[_Sentence]]:
    """Only the columns of span layers, which come first."""
    columns: list[_Column] = []
    sentences: list[_Sentence] = []
    for place, line in file.lines():
        if line.startswith("#T_SP="):
            layer, *features = line.removeprefix("#T_SP=").strip().split("|")
            columns += [_Column(layer.split(".")[-1], feature) for feature in features or [""]]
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


def _choose(place: str, columns: Sequence[_Column], wanted: str | None) -> _Column | None:
    """The column that holds the labels, if there is one."""
    if wanted is None:
        options = [c for c in columns if c.layer not in _WORD_LAYERS]
    else:
        options = [c for c in columns if wanted in (c.layer, f"{c.layer}.{c.feature}")]
    if len({column.layer for column in options}) > 1 or (wanted and not options):
        names = ", ".join(f"{c.layer}.{c.feature}".rstrip(".") for c in columns)
        raise FormatError(f"{place}: choose the labels with --layer, from {names or 'no layer'}.")
    likely = [c for name in _LABEL_FEATURES for c in options if c.feature == name] or options
    return likely[0] if likely else None


def _build(
    file: File, sentences: Sequence[_Sentence], columns: Sequence[_Column], chosen: int | None
) -> Record:
    record = Record(file.id, str(file), "", None)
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
                    record.changed["had no value, and took their layer's name"] += label == "*"
                    label = columns[chosen].layer if label == "*" else _unescape(label)
                    mentions[key] = Annotation(label, [(start, end)])
    record.text = "".join(parts)
    record.mentions = None if chosen is None else list(mentions.values())
    return record


def _read_values(row: _Row, selected: str, n_columns: int) -> list[str]:
    if "\t" in row.fields.strip(" \t") or row.fields.startswith("\t"):
        word, *values = (value.strip(" ") for value in row.fields.rstrip(" \t").split("\t"))
    else:
        word, *values = [""] * (row.start == row.end) + row.fields.split() or [""]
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


def _read_tag(columns: Sequence[_Column], values: Sequence[str]) -> str:
    tag = dict(zip(columns, values, strict=False)).get(_Column("POS", "PosValue"), "_")
    return "" if tag in ("_", "*") else _unescape(tag)


def _unescape(text: str) -> str:
    return re.sub(r"\\([][\\|_;*tnrf]|->)", lambda match: _ESCAPES.get(match[1], match[1]), text)
