"""Reads the rows of a CSV, TSV or Parquet table as records, like those of a JSON file."""

from collections.abc import Iterator, Sequence

from .cells import NO_SEPARATOR, SEPARATORS, Row, find_separator, read_cells, sample
from .errors import FormatError, quote
from .files import File
from .json_rows import Value

TABLE_SUFFIXES = (".csv", ".parquet", ".tsv")
_PARQUET_BATCH_ROWS = 1000


def read_table(file: File, column: str | None = None) -> Iterator[Value | FormatError]:
    """Yield a record for each row that is not empty, or an error in place of a bad row.

    The header is the first row that names `column`, in any letter case, so a title may stand
    above it. Without such a row, it is the first one of the table's usual width. To stop at the
    first bad row, pass the result to `lines.raise_errors`.
    """
    if file.suffix == ".parquet":
        yield from _read_parquet(file)
        return
    separator, (header_place, header) = _find_header(file, column)
    names, is_in_body = _name_columns(header), False
    for row in read_cells(file, separator):
        if isinstance(row, FormatError):
            yield row
        elif not is_in_body:
            is_in_body = row[0] == header_place
        elif "".join(row[1]).strip():
            yield _make_record(names, *row)


def column_names(file: File, column: str | None = None) -> list[str]:
    """Return the keys that `read_table` gives the records of a CSV or TSV file."""
    return [name for name in _name_columns(_find_header(file, column)[1][1]) if name]


def find_key(keys: Sequence[str], wanted: str) -> str | None:
    """Return the key that is `wanted`, or else the first that differs only in letter case."""
    alike = (key for key in keys if key.strip().casefold() == wanted.casefold())
    return wanted if wanted in keys else next(alike, None)


def _find_header(file: File, column: str | None) -> tuple[str, Row]:
    """Return the separator and the header row."""
    named = [
        (separator, row)
        for separator in (NO_SEPARATOR, *SEPARATORS)
        for row in sample(file, separator)[:20]
        if column and find_key(row[1], column)
    ]
    if named:
        return min(named, key=lambda found: int(found[1][0].rpartition(" ")[2]))
    separator = find_separator(file)
    rows = sample(file, separator) or [("", [])]
    widths = [len(cells) for _, cells in rows]
    usual = max(widths, key=lambda width: (widths.count(width), width))
    return separator, rows[widths.index(usual)]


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


def _read_parquet(file: File) -> Iterator[Value]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise FormatError(
            f'{file}: reading Parquet needs pyarrow. Run: pip install "spacy-nested[parquet]"'
        ) from None
    file.used = True
    with file.open() as stream:
        try:
            batches = pyarrow.parquet.ParquetFile(stream).iter_batches(_PARQUET_BATCH_ROWS)
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, start=1):
                yield Value(row, f"{file}, row {number}")
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise FormatError(
                f"{file} is not a Parquet file, or is damaged ({error}). Write it again."
            ) from None
