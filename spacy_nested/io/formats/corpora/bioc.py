"""Reads BioC as XML or JSON, in which each passage or sentence has an offset and a text."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from ....spans.mentions import Extent
from ...errors import FormatError
from ...files import File
from ...json_rows import read_rows
from ..markup import read_xml
from ..offsets import Quotation, add_mentions, fits
from ..record import Job, Record, mark_over

KEYS = [{"documents", "source"}, {"passages", "infons"}, {"PubTator3"}]
# The text between passages is not in the file. Up to this much of it becomes newlines.
_MAX_GAP = 100


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield a record for each BioC document, with its passages joined into one text."""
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
        yield from biocxml.loads(read_xml(file, "collection")).documents
        return
    for row in read_rows(file):
        for document in row.first("documents", "PubTator3").items() or [row]:
            if document["passages"]:
                yield biocjson.fromJSON(_with_defaults(document.data), "BioCDocument")


def _with_defaults(part: dict[str, Any]) -> dict[str, Any]:
    """Fill in the empty lists that writers leave out, which bioc requires. Relations are unread."""
    inner = {k: [_with_defaults(p) for p in part.get(k) or ()] for k in ("passages", "sentences")}
    return {"id": "", "infons": {}, "annotations": [], **part, **inner, "relations": []}


def _make_record(file: File, id_: str, document: Any) -> Record:
    record = Record(id_, f"{file}, document {id_}")
    parts = [part for p in document.passages for part in ([p] if p.text else p.sentences)]
    parts = sorted((part for part in parts if part.text), key=lambda part: part.offset)
    starts, source_end = [], 0
    for part in parts:
        gap = min(max(part.offset - source_end, 1 if record.text else 0), _MAX_GAP)
        starts.append(len(record.text) + gap)
        record.text += "\n" * gap + part.text
        source_end = part.offset + len(part.text)

    def locate(location: Any, in_bytes: bool) -> Extent:
        """Return the extent of a BioC location in the joined text."""
        i = max(bisect_right(parts, location.offset, key=lambda part: part.offset) - 1, 0)
        edges = [location.offset - parts[i].offset + step for step in (0, location.length)]
        if in_bytes:
            edges = [len(parts[i].text.encode()[:edge].decode(errors="ignore")) for edge in edges]
        return starts[i] + edges[0], starts[i] + edges[1]

    def quotation(annotation: Any, *, in_bytes: bool) -> Quotation:
        pieces = [locate(location, in_bytes) for location in annotation.locations]
        mark = mark_over(pieces, (annotation.infons.get("type") or "").strip())
        quoted = annotation.text if len(pieces) == 1 else None
        return Quotation(f"{record.place}, annotation {annotation.id}", mark, quoted, pieces)

    holders = [part for passage in document.passages for part in (passage, *passage.sentences)]
    for annotation in (a for part in (document, *holders) for a in part.annotations):
        if not annotation.locations:
            record.dropped["No location in the text"] += 1
            continue
        # Some BioC libraries count UTF-8 bytes.
        given, other = (quotation(annotation, in_bytes=in_bytes) for in_bytes in (False, True))
        in_bytes = not fits(record.text, given) and bool(given.text) and fits(record.text, other)
        record.changed["Offsets converted from UTF-8 bytes"] += in_bytes
        add_mentions(record, [other if in_bytes else given])
    return record
