"""Reads PubTator, which has a title line, an abstract line, and a row for each mention."""

import re
from collections.abc import Iterator

from ....spans.mentions import Mark
from ...errors import FormatError, quote
from ...files import File
from ..offsets import Quotation, add_mentions
from ..record import Job, Record

PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)")
_MENTION = re.compile(r"([^\t]+)\t(\d{1,12})\t(\d{1,12})\t([^\t]*)\t([^\t]+)(?:\t.*)?")
_RELATION = re.compile(r"[^\t]+\t[^\t\d][^\t]*(\t[^\t]*){2,3}")


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield a record for each article, with its title and abstract as one text."""
    articles: list[list[tuple[str, str]]] = []
    for place, line in file.lines():
        if line.strip() and not line.lstrip().startswith("#"):
            if not articles or re.match(r"\s*[^\s|]+\|t\|", line):
                articles.append([])
            articles[-1].append((place, line.lstrip()))
    yield from map(_read_article, articles)


def _read_article(lines: list[tuple[str, str]]) -> Record:
    """Read an article. One character, here a newline, stands between title and abstract."""
    # bioc's reader takes a mention without a concept id for a relation, and trims the title.
    record, quotations = Record(lines[0][1].partition("|")[0], lines[0][0]), []
    for place, line in lines:
        passage, mention = PASSAGE.fullmatch(line), _MENTION.fullmatch(line.rstrip())
        if passage and passage[1] == record.id:
            record.text += f"\n{passage[3]}" if passage[2] == "a" and passage[3] else passage[3]
        elif mention and mention[1] == record.id:
            mark = Mark(int(mention[2]), int(mention[3]), mention[5])
            quotations.append(Quotation(place, mark, mention[4]))
        elif not (line.startswith(f"{record.id}\t") and _RELATION.fullmatch(line.rstrip())):
            raise FormatError(
                f"{place}: {quote(line)} is not a PubTator line of the document above it. After "
                "'ID|t|title' and 'ID|a|abstract', write 'ID<tab>start<tab>end<tab>text<tab>type'."
            )
    # White space after the title counts in PubTator's own files, but an editor may add it.
    trimmed = "\n".join(part.rstrip() for part in record.text.split("\n"))
    add_mentions(record, quotations, texts=[record.text, trimmed])
    return record
