"""A word on each row, followed by BIO, BIOES or BILOU tags: in layers, ragged, or joined by "|"."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...inputs.errors import FormatError, quote
from ...inputs.files import File
from ..job import Job
from ..record import MAX_DEPTH, Record, too_deep
from ..tokenized import Sentence, group_sentences

_TAG = r"(?:O|_|[BIMELSU]-[^|]+)"
TAGS = re.compile(rf"{_TAG}(?:\|{_TAG})*")
# CoNLL-2003 has a column of syntactic chunks, which are written as mentions are.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


class _Row(NamedTuple):
    place: str
    fields: list[str]  # none on a blank line

    @property
    def n_leading(self) -> int:
        """The number of fields before the tags. The first is never one: "O" is a word too."""
        n = len(self.fields)
        while n > 1 and TAGS.fullmatch(self.fields[n - 1]):
            n -= 1
        return n


class _Open(NamedTuple):
    label: str
    start: int
    column: int


def split_row(line: str) -> list[str]:
    """Between tabs, a word or a label may hold spaces, unless they set off a tag."""
    fields = [field.strip(" ") for field in line.strip(" \t").split("\t")]
    if len(fields) > 1 and not any(
        TAGS.fullmatch(part) for field in fields[1:] for part in field.split(" ")[1:]
    ):
        return [field for field in fields if field]
    return re.findall(r"[^ \t]+", line) if line.strip() else []


def read_columns(job: Job) -> Iterator[Record]:
    for file in job.files:
        yield from group_sentences(file, _read_sentences(file), alone=job.alone)


def _read_sentences(file: File) -> Iterator[Sentence]:
    rows = [_Row(place, split_row(line)) for place, line in file.lines()]
    plain = [r for r in rows if r.fields and not r.fields[0].startswith(("#", "-DOCSTART-"))]
    counts = Counter(row.n_leading for row in plain if row.n_leading < len(row.fields))
    n_leading = max(counts, key=counts.__getitem__, default=1)
    widths = Counter(len(row.fields) for row in plain)
    width = max(widths, key=lambda n: (widths[n], -n), default=0)
    n_numbers = sum(bool(re.fullmatch(r"\d[\d.-]*", row.fields[0])) for row in plain)
    numbered = n_leading > 1 and n_numbers > 0.75 * len(plain)
    has_chunks = n_leading == 2 and _are_chunks([row.fields[2:-1][:1] for row in plain])
    layered = len(widths) == 1 and not any(
        "|" in field for row in plain for field in row.fields[n_leading:]
    )
    n_documents = int(any(row.fields[:1] == ["-DOCSTART-"] for row in rows))

    pending: list[_Row] = []
    used = False
    for row in [*rows, _Row("", [])]:
        starts_document = row.fields[:1] == ["-DOCSTART-"]
        if row.fields and not starts_document:
            if row.n_leading <= n_leading < len(row.fields):
                _check_complete(row, n_leading, width)
                pending.append(row)
            elif not row.fields[0].startswith("#"):
                raise FormatError(
                    f"{row.place}: {quote(' '.join(row.fields))} should have tags such as O, B-PER "
                    f"or I-PER from column {n_leading + 1} on, as the other rows do. Correct it."
                )
        elif pending:
            sentence = _read_words(pending, slice(numbered, n_leading))
            sentence.document = f"{file.id}:{n_documents}" if n_documents else None
            sentence.notes["rows had a tag for a syntactic chunk, which was not read"] += (
                has_chunks * len(pending)
            )
            tags = ["|".join(r.fields[n_leading + has_chunks :]).split("|") for r in pending]
            _decode(sentence, tags, layered=layered)
            yield sentence
            pending, used = [], True
        if starts_document and used:
            n_documents, used = n_documents + 1, False


def _check_complete(row: _Row, n_leading: int, width: int) -> None:
    """A short row lacks a field if its first tag would be taken for its word or part of speech."""
    field = row.fields[n_leading - 1]
    if len(row.fields) < width and field != "_" and TAGS.fullmatch(field):
        raise FormatError(
            f"{row.place}: {quote(' '.join(row.fields))} lacks a word or another column before its "
            "tags. Fill it in, or remove the row."
        )


def _are_chunks(column: Sequence[list[str]]) -> bool:
    labels = {tag[2:] for tags in column for tag in tags} - {""}
    return "NP" in labels and labels <= _CHUNKS


def _read_words(rows: Sequence[_Row], leading: slice) -> Sentence:
    """The word comes first. A second field, or a third after the lemma, is its part of speech."""
    fields = [row.fields[leading] for row in rows]
    tags = [f[-1] for f in fields] if len(fields[0]) in (2, 3) else None
    return Sentence(rows[0].place, [f[0] for f in fields], tags)


def _decode(sentence: Sentence, rows: Sequence[list[str]], *, layered: bool) -> None:
    """A tag continues the open mention of its label: in its layer, or else the outermost."""
    opened: list[_Open] = []
    for i, row in enumerate([*rows, []]):
        if len(row) > MAX_DEPTH:
            raise too_deep(sentence.place)
        tags = [(column, tag[0], tag[2:]) for column, tag in enumerate(row) if len(tag) > 1]
        continued: dict[int, _Open] = {}
        for same_layer in (True, False) if layered else (False,):
            for column, kind, label in tags:
                if kind in "IMEL" and column not in continued:
                    for mention in opened:
                        if mention.label == label and (mention.column == column or not same_layer):
                            continued[column] = mention
                            opened.remove(mention)
                            break
        for mention in opened:
            sentence.add(sentence.place, mention.label, [(mention.start, i)])
        opened = []
        for column, kind, label in tags:
            if kind in "IMEL" and column not in continued:
                sentence.changed["had no B- tag, and started at their first word"] += 1
            start = continued[column].start if column in continued else i
            if kind in "ELSU":
                sentence.add(sentence.place, label, [(start, i + 1)])
            else:
                opened.append(_Open(label, start, column))
        opened.sort(key=lambda mention: mention.start)
