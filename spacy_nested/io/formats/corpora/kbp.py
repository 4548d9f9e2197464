"""Reads TAC-KBP's tab format for entity discovery, and the scorer's six-column form of it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...errors import FormatError, quote
from ...files import File
from ..job import Job
from ..offsets import RawMention
from ..options import Ends
from ..record import LDC_KINDS, Record
from .ldc_source import read_source

_NUMBER = r"\d{1,12}"
_FORMS = (
    re.compile(
        rf"\S+\s++\S+\s++(?P<text>.*?)\s(?P<id>[^\s:]++) *: *(?P<start>{_NUMBER}) *[-\u2013] *"
        rf"(?P<end>{_NUMBER})\s++\S+\s++(?P<label>[A-Z_]+)\s++(?P<kind>NAM|NOM|PRO)\b.*"
    ),
    re.compile(
        rf"(?P<id>\S+)\s+(?P<start>{_NUMBER})\s+(?P<end>{_NUMBER})\s+\S+\s+[\d.]+\s+"
        r"(?P<label>[A-Z]{3})(?:/(?P<kind>\w+))?"
    ),
)


def match_row(line: str) -> re.Match[str] | None:
    """Match a line against both forms of a KBP row."""
    return next(filter(None, (form.fullmatch(line.strip()) for form in _FORMS)), None)


def read_kbp(job: Job) -> Iterator[Record]:
    """Yield a record for each source document that the rows refer to."""
    raw_mentions: dict[str, list[RawMention]] = defaultdict(list)
    first_files: dict[str, File] = {}
    for file in job.files:
        for place, line in file.lines():
            if not line.strip() or line.startswith("#"):
                continue
            if (row := match_row(line)) is None:
                raise FormatError(
                    f"{place}: {quote(line)} is not a KBP row. Its columns are run, mention id, "
                    "text, document:start-end, link, type, NAM or NOM, and confidence."
                )
            extent = int(row["start"]), job.options.exclusive_end(int(row["end"]), Ends.INCLUSIVE)
            quoted, kind = row.groupdict().get("text"), LDC_KINDS.get(row["kind"] or "")
            raw_mentions[row["id"]].append(RawMention(place, row["label"], [extent], quoted, kind))
            first_files.setdefault(row["id"], file)
    for id_, file in first_files.items():
        if job.wants(id_):
            yield read_source(job, id_, file, raw_mentions[id_])
