"""Reads and writes Prodigy's JSONL, which adds tokens and an answer to this package's own."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ....spans.coverage import Coverage
from ...json_rows import Value, read_rows
from ..export import Export, Holds, Writer, json_line
from ..job import Job
from ..record import Record
from .jsonl import add_spans, span_object, start_record

# In these interfaces the annotator says yes or no to the spans shown, and looks for no others.
_BINARY_VIEWS = ("ner", "spans")
# In these the answer is about the whole text.
_TEXT_VIEWS = ("classification", "choice", "text", "text_input", "html", "diff", "compare")
_SPAN_KEYS = ("spans", "entities")
_OWN_KEYS = ("answer", "_input_hash", "_task_hash", "_view_id", "_timestamp")


def read_prodigy(job: Job) -> Iterator[Record]:
    """Read the accepted tasks. The binary tasks about one text make one partly annotated record."""
    for file in job.files:
        binary: dict[str, Record] = {}
        for number, row in enumerate(read_rows(file), start=1):
            record, given = start_record(file, number, row, job.options), row.first(*_SPAN_KEYS)
            spans, is_answered = given.items(), row["answer"].data == "accept"
            if is_answered:
                record.fields = {k: v for k, v in record.fields.items() if k not in _OWN_KEYS}
            accepted = [span for span in spans if _is_accepted(span)]
            if not _is_accepted(row):
                record.left_out = True
                record.notes["Tasks rejected or ignored, and left out"] += 1
                record.dropped["In a task that was not accepted"] += len(spans)
            elif row["_view_id"].data in _TEXT_VIEWS:
                record.dropped["In a task that asked about the text, not its spans"] += len(spans)
            elif given or is_answered or not record.coverage.is_complete:
                add_spans(record, row, accepted, job.options)
                record.dropped["Rejected"] += len(spans) - len(accepted)
                if is_answered and _is_binary(row, spans):
                    _merge(binary.setdefault(record.text, record), record)
                    continue
            yield record
        yield from map(_cover_accepted_spans, binary.values())


def _is_accepted(value: Value) -> bool:
    return not isinstance(value.data, dict) or value["answer"].data not in ("reject", "ignore")


def _is_binary(row: Value, spans: list[Value]) -> bool:
    """Tell a binary task by its interface, or in older files by the rank of its suggestion."""
    if row["_view_id"]:
        return row["_view_id"].data in _BINARY_VIEWS
    return any(isinstance(span.data, dict) and span["rank"] for span in spans)


def _merge(first: Record, record: Record) -> None:
    """Add a binary task's mentions to the first record that has the same text."""
    first.notes["Binary tasks, which annotate only the spans that were accepted"] += 1
    if record is not first:
        first.mentions = first.mentions or []
        first.mentions += record.mentions or []
        first.dropped.update(record.dropped)


def _cover_accepted_spans(record: Record) -> Record:
    """Mark only the accepted spans as annotated, unless "no entities" was accepted."""
    if record.mentions:
        labels = tuple(sorted({mention.label for mention in record.mentions}))
        record.coverage = Coverage(labels, tuple((m.start, m.end) for m in record.mentions))
    elif record.dropped.total():
        record.mentions = None
    return record


def _render(exports: Iterable[Export], output: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return the tasks with their tokens and spans, and the list of labels."""
    lines: list[str] = []
    labels: set[str] = set()
    for export in exports:
        tokens = [
            {"text": t.text, "start": t.idx, "end": t.idx + len(t), "id": t.i}
            | {"ws": bool(t.whitespace_)}
            for t in export.doc
        ]
        row = {"id": export.id, **export.fields, "text": export.text, "tokens": tokens}
        if export.is_annotated:
            row["spans"] = [
                span_object(mark) | {"token_start": span.start, "token_end": span.end - 1}
                for mark, span in zip(export.marks, export.spans, strict=True)
            ]
        labels.update(mark.label for mark in export.marks)
        lines.append(json_line(row))
    label_list = "".join(f"{label}\n" for label in sorted(labels))
    return {output: "".join(lines), output.with_suffix(".labels.txt"): label_list}


WRITER = Writer(
    _render,
    ".jsonl",
    ~Holds.COVERAGE,
    "Run: prodigy spans.manual DATASET blank:LANG {output} --label {stem}.labels.txt",
)
