"""Reads Rich ERE, whose offsets count the characters of a news or forum document with its tags."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ....spans.mentions import Mark
from ...errors import FormatError
from ...files import File, base_name
from ..markup import TAG, Element, attribute, find_escapes, offset, parse_xml, place_of, plain
from ..offsets import Edit, Quotation, add_mentions, list_text_forms, rewrite
from ..record import LDC_KINDS, Job, Record

_FILLERS = {"weapon": "WEA", "vehicle": "VEH"}
_SUFFIXES = (".xml", ".mpdf.xml", ".cmp.txt", ".txt")
_DECLARATION = re.compile(r"\A<\?xml[^>]*>\s*")
_AUTHOR = re.compile(r'author="([^"]*)"')
_QUOTE = re.compile(r"<(/?)quote\b[^<>]*>", re.IGNORECASE)


def read(job: Job) -> Iterator[Record]:
    """Make one record of each source, which can have several annotation files."""
    parts: dict[str, dict[File, Element]] = defaultdict(dict)
    for file in job.files:
        with job.skipping():
            root = parse_xml(file, "deft_ere")
            parts[attribute(file, root, "doc_id")][file] = root
    for id_ in filter(job.wants, parts):
        with job.skipping():
            given = [q for file, root in parts[id_].items() for q in _parse(file, root, job)]
            kept = [quotation for quotation in given if quotation.mark.label]
            record = read_source(job, id_, next(iter(parts[id_])), kept)
            record.dropped["Fillers other than weapons and vehicles"] += len(given) - len(kept)
            yield record


def _parse(file: File, root: Element, job: Job) -> Iterator[Quotation]:
    """Yield the mentions of entities, and the fillers. A filler of another type has no label."""

    def read_mention(element: Element, label: str, **attributes: Any) -> Quotation:
        start = offset(file, element, "offset")
        mark = Mark(start, start + offset(file, element, "length"), label, **attributes)
        quoted = element.findtext("mention_text") if len(element) else element.text
        return Quotation(place_of(file, element), mark, quoted)

    for entity in root.iterfind("entities/entity"):
        label, subtype = attribute(file, entity, "type"), entity.get("subtype") or None
        for mention in entity.iterfind("entity_mention"):
            kind, given = LDC_KINDS.get(mention.get("noun_type", "")), mention.find("nom_head")
            head = whole = read_mention(mention, label, kind=kind, subtype=subtype)
            # Only nominal mentions give a head. A name or a pronoun is its own.
            if given is not None:
                head = read_mention(given, label, kind=kind, subtype=subtype)
            elif kind not in ("name", "pronoun"):
                yield whole
                continue
            chosen = head if job.options.heads else whole
            mark = chosen.mark._replace(head=(head.mark.start, head.mark.end))
            yield chosen._replace(mark=mark, head_text=head.text)
    for filler in root.iterfind("fillers/filler"):
        yield read_mention(filler, _FILLERS.get(attribute(file, filler, "type").lower(), ""))


def read_source(job: Job, id_: str, annotations: File, quotations: Sequence[Quotation]) -> Record:
    """Read the document as plain text, from whichever version of its source the offsets fit."""
    sources = [
        file
        for name in dict.fromkeys([base_name(id_), annotations.id])
        for file in job.sources.with_id(name)
        if file.name.lower().endswith(_SUFFIXES) and file not in job.files
    ]
    if not sources:
        raise FormatError(
            f"{annotations}: it holds no text, and no input has the document {id_}.xml or "
            f"{id_}.txt. Give the folder of source documents as another input."
        )
    # The offsets may count all of a file, all but its XML declaration, or its text alone.
    whole = [text for file in sources for text in list_text_forms(file)]
    texts = [*whole, *(cut.sub("", text) for cut in (_DECLARATION, TAG) for text in whole)]
    record = Record(base_name(id_), str(annotations))
    n_moved = add_mentions(record, quotations, texts=texts, normalize=plain, repair=_shift)
    record.changed["Off by one character, and moved"] += n_moved
    _remove_bare_quotes(record)
    rewrite(record, _tag_edits(record.text))
    rewrite(record, find_escapes(record.text))
    record.mentions = [m for m in record.mentions if record.text[m.start : m.end].strip()]
    n_inside = len(quotations) - len(record.mentions)
    record.dropped["Inside a tag, other than as its author"] += n_inside
    return record


def _shift(given: Quotation) -> list[Quotation]:
    """Propose the mention one character later and one earlier, if it quotes its text."""
    return [given._replace(mark=given.mark.shift(step)) for step in (1, -1) if given.text]


def _remove_bare_quotes(record: Record) -> None:
    """Cut the quoted posts that have no mention, since some releases leave them unannotated."""
    starts = sorted(mention.start for mention in record.mentions)
    edits, opened = [], []
    for tag in _QUOTE.finditer(record.text):
        if not tag[1] and not tag[0].endswith("/>"):
            opened.append(tag.start())
        elif tag[1] and opened:
            start = opened.pop()
            if not opened and bisect_left(starts, start) == bisect_left(starts, tag.end()):
                edits.append((start, tag.end(), "\n"))
    n_cut = sum(end - start for start, end, _ in edits)
    record.notes["Characters cut in quoted posts that have no mention"] += n_cut
    rewrite(record, edits)


def _tag_edits(text: str) -> Iterator[Edit]:
    """Remove the tags, but keep a post's author as a paragraph, since it is often a mention."""
    for tag in TAG.finditer(text):
        start, end = tag.span()
        if author := _AUTHOR.search(text, start, end):
            yield start, author.start(1), "\n"
            yield author.end(1), end, "\n\n"
        else:
            joins_words = text[start - 1 : start].strip() and text[end : end + 1].strip()
            yield start, end, " " if joins_words else ""
