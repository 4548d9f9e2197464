"""Reads and writes brat's format, in which `name.ann` annotates the text in `name.txt`."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ....spans.mentions import KINDS, Mark
from ...errors import FormatError, quote
from ...files import File
from ..export import Export, Holds, Writer, color_labels, name_files
from ..job import Job
from ..offsets import RawMention, check_offsets, list_text_forms
from ..record import Extent, Record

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


def read_brat(job: Job) -> Iterator[Record]:
    """Yield a record for each .ann file, with the text of the .txt file beside it."""
    for file in job.files:
        raw_mentions = _parse(file)
        source = job.sources.beside(file, [".txt"])
        if source is None:
            raise FormatError(f"{file}: its text is missing. Put {file.id}.txt beside it.")
        text, mentions, _ = check_offsets([source.read(), *list_text_forms(source)], raw_mentions)
        mentions = [mention._replace(pieces=_join(text, mention.pieces)) for mention in mentions]
        yield Record(job.id_of(file), str(file), text, mentions)


def _join(text: str, pieces: list[Extent]) -> list[Extent]:
    """Join the pieces that only white space separates, since brat cuts at each line break."""
    joined: list[Extent] = []
    for start, end in sorted(pieces):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _parse(file: File) -> list[RawMention]:
    raw_mentions: list[tuple[str, RawMention]] = []
    kinds: dict[str, str] = {}
    scores: dict[str, float] = {}
    for place, padded in file.lines():
        line = padded.strip()
        if match := _MENTION.fullmatch(line):
            id_, label, offsets, quoted = match.groups()
            pieces = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
            raw_mentions.append((id_, RawMention(place, label, pieces, quoted)))
        elif match := _KIND.fullmatch(line):
            kinds[match[1]] = match[2]
        elif match := _SCORE.fullmatch(line):
            scores[match[1]] = float(match[2])
        elif line and not _OTHER.match(line):
            raise FormatError(
                f"{place}: {quote(line)} is not a brat annotation. A mention is written "
                "'T1<tab>LABEL start end<tab>text'."
            )
    return [raw._replace(kind=kinds.get(id_), score=scores.get(id_)) for id_, raw in raw_mentions]


def _render(exports: Iterable[Export], folder: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return a .txt and an .ann file for each document, and brat's two configuration files."""
    files: dict[Path, str] = {}
    labels: set[str] = set()
    for name, export in name_files(exports, lost):
        lines: list[str] = []
        for number, mark in enumerate(export.marks, start=1):
            label = re.sub(r"[\s!-,./:-@\[-^`{-~]|^-", "_", mark.label)
            if label != mark.label:
                lost["Spaces and punctuation in a mention's label, which became '_'"] += 1
            labels.add(label)
            lines += _annotation_lines(export.text, mark._replace(label=label), number)
        files[folder / f"{name}.txt"] = export.text
        files[folder / f"{name}.ann"] = "".join(f"{line}\n" for line in lines)
    colors = color_labels(labels)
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
    Holds.KINDS | Holds.SCORES,
    "Copy {output} into brat's data folder. Its annotation.conf allows nested mentions.",
    is_folder=True,
)
