"""Finds the words and tags in a column file, under a header and among other columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...errors import FormatError, quote
from ...files import File
from ..tags import TAGS
from .column_cells import Splitter, choose_splitter, has_tag, split_at_white_space

_WORD_NAMES = re.compile(r"(tokens?|words?|form|text)", re.IGNORECASE)
_POS_NAMES = re.compile(r"[ux]?pos([ _-]?tags?)?", re.IGNORECASE)
_SENTENCE_NAMES = re.compile(r"sent(ence)?[ _-]?(#|id|idx|index|no|num|number)?", re.IGNORECASE)
_DOCUMENT_NAMES = re.compile(r"doc(ument)?[ _-]?(#|id|name|no)?", re.IGNORECASE)
_DOCUMENT_COMMENT = re.compile(r"#\s*(?:\w+:)?(?:document_id|doc_id|newdoc id)\s*=\s*(.*\S)")
_MAX_TITLE_ROWS = 5


@dataclass
class Row:
    """One line of a column file, split into cells."""

    place: str
    cells: list[str]  # none on a blank line
    document: str | None = None  # the id of the document that starts here
    starts_sentence: bool = False
    flags: list[str] = field(default_factory=list)  # HIPE's, such as NoSpaceAfter

    @property
    def is_token(self) -> bool:
        return bool(self.cells) and not self.cells[0].startswith(("#", "-DOCSTART-"))


def read_column_rows(file: File, layer: str | None, notes: Counter[str]) -> list[Row]:
    """Return rows in which the tags come last. `layer` names the only columns of tags to read."""
    lines = list(file.lines())
    split = choose_splitter([line for _, line in lines])
    rows = [_make_row(place, line, split) for place, line in lines]
    header = _remove_header(rows, notes)
    tokens = [row for row in rows if row.is_token or has_tag(row.cells)]
    columns: dict[int, list[str]] = defaultdict(list)
    for row in tokens:
        for i, cell in enumerate(row.cells):
            columns[i].append(cell)
    word = _find_column(header, _WORD_NAMES)
    tagged = [i for i, column in columns.items() if i != (word or 0) and _holds_tags(column)]
    if not tagged:
        return rows
    leading = list(range(tagged[0]))
    if word is not None:
        pos = _find_column(header, _POS_NAMES)
        leading = [word] if pos is None else [word, pos]
    # In a ragged file, a column that few rows reach holds tags, even if they are broken.
    full = {i for i, column in columns.items() if i < len(header) or 2 * len(column) > len(tokens)}
    after = [i for i in columns if i > tagged[0] and i not in leading]
    others = [i for i in after if i in full and i not in tagged]
    unread = [i for i in others if set(columns[i]) - {"", "_"}]
    notes["Columns after the tags, which were not read"] += len(unread)
    tags = [tagged[0], *(i for i in after if i not in others)]
    if layer and header:
        tags = _find_layers(file, header, tagged, layer)
    _mark_starts(tokens, header)
    blank_tag = "O" if header or split is not split_at_white_space else ""
    for row in tokens:
        cells = dict(enumerate(row.cells))
        row.flags = [flag for i in others for flag in cells.get(i, "").split("|")]
        picked = [cells.get(i) for i in leading] + [
            cells[i] or blank_tag for i in tags if i in cells
        ]
        row.cells = [cell for cell in picked if cell]
    return rows


def _make_row(place: str, line: str, split: Splitter) -> Row:
    if comment := _DOCUMENT_COMMENT.match(line):
        return Row(place, [], document=comment[1])
    cells = split(line)
    if len(cells) == 1 and line.startswith('"') and line.count('"') == 1:
        raise FormatError(f"{place}: a quoted cell is not closed on its line. Join its lines.")
    return Row(place, cells if any(cells) else [])


def _remove_header(rows: list[Row], notes: Counter[str]) -> list[str]:
    """Return the header, if any, and blank out its row, its repeats and any title above it."""
    first = next((i for i, row in enumerate(rows) if has_tag(row.cells)), 0)
    above = [row for row in rows[:first] if row.is_token]
    labels = {cell[2:] for row in rows for cell in row.cells[1:] if TAGS.fullmatch(cell)} - {""}
    # A row such as "Lyon GPE" is no header, but a word with a broken tag.
    is_data = bool(above) and bool((labels | {"_"}) & set(above[-1].cells[1:]))
    is_named = bool(above) and any(map(_WORD_NAMES.fullmatch, above[-1].cells))
    if not above or len(above) > _MAX_TITLE_ROWS or (is_data and not is_named):
        return []
    example = quote(" ".join(above[0].cells))
    notes[f"Rows read as a title or header, such as {example}"] += len(above)
    header = above[-1].cells
    for row in [*above, *(row for row in rows if row.cells == header)]:
        row.cells = []
    return header if len(list(filter(None, header))) > 1 else []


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


def _mark_starts(rows: Sequence[Row], header: list[str]) -> None:
    """Mark where a column of sentence or document ids takes a new value."""
    for names in (_SENTENCE_NAMES, _DOCUMENT_NAMES):
        column, current = _find_column(header, names), ""
        for row in rows if column is not None else ():
            if (value := "".join(row.cells[column:][:1])) and value != current:
                row.starts_sentence, current = True, value
                row.document = value if names is _DOCUMENT_NAMES else row.document
