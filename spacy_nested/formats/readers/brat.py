"""brat standoff: `name.txt` holds the text and `name.ann` its annotations."""

import re
from collections.abc import Iterator

from ...inputs.errors import FormatError, quote
from ...inputs.files import File
from ..job import Job
from ..record import Annotation, Extent, Record
from ..standoff import Claim, as_annotated, settle

_MENTION = re.compile(r"T\S*\s+(\S+)\s+(\d{1,12} +\d{1,12}(?:;\d{1,12} +\d{1,12})*)(?:\s(.*))?")
# Relations, events, attributes, modifiers, normalizations, equivalences and notes.
_OTHER = re.compile(r"[REAMN]\d\S*\s|\*\s|#")


def read_brat(job: Job) -> Iterator[Record]:
    for file in job.files:
        claims = list(_parse(file))
        source = job.sources.beside(file, [".txt"])
        if source is None:
            raise FormatError(f"{file}: its text is missing. Put {file.id}.txt beside it.")
        text, mentions, _ = settle(as_annotated(source), claims)
        mentions = [Annotation(label, _join(text, pieces)) for label, pieces in mentions]
        yield Record(file.id, str(file), text, mentions)


def _join(text: str, pieces: list[Extent]) -> list[Extent]:
    """brat cuts a mention at each line break. White space alone is no gap."""
    joined: list[Extent] = []
    for start, end in sorted(pieces):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = joined[-1][0], max(joined[-1][1], end)
        else:
            joined.append((start, end))
    return joined


def _parse(file: File) -> Iterator[Claim]:
    for place, raw in file.lines():
        line = raw.strip()
        if not line or _OTHER.match(line):
            continue
        match = _MENTION.fullmatch(line)
        if match is None:
            raise FormatError(
                f"{place}: {quote(line)} is not a brat annotation. A mention is written "
                "'T1<tab>LABEL start end<tab>text'."
            )
        label, offsets, quoted = match.groups()
        pieces = [(int(start), int(end)) for start, end in map(str.split, offsets.split(";"))]
        yield Claim(place, label, pieces, quoted)
