"""Reads Rich ERE, whose offsets count the characters of a source document with its tags."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...files import File
from ..job import Job
from ..markup import Element, attribute, offset, parse_xml, place_of
from ..offsets import RawMention
from ..record import LDC_KINDS, Record
from .ldc_source import read_source

_FILLERS = {"weapon": "WEA", "vehicle": "VEH"}


def read_ere(job: Job) -> Iterator[Record]:
    """Make one record of each source, which can have several annotation files."""
    parts: dict[str, list[tuple[File, list[RawMention]]]] = defaultdict(list)
    dropped: dict[str, Counter[str]] = defaultdict(Counter)
    for file in job.files:
        root = parse_xml(file, "deft_ere")
        id_ = attribute(file, root, "doc_id")
        if job.wants(id_):
            parts[id_].append((file, list(_parse(file, root, job.options.heads, dropped[id_]))))
    for id_, annotated in parts.items():
        raw_mentions = [raw for _, some in annotated for raw in some]
        record = read_source(job, id_, annotated[0][0], raw_mentions)
        record.dropped.update(dropped[id_])
        yield record


def _parse(file: File, root: Element, heads: bool, dropped: Counter[str]) -> Iterator[RawMention]:
    def read_mention(
        label: str, element: Element, quoted: str | None, kind: str | None = None
    ) -> RawMention:
        start = offset(file, element, "offset")
        extent = start, start + offset(file, element, "length")
        return RawMention(place_of(file, element), label, [extent], quoted, kind)

    for entity in root.iterfind("entities/entity"):
        label = attribute(file, entity, "type")
        for mention in entity.iterfind("entity_mention"):
            # Only nominal mentions have a head. A name or a pronoun is its own.
            head = mention.find("nom_head") if heads else None
            kind = LDC_KINDS.get(mention.get("noun_type", ""))
            if head is None:
                yield read_mention(label, mention, mention.findtext("mention_text"), kind)
            else:
                yield read_mention(label, head, head.text, kind)
    for filler in root.iterfind("fillers/filler"):
        if (type_ := attribute(file, filler, "type").lower()) in _FILLERS:
            yield read_mention(_FILLERS[type_], filler, filler.text)
        else:
            dropped["Fillers other than weapons and vehicles"] += 1
