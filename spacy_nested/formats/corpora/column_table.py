"""Finds the words and tags in a column file, under a header and among other columns."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ...inputs.errors import FormatError, quote
from ...inputs.files import File
from ..tags import TAGS

_WORD_NAMES = re.compile(r"(tokens?|words?|form|text)", re.IGNORECASE)
_POS_NAMES = re.compile(r"[ux]?pos([ _-]?tags?)?", re.IGNORECASE)
_SENTENCE_NAMES = re.compile(r"sent(ence)?[ _-]?(#|id|idx|index|no|num|number)?", re.IGNORECASE)
_DOCUMENT_NAMES = re.compile(r"doc(ument)?[ _-]?(#|id|name|no)?", re.IGNORECASE)
_DOCUMENT_COMMENT = re.compile(r"#\s*(?:\w+:)?(?:document_id|doc_id|newdoc id)\s*=\s*(.*\S)")
_MAX_TITLE_ROWS = 5


@dataclass
class Row:
    place: str
    cells: list[str]  # none on a blank line
    document: str | None = None  # the id of the document that starts here
    starts_sentence: bool = False
    flags: list[str] = field(default_factory=list)  # HIPE's, such as NoSpaceAfter

    @property
    def is_token(self) -> bool:
        return bool(self.cells) and not self.cells[0].startswith(("#", "-DOCSTART-"))


def has_tag(cells: Sequence[str]) -> bool:
    return any(cell != "_" and TAGS.fullmatch(cell) for cell in cells[1:])


def choose_splitter(lines: Sequence[str]) -> Callable[[str], list[str]]:
    """Choose white space, commas or semicolons, by which sets off tags in the most lines."""
    splitters = [_split_at_white_space, _splitter(","), _splitter(";")]
    counts = [len([line for line in lines[:1000] if has_tag(split(line))]) for split in splitters]
    return splitters[counts.index(max(counts))]


def read_column_rows(file: File, layer: str | None, notes: Counter[str]) -> list[Row]:
    """Give rows in which the tags come last. `layer` names the only columns of tags to read."""
    lines = list(file.lines())
    split = choose_splitter([line for _, line in lines])
    rows = [Row(place, cells if any(cells := split(line)) else []) for place, line in lines]
    for row, (_, line) in zip(rows, lines, strict=True):
        if comment := _DOCUMENT_COMMENT.match(line):
            row.cells, row.document = [], comment[1]
    header, rows = _remove_header(rows, notes)
    tokens = [row for row in rows if row.is_token or has_tag(row.cells)]
    width = max((len(row.cells) for row in tokens), default=0)
    columns: list[list[str]] = [[] for _ in range(width)]
    for row in tokens:
        for column, cell in zip(columns, row.cells, strict=False):
            column.append(cell)
    tagged = [i for i in range(1, width) if _holds_tags(columns[i])]
    others = [
        i
        for i in range(tagged[0] if tagged else width, width)
        if i not in tagged and (i < len(header) or 2 * len(columns[i]) > len(tokens))
    ]
    notes["Columns after the tags, which were not read"] += len(
        [i for i in others if set(columns[i]) - {"", "_"}]
    )
    if layer and header:
        others += [i for i in tagged if i not in _find_layers(file, header, tagged, layer)]
    if tagged:
        _mark_starts(tokens, header)
        leading = _leading_columns(header, tagged[0])
        is_spreadsheet = bool(header) or split is not _split_at_white_space
        for row in tokens:
            _rearrange(row, leading, tagged[0], others, blank_is_outside=is_spreadsheet)
    return rows


def _split_at_white_space(line: str) -> list[str]:
    """Split at tabs, between which a word or a label may hold spaces, or else at spaces too."""
    cells = [cell.strip(" ") for cell in line.lstrip(" \t").split("\t")]
    if len(cells) > 1 and not any(has_tag(cell.split(" ")) for cell in cells):
        return cells
    return re.findall(r"[^ \t]+", line) if line.strip() else []


def _splitter(separator: str) -> Callable[[str], list[str]]:
    def split(line: str) -> list[str]:
        if '"' not in line or len(line) > csv.field_size_limit():
            return [cell.strip() for cell in line.split(separator)]
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    return split


def _remove_header(rows: list[Row], notes: Counter[str]) -> tuple[list[str], list[Row]]:
    """Take out the header, its repeats, and any title above it."""
    first = next((i for i, row in enumerate(rows) if has_tag(row.cells)), 0)
    above = [row for row in rows[:first] if row.is_token]
    labels = {cell[2:] for row in rows for cell in row.cells[1:] if TAGS.fullmatch(cell)} - {""}
    # A row such as "Lyon GPE" is no header, but a word with a broken tag.
    is_data = bool(above) and bool((labels | {"_"}) & set(above[-1].cells[1:]))
    is_named = bool(above) and any(map(_WORD_NAMES.fullmatch, above[-1].cells))
    if not above or len(above) > _MAX_TITLE_ROWS or (is_data and not is_named):
        return [], rows
    notes[f"Rows read as a title or header, such as {quote(' '.join(above[0].cells))}"] += len(
        above
    )
    header = above[-1].cells
    for row in [*above, *(row for row in rows if row.cells == header)]:
        row.cells = []
    return header if len(list(filter(None, header))) > 1 else [], rows


def _holds_tags(column: Sequence[str]) -> bool:
    filled = [cell for cell in column if cell not in ("", "_")]
    return 2 * len(list(filter(TAGS.fullmatch, filled))) > len(filled)


def _find_layers(file: File, header: list[str], tagged: list[int], layer: str) -> list[int]:
    named = {header[i].casefold(): i for i in tagged if i < len(header)}
    wanted = [name.strip().casefold() for name in layer.split(",")]
    if not set(wanted) <= set(named):
        names = ", ".join(header[i] for i in named.values())
        raise FormatError(f"{file}: choose the columns of tags with --layer, from {names}.")
    return [named[name] for name in wanted]


def _find_column(header: Sequence[str], names: re.Pattern[str]) -> int | None:
    return next((i for i, name in enumerate(header) if names.fullmatch(name)), None)


def _leading_columns(header: list[str], first_tag: int) -> list[int]:
    """List the columns to keep before the tags. A header may name the word's and its POS tag's."""
    word, pos = (_find_column(header[:first_tag], names) for names in (_WORD_NAMES, _POS_NAMES))
    if word is None:
        return list(range(first_tag))
    return [word] if pos is None else [word, pos]


def _mark_starts(rows: Sequence[Row], header: list[str]) -> None:
    """Mark where a column of sentence or document ids takes a new value."""
    for names in (_SENTENCE_NAMES, _DOCUMENT_NAMES):
        column, current = _find_column(header, names), ""
        for row in rows if column is not None else ():
            if (value := "".join(row.cells[column:][:1])) and value != current:
                row.starts_sentence, current = True, value
                row.document = value if names is _DOCUMENT_NAMES else row.document


def _rearrange(
    row: Row, leading: list[int], first_tag: int, others: list[int], *, blank_is_outside: bool
) -> None:
    cells = row.cells
    row.flags = [flag for i in others if i < len(cells) for flag in cells[i].split("|")]
    tags = [cell for i, cell in enumerate(cells) if i >= first_tag and i not in others]
    if blank_is_outside:
        tags = [tag or "O" for tag in tags]
    row.cells = [cell for cell in (*(cells[i] for i in leading if i < len(cells)), *tags) if cell]
