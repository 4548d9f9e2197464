"""Reads and writes brat's format, in which `name.ann` annotates the text in `name.txt`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ....spans.mentions import KINDS, Mark
from ...errors import FormatError, quote
from ...files import File
from ..export import Writer, color_labels, name_files
from ..offsets import Quotation, add_mentions, list_text_forms
from ..record import Job, Record, mark_over

_OFFSETS = r"\d{1,12} +\d{1,12}"
_MENTION = re.compile(rf"(T\S*)\s+(\S+)\s+({_OFFSETS}(?:;{_OFFSETS})*)(?:\s(.*))?")
_KIND = re.compile(r"A\d\S*\s+[Kk]ind\s+(\S+)\s+(\S+)")
_SCORE = re.compile(r"#\d\S*\s+AnnotatorNotes\s+(\S+)\s+score (-?\d+\.\d+)")
# Relations, events, other attributes, modifiers, normalizations, equivalences and notes.
_OTHER = re.compile(r"[REAMN]\d\S*\s|\*\s|#")
# brat cuts an annotation file into lines wherever `str.splitlines` does.
_FRAGMENT = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")
_CONFIG = """[entities]
{labels}
[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
Kind\tArg:<ENTITY>, Value:{kinds}
"""


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield the record of an .ann file, with the text of the .txt file beside it."""
    mentions: list[tuple[str, Quotation]] = []
    attributes: dict[str, dict[str, Any]] = defaultdict(dict)
    for place, padded in file.lines():
        line = padded.strip()
        if match := _MENTION.fullmatch(line):
            id_, label, offsets, quoted = match.groups()
            pieces = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            mentions.append((id_, Quotation(place, mark_over(pieces, label), quoted, pieces)))
        elif match := _KIND.fullmatch(line):
            attributes[match[1]]["kind"] = match[2]
        elif match := _SCORE.fullmatch(line):
            attributes[match[1]]["score"] = float(match[2])
        elif line and not _OTHER.match(line):
            raise FormatError(
                f"{place}: {quote(line)} is not a brat annotation. A mention is written "
                "'T1<tab>LABEL start end<tab>text'."
            )
    source = job.text_beside(file, ".txt")
    record = Record(job.id_of(file), str(file))
    quotations = [q._replace(mark=q.mark._replace(**attributes[id_])) for id_, q in mentions]
    add_mentions(record, quotations, texts=[source.read(), *list_text_forms(source)])
    yield record


def _render(records: list[Record], folder: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return a .txt and an .ann file for each document, and brat's two configuration files."""
    files, colors = {}, color_labels(records)
    names = {label: re.sub(r"[\s!-,./:-@\[-^`{-~]|^-", "_", label) for label in colors}
    for name, record in name_files(records, lost):
        lines: list[str] = []
        for number, mark in enumerate(record.mentions, start=1):
            if names[mark.label] != mark.label:
                lost["Spaces and punctuation in a mention's label, which became '_'"] += 1
            lines += _annotation_lines(record.text, mark._replace(label=names[mark.label]), number)
        files[folder / f"{name}.txt"] = record.text
        files[folder / f"{name}.ann"] = "".join(f"{line}\n" for line in lines)
    colors = {names[label]: color for label, color in colors.items()}
    files[folder / "annotation.conf"] = _CONFIG.format(
        labels="".join(f"{label}\n" for label in colors), kinds="|".join(KINDS)
    )
    files[folder / "visual.conf"] = "[labels]\n\n[drawing]\n" + "".join(
        f"{label}\tbgColor:{color}, fgColor:white\n" for label, color in colors.items()
    )
    return files


def _annotation_lines(text: str, mark: Mark, number: int) -> Iterator[str]:
    fragments = list(_FRAGMENT.finditer(text, mark.start, mark.end))
    offsets = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
    yield f"T{number}\t{mark.label} {offsets}\t{' '.join(fragment[0] for fragment in fragments)}"
    if mark.kind is not None:
        yield f"A{number}\tKind T{number} {mark.kind}"
    if mark.score is not None:
        yield f"#{number}\tAnnotatorNotes T{number}\tscore {mark.score:.4f}"


WRITER = Writer(
    _render,
    ".ann",
    ("kind", "score"),
    "Copy {output} into brat's data folder. Its annotation.conf allows nested mentions.",
    is_folder=True,
)
