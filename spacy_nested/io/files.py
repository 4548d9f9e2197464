"""Reads one input file as bytes, as one text, or line by line."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from .archives import MAX_FILE_BYTES, cannot_unpack, check_size
from .encoding import BYTE_ORDER_MARK, LINE_END, detect_encoding, wrong_encoding
from .errors import FormatError

# Names can hold dots, so only these are taken for suffixes.
_SUFFIX = re.compile(
    r"(\.(apf|rich_ere|ere|mpdf|cmp))?"
    r"\.(ann|bio|conll|conllu|csv|data|iob|iob2|json|jsonl|jsonlines|parquet|sgm|spacy|tab|tsv"
    r"|txt|xmi|xml)(\.gz)?$",
    re.IGNORECASE,
)
_SAMPLE_BYTES = 16_000_000
HEAD_BYTES = 1 << 16


def base_name(name: str) -> str:
    """Return a file's name without its folders and suffix, which is also its document's id."""
    return _SUFFIX.sub("", re.split(r"[/\\]", name)[-1])


@dataclass(eq=False)
class File:
    """A file that may be gzipped. Every way of reading it raises only `FormatError`."""

    path: Path
    shown: str  # the path as the user knows it, which for an archive's member is not `path`
    given_encoding: str | None = None
    named: bool = False  # whether the user named it, rather than a folder that holds it
    used: bool = False

    def __str__(self) -> str:
        return self.shown

    @property
    def name(self) -> str:
        """The file's name, without any ".gz"."""
        return self.path.stem if self.path.suffix.lower() == ".gz" else self.path.name

    @property
    def suffix(self) -> str:
        """The last suffix before any ".gz", in lower case."""
        return Path(self.name).suffix.lower()

    @property
    def id(self) -> str:
        """The file's name without its suffix, which is the id of its document."""
        return base_name(os.fsencode(self.name).decode("utf-8", "replace"))

    @cached_property
    def encoding(self) -> str:
        """The encoding that the user gave, or else the one that is detected, once for the file."""
        return self.given_encoding or detect_encoding(self.peek(_SAMPLE_BYTES))

    @property
    def guessed_encoding(self) -> str | None:
        """The encoding, if the file has been read in a detected one that is not Unicode."""
        detected = None if self.given_encoding else vars(self).get("encoding")
        return detected if self.used and detected and not detected.startswith("utf") else None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the file for reading bytes, and decompress it if it is gzipped."""
        try:
            opener = io.open if self.name == self.path.name else gzip.open
            with opener(self.path, "rb") as stream:
                yield stream  # type: ignore[misc]
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise cannot_unpack(self, error) from None
        except OSError as error:
            raise FormatError(f"{self}: {error.strerror}. Check the path.") from None

    def read_bytes(self) -> bytes:
        """Return the file's content, and count the file as read."""
        self.used = True
        data = self._read(MAX_FILE_BYTES + 1)
        check_size(self, len(data))
        return data

    def read(self) -> str:
        """Return the text without its byte-order mark. Line ends are kept: offsets count them."""
        data = self.read_bytes()
        try:
            return data.decode(self.encoding).removeprefix(BYTE_ORDER_MARK)
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(self.encoding, "replace").count("\n") + 1
            raise wrong_encoding(f"{self}, line {line}", self.encoding) from None

    def lines(self) -> Iterator[tuple[str, str]]:
        """Yield each line's place and text. `splitlines` would also cut at characters in words."""
        for number, line in enumerate(LINE_END.split(self.read()), start=1):
            yield f"{self}, line {number}", line.lstrip(BYTE_ORDER_MARK)

    def head(self) -> str:
        """Return the start of the text, which is enough to tell the format by."""
        text = self.peek(HEAD_BYTES).decode(self.encoding, "replace")
        return text.removeprefix(BYTE_ORDER_MARK)

    def has_byte_order_mark(self) -> bool:
        unicode = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-be")
        return self.peek(4).startswith(tuple(map(BYTE_ORDER_MARK.encode, unicode)))

    def peek(self, n_bytes: int) -> bytes:
        """Return the first bytes, without counting the file as read."""
        return self._read(n_bytes)

    def _read(self, n_bytes: int) -> bytes:
        with self.open() as stream:
            chunks = []
            # One large read would reserve all of `n_bytes`, even for a small file.
            while n_bytes and (chunk := stream.read(min(n_bytes, 1 << 20))):
                chunks.append(chunk)
                n_bytes -= len(chunk)
            return b"".join(chunks)
