"""Reads files with a word on each row, followed by BIO, BIOES or BILOU tags."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...errors import FormatError, quote
from ...files import File
from ..job import Job
from ..record import Record
from ..tags import TAGS, decode_tags
from .column_table import Row, read_column_rows
from .sentences import Sentence, group_sentences

# CoNLL-2003 has a column of syntactic chunks, which are written as mentions are.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


class _Layout(NamedTuple):
    """The shape of most rows of a file."""

    n_leading: int  # the number of cells before the tags
    width: int
    is_numbered: bool
    has_chunks: bool
    is_layered: bool


def read_columns(job: Job) -> Iterator[Record]:
    """Yield the documents of column files. Tags may be layered, ragged, or joined by "|"."""
    for file in job.files:
        notes: Counter[str] = Counter()
        rows = read_column_rows(file, job.options.layer, notes)
        sentences = list(_read_sentences(file, rows))
        for sentence in sentences[:1]:
            sentence.notes.update(notes)
        yield from group_sentences(file, sentences, alone=job.alone, id_=job.id_of(file))


def _count_leading(row: Row) -> int:
    """Count the cells before the tags. The first is never a tag, since "O" is a word too."""
    n = len(row.cells)
    while n > 1 and TAGS.fullmatch(row.cells[n - 1]):
        n -= 1
    return n


def _find_layout(rows: Sequence[Row]) -> _Layout:
    counts = Counter(n for row in rows if (n := _count_leading(row)) < len(row.cells))
    n_leading = max(counts, key=counts.__getitem__, default=1)
    widths = Counter(len(row.cells) for row in rows)
    numbers = [row for row in rows if re.fullmatch(r"\d[\d.-]*", row.cells[0])]
    chunks = {tag[2:] for row in rows for tag in row.cells[2:-1][:1]} - {""}
    is_joined = any("|" in cell for row in rows for cell in row.cells[n_leading:])
    return _Layout(
        n_leading,
        width=max(widths, key=lambda n: (widths[n], -n), default=0),
        is_numbered=n_leading > 1 and len(numbers) > 0.75 * len(rows),
        has_chunks=n_leading == 2 and "NP" in chunks and chunks <= _CHUNKS,
        is_layered=len(widths) == 1 and not is_joined,
    )


def _read_sentences(file: File, rows: list[Row]) -> Iterator[Sentence]:
    tokens = [row for row in rows if row.is_token]
    if len([row for row in tokens if TAGS.fullmatch(row.cells[0])]) > max(len(tokens) / 2, 2):
        raise FormatError(
            f"{file}: most rows start with a tag, and not a word. Put the words first, or call "
            "their column 'word' in a header."
        )
    layout = _find_layout(tokens)
    is_marked = any(row.cells[:1] == ["-DOCSTART-"] for row in rows)
    document = f"{file.id}:1" if is_marked else None
    finished: set[str | None] = set()
    pending: list[Row] = []
    for row in [*rows, Row("", [])]:
        is_docstart = row.cells[:1] == ["-DOCSTART-"]
        if pending and (is_docstart or _starts_sentence(pending[-1], row)):
            yield _make_sentence(pending, layout, document)
            finished.add(document)
            pending = []
        document = f"{file.id}:{len(finished) + 1}" if is_docstart else row.document or document
        if is_docstart or not row.cells:
            continue
        if _count_leading(row) <= layout.n_leading < len(row.cells):
            _check_complete(row, layout)
            pending.append(row)
        elif row.is_token:
            raise FormatError(
                f"{row.place}: {quote(' '.join(row.cells))} should have tags such as O, B-PER or "
                f"I-PER from column {layout.n_leading + 1} on, as the other rows do. Correct it."
            )


def _starts_sentence(previous: Row, row: Row) -> bool:
    """Tell whether a sentence ends before this row. HIPE's automatic ends can cut a mention."""
    if not row.cells or row.starts_sentence:
        return True
    return "EndOfSentence" in previous.flags and not any(c.startswith("I-") for c in row.cells[1:])


def _check_complete(row: Row, layout: _Layout) -> None:
    """Refuse a short row whose first tag would be taken for its word or part of speech."""
    cell = row.cells[layout.n_leading - 1]
    if len(row.cells) < layout.width and cell != "_" and TAGS.fullmatch(cell):
        raise FormatError(
            f"{row.place}: {quote(' '.join(row.cells))} lacks a word or another column before its "
            "tags. Fill it in, or remove the row."
        )


def _make_sentence(rows: Sequence[Row], layout: _Layout, document: str | None) -> Sentence:
    """Read a sentence. A cell after the word, or after its lemma, is its part of speech."""
    leading = [row.cells[1 if layout.is_numbered else 0 : layout.n_leading] for row in rows]
    pos_tags = [cells[-1] for cells in leading] if len(leading[0]) in (2, 3) else None
    sentence = Sentence(rows[0].place, [cells[0] for cells in leading], pos_tags, document)
    sentence.unspaced = {i for i, row in enumerate(rows) if "NoSpaceAfter" in row.flags}
    first_tag = layout.n_leading
    if layout.has_chunks:
        sentence.notes["Rows whose tag for a syntactic chunk was not read"] += len(rows)
        first_tag += 1
    tags = ["|".join(row.cells[first_tag:]).split("|") for row in rows]
    decode_tags(sentence, tags, layered=layout.is_layered)
    return sentence
