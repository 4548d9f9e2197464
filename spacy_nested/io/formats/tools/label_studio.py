"""Reads and writes Label Studio's tasks. Offsets count characters, and CRLF counts as two."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any
from xml.sax.saxutils import quoteattr

from ....spans.mentions import Mark
from ...errors import FormatError, quote
from ...tables import TABLE_SUFFIXES
from ..export import SOURCE_ID, Export, Holds, Writer, color_labels, json_line
from ..job import Job
from ..json_fields import other_fields, text_key
from ..offsets import RawMention, check_offsets, remove_white_space
from ..options import ReadOptions
from ..record import Annotation, Record
from .label_studio_tasks import Task, read_tasks

_LINK = re.compile(r"([a-z][a-z3-]{1,9}://|/data/(upload|local-files)/)\S+")
# The field of a text is found from this many tasks, and this many quotations in each.
_SAMPLE_TASKS = 50
_SAMPLE_MENTIONS = 5
_CONFIG = """<View>
  <Style>.htx-text {{ white-space: pre-wrap; }}</Style>
  <Labels name="label" toName="text">
{labels}  </Labels>
  <Text name="text" value="$text"/>
</View>
"""


def read_label_studio(job: Job) -> Iterator[Record]:
    """Make a record of each annotated text field of each task."""
    for file in job.files:
        tasks = read_tasks(file)
        names = dict.fromkeys(name for task in tasks for name in task.raw_mentions)
        others = sorted({result for task in tasks for result in task.other_results})
        if not names and (others or file.suffix in TABLE_SUFFIXES):
            found = f", only {', '.join(others)}" if others else ""
            raise FormatError(
                f"{file}: this Label Studio export has no text annotation{found}. Export a project "
                "that has <Labels> on a <Text>."
            )
        fields = {name: _find_field(tasks, name) for name in names} or {"text": None}
        records = [record for task in tasks for record in _make_records(task, fields, job.options)]
        if records and not names and all(_LINK.fullmatch(record.text) for record in records):
            raise _link_error(records[0])
        yield from records


def _find_field(tasks: Sequence[Task], name: str) -> str | None:
    """Find the field that a control's regions quote. An export names only the control."""
    votes: Counter[str] = Counter()
    for task in [task for task in tasks if name in task.raw_mentions][:_SAMPLE_TASKS]:
        for raw in [raw for raw in task.raw_mentions[name] if raw.quoted][-_SAMPLE_MENTIONS:]:
            votes.update(key for key in _strings(task) if _fit(task.data.data[key], [raw]))
    return max(votes, key=lambda key: (votes[key], key == name, key == "text"), default=None)


def _make_records(
    task: Task, fields: dict[str, str | None], options: ReadOptions
) -> Iterator[Record]:
    raw_mentions: dict[str, list[RawMention]] = defaultdict(list)
    strings = _strings(task)
    for name, field in fields.items():
        # With several annotated texts, --text-field selects one. Otherwise it names the text.
        is_decided = field in strings and (len(set(fields.values())) > 1 or not options.text_field)
        usual = [name, "text", *(strings if len(strings) == 1 else ())]
        key = field if field and is_decided else text_key(task.data, options, usual)
        raw_mentions[key] += task.raw_mentions.get(name, [])
    if options.text_field in raw_mentions:
        for key in [key for key in raw_mentions if key != options.text_field]:
            task.dropped["In another text than --text-field"] += len(raw_mentions.pop(key))
    for key, some in raw_mentions.items():
        id_ = f"{task.id}:{key}" if len(raw_mentions) > 1 else task.id
        record = Record(id_, task.data.place, task.data[key].text(), None)
        record.fields = other_fields(task.data, {*raw_mentions, "id", "text", "spans", SOURCE_ID})
        if key == next(iter(raw_mentions)):
            record.dropped, record.changed = task.dropped, task.changed
        quoted = [raw for raw in some if raw.quoted]
        if some and _LINK.fullmatch(record.text) and not (quoted and _fit(record.text, quoted)):
            raise _link_error(record)
        if task.is_annotated:
            record.text, record.mentions = _check_offsets(record.text, some)
        yield record


def _strings(task: Task) -> list[str]:
    return [k for k, value in task.data.data.items() if isinstance(value, str) and k != SOURCE_ID]


def _fit(text: str, raw_mentions: list[RawMention]) -> bool:
    """Tell whether all the mentions select in this text the words that they quote."""
    try:
        _check_offsets(text, raw_mentions)
    except FormatError:
        return False
    return True


def _check_offsets(text: str, raw_mentions: list[RawMention]) -> tuple[str, list[Annotation]]:
    # Older releases count CRLF once. In a quotation, Label Studio spells out a newline.
    texts = [text, text.replace("\r\n", "\n")]
    return check_offsets(
        texts, raw_mentions, normalize=lambda part: remove_white_space(part.replace("\\n", ""))
    )[:2]


def _link_error(record: Record) -> FormatError:
    return FormatError(
        f"{record.place}: the task holds the URL {quote(record.text)} and not its text, and URLs "
        "are not fetched. Replace each URL in the export by the text that it leads to."
    )


def _render(exports: Iterable[Export], output: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return the tasks with their mentions as predictions, and the labelling config."""
    tasks: list[str] = []
    labels: set[str] = set()
    for export in exports:
        results = [_region(export.text, mark, i) for i, mark in enumerate(export.marks, start=1)]
        prediction: dict[str, Any] = {"model_version": "spacy-nested", "result": results}
        if scores := [mark.score for mark in export.marks if mark.score is not None]:
            prediction["score"] = round(fmean(scores), 4)
        data = {"text": export.text, SOURCE_ID: export.id}
        task = {
            "data": {**data, **export.fields, **data},
            "predictions": [prediction] if export.is_annotated else [],
        }
        labels.update(mark.label for mark in export.marks)
        tasks.append(json_line(task).rstrip("\n"))
    choices = "".join(
        f'    <Label value={quoteattr(label)} background="{color}"/>\n'
        for label, color in color_labels(labels).items()
    )
    return {
        output: "[\n" + ",\n".join(tasks) + "\n]\n",
        output.with_suffix(".config.xml"): _CONFIG.format(labels=choices),
    }


def _region(text: str, mark: Mark, number: int) -> dict[str, Any]:
    value = {"start": mark.start, "end": mark.end, "text": text[mark.start : mark.end]}
    region: dict[str, Any] = {"id": f"m{number}", "from_name": "label", "to_name": "text"}
    region |= {"type": "labels", "value": value | {"labels": [mark.label]}}
    if mark.score is not None:
        region["score"] = round(mark.score, 4)
    if mark.kind is not None:
        region["meta"] = {"text": [mark.kind]}
    return region


WRITER = Writer(
    _render,
    ".json",
    ~Holds.COVERAGE,
    "Paste {stem}.config.xml into the project's Labeling Interface, and import {output}.",
)
