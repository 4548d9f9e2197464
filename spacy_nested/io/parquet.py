"""Reads the rows of a Parquet file. This needs the extra `parquet`."""

import base64
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .errors import FormatError
from .files import File
from .json_rows import Value

_BATCH_ROWS = 1000


def read_parquet(file: File) -> Iterator[Value]:
    """Yield a record for each row, with only such values as JSON has."""
    file.used = True
    with open_parquet(file) as table:
        rows = (row for batch in table.iter_batches(_BATCH_ROWS) for row in batch.to_pylist())
        for number, row in enumerate(rows, start=1):
            yield Value(_as_json(row), f"{file}, row {number}")


@contextmanager
def open_parquet(file: File) -> Iterator[Any]:
    """Open the file with pyarrow, and turn pyarrow's errors into `FormatError`."""
    try:
        import pyarrow.parquet
    except ImportError:
        raise FormatError(
            f'{file}: reading Parquet needs pyarrow. Run: pip install "spacy-nested[parquet]"'
        ) from None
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
