"""Splits the lines of a column file into cells, whichever way it was saved."""

import csv
import re
from collections.abc import Callable, Sequence

from ..tags import TAGS

Splitter = Callable[[str], list[str]]

# Between tabs, a spreadsheet quotes only the cells that hold a comma or a quotation mark.
_QUOTED = re.compile(r'"(?=.*[,"].*")((?:[^"]|"")+)"')
_SAMPLE_LINES = 1000


def has_tag(cells: Sequence[str]) -> bool:
    """Tell whether any cell but the first is a tag. The first may be a word such as "O"."""
    return any(cell != "_" and TAGS.fullmatch(cell) for cell in cells[1:])


def choose_splitter(lines: Sequence[str]) -> Splitter:
    """Choose the separator that sets off a tag in the most lines."""

    def count_tagged(split: Splitter) -> int:
        return len([line for line in lines[:_SAMPLE_LINES] if has_tag(split(line))])

    best = max(_as_csv(","), _as_csv(";"), split_at_white_space, _as_csv("\t"), key=count_tagged)
    return best if count_tagged(best) else split_at_white_space


def split_at_white_space(line: str) -> list[str]:
    """Split at tabs, between which a word or a label may hold spaces, or else at spaces too."""
    cells = [cell.strip(" ") for cell in line.lstrip(" \t").split("\t")]
    if len(cells) > 1 and not any(has_tag(cell.split(" ")) for cell in cells if " " in cell):
        return [_unquote(cell) for cell in cells] if '"' in line else cells
    return re.findall(r"[^ \t]+", line) if line.strip() else []


def _unquote(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell) if len(cell) < 100 else None
    return quoted[1].replace('""', '"') if quoted else cell


def _as_csv(separator: str) -> Splitter:
    def split(line: str) -> list[str]:
        if '"' not in line or len(line) > csv.field_size_limit():
            return [cell.strip() for cell in line.split(separator)]
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]

    return split
