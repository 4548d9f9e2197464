"""brat standoff: `name.txt` holds the text and `name.ann` its annotations."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..annotations.offsets import CharSpan
from .record import FormatError, Record
from .text import read_text

_MENTION = re.compile(r"T\S*\s+(\S+)\s+(\d{1,12} +\d{1,12}(?:;\d{1,12} +\d{1,12})*)(?:\s(.*))?")
# Relations, events, attributes, modifiers, normalizations, equivalences and notes.
_OTHER = re.compile(r"[REAMN]\d\S*\s|\*\s|#")


class _Entry(NamedTuple):
    line: int
    label: str
    pieces: list[tuple[int, int]]
    quoted: str

    def read_from(self, text: str) -> str:
        return " ".join(text[start:end] for start, end in self.pieces)

    def fits(self, text: str) -> bool:
        if not all(start < end <= len(text) for start, end in self.pieces):
            return False
        return not self.quoted or self.read_from(text).split() == self.quoted.split()


def read_brat(path: Path) -> Record:
    """One document, from its .ann file. Offsets are checked against the text that it quotes."""
    entries = list(_parse(path))
    text_path = path.with_suffix(".txt")
    if not text_path.is_file():
        raise FormatError(f"{path}: its text is missing. Put {text_path.name} beside it.")
    saved = read_text(text_path)
    # An editor or git may have changed the line ends since the offsets were counted.
    unix = saved.replace("\r\n", "\n")
    candidates = dict.fromkeys([saved, unix, unix.replace("\n", "\r\n")])
    text = max(candidates, key=lambda text: sum(entry.fits(text) for entry in entries))

    record = Record(path.stem, text, [])
    for entry in entries:
        if not entry.fits(text):
            raise FormatError(
                f"{path}, line {entry.line}: the offsets select {entry.read_from(text)[:80]!r} in "
                f"{text_path.name}, not {entry.quoted[:80] or 'a mention'!r}. Correct them "
                "(characters from 0, end exclusive), or restore the text that was annotated."
            )
        if len(entry.pieces) > 1:
            record.changes.append("discontinuous, kept as one span over all pieces")
        start, end = min(entry.pieces)[0], max(end for _, end in entry.pieces)
        record.spans.append(CharSpan(start, end, entry.label))
    return record


def _parse(path: Path) -> Iterator[_Entry]:
    for number, raw in enumerate(re.split(r"\r\n|\r|\n", read_text(path)), start=1):
        line = raw.strip()
        if not line or _OTHER.match(line):
            continue
        match = _MENTION.fullmatch(line)
        if match is None:
            raise FormatError(
                f"{path}, line {number}: {line[:60]!r} is not a brat annotation. A mention is "
                "written 'T1<tab>LABEL start end<tab>text'."
            )
        label, offsets, quoted = match.groups(default="")
        pieces = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
        yield _Entry(number, label, pieces, quoted)
