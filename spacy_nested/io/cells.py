"""Splits the lines of a CSV or TSV file into cells."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice

from .archives import MAX_FILE_BYTES
from .errors import FormatError
from .files import File
from .lines import stream_lines

SEPARATORS = ",;\t|"
# A table of one column is split at a character that no text holds.
NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 50

Row = tuple[str, list[str]]  # its place and its cells


def read_cells(file: File, separator: str | None = None) -> Iterator[Row | FormatError]:
    """Yield every row, empty ones too, or an error in place of a row that cannot be read."""
    return _split(stream_lines(file), separator or find_separator(file), file)


def find_separator(file: File) -> str:
    """Choose the separator that gives the most rows one width. A .tsv file prefers tabs."""

    def count_regular_rows(separator: str) -> int:
        widths = Counter(len(cells) for _, cells in sample(file, separator) if len(cells) > 1)
        return max(widths.values(), default=0)

    return max(f"\t{SEPARATORS}" if file.suffix == ".tsv" else SEPARATORS, key=count_regular_rows)


def sample(file: File, separator: str) -> list[Row]:
    """Return the first rows, as this separator splits them."""
    rows = _split(io.StringIO(file.head(), newline=""), separator, file)
    return [row for row in islice(rows, _SAMPLE_ROWS) if isinstance(row, tuple)]


def _split(
    lines: Iterable[str | FormatError], separator: str, file: File
) -> Iterator[Row | FormatError]:
    """Split lines into rows. A row with a broken quote does not swallow the rows after it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_BYTES))
    # People who type a table put a space after each separator, in the header too.
    lines_with_cells = (line for line in file.head().splitlines() if separator in line)
    is_spaced = f"{separator} " in next(lines_with_cells, "")
    numbered = enumerate(lines, start=1)
    again: deque[tuple[int, str | FormatError]] = deque()
    taken: list[tuple[int, str | FormatError]] = []

    def take() -> Iterator[str]:
        while entry := again.popleft() if again else next(numbered, None):
            taken.append(entry)
            yield entry[1] if isinstance(entry[1], str) else "\n"

    while True:
        taken.clear()
        try:
            reader = csv.reader(
                take(), delimiter=separator, skipinitialspace=is_spaced, strict=True
            )
            cells = next(reader, None)
        except csv.Error:
            # The quote that seemed to open a cell did not, so the lines after it are new rows.
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            is_unquoted = separator in ("\t", NO_SEPARATOR)
            cells = str(taken[0][1]).rstrip("\r\n").split(separator) if is_unquoted else None
        if not taken:
            return
        place = f"{file}, line {taken[0][0]}"
        if errors := [line for _, line in taken if isinstance(line, FormatError)]:
            yield errors[0]
        elif cells is None:
            yield FormatError(
                f"{place}: a quoted cell is not closed where it ends. Put the whole cell in "
                "quotes, and double each quote inside it."
            )
        else:
            yield place, cells
