"""Reads and writes this package's own JSONL, which has a text and its `spans` on each line.

Prodigy's format only adds to it, so the reader in `prodigy.py` puts these parts together for both.
The readers of other tools' JSON use some of them too.
"""

from collections import Counter
from collections.abc import Collection
from math import isfinite
from pathlib import Path
from typing import Any

from ....spans.coverage import Coverage
from ....spans.mentions import Extent, Mark
from ...errors import FormatError
from ...json_rows import Value
from ...tables import find_key
from ..export import ATTRIBUTES, Writer, json_line
from ..offsets import Quotation, add_mentions
from ..options import ReadOptions
from ..record import Record, Word

_KEYS = ("id", "text", "spans", "entities", "tokens", "annotated_labels", "annotated_ranges")


def span_object(mark: Mark) -> dict[str, Any]:
    """Return the JSON object of a mention, with whatever it carries."""
    span: dict[str, Any] = {"start": mark.start, "end": mark.end, "label": mark.label}
    if mark.score is not None:
        span["score"] = round(mark.score, 4)
    if mark.kind is not None:
        span["kind"] = mark.kind
    if mark.subtype is not None:
        span["subtype"] = mark.subtype
    if mark.head is not None:
        span["head_start"], span["head_end"] = mark.head
    return span


def read_span(span: Value | dict[str, Any]) -> Mark:
    """Undo `span_object`. Other names for its keys are read too, and `[start, end, label]`."""
    span = span if isinstance(span, Value) else Value(span, "A span")
    if not isinstance(span.data, dict):
        return Mark(*span.triple())
    has_head = span.first("head_start", "head_end")
    mark = Mark(
        span.first("start", "start_offset").number(),
        span.first("end", "end_offset").number(),
        span.first("label", "type").name(),
        score=read_score(span["score"]),
        kind=str(span["kind"].data) if span["kind"] else None,
        subtype=span["subtype"].name() if span["subtype"].data else span["subtype"].optional_text(),
        head=(span["head_start"].number(), span["head_end"].number()) if has_head else None,
    )
    if mark.head and not mark.start <= mark.head[0] <= mark.head[1] <= mark.end:
        raise FormatError(
            f"{span}: the head, {mark.head[0]} to {mark.head[1]}, lies outside the mention, "
            f"{mark.start} to {mark.end}. Count both in characters from the start of the text."
        )
    return mark


def read_score(value: Value) -> float | None:
    """Return a score, or None if the value is not a finite number."""
    return float(value.data) if type(value.data) in (int, float) and isfinite(value.data) else None


def read_quotation(span: Value, options: ReadOptions) -> Quotation:
    """Read a mention as --ends says, with the text that it quotes."""
    mark = read_span(span).move(lambda start, end: (start, options.exclusive_end(end)))
    quoted = span["text"].optional_text() if isinstance(span.data, dict) else None
    return Quotation(str(span), mark, quoted)


def text_key(row: Value, options: ReadOptions, usual: Collection[str] = ("text",)) -> str:
    """Find the key of a record's text, which --text-field names or else is one of the usual."""
    if not isinstance(row.data, dict):
        raise row.error("an object")
    wanted = [options.text_field] if options.text_field else list(usual)
    for name in wanted:
        if key := find_key(list(row.data), name):
            return key
    raise FormatError(
        f"{row}: there is no text under the key {wanted[0]!r}. The keys are "
        f"{', '.join(row.data) or 'none'}. Name the one with the text in --text-field."
    )


def other_fields(row: Value, known: Collection[str]) -> dict[str, Any]:
    """Return the fields of a record that its reader does not use itself."""
    return {key: value for key, value in row.data.items() if key not in known}


def unrelated_fields(data: dict[str, Any]) -> dict[str, Any]:
    """Return the fields that have the name of some format's list, but are a count or the like."""
    names = data.keys() & {"tokens", "sentence", "sentences", "ner"}
    return {key: data[key] for key in names if isinstance(data[key], str | int | float)}


def start_record(id_: str, row: Value, options: ReadOptions) -> Record:
    """Read all of a row but its mentions and tokens."""
    key = text_key(row, options)
    record = Record(id_, row.place, row[key].text(), fields=other_fields(row, {key, *_KEYS}))
    record.fields |= unrelated_fields(row.data)
    labels, ranges = row["annotated_labels"], row["annotated_ranges"]
    record.coverage = Coverage(
        tuple(label.name() for label in labels.items()) if labels else None,
        tuple(_read_range(value, len(record.text)) for value in ranges.items()) if ranges else None,
    )
    return record


def _read_range(value: Value, length: int) -> Extent:
    edges = [edge.number() for edge in value.items()] if isinstance(value.data, list) else []
    if len(edges) != 2 or not 0 <= edges[0] <= min(edges[1], length):
        raise value.error(f"[start, end] in characters, within the text's {length}")
    return edges[0], min(edges[1], length)


def add_spans(record: Record, row: Value, spans: list[Value], options: ReadOptions) -> None:
    """Check the spans against the text, and add them to the record with the row's tokens."""
    given = row["tokens"].items() if isinstance(row["tokens"].data, list) else []
    given = [token for token in given if isinstance(token.data, dict) and token["start"]]
    tokens = [_read_with(token, label="token") for token in given]
    add_mentions(record, [*tokens, *(_read_span(span, tokens, options) for span in spans)])
    record.words = [Word(token.start, token.end) for token in record.mentions[: len(tokens)]]
    del record.mentions[: len(tokens)]


def _read_span(span: Value, tokens: list[Quotation], options: ReadOptions) -> Quotation:
    """Read a span, which may give only its first and last token."""
    if not isinstance(span.data, dict) or span["start"] or not span["token_start"]:
        return read_quotation(span, options)
    first, last = span["token_start"].number(), span["token_end"].number()
    if not 0 <= first <= last < len(tokens):
        raise span.error(f"a span within the {len(tokens)} tokens")
    return _read_with(span, start=tokens[first].mark.start, end=tokens[last].mark.end)


def _read_with(span: Value, **missing: object) -> Quotation:
    return read_quotation(Value(span.data | missing, span.place, span.path), ReadOptions())


def _render(records: list[Record], output: Path, lost: Counter[str]) -> dict[Path, str]:
    lines = []
    for record in records:
        row = {"id": record.id, **record.fields, "text": record.text}
        if record.is_annotated:
            row["spans"] = [span_object(mark) for mark in record.mentions]
        lines.append(json_line(row | record.coverage.as_attrs()))
    return {output: "".join(lines)}


WRITER = Writer(_render, ".jsonl", (*ATTRIBUTES, "fields", "coverage", "is_annotated"))
