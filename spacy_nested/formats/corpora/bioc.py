"""BioC, as XML or JSON: a document's passages and sentences each have an offset and a text."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from lxml import etree

from ...inputs.errors import FormatError
from ...inputs.files import File
from ...inputs.json_rows import read_rows
from ..job import Job
from ..markup import parse_xml
from ..record import Record
from ..standoff import Claim, settle

# The text between passages is not in the file. Up to this much of it becomes newlines.
_MAX_GAP = 100


def read_bioc(job: Job) -> Iterator[Record]:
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


def _make_record(file: File, id_: str, document: Any) -> Record:
    place = f"{file}, document {id_}"
    parts = [p for passage in document.passages for p in (passage, *passage.sentences)]
    texts = sorted((part.offset, part.text) for part in parts if part.text)
    text, source_end, starts = "", 0, []
    for offset, piece in texts:
        if offset < source_end and piece in text[source_end - offset :]:
            starts.append(len(text) - (source_end - offset))  # a sentence repeats its passage
            continue
        gap = min(max(offset - source_end, 1 if text else 0), _MAX_GAP)
        starts.append(len(text) + gap)
        text, source_end = text + "\n" * gap + piece, offset + len(piece)
    offsets = [offset for offset, _ in texts]

    def move(location: Any, *, in_bytes: bool) -> tuple[int, int]:
        i = max(bisect_right(offsets, location.offset) - 1, 0)
        first = location.offset - offsets[i]
        edges = [first, first + location.length]
        if in_bytes:
            edges = [len(texts[i][1].encode()[:edge].decode(errors="ignore")) for edge in edges]
        return starts[i] + edges[0], starts[i] + edges[1]

    record = Record(id_, place, text, None)
    annotations = [a for part in (document, *parts) for a in part.annotations]
    located = [annotation for annotation in annotations if annotation.locations]
    record.dropped["No location in the text"] += len(annotations) - len(located)

    def claims(*, in_bytes: bool) -> list[Claim]:
        return [
            Claim(
                f"{place}, annotation {a.id}",
                (a.infons.get("type") or "").strip(),
                [move(location, in_bytes=in_bytes) for location in a.locations],
                a.text if len(a.locations) == 1 else None,
            )
            for a in located
        ]

    # Some BioC libraries count UTF-8 bytes.
    pairs = zip(claims(in_bytes=False), claims(in_bytes=True), strict=True)
    as_bytes = {(claim.place, *claim.pieces): other for claim, other in pairs}
    _, record.mentions, n_repaired = settle(
        [text], claims(in_bytes=False), repair=lambda _, c: [as_bytes[c.place, *c.pieces]]
    )
    record.changed["Offsets converted from UTF-8 bytes"] += n_repaired
    return record
