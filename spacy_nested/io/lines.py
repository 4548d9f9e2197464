"""Reads a file of any size line by line, so that a bad line need not stop the rest."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from .archives import MAX_FILE_BYTES
from .encoding import BYTE_ORDER_MARK, wrong_encoding
from .errors import FormatError
from .files import File

T = TypeVar("T")

_UNDECODED = re.compile("[\ud800-\udfff]")


def stream_lines(file: File, max_length: int = MAX_FILE_BYTES) -> Iterator[str | FormatError]:
    """Yield each line with its line end, or an error in place of a line that cannot be read."""
    file.used = True
    encoding, number = file.encoding, 0
    with file.open() as stream:
        lines = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
        try:
            while line := lines.readline(max_length):
                number += 1
                if len(line) == max_length and not line.endswith(("\r", "\n")):
                    while line and not line.endswith(("\r", "\n")):
                        line = lines.readline(max_length)
                    yield FormatError(
                        f"{file}, line {number}: the line is longer than {max_length} characters. "
                        "Divide it, or raise --max-length."
                    )
                elif not line.isascii() and _UNDECODED.search(line):
                    yield wrong_encoding(f"{file}, line {number}", encoding)
                else:
                    yield line.lstrip(BYTE_ORDER_MARK)
        except UnicodeError:
            raise wrong_encoding(f"{file}, after line {number}", encoding) from None


def raise_errors(results: Iterable[T | FormatError]) -> Iterator[T]:
    """Pass on the results of a reader that yields its errors, and stop at the first error."""
    for result in results:
        if isinstance(result, FormatError):
            raise result
        yield result
