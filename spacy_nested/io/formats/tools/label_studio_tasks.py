"""Brings Label Studio's JSON, JSON-MIN and CSV exports into one shape."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ....spans.mentions import KINDS
from ...errors import FormatError
from ...files import File, raise_errors
from ...json_rows import Value, read_rows, row_id
from ...tables import read_table
from ..export import SOURCE_ID
from ..json_fields import other_fields, read_score
from ..offsets import RawMention
from ..record import Extent

# JSON-MIN and CSV write these beside a task's own fields.
_METADATA = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_PREDICTED = "Taken from a model's predictions, since nobody has annotated a task of the file"
_OTHERS = "In a task's other or skipped annotations"


@dataclass
class Task:
    """One Label Studio task, with the mentions of the annotation that was chosen."""

    id: str
    data: Value
    is_annotated: bool = False
    # The mentions, by the name of the text or control that they belong to.
    raw_mentions: dict[str, list[RawMention]] = field(default_factory=dict)
    other_results: set[str] = field(default_factory=set)  # the types that are not spans of text
    dropped: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)

    @property
    def n_mentions(self) -> int:
        return sum(map(len, self.raw_mentions.values()))


def read_tasks(file: File) -> list[Task]:
    """Read a file's tasks. Predictions are read only if nobody has annotated any of them."""
    is_table = file.suffix in (".csv", ".tsv")
    rows = list(_table_rows(file) if is_table else read_rows(file))
    full = [row for row in rows if isinstance(row["data"].data, dict)]
    use_predictions = not any(row.first("annotations", "completions").items() for row in full)
    tasks: dict[object, Task] = {}
    for number, row in enumerate(rows, start=1):
        id_ = row_id(file, number, row, "id")
        if isinstance(row["data"].data, dict):
            task = _read_full(id_, row, use_predictions)
            tasks[number] = task
        else:
            # These forms have a row for each annotation of a task, and the last one is taken.
            task = _read_minimal(id_, row)
            if earlier := tasks.get(key := (id_, repr(task.data.data))):
                task.dropped[_OTHERS] += earlier.n_mentions + earlier.dropped[_OTHERS]
            tasks[key] = task
        if task.data[SOURCE_ID].data:
            task.id = task.data[SOURCE_ID].name()
    return list(tasks.values())


def _read_full(id_: str, row: Value, use_predictions: bool) -> Task:
    """Take the ground truth among a task's annotations, or else the last that was not skipped."""
    given = row["predictions"] if use_predictions else row.first("annotations", "completions")
    # An export may list only the numbers of the predictions.
    annotations = [item for item in given.items() if not isinstance(item.data, int)]
    finished = [a for a in annotations if not a.first("was_cancelled", "skipped").data]
    finished.sort(key=lambda annotation: bool(annotation["ground_truth"].data))
    task = Task(id_, row["data"], is_annotated=bool(finished))
    for annotation in annotations:
        regions = defaultdict(list)
        for result in annotation["result"].items():
            if _has_offsets(result["value"]) and not result["original_length"]:
                regions[str(result.first("source", "to_name").data).lstrip("$")].append(result)
            else:
                task.other_results.add(str(result["type"].data))
        raw_mentions = {
            name: _read_regions((r["value"], r) for r in rs) for name, rs in regions.items()
        }
        if finished and annotation is finished[-1]:
            task.raw_mentions = raw_mentions
        else:
            task.dropped[_OTHERS] += sum(map(len, raw_mentions.values()))
    if use_predictions:
        task.changed[_PREDICTED] += task.n_mentions
    return task


def _read_minimal(id_: str, row: Value) -> Task:
    """Read a row of JSON-MIN or CSV, in which each control's regions are one field."""
    controls = [k for k, v in row.data.items() if isinstance(v, list) and dict in map(type, v)]
    task = Task(id_, Value(other_fields(row, {*_METADATA, *controls}), row.place))
    for name in controls:
        if regions := [region for region in row[name].items() if _has_offsets(region)]:
            task.raw_mentions[name] = _read_regions((region, region) for region in regions)
        else:
            task.other_results.add(name)
    task.is_annotated = bool(task.raw_mentions or row["annotation_id"].data)
    return task


def _table_rows(file: File) -> Iterator[Value]:
    """Yield the rows of a CSV or TSV export, in which a control's regions are a cell of JSON."""
    for row in raise_errors(read_table(file, "annotation_id")):
        cells = {key.lower() if key.lower() in _METADATA else key: v for key, v in row.data.items()}
        for key in [key for key, cell in cells.items() if cell.lstrip().startswith('[{"')]:
            try:
                cells[key] = json.loads(cells[key], strict=False)
            except (ValueError, RecursionError):
                raise FormatError(f"{row[key]}: this cell has broken JSON. Mend it.") from None
        yield Value(cells, row.place)


def _has_offsets(value: Value) -> bool:
    return isinstance(value.data, dict) and bool(value["start"])


def _read_regions(regions: Iterable[tuple[Value, Value]]) -> list[RawMention]:
    """Read each value with the result around it.

    A region has a value for each control that describes it, and only <Labels> gives it a label.
    """
    labelled: list[RawMention] = []
    unlabelled: dict[Extent, RawMention] = {}
    for value, result in regions:
        if value.first("hypertextlabels", "paragraphlabels", "startOffset"):
            raise FormatError(
                f"{value}: this region counts characters within HTML or paragraphs. Export a "
                "project that has <Labels> on a <Text>."
            )
        extent = value["start"].number(), value["end"].number()
        notes = result["meta"]["text"].data if isinstance(result["meta"].data, dict) else None
        kind = next((kind for kind in KINDS if notes == [kind]), None)
        # A <TextArea> puts a list of its own under "text".
        quoted = value["text"].data if isinstance(value["text"].data, str) else None
        raw = RawMention(str(value), "", [extent], quoted, kind, read_score(result["score"]))
        unlabelled[extent] = raw
        labelled += [raw._replace(label=label.name()) for label in value["labels"].items()]
    for raw in labelled:
        unlabelled.pop(raw.pieces[0], None)
    return [*labelled, *unlabelled.values()]
