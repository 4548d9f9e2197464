"""Reads TAC-KBP's tab format for entity discovery, and the scorer's six-column form of it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ....spans.mentions import Mark
from ...errors import FormatError, quote
from ...files import File
from ..offsets import Quotation
from ..options import Ends
from ..record import LDC_KINDS, Job, Record
from .ere import read_source

_NUMBER = r"\d{1,12}"
_SUBTYPE = r"(?:\.(?P<subtype>[\w.-]+))?"
_FORMS = (
    re.compile(
        rf"\S+\s++\S+\s++(?P<text>.*?)\s(?P<id>[^\s:]++) *: *(?P<start>{_NUMBER}) *[-\u2013] *"
        rf"(?P<end>{_NUMBER})\s++\S+\s++(?P<label>[A-Z_]+){_SUBTYPE}\s++"
        r"(?P<kind>NAM|NOM|PRO)\b.*"
    ),
    re.compile(
        rf"(?P<id>\S+)\s+(?P<start>{_NUMBER})\s+(?P<end>{_NUMBER})\s+\S+\s+[\d.]+\s+"
        rf"(?P<label>[A-Z]{{3}}){_SUBTYPE}(?:/(?P<kind>\w+))?"
    ),
)
ROW = re.compile("|".join(re.sub(r"\?P<\w+>", "", form.pattern) for form in _FORMS))


def read(job: Job) -> Iterator[Record]:
    """Yield a record for each source document that the rows refer to."""
    quotations: dict[str, list[Quotation]] = defaultdict(list)
    first_files: dict[str, File] = {}
    for file in job.files:
        lines = [entry for entry in file.lines() if entry[1].strip()[:1] not in ("", "#")]
        for id_, quotation in job.each(lines, lambda entry: _read_row(*entry, job)):
            quotations[id_].append(quotation)
            first_files.setdefault(id_, file)
    ids = filter(job.wants, first_files)
    return job.each(ids, lambda id_: read_source(job, id_, first_files[id_], quotations[id_]))


def _read_row(place: str, line: str, job: Job) -> tuple[str, Quotation]:
    row = _FORMS[0].fullmatch(line.strip()) or _FORMS[1].fullmatch(line.strip())
    if row is None:
        raise FormatError(
            f"{place}: {quote(line)} is not a KBP row. Its columns are run, mention id, text, "
            "document:start-end, link, type, NAM or NOM, and confidence."
        )
    extent = int(row["start"]), job.options.exclusive_end(int(row["end"]), Ends.INCLUSIVE)
    # KBP marks only the bare name or the head noun, so a mention is its own head.
    kind = LDC_KINDS.get(row["kind"] or "")
    mark = Mark(*extent, row["label"], kind=kind, subtype=row["subtype"], head=extent)
    return row["id"], Quotation(place, mark, row.groupdict().get("text"))
