"""Reads the rows of a CSV, TSV or Parquet table as records, like those of a JSON file."""

import base64
import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, pairwise, tee
from typing import Any

from .errors import FormatError, quote
from .files import MAX_FILE_BYTES, File, stream_lines
from .json_rows import Value

TABLE_SUFFIXES = (".csv", ".parquet", ".tsv")
# A table of one column is split at a character that no text holds.
_NO_SEPARATOR = "\x1f"

_Row = tuple[str, list[str]]  # its place and its cells


def read_table(file: File, column: str | None = None) -> Iterator[Value | FormatError]:
    """Yield a record for each row that is not empty, or an error in place of a bad row.

    The header is the first row that names `column`, in any letter case, so a title may stand
    above it. Without such a row, it is the first with several cells.
    """
    if file.suffix == ".parquet":
        file.used = True
        with _open_parquet(file) as table:
            rows = (row for batch in table.iter_batches(1000) for row in batch.to_pylist())
            for number, row in enumerate(rows, start=1):
                yield Value(_as_json(row), f"{file}, row {number}")
        return
    separator, (header_place, header) = _find_header(file, column)
    names, is_in_body = _name_columns(header), False
    key = find_key(names, column) if column else None
    for row in _split(file, stream_lines(file), separator):
        if isinstance(row, FormatError):
            yield row
        elif not is_in_body:
            is_in_body = row[0] == header_place
        elif _count_filled(row):
            yield _make_record(names, key, *row)


def column_names(file: File, column: str | None = None) -> list[str]:
    """Return the keys that `read_table` gives to the records."""
    if file.suffix == ".parquet":
        with _open_parquet(file) as table:
            return table.schema_arrow.names
    return [name for name in _name_columns(_find_header(file, column)[1][1]) if name]


def find_key(keys: Sequence[str], wanted: str) -> str | None:
    """Return the key that is `wanted`, or else the first that differs only in letter case."""
    alike = (key for key in keys if key.strip().casefold() == wanted.casefold())
    return wanted if wanted in keys else next(alike, None)


def _find_header(file: File, column: str | None) -> tuple[str, _Row]:
    """Return the header row, and the separator that gives it the most cells."""
    found = []
    for separator in "\t,;|":
        rows = islice(_split(file, io.StringIO(file.head(), newline=""), separator), 50)
        pairs = pairwise([("", []), *(row for row in rows if isinstance(row, tuple))])
        # Nothing stands directly above a header but a title of one cell.
        for i, (above, row) in enumerate(pairs):
            if _count_filled(above) < 2 and (width := _count_filled(row)):
                has_column = bool(column and find_key(row[1], column))
                rank = (has_column, has_column or width > 1, -i, width, len(row[1]))
                found.append((rank, separator if len(row[1]) > 1 else _NO_SEPARATOR, row))
    return max(found, key=lambda entry: entry[0])[1:] if found else (_NO_SEPARATOR, ("", []))


def _split(
    file: File, lines: Iterable[str | FormatError], separator: str
) -> Iterator[_Row | FormatError]:
    """Split lines into rows. A row with a broken quote does not swallow the rows after it."""
    # People who type a table put a space after each separator, in the header too.
    first = next((line for line in file.head().splitlines() if separator in line), "")
    is_spaced, number = f"{separator} " in first, 1
    while True:
        lines, again = tee(lines)
        texts = (line if isinstance(line, str) else "\n" for line in lines)
        reader = csv.reader(texts, delimiter=separator, skipinitialspace=is_spaced, strict=True)
        limit = csv.field_size_limit(MAX_FILE_BYTES)
        try:
            cells = next(reader, None)
            taken = list(islice(again, reader.line_num))
        except csv.Error:
            # The quote that seemed to open a cell did not, so the lines after it are new rows.
            lines, taken = again, [next(again)]
            is_unquoted = separator in ("\t", _NO_SEPARATOR)
            cells = str(taken[0]).rstrip("\r\n").split(separator) if is_unquoted else None
        finally:
            csv.field_size_limit(limit)
        if not taken:
            return
        place, number = f"{file}, line {number}", number + len(taken)
        if errors := [line for line in taken if isinstance(line, FormatError)]:
            yield errors[0]
        elif cells is None:
            yield FormatError(
                f"{place}: a quoted cell is not closed where it ends. Put the whole cell in "
                "quotes, and double each quote inside it."
            )
        else:
            yield place, cells


def _count_filled(row: _Row) -> int:
    return sum(1 for cell in row[1] if cell.strip())


def _name_columns(header: list[str]) -> list[str]:
    """Number the names that repeat, so that no column hides another."""
    names = [cell.strip() for cell in header]
    return [f"{x}.{i + 1}" if x and x in names[:i] else x for i, x in enumerate(names)]


def _make_record(
    names: list[str], key: str | None, place: str, cells: list[str]
) -> Value | FormatError:
    if key in names[len(cells) :]:
        return FormatError(f"{place}: the row ends before the column {key!r}. Fill or remove it.")
    if extra := "".join(cells[len(names) :]).strip():
        return FormatError(
            f"{place}: the row has more cells than the header's {len(names)}, with {quote(extra)}. "
            "Put quotes around each cell that holds the separator."
        )
    pairs = enumerate(zip(names, cells + [""] * len(names), strict=False), start=1)
    return Value({name or f"column {i}": cell for i, (name, cell) in pairs if name or cell}, place)


@contextmanager
def _open_parquet(file: File) -> Iterator[Any]:
    """Open the file with pyarrow, and turn pyarrow's errors into `FormatError`."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise FormatError(f"{file}: to read Parquet, run: pip install pyarrow") from None
    with file.open() as stream:
        try:
            yield pyarrow.parquet.ParquetFile(stream)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise FormatError(
                f"{file} is not a Parquet file, or is damaged ({error}). Write it again."
            ) from None


def _as_json(value: Any) -> Any:
    """Write dates and decimals as strings, bytes in Base64, and NaN and infinities as null."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value if isinstance(value, str | int | None) else str(value)
