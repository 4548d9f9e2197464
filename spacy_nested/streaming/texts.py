"""Reads one stream as a text, as lines, or as JSON records."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from ..inputs.encoding import LINE_END, detect_encoding
from ..inputs.errors import FormatError
from ..inputs.json_rows import Value, parse_rows
from .items import Failure, Item, Items, too_long

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_HEAD_BYTES = 1 << 16
_COMMENTS = r"(?:\s|(?:#|//)[^\r\n]*)*+"
_JSON = re.compile(rf'{_COMMENTS}(\[\s*)?\{{\s*"')
_WHOLE_JSON = re.compile(rf"{_COMMENTS}(\[\s*(\{{|\]\s*\Z)|\{{[ \t]*[\r\n]\s*\x22)")
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(kw_only=True)
class TextReader:
    encoding: str | None
    max_length: int
    by_line: bool
    notes: Counter[str] = field(default_factory=Counter)

    def read(self, stream: IO[bytes], shown: str, suffix: str) -> Items:
        data = stream.read(_HEAD_BYTES)
        encoding = self.encoding or detect_encoding(data)
        head = data.decode(encoding, "replace")
        stream = io.BufferedReader(_Rewound(data, stream))
        is_json = suffix in JSON_SUFFIXES or (suffix != ".txt" and _JSON.match(head))
        if "\0" in head and not is_json:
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
        lines = io.TextIOWrapper(
            stream, encoding, "surrogateescape" if is_utf8 else "surrogatepass"
        )
        # JSON can spell one character with twelve, and has other fields.
        for number, line in enumerate(_bounded(lines, 12 * self.max_length + 10**6), start=1):
            place = f"{shown}, line {number}"
            try:
                if line is None:
                    yield too_long(place, self.max_length)
                    continue
                if is_utf8 and not line.isascii() and _UNDECODED.search(line):
                    line = self._decode(line.encode("utf-8", "surrogateescape"), place)
                line = line.lstrip("\ufeff").removesuffix("\n")
                if not as_json:
                    yield Item(place, line, {"id": f"{shown}:{number}"})
                elif line.strip() and not line.lstrip().startswith(("#", "//")):
                    yield _read_record(Value(json.loads(line, strict=False), place))
            except FormatError:
                yield Failure(f"{place}: this is not UTF-8. Mend it, or pass --encoding.")
            except (ValueError, RecursionError) as error:
                cause = re.sub(r": line 1 (column \d+).*", r" at \1", str(error))
                yield Failure(f"{place}: broken JSON ({cause}). Write one object on each line.")

    def _decode(self, data: bytes, place: str) -> str:
        try:
            return data.decode(self.encoding or detect_encoding(data)).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise FormatError(f"{place} is not {error.encoding} text. Pass --encoding.") from None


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
