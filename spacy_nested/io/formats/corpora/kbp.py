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
ROW = re.compile("|".join(re.sub(r"\?P<\w+>", "", form.pattern) for form in _FORMS))


def read(job: Job) -> Iterator[Record]:
    """Yield a record for each source document that the rows refer to."""
    quotations: dict[str, list[Quotation]] = defaultdict(list)
    first_files: dict[str, File] = {}
    for file in job.files:
        for place, line in file.lines():
            if not line.strip() or line.startswith("#"):
                continue
            row = _FORMS[0].fullmatch(line.strip()) or _FORMS[1].fullmatch(line.strip())
            if row is None:
                raise FormatError(
                    f"{place}: {quote(line)} is not a KBP row. Its columns are run, mention id, "
                    "text, document:start-end, link, type, NAM or NOM, and confidence."
                )
            end = job.options.exclusive_end(int(row["end"]), Ends.INCLUSIVE)
            mark = Mark(int(row["start"]), end, row["label"], kind=LDC_KINDS.get(row["kind"] or ""))
            quotations[row["id"]].append(Quotation(place, mark, row.groupdict().get("text")))
            first_files.setdefault(row["id"], file)
    for id_ in filter(job.wants, first_files):
        yield read_source(job, id_, first_files[id_], quotations[id_])
