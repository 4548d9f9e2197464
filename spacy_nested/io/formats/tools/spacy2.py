"""Reads spaCy 2's training tuples, `[text, {"entities": [[start, end, label]]}]`, from JSON."""

from collections.abc import Iterator

from ...files import File
from ...json_rows import Value
from ..offsets import add_mentions
from ..record import Job, Record
from .jsonl import read_quotation


def is_tuple(data: object) -> bool:
    """Tell whether a JSON value is a text with its annotations."""
    return isinstance(data, list) and list(map(type, data)) == [str, dict]


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield a record for each tuple."""
    for number, pair in enumerate(_read_pairs(file, job), start=1):
        with job.skipping():
            if not is_tuple(pair.data):
                raise pair.error('[text, {"entities": [...]}]')
            text, annotations = pair.items()
            record = Record(f"{file.id}:{number}", text.place, text.text())
            record.is_annotated = bool(entities := annotations["entities"])
            add_mentions(record, [read_quotation(span, job.options) for span in entities.items()])
            yield record


def _read_pairs(file: File, job: Job) -> Iterator[Value]:
    """Read the tuples from an array, from lines, or from the key that NER Annotator uses."""
    rows = job.rows(file)
    for row in rows:
        if isinstance(row.data, str):  # a tuple on a line of its own was taken for an array
            yield Value([row.data, next(rows, row).data], row.place)
        else:  # NER Annotator writes null for a text that was skipped.
            yield from filter(None, row["annotations"].items() if type(row.data) is dict else [row])
