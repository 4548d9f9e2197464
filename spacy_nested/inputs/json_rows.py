"""Reads JSON objects with their lines, and takes typed values from them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .errors import FormatError, quote
from .files import File

_BETWEEN = re.compile(r"(?:[\s,\ufeff]+|(?:#|//)[^\r\n]*)*+")
_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Value:
    """A part of a record. `path` names it in messages, as in "spans[2].start"."""

    data: Any
    place: str
    path: str = ""

    def __str__(self) -> str:
        return f"{self.place}, {self.path}" if self.path else self.place

    def __bool__(self) -> bool:
        return self.data is not None

    def __getitem__(self, key: str) -> "Value":
        if not isinstance(self.data, dict):
            raise self.error("an object")
        return Value(self.data.get(key), self.place, f"{self.path}.{key}".lstrip("."))

    def first(self, *keys: str) -> "Value":
        """The value of the first key that has one."""
        return next(filter(None, (self[key] for key in keys)), self[keys[0]])

    def items(self) -> list["Value"]:
        """Of a list. One that is absent is empty."""
        if not isinstance(self.data, list | None):
            raise self.error("a list")
        return [Value(x, self.place, f"{self.path}[{i}]") for i, x in enumerate(self.data or ())]

    def triple(self) -> tuple[int, int, str]:
        if len(items := self.items()) < 3:
            raise self.error("[start, end, label]")
        return items[0].number(), items[1].number(), items[2].name()

    def text(self) -> str:
        if not isinstance(self.data, str):
            raise self.error("a string")
        if half := _SURROGATE.search(self.data):
            raise FormatError(
                f"{self}: character {half.start()} is half of a UTF-16 pair. Mend or remove it."
            )
        return self.data

    def optional_text(self) -> str | None:
        return self.text() if self else None

    def texts(self) -> list[str]:
        if not self:
            raise self.error("a list")
        return [item.text() for item in self.items()]

    def name(self) -> str:
        """A label or an id, which some tools write as a number."""
        name = str(self.data) if type(self.data) is int else self.text().strip()
        if not name:
            raise self.error("a name")
        return name

    def number(self) -> int:
        if match := re.fullmatch(r"(-?\d{1,12})(\.0)?", str(self.data)):
            return int(match[1])
        raise self.error("a whole number")

    def error(self, expected: str) -> FormatError:
        found = f"is {quote(self.data)}" if self else "is missing"
        return FormatError(f"{self}: this {found}. Make it {expected}, or check --format.")


def read_rows(file: File) -> Iterator[Value]:
    return parse_rows(file.read(), str(file))


def parse_rows(text: str, file: str) -> Iterator[Value]:
    """The records of an array, of JSON Lines, or of objects that simply follow one another."""
    position, line, counted, in_array, number = 0, 1, 0, False, 0
    while (position := _skip(text, position)) < len(text):
        if text[position] == "[]"[in_array]:
            position, in_array = position + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, position), position
        number += 1
        place = f"{file}, line {line}" + f", record {number}" * in_array
        try:
            data, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            start = f" in the record from line {line}" * (error.lineno != line)
            raise FormatError(
                f"{file}, line {error.lineno}, column {error.colno}: broken JSON{start} "
                f"({error.msg.removesuffix(' at')}). Mend it there."
            ) from None
        except (RecursionError, ValueError):
            raise FormatError(
                f"{place}: this JSON nests too deep, or has too long a number. Remove that part."
            ) from None
        yield Value(data, place)
    if in_array:
        raise FormatError(
            f"{file}, line {text.count(chr(10)) + 1}: the array is not closed, so the file may be "
            "cut short. Export it again."
        )


def row_id(file: File, number: int, row: Value, *keys: str) -> str:
    """The first of these keys that holds a name, or else the record's place in the file."""
    names = (row[key] for key in keys if type(row[key].data) in (str, int))
    return next((n.name() for n in names if str(n.data).strip()), f"{file.id}:{number}")


def _skip(text: str, position: int) -> int:
    match = _BETWEEN.match(text, position)
    assert match is not None
    return match.end()
