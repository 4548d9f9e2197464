"""Reads standard input and named pipes, which can be read only once."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from .errors import FormatError
from .files import HEAD_BYTES, File

STANDARD_INPUT = Path("-")


class Pipe(File):
    """A stream whose first bytes are kept, so that its encoding and format can be told."""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        head, rest = self._opened
        yield io.BufferedReader(_Rewound(head, rest))

    def peek(self, n_bytes: int) -> bytes:
        return self._opened[0][:n_bytes]

    @cached_property
    def _opened(self) -> tuple[bytes, IO[bytes]]:
        try:
            stream = sys.stdin.buffer if self.path == STANDARD_INPUT else self.path.open("rb")
            return stream.read(HEAD_BYTES), stream
        except OSError as error:
            raise FormatError(f"{self}: {error.strerror}. Check the path.") from None


class _Rewound(io.RawIOBase):
    """A stream with the bytes that were read from it put back in front."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
