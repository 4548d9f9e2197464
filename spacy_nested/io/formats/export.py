"""Defines the document that every writer receives, and the description of a writer."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Flag, auto
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc, SpanGroup

from ...spans.coverage import Coverage
from ...spans.groups import read_marks
from ...spans.mentions import Mark
from ..files import base_name
from .docs import SPANS_KEY
from .record import Record

# Where a tool numbers the documents itself, their own ids travel under this key.
SOURCE_ID = "source_id"

_COLORS = (
    *("0072b2", "d55e00", "009e73", "cc79a7", "b8860b"),
    *("6a3d9a", "008b8b", "a52a2a", "556b2f", "4d4d4d"),
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


class Export(NamedTuple):
    """One document to write, with its mentions and the other fields of its record."""

    id: str
    text: str
    marks: list[Mark]
    is_annotated: bool
    coverage: Coverage
    fields: dict[str, Any]
    doc: Doc

    @classmethod
    def of(cls, record: Record, doc: Doc) -> "Export":
        """Make the document to write from a record and its Doc."""
        group = doc.spans.get(SPANS_KEY)
        if group is None:
            return cls(record.id, record.text, [], False, Coverage(), record.fields, doc)
        marks, coverage = read_marks(group), Coverage.of(group)
        return cls(record.id, record.text, marks, True, coverage, record.fields, doc)

    @property
    def spans(self) -> SpanGroup:
        """The mentions of an annotated document, in the order of `marks`."""
        return self.doc.spans[SPANS_KEY]


class Holds(Flag):
    """The kinds of data that a format can store besides a text and its labelled mentions."""

    KINDS = auto()
    SCORES = auto()
    COVERAGE = auto()
    FIELDS = auto()
    UNANNOTATED = auto()  # the difference between a text that nobody read and one with no mention


class Writer(NamedTuple):
    """A format's function for writing, with what the format can store and how to import it."""

    # `render` returns the text of each file, and counts any other data that the format loses.
    render: Callable[[Iterable[Export], Path, Counter[str]], dict[Path, str]]
    suffix: str
    holds: Holds
    advice: str = ""  # how to import the files; a template with the path `output` and its `stem`
    is_folder: bool = False  # whether it writes a file with that suffix for each document


def count_losses(exports: Iterable[Export], holds: Holds, lost: Counter[str]) -> Iterator[Export]:
    """Pass the documents on, and count in `lost` what they have and the format does not."""
    for export in exports:
        if Holds.KINDS not in holds:
            lost["Kinds of mentions"] += len([mark for mark in export.marks if mark.kind])
        if Holds.SCORES not in holds:
            lost["Scores of mentions"] += len([m for m in export.marks if m.score is not None])
        if Holds.FIELDS not in holds:
            lost["Other fields of records"] += len(export.fields)
        if Holds.COVERAGE not in holds and not export.coverage.is_complete:
            lost["The annotated labels or ranges of documents"] += 1
        if Holds.UNANNOTATED not in holds and not export.is_annotated:
            lost["The mark that a document is not annotated"] += 1
        if export.is_annotated:
            weights = export.spans.attrs.get("weights")
            lost["Weights of mentions"] += 0 if weights is None else len(weights)
        yield export


def name_files(exports: Iterable[Export], lost: Counter[str]) -> Iterator[tuple[str, Export]]:
    """Yield each document with a file name, without suffix, that is safe and unique anywhere."""
    taken: set[str] = set()
    n_tries: Counter[str] = Counter()
    for export in exports:
        stem = export.id[: export.id.rindex(last := base_name(export.id)) + len(last)]
        stem = re.sub(r"[^\w.-]+", "_", stem).strip("._")[-60:].lstrip(".") or "document"
        name = stem = f"{stem}_" if _WINDOWS_DEVICE.fullmatch(stem) else stem
        while name.casefold() in taken:
            n_tries[stem] += 1
            name = f"{stem}-{n_tries[stem] + 1}"
        taken.add(name.casefold())
        if name != export.id:
            lost["Ids that were changed to make file names"] += 1
        yield name, export


def color_labels(labels: Iterable[str]) -> dict[str, str]:
    """Sort the labels, and give each a colour on which white letters can be read."""
    return {label: f"#{_COLORS[i % len(_COLORS)]}" for i, label in enumerate(sorted(labels))}


def json_line(data: object, *, ensure_ascii: bool = False) -> str:
    """Serialize the data as one line of JSON Lines, with its line end."""
    line = json.dumps(data, ensure_ascii=ensure_ascii, default=str, skipkeys=True)
    # Some readers of JSON Lines also cut lines at these characters.
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", line) + "\n"
