"""Reads spaCy 2's training tuples, `[text, {"entities": [[start, end, label]]}]`, from JSON."""

from collections.abc import Iterator

from ...files import File
from ...json_rows import Value, read_rows
from ..job import Job
from ..json_fields import read_raw_mention
from ..offsets import check_offsets
from ..record import Record


def read_spacy2(job: Job) -> Iterator[Record]:
    """Yield a record for each tuple."""
    for file in job.files:
        for number, (text, annotations) in enumerate(_read_pairs(file), start=1):
            record = Record(f"{file.id}:{number}", text.place, text.text(), None)
            if entities := annotations["entities"]:
                raw_mentions = [
                    read_raw_mention(entity, job.options) for entity in entities.items()
                ]
                record.text, record.mentions, _ = check_offsets([record.text], raw_mentions)
            yield record


def _read_pairs(file: File) -> Iterator[tuple[Value, Value]]:
    """Read the tuples from an array, from lines, or from the key that NER Annotator uses."""
    rows = read_rows(file)
    for row in rows:
        if isinstance(row.data, str):  # a tuple on a line of its own was taken for an array
            yield row, next(rows, Value(None, row.place))
            continue
        # NER Annotator writes null for a text that was skipped.
        for pair in filter(None, row["annotations"].items() if type(row.data) is dict else [row]):
            if len(items := pair.items()) != 2:
                raise pair.error('[text, {"entities": [...]}]')
            yield items[0], items[1]
