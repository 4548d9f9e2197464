"""Label Studio's JSON and JSON-MIN exports."""

from collections.abc import Iterable, Iterator

from ...inputs.errors import FormatError
from ...inputs.json_rows import Value, read_rows, row_id
from ..job import Job
from ..record import Extent, Record
from ..standoff import Claim, settle, squeeze

# What JSON-MIN writes beside a task's own fields.
_METADATA = ("annotator", "created_at", "updated_at")


def read_label_studio(job: Job) -> Iterator[Record]:
    """A model's predictions are read only from a file in which nobody annotated anything."""
    for file in job.files:
        tasks = list(read_rows(file))
        predicted = not any(task.first("annotations", "completions").items() for task in tasks)
        for number, task in enumerate(tasks, start=1):
            record = Record(row_id(file, number, task, "id"), task.place, "", None)
            if isinstance(task["data"].data, dict):
                _read_task(record, task, predicted)
            else:
                _read_minimal(record, task)
            yield record


def _read_task(record: Record, task: Value, predicted: bool) -> None:
    """Of several annotations, the ground truth is taken, or else the last that was not skipped."""
    given = task["predictions"] if predicted else task.first("annotations", "completions")
    finished = [a for a in given.items() if not a.first("was_cancelled", "skipped").data]
    finished.sort(key=lambda annotation: bool(annotation["ground_truth"].data))
    regions = _regions(finished[-1]) if finished else []
    claims = _claims(region["value"] for region in regions)
    n_given = sum(len(_claims(r["value"] for r in _regions(a))) for a in given.items())
    record.dropped["were in a task's other or skipped annotations"] += n_given - len(claims)
    record.changed["came from a model's predictions, since the file has no annotations"] += (
        predicted * len(claims)
    )
    names = {str(r.first("source", "to_name").data).lstrip("$") for r in regions}
    record.text = _find_text(task["data"], names)
    if finished:
        _settle(record, claims)


def _read_minimal(record: Record, task: Value) -> None:
    record.text = _find_text(task, set())
    lists = [task[key].items() for key, value in task.data.items() if isinstance(value, list)]
    regions = [r for some in lists for r in some if _has_offsets(r)]
    claims = _claims(regions)
    if claims or task["annotation_id"].data:
        _settle(record, claims)


def _regions(annotation: Value) -> list[Value]:
    results = annotation["result"].items()
    return [r for r in results if r["type"].data == "labels" or _has_offsets(r["value"])]


def _has_offsets(value: Value) -> bool:
    return isinstance(value.data, dict) and bool(value["start"])


def _claims(values: Iterable[Value]) -> list[Claim]:
    """A region has a value for each control that describes it. Only <Labels> gives it a label."""
    labelled: list[Claim] = []
    others: dict[Extent, Claim] = {}
    for value in values:
        if value.first("hypertextlabels", "paragraphlabels"):
            raise FormatError(
                f"{value}: this region counts characters within HTML or paragraphs. Export a "
                "project that has <Labels> on a <Text>."
            )
        extent = value["start"].number(), value["end"].number()
        others[extent] = Claim(str(value), "", [extent])
        labelled += [
            Claim(str(value), label.name(), [extent], value["text"].optional_text())
            for label in value["labels"].items()
        ]
    for claim in labelled:
        others.pop(claim.pieces[0], None)
    return [*labelled, *others.values()]


def _find_text(data: Value, names: set[str]) -> str:
    strings = [k for k, value in data.data.items() if isinstance(value, str) and k not in _METADATA]
    keys = [k for k in strings if k in names] or [k for k in strings if k == "text"] or strings
    if len(keys) != 1:
        raise FormatError(
            f"{data}: the task needs exactly one annotated text, and has {keys or 'none'}. Keep "
            "one, under the key 'text'."
        )
    return data[keys[0]].text()


def _settle(record: Record, claims: list[Claim]) -> None:
    # A browser counts "\r\n" once, and in a quotation Label Studio spells out a newline.
    texts = [record.text, record.text.replace("\r\n", "\n")]
    record.text, record.mentions, _ = settle(
        texts, claims, normalize=lambda text: squeeze(text.replace("\\n", ""))
    )
