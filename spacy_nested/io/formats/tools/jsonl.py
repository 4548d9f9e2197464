"""Reads and writes this package's own JSONL, which has a text and its `spans` on each line.

Prodigy's format only adds to it, so the reader in `prodigy.py` puts these parts together for both.
"""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ....spans.coverage import Coverage
from ....spans.mentions import Mark
from ...files import File
from ...json_rows import Value, row_id
from ..export import Export, Holds, Writer, json_line
from ..json_fields import other_fields, read_attributes, read_raw_mention, text_key
from ..offsets import RawMention, check_offsets
from ..options import ReadOptions
from ..record import Extent, Record, Word

_KEYS = ("id", "text", "spans", "entities", "tokens", "annotated_labels", "annotated_ranges")


def start_record(file: File, number: int, row: Value, options: ReadOptions) -> Record:
    """Read all of a row but its mentions and tokens."""
    key = text_key(row, options)
    record = Record(
        row_id(file, number, row, "id", "_input_hash"), row.place, row[key].text(), None
    )
    record.fields = other_fields(row, {key, *_KEYS})
    labels, ranges = row["annotated_labels"], row["annotated_ranges"]
    record.coverage = Coverage(
        tuple(label.name() for label in labels.items()) if labels else None,
        tuple(_read_range(value, len(record.text)) for value in ranges.items()) if ranges else None,
    )
    return record


def add_spans(record: Record, row: Value, spans: list[Value], options: ReadOptions) -> None:
    """Check the spans against the text, and add them to the record with the row's tokens."""
    tokens = [
        RawMention(
            str(t), "", [(t["start"].number(), t["end"].number())], t["text"].optional_text()
        )
        for t in row["tokens"].items()
        if isinstance(t.data, dict) and t["start"]
    ]
    raw_mentions = [_read_span(span, tokens, options) for span in spans]
    _, found, _ = check_offsets([record.text], [*tokens, *raw_mentions])
    record.words = [Word(token.start, token.end) for token in found[: len(tokens)]] or None
    record.mentions = found[len(tokens) :]


def _read_range(value: Value, length: int) -> Extent:
    edges = [edge.number() for edge in value.items()] if isinstance(value.data, list) else []
    if len(edges) != 2 or not 0 <= edges[0] <= min(edges[1], length):
        raise value.error(f"[start, end] in characters, within the text's {length}")
    return edges[0], min(edges[1], length)


def _read_span(span: Value, tokens: list[RawMention], options: ReadOptions) -> RawMention:
    """Read a span, which may give only its first and last token."""
    if not isinstance(span.data, dict) or span["start"] or not span["token_start"]:
        return read_raw_mention(span, options)
    first, last = span["token_start"].number(), span["token_end"].number()
    if not 0 <= first <= last < len(tokens):
        raise span.error(f"a span within the {len(tokens)} tokens")
    return read_attributes(span, (tokens[first].pieces[0][0], tokens[last].pieces[0][1]))


def span_object(mark: Mark) -> dict[str, Any]:
    """Return the JSON object of a mention, with its score and kind if it has them."""
    span: dict[str, Any] = {"start": mark.start, "end": mark.end, "label": mark.label}
    if mark.score is not None:
        span["score"] = round(mark.score, 4)
    if mark.kind is not None:
        span["kind"] = mark.kind
    return span


def _render(exports: Iterable[Export], output: Path, lost: Counter[str]) -> dict[Path, str]:
    lines = []
    for export in exports:
        row = {"id": export.id, **export.fields, "text": export.text}
        if export.is_annotated:
            row["spans"] = [span_object(mark) for mark in export.marks]
        lines.append(json_line(row | export.coverage.as_attrs()))
    return {output: "".join(lines)}


WRITER = Writer(_render, ".jsonl", ~Holds(0))
