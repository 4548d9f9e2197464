"""Reads PubTator, which has a title line, an abstract line, and a row for each mention."""

import re
from collections.abc import Iterator

from ...errors import FormatError, quote
from ...files import File
from ..job import Job
from ..offsets import RawMention, check_offsets
from ..record import Record

PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"[^\t]+\t\d{1,12}\t\d{1,12}\t[^\t]*\t[^\t]+(\t.*)?")
_RELATION = re.compile(r"[^\t]+\t[^\t\d][^\t]*(\t[^\t]*){2,3}")


def read_pubtator(job: Job) -> Iterator[Record]:
    """Yield a record for each article, with its title and abstract as one text."""
    for file in job.files:
        for record, raw_mentions in _parse(file):
            # White space after the title counts in PubTator's own files, but an editor may add it.
            trimmed = "\n".join(part.rstrip() for part in record.text.split("\n"))
            record.text, record.mentions, _ = check_offsets([record.text, trimmed], raw_mentions)
            yield record


def _parse(file: File) -> list[tuple[Record, list[RawMention]]]:
    """Read the documents. One character, here a newline, stands between title and abstract."""
    # bioc's own loop takes a mention without a concept id for a relation, and trims the title.
    from bioc.pubtator.decoder import loads_ann

    documents: list[tuple[Record, list[RawMention]]] = []
    for place, line in file.lines():
        passage, row = PASSAGE.fullmatch(line.lstrip()), line.strip()
        id_ = passage[1] if passage else row.partition("\t")[0]
        continues = bool(documents) and documents[-1][0].id == id_
        if passage and passage[2] == "t":
            documents.append((Record(id_, place, passage[3], None), []))
        elif passage and continues:
            documents[-1][0].text += f"\n{passage[3]}" if passage[3] else ""
        elif continues and _MENTION.fullmatch(row):
            mention = loads_ann([*row.split("\t"), ""][:6])
            extent = mention.start, mention.end
            documents[-1][1].append(RawMention(place, mention.type, [extent], mention.text))
        elif row and not row.startswith("#") and not (continues and _RELATION.fullmatch(row)):
            raise FormatError(
                f"{place}: {quote(row)} is not a PubTator line of the document above it. After "
                "'ID|t|title' and 'ID|a|abstract', write 'ID<tab>start<tab>end<tab>text<tab>type'."
            )
    return documents
