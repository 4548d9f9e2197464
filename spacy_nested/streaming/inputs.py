"""Finds and reads the texts, one at a time. What cannot be read becomes a `Failure`."""

import io
import json
import os
import re
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from spacy.vocab import Vocab
from srsly.msgpack import UnpackException

from ..annotations.offsets import text_of
from ..formats.archives import is_archive, unpack
from ..formats.encoding import Hints, decode, unicode_encoding
from ..formats.json_rows import Value, parse_rows
from ..formats.record import LINE_END, FormatError
from .docbins import read_docs
from .items import MAX_LENGTH, Failure, Item, too_long

STANDARD_INPUT = Path("-")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FOLDER_SUFFIXES = ("", ".md", ".spacy", ".text", ".txt", *_JSON_SUFFIXES)
_HEAD_BYTES = 1 << 16
_COMMENTS = r"(?:\s|(?:#|//)[^\r\n]*)*+"
_JSON = re.compile(rf'{_COMMENTS}(\[\s*)?\{{\s*"')
_WHOLE_JSON = re.compile(rf"{_COMMENTS}(\[|\{{[ \t]*[\r\n])")
_UNDECODED = re.compile("[\udc80-\udcff]")

Items = Iterator[Item | Failure]


@dataclass(kw_only=True)
class Reader:
    vocab: Vocab
    hints: Hints = field(default_factory=Hints)
    max_length: int = MAX_LENGTH
    by_line: bool = False
    exclude: Path | None = None  # the output, which may lie in an input folder
    notes: Counter[str] = field(default_factory=Counter)

    def read(self, paths: Sequence[Path]) -> Items:
        for path in paths:
            for item in self._read_path(path, str(path)):
                is_long = isinstance(item, Item) and len(item.text) > self.max_length
                yield too_long(item[0], self.max_length) if is_long else item

    def _read_path(self, path: Path, shown: str) -> Items:
        try:
            if path == STANDARD_INPUT:
                yield from self._read_stream(sys.stdin.buffer, "standard input", "")
            elif path.is_dir():
                yield from self._read_folder(path, shown)
            elif is_archive(path):
                with tempfile.TemporaryDirectory() as scratch:
                    self.notes["links in archives were not followed"] += len(
                        unpack(path, Path(scratch))
                    )
                    yield from self._read_folder(Path(scratch), shown)
            elif path.suffix == ".spacy":
                yield from self._read_docbin(path, shown)
            else:
                with path.open("rb") as stream:
                    yield from self._read_stream(stream, shown, path.suffix.lower())
        except OSError as error:
            yield Failure(f"{shown}: {error.strerror}. Check the path.")
        except FormatError as error:
            yield Failure(str(error))

    def _read_folder(self, folder: Path, shown: str) -> Items:
        for name in sorted(os.listdir(folder)):
            path = folder / name
            if name.startswith((".", "__MACOSX")):
                continue
            is_text = path.is_file() and path.suffix.lower() in _FOLDER_SUFFIXES
            if (path.is_dir() and not path.is_symlink()) or (
                is_text and path.resolve() != self.exclude
            ):
                yield from self._read_path(path, os.path.join(shown, name))
            else:
                self.notes[f"files in folders were not read (*{path.suffix})"] += 1

    def _read_docbin(self, path: Path, shown: str) -> Items:
        try:
            for number, doc in enumerate(read_docs(path, self.vocab), start=1):
                fields = {"id": str(doc.user_data.get("id", f"{shown}:{number}"))}
                yield Item(f"{shown}, document {number}", text_of(doc), fields, doc)
        except (zlib.error, UnpackException, ValueError, LookupError, TypeError):
            yield Failure(f"{shown} is not a DocBin, or is damaged. Write it again.")

    def _read_stream(self, stream: IO[bytes], shown: str, suffix: str) -> Items:
        data = stream.read(_HEAD_BYTES)
        encoding = unicode_encoding(data)
        head = data.decode(encoding, "replace")
        stream = io.BufferedReader(_Rewound(data, stream))
        is_json = suffix in _JSON_SUFFIXES or (suffix != ".txt" and _JSON.match(head))
        if "\0" in head:
            yield Failure(f"{shown} is not text. Export its text, or leave it out.")
        elif is_json and _WHOLE_JSON.match(head):
            yield from map(_read_record, parse_rows(self._decode(stream.read(), shown), shown))
        elif is_json or self.by_line:
            yield from self._read_lines(stream, encoding, shown, as_json=bool(is_json))
        elif len(data := stream.read(4 * self.max_length + 5)) > 4 * self.max_length + 4:
            yield too_long(shown, self.max_length)
        else:
            yield Item(shown, LINE_END.sub("\n", self._decode(data, shown)), {"id": shown})

    def _read_lines(self, stream: IO[bytes], encoding: str, shown: str, *, as_json: bool) -> Items:
        is_utf8 = encoding.startswith("utf-8")
        lines = io.TextIOWrapper(stream, encoding, "surrogateescape" if is_utf8 else "replace")
        # JSON can spell one character with twelve, and has other fields.
        for number, line in enumerate(_bounded(lines, 12 * self.max_length + 10**6), start=1):
            place = f"{shown}, line {number}"
            try:
                if line is None:
                    yield too_long(place, self.max_length)
                    continue
                if not line.isascii() and _UNDECODED.search(line):
                    line = self._decode(line.encode("utf-8", "surrogateescape"), place)
                line = line.lstrip("\ufeff").removesuffix("\n")
                if not as_json:
                    yield Item(place, line, {"id": f"{shown}:{number}"})
                elif line.strip() and not line.lstrip().startswith(("#", "//")):
                    yield _read_record(Value(json.loads(line, strict=False), place))
            except FormatError:
                yield Failure(f"{place}: this is not UTF-8. Mend it, or pass --encoding.")
            except (ValueError, RecursionError) as error:
                cause = (
                    f"column {error.colno}: {error.msg}"
                    if isinstance(error, json.JSONDecodeError)
                    else error
                )
                yield Failure(f"{place}: broken JSON ({cause}). Write one object on each line.")

    def _decode(self, data: bytes, place: str) -> str:
        text, guess = decode(data, place=place, hints=self.hints)
        if guess:
            self.notes[
                f"files or lines were not Unicode, and were read as {guess} (--encoding)"
            ] += 1
        return text


def _read_record(row: Value) -> Item | Failure:
    text = row.data.get("text") if isinstance(row.data, dict) else None
    if not isinstance(text, str):
        return Failure(f"{row}: the record has no string under 'text'. Give it one.")
    try:
        return Item(row.place, text if text.isascii() else row["text"].text(), row.data)
    except FormatError as error:
        return Failure(str(error))


def _bounded(lines: IO[str], limit: int) -> Iterator[str | None]:
    """None for a line past the limit, which is never held whole."""
    while line := lines.readline(limit):
        is_long = False
        while len(line) == limit and not line.endswith("\n"):
            is_long, line = True, lines.readline(limit)
        yield None if is_long else line


class _Rewound(io.RawIOBase):
    """A stream with its start put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)
