"""Stores each batch's result on disk, so that a killed run can resume where it stopped."""

import hashlib
import os
import struct
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import srsly
from spacy.tokens import Doc

from ..io.errors import FormatError
from .annotator import Result
from .items import Batch, Item

Done = Iterator[tuple[Batch, Result]]

# An entry starts with the fingerprint of its batch, and the size and checksum of its result.
_HEADER = struct.Struct(">32sQI")


class Journal:
    """A file with an entry for each finished batch.

    `settings` describes all that a result depends on apart from its batch. An entry is used again
    only for the same settings and the same batch, so changed input is never skipped.
    """

    def __init__(self, path: Path, settings: str) -> None:
        self.path = path
        self.n_reused = 0  # the number of records whose results were read from the file
        self._settings = settings
        flags = os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)
        self._stream = os.fdopen(os.open(path, flags, 0o600), "r+b")
        if sys.platform != "win32":
            try:
                os.lockf(self._stream.fileno(), os.F_TLOCK, 0)
            except (BlockingIOError, PermissionError):
                self._stream.close()
                raise FormatError(
                    f"Another run is writing {path}. Wait for it, or choose another output."
                ) from None

    def run(
        self, batches: Iterable[Batch], annotate: Callable[[Iterable[Batch]], Done], *, resume: bool
    ) -> Done:
        """Yield each batch with its result, which is read from the file if `resume` finds it."""
        remaining, end = iter(batches), 0
        batch = next(remaining, None)
        for fingerprint, result in self._read_entries() if resume else ():
            if batch is None or fingerprint != self._fingerprint(batch):
                if end == 0:
                    raise FormatError(
                        "Cannot resume: the inputs, the options or the pipeline differ from those "
                        "of the stopped run. Give the same, or leave out --resume to start again."
                    )
                break
            end = self._stream.tell()
            self.n_reused += len(batch)
            yield batch, result
            batch = next(remaining, None)
        self._stream.truncate(self._stream.seek(end))
        for some, result in annotate(chain([batch], remaining)) if batch else ():
            # Messages may quote file names that are not Unicode, which MessagePack cannot hold.
            failures = [(i, text.encode(errors="replace")) for i, text in result.failures.items()]
            data = srsly.msgpack_dumps([result.pieces, failures, result.n_mentions])
            self._stream.write(_HEADER.pack(self._fingerprint(some), len(data), zlib.crc32(data)))
            self._stream.write(data)
            self._stream.flush()
            yield some, result

    def read_pieces(self) -> Iterator[Any]:
        """Yield the output of every finished batch, in order."""
        return (piece for _, result in self._read_entries() for piece in result.pieces)

    def close(self, *, keep: bool) -> bool:
        """Delete the file, unless `keep` is set and it holds work. Returns whether it is kept."""
        keep = keep and self.path.stat().st_size > 0
        with suppress(OSError):  # A full disk has been reported already.
            self._stream.close()
        if not keep:
            self.path.unlink()
        return keep

    def _read_entries(self) -> Iterator[tuple[bytes, Result]]:
        """Yield the entries up to the first that is cut short or damaged."""
        total = self._stream.seek(0, os.SEEK_END)
        self._stream.seek(0)
        while len(header := self._stream.read(_HEADER.size)) == _HEADER.size:
            fingerprint, size, checksum = _HEADER.unpack(header)
            if not 0 < size <= total or zlib.crc32(data := self._stream.read(size)) != checksum:
                return
            entry: Any = srsly.msgpack_loads(data)
            pieces, failures, n_mentions = entry
            yield fingerprint, Result(pieces, {i: m.decode() for i, m in failures}, n_mentions)

    def _fingerprint(self, batch: Batch) -> bytes:
        total = hashlib.sha256(ascii(self._settings).encode())
        for item in batch:
            total.update(ascii(item[:3]).encode())
            if isinstance(item, Item) and isinstance(item.doc, Doc):
                total.update(item.doc.to_bytes())
        return total.digest()
