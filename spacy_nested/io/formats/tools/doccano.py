"""Reads and writes doccano's JSONL for sequence labelling. Its editor counts UTF-16 units."""

import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import FormatError
from ...files import File
from ...json_rows import Value, read_rows, row_id
from ..counting import carriage_returns, recount
from ..export import SOURCE_ID, Export, Holds, Writer, color_labels, json_line
from ..job import Job
from ..json_fields import other_fields, read_raw_mention, text_key
from ..markup import rewrite
from ..offsets import check_offsets, to_utf16
from ..options import ReadOptions
from ..record import Record

# Relation projects export `entities`, and releases before 1.3 `labels` or `annotations`.
MENTION_KEYS = ("entities", "label", "labels", "annotations")
_OWN_KEYS = ("id", "meta", "relations", "Comments", "annotation_approver", *MENTION_KEYS)
# The writer replaces CRLF, which browsers count in two ways, and lists the places under this key.
_CRLF_KEY = "crlf_at"
_UNOPENED = (
    "doccano documents with no mention, taken as never opened (if they were read, pass --empty "
    "annotated)"
)


def read_doccano(job: Job) -> Iterator[Record]:
    """Read the files of an export, in which each annotator's file lists every document."""
    records = [record for file in job.files for record in _read_file(file, job.options)]
    annotated = {(record.id, record.text) for record in records if record.mentions}
    for record in records:
        if not record.mentions and (record.id, record.text) in annotated:
            record.left_out = True
            record.notes = Counter(["Empty copies of an annotated document, which were left out"])
        yield record


def _read_file(file: File, options: ReadOptions) -> Iterator[Record]:
    rows = list(read_rows(file))
    keys = [text_key(row, options, ("text", "data")) for row in rows]
    documents = [
        (row[key].text(), [read_raw_mention(mention, options) for mention in _mentions(row)])
        for row, key in zip(rows, keys, strict=True)
    ]
    counted = zip(rows, keys, documents, recount(documents, options), strict=True)
    for number, (row, key, (text, given), raw_mentions) in enumerate(counted, start=1):
        meta = row["meta"] if isinstance(row["meta"].data, dict) else Value({}, row.place)
        id_ = meta[SOURCE_ID].name() if meta[SOURCE_ID] else row_id(file, number, row, "id")
        record = Record(id_, row.place, text, check_offsets([text], raw_mentions)[1])
        record.fields = other_fields(row, {key, *_OWN_KEYS})
        record.fields |= other_fields(meta, {"id", "text", "spans", SOURCE_ID, _CRLF_KEY})
        moved = [raw for raw, before in zip(raw_mentions, given, strict=True) if raw != before]
        record.changed["Offsets converted from UTF-16 units, or from CRLF as one"] += len(moved)
        breaks = [value.number() for value in meta[_CRLF_KEY].items()]
        rewrite(record, [(i, i + 1, "\r\n") for i in set(breaks) if text[i : i + 1] == "\n"])
        if not row.first(*MENTION_KEYS):
            record.mentions = None
        elif not raw_mentions and options.empty is None and _may_be_unopened(row):
            record.mentions = None
            record.notes[_UNOPENED] += 1
        if len({str(m["user"].data) for m in row["annotations"].items()}) > 1:
            record.notes["Documents in which several users' mentions were merged"] += 1
        yield record


def _mentions(row: Value) -> list[Value]:
    given = next((row[key] for key in MENTION_KEYS if row[key].data), row["label"])
    if isinstance(given.data, str) or any(isinstance(item.data, str) for item in given.items()):
        raise FormatError(
            f"{given}: this labels the whole text, and gives no offsets. Export a sequence "
            "labelling project."
        )
    return given.items()


def _may_be_unopened(row: Value) -> bool:
    """Tell an export, which lists unopened documents too, from a file made for import."""
    return bool(row.first("id", "Comments")) and not row["annotation_approver"]


def _render(exports: Iterable[Export], output: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return the JSONL to import into doccano, and its list of labels."""
    lines: list[str] = []
    labels: set[str] = set()
    for export in exports:
        if not export.text:
            lost["Empty texts, which were left out"] += 1
            continue
        text, meta = export.text.replace("\r\n", "\n"), {**export.fields, SOURCE_ID: export.id}
        if breaks := carriage_returns(export.text):
            meta[_CRLF_KEY] = breaks
        lost["CRLF line ends, which are LF until the file is read back"] += len(breaks)
        returns, to_units = [place + i for i, place in enumerate(breaks)], to_utf16(text)
        triples = [
            [*(to_units(edge - bisect_left(returns, edge)) for edge in mark[:2]), mark.label]
            for mark in export.marks
        ]
        labels.update(mark.label for mark in export.marks)
        # doccano guesses the encoding of an import, and can take UTF-8 for another. ASCII is safe.
        lines.append(json_line({"text": text, "label": triples, "meta": meta}, ensure_ascii=True))
    label_list = [
        {"text": label, "background_color": color, "text_color": "#ffffff"}
        for label, color in color_labels(labels).items()
    ]
    return {
        output: "".join(lines),
        output.with_suffix(".labels.json"): json.dumps(label_list, indent=2, ensure_ascii=False),
    }


WRITER = Writer(
    _render,
    ".jsonl",
    Holds.FIELDS,
    'Make a sequence labelling project with "Allow overlapping spans", or doccano drops nested '
    "mentions. Import {stem}.labels.json as its labels, and {output} as JSONL.",
)
