"""Reads the rows of a CSV, TSV or Parquet table as records, like those of a JSON file."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from .cells import NO_SEPARATOR, SEPARATORS, Row, find_separator, read_cells, sample
from .errors import FormatError, quote
from .files import File
from .json_rows import Value
from .parquet import open_parquet, read_parquet

TABLE_SUFFIXES = (".csv", ".parquet", ".tsv")


def read_table(file: File, column: str | None = None) -> Iterator[Value | FormatError]:
    """Yield a record for each row that is not empty, or an error in place of a bad row.

    The header is the first row that names `column`, in any letter case, so a title may stand
    above it. Without such a row, it is the first with several cells. To stop at the
    first bad row, pass the result to `lines.raise_errors`.
    """
    if file.suffix == ".parquet":
        yield from read_parquet(file)
        return
    separator, (header_place, header) = _find_header(file, column)
    names, is_in_body = _name_columns(header), False
    key = column and find_key(names, column)
    n_needed = names.index(key) + 1 if key else 0
    for row in read_cells(file, separator):
        if isinstance(row, FormatError):
            yield row
        elif not is_in_body:
            is_in_body = row[0] == header_place
        elif _count_filled(row) and len(row[1]) < n_needed:
            yield FormatError(
                f"{row[0]}: the row ends before the column {key!r}. Fill or remove it."
            )
        elif _count_filled(row):
            yield _make_record(names, *row)


def column_names(file: File, column: str | None = None) -> list[str]:
    """Return the keys that `read_table` gives to the records."""
    if file.suffix == ".parquet":
        with open_parquet(file) as table:
            return table.schema_arrow.names
    return [name for name in _name_columns(_find_header(file, column)[1][1]) if name]


def find_key(keys: Sequence[str], wanted: str) -> str | None:
    """Return the key that is `wanted`, or else the first that differs only in letter case."""
    alike = (key for key in keys if key.strip().casefold() == wanted.casefold())
    return wanted if wanted in keys else next(alike, None)


def _find_header(file: File, column: str | None) -> tuple[str, Row]:
    """Return the separator and the header row."""
    usual = find_separator(file)
    for separator in (usual, *SEPARATORS, NO_SEPARATOR) if column else ():
        for row in _header_candidates(sample(file, separator)):
            if column and find_key(row[1], column):
                return separator if len(row[1]) > 1 else NO_SEPARATOR, row
    rows = _header_candidates(sample(file, usual))
    wide = (row for row in rows if _count_filled(row) > 1)
    return usual, next(wide, rows[0] if rows else ("", []))


def _header_candidates(rows: list[Row]) -> list[Row]:
    """Return the rows that have nothing directly above them but a title of one cell."""
    pairs = pairwise([("", []), *rows])
    return [row for above, row in pairs if _count_filled(above) < 2 and _count_filled(row)]


def _count_filled(row: Row) -> int:
    return sum(1 for cell in row[1] if cell.strip())


def _name_columns(header: list[str]) -> list[str]:
    """Number the names that repeat, so that no column hides another."""
    names: dict[str, int] = {}
    for i, cell in enumerate(header):
        if name := cell.strip():
            names[f"{name}.{i + 1}" if name in names else name] = i
    by_index = {i: name for name, i in names.items()}
    return [by_index.get(i, "") for i in range(len(header))]


def _make_record(names: list[str], place: str, cells: list[str]) -> Value | FormatError:
    if extra := "".join(cells[len(names) :]).strip():
        return FormatError(
            f"{place}: the row has more cells than the header's {len(names)}, with {quote(extra)}. "
            "Put quotes around each cell that holds the separator."
        )
    pairs = enumerate(zip(names, cells + [""] * len(names), strict=False), start=1)
    return Value({name or f"column {i}": cell for i, (name, cell) in pairs if name or cell}, place)
