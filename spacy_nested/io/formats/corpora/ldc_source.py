"""Turns the news and forum documents that Rich ERE and KBP annotate into plain text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from ...errors import FormatError
from ...files import File, base_name
from ..job import Job
from ..markup import TAG, Edit, find_escapes, plain, rewrite
from ..offsets import RawMention, check_offsets, list_text_forms, remove_white_space
from ..record import Record

_SUFFIXES = (".xml", ".mpdf.xml", ".cmp.txt", ".txt")
_DECLARATION = re.compile(r"\A<\?xml[^>]*>\s*")
_AUTHOR = re.compile(r'author="([^"]*)"')
_QUOTE = re.compile(r"<(/?)quote\b[^<>]*>", re.IGNORECASE)


def read_source(
    job: Job, id_: str, annotations: File, raw_mentions: Sequence[RawMention]
) -> Record:
    """Read the document from whichever version of its source the offsets fit."""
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
    text, mentions, n_repaired = check_offsets(
        _forms(sources), raw_mentions, normalize=plain, repair=_shift
    )
    record = Record(base_name(id_), str(annotations), text, mentions)
    record.changed["Off by one character, and moved"] += n_repaired
    _remove_bare_quotes(record)
    rewrite(record, _tag_edits(record.text))
    rewrite(record, find_escapes(record.text))
    kept = [m for m in record.mentions or () if remove_white_space(record.text[m.start : m.end])]
    record.dropped["Inside a tag, other than as its author"] += len(mentions) - len(kept)
    record.mentions = kept
    return record


def _forms(sources: Sequence[File]) -> Iterator[str]:
    """Yield each text that the offsets may count: all of a file first, and its text alone last."""
    texts = [text for file in sources for text in list_text_forms(file)]
    yield from texts
    yield from (_DECLARATION.sub("", text) for text in texts)
    yield from (TAG.sub("", text) for text in texts)


def _shift(text: str, raw: RawMention) -> Iterator[RawMention]:
    """Propose the mention one character later and one earlier, if it quotes its text."""
    ((start, end),) = raw.pieces
    for step in (1, -1) if raw.quoted else ():
        yield raw._replace(pieces=[(start + step, end + step)])


def _remove_bare_quotes(record: Record) -> None:
    """Cut the quoted posts that have no mention, since some releases leave them unannotated."""
    starts = sorted(mention.start for mention in record.mentions or ())
    edits, opened = [], []
    for tag in _QUOTE.finditer(record.text):
        if not tag[1] and not tag[0].endswith("/>"):
            opened.append(tag.start())
        elif tag[1] and opened:
            start = opened.pop()
            if not opened and bisect_left(starts, start) == bisect_left(starts, tag.end()):
                edits.append((start, tag.end(), "\n"))
    record.notes["Characters cut in quoted posts that have no mention"] += sum(
        end - start for start, end, _ in edits
    )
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
