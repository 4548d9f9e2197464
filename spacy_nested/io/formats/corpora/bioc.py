"""Reads BioC as XML or JSON, in which each passage or sentence has an offset and a text."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from lxml import etree

from ...errors import FormatError
from ...files import File
from ...json_rows import read_rows
from ..job import Job
from ..markup import parse_xml
from ..offsets import RawMention, check_offsets, fits
from ..record import Extent, Record

# The text between passages is not in the file. Up to this much of it becomes newlines.
_MAX_GAP = 100


def read_bioc(job: Job) -> Iterator[Record]:
    """Yield a record for each BioC document, with its passages joined into one text."""
    for file in job.files:
        try:
            for number, document in enumerate(_load(file), start=1):
                yield _make_record(file, str(document.id or f"{file.id}:{number}"), document)
        except FormatError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise FormatError(
                f"{file} is not valid BioC: a required part is missing or malformed ({error!r}). "
                "Check it against the BioC DTD."
            ) from None


def _load(file: File) -> Iterator[Any]:
    from bioc import biocjson, biocxml

    if file.head().lstrip().startswith("<"):
        xml = etree.tostring(parse_xml(file, "collection"), encoding="unicode")
        yield from biocxml.loads(xml).documents
        return
    for row in read_rows(file):
        for document in row.first("documents", "PubTator3").items() or [row]:
            if document["passages"]:
                yield biocjson.fromJSON(_with_defaults(document.data), "BioCDocument")


def _with_defaults(part: dict[str, Any]) -> dict[str, Any]:
    """Fill in the empty lists that writers leave out, which bioc requires. Relations are unread."""
    inner = {k: [_with_defaults(p) for p in part.get(k) or ()] for k in ("passages", "sentences")}
    return {"id": "", "infons": {}, "annotations": [], **part, **inner, "relations": []}


class _Text:
    """The joined text of a document's passages, which moves BioC's offsets into it."""

    def __init__(self, passages: list[Any]) -> None:
        parts = [part for p in passages for part in ([p] if p.text else p.sentences) if part.text]
        self._parts = sorted(parts, key=lambda part: part.offset)
        self._offsets = [part.offset for part in self._parts]
        self._starts: list[int] = []
        pieces: list[str] = []
        length = source_end = 0
        for part in self._parts:
            gap = min(max(part.offset - source_end, 1 if pieces else 0), _MAX_GAP)
            pieces += ["\n" * gap, part.text]
            self._starts.append(length + gap)
            length, source_end = length + gap + len(part.text), part.offset + len(part.text)
        self.text = "".join(pieces)

    def locate(self, location: Any, *, in_bytes: bool = False) -> Extent:
        """Return the extent of a BioC location in the joined text."""
        i = max(bisect_right(self._offsets, location.offset) - 1, 0)
        first = location.offset - self._offsets[i]
        edges = [first, first + location.length]
        if in_bytes:
            data = self._parts[i].text.encode()
            edges = [len(data[:edge].decode(errors="ignore")) for edge in edges]
        return self._starts[i] + edges[0], self._starts[i] + edges[1]


def _make_record(file: File, id_: str, document: Any) -> Record:
    text = _Text(document.passages)
    record = Record(id_, f"{file}, document {id_}", text.text, None)
    record.mentions = []
    parts = [part for passage in document.passages for part in (passage, *passage.sentences)]
    for annotation in (a for part in (document, *parts) for a in part.annotations):
        if not annotation.locations:
            record.dropped["No location in the text"] += 1
            continue
        raw = RawMention(
            f"{record.place}, annotation {annotation.id}",
            (annotation.infons.get("type") or "").strip(),
            [text.locate(location) for location in annotation.locations],
            annotation.text if len(annotation.locations) == 1 else None,
        )
        if not fits(text.text, raw):
            # Some BioC libraries count UTF-8 bytes.
            pieces = [text.locate(location, in_bytes=True) for location in annotation.locations]
            if raw.quoted and fits(text.text, other := raw._replace(pieces=pieces)):
                record.changed["Offsets converted from UTF-8 bytes"] += 1
                raw = other
        record.mentions += check_offsets([text.text], [raw])[1]
    return record
