"""Reads and writes Prodigy's JSONL, which adds tokens and an answer to this package's own."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ....spans.coverage import Coverage
from ...files import File
from ...json_rows import Value, row_id
from ..export import ATTRIBUTES, Writer, color_labels, json_line
from ..record import SPANS_KEY, Job, Record
from .jsonl import add_spans, span_object, start_record

# In these interfaces the annotator says yes or no to the spans shown, and looks for no others.
_BINARY_VIEWS = ("ner", "spans")
# In these the answer is about the whole text.
_TEXT_VIEWS = ("classification", "choice", "text", "text_input", "html", "diff", "compare")
_OWN_KEYS = ("answer", "_input_hash", "_task_hash", "_view_id", "_timestamp")


def read(file: File, job: Job) -> Iterator[Record]:
    """Read the accepted tasks. The binary tasks about one text make one partly annotated record."""
    binary: dict[str, Record] = {}
    for number, row in enumerate(job.rows(file), start=1):
        with job.skipping():
            record = _read_task(row_id(file, number, row, "id", "_input_hash"), row, job)
            if row["answer"].data != "accept" or not _is_binary(row):
                yield record
                continue
            first = binary.setdefault(record.text, record)
            first.notes["Binary tasks, which annotate only the spans that were accepted"] += 1
            if record is not first:
                first.mentions += record.mentions
                first.dropped.update(record.dropped)
    for record in binary.values():
        # Only the accepted spans are annotated, unless "no entities" was accepted.
        if record.mentions:
            labels = tuple(sorted({mention.label for mention in record.mentions}))
            record.coverage = Coverage(labels, tuple((m.start, m.end) for m in record.mentions))
        record.is_annotated = bool(record.mentions) or not record.dropped.total()
        yield record


def _read_task(id_: str, row: Value, job: Job) -> Record:
    record, given = start_record(id_, row, job.options), row.first("spans", "entities")
    spans, is_answered = given.items(), row["answer"].data == "accept"
    if is_answered:
        record.fields = {k: v for k, v in record.fields.items() if k not in _OWN_KEYS}
    record.is_annotated = bool(given) or is_answered or not record.coverage.is_complete
    if not _is_accepted(row):
        record.left_out = True
        record.notes["Tasks rejected or ignored, and left out"] += 1
        record.dropped["In a task that was not accepted"] += len(spans)
    elif row["_view_id"].data in _TEXT_VIEWS:
        record.is_annotated = False
        record.dropped["In a task that asked about the text, not its spans"] += len(spans)
    elif record.is_annotated:
        add_spans(record, row, list(filter(_is_accepted, spans)), job.options)
        record.dropped["Rejected"] += len(spans) - len(record.mentions)
    return record


def _is_accepted(value: Value) -> bool:
    return not isinstance(value.data, dict) or value["answer"].data not in ("reject", "ignore")


def _is_binary(row: Value) -> bool:
    """Tell a binary task by its interface, or in older files by the rank of its suggestion."""
    if row["_view_id"]:
        return row["_view_id"].data in _BINARY_VIEWS
    return any(isinstance(span.data, dict) and span["rank"] for span in row["spans"].items())


def _render(records: list[Record], output: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return the tasks with their tokens and spans, and the list of labels."""
    lines = []
    for record in records:
        assert record.doc is not None
        tokens = [
            {"text": t.text, "start": t.idx, "end": t.idx + len(t), "id": t.i}
            | {"ws": bool(t.whitespace_)}
            for t in record.doc
        ]
        lost["Other fields of records"] += "tokens" in record.fields
        row = {"id": record.id, **record.fields, "text": record.text, "tokens": tokens}
        if record.is_annotated:
            row["spans"] = [
                span_object(mark) | {"token_start": span.start, "token_end": span.end - 1}
                for mark, span in zip(record.mentions, record.doc.spans[SPANS_KEY], strict=True)
            ]
        lines.append(json_line(row))
    label_list = "".join(f"{label}\n" for label in color_labels(records))
    return {output: "".join(lines), output.with_suffix(".labels.txt"): label_list}


WRITER = Writer(
    _render,
    ".jsonl",
    (*ATTRIBUTES, "fields", "is_annotated"),
    "Run: prodigy spans.manual DATASET blank:LANG {output} --label {labels}",
)
