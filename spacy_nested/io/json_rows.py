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
    """A JSON record, or a part of one, whose methods check its type and say where it is wrong.

    `place` is the file and line, and `path` the way into the record, such as "spans[2].start".
    """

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
        """Return the value of the first of these keys that has one."""
        return next(filter(None, (self[key] for key in keys)), self[keys[0]])

    def items(self) -> list["Value"]:
        """Return the items of a list. An absent list counts as empty."""
        if not isinstance(self.data, list | None):
            raise self.error("a list")
        return [Value(x, self.place, f"{self.path}[{i}]") for i, x in enumerate(self.data or ())]

    def triple(self) -> tuple[int, int, str]:
        """Return the parts of a mention that is written as `[start, end, label]`."""
        if len(items := self.items()) < 3:
            raise self.error("[start, end, label]")
        return items[0].number(), items[1].number(), items[2].name()

    def text(self) -> str:
        """Return the value, which must be a string of valid Unicode."""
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
        """Return the value, which must be a list of strings."""
        if not self:
            raise self.error("a list")
        return [item.text() for item in self.items()]

    def name(self) -> str:
        """Return a label or an id, which some tools write as a number."""
        name = str(self.data) if type(self.data) is int else self.text().strip()
        if not name:
            raise self.error("a name")
        return name

    def number(self) -> int:
        """Return the value as an integer. Tools also write one as "3" or 3.0."""
        if match := re.fullmatch(r"(-?\d{1,12})(\.0)?", str(self.data)):
            return int(match[1])
        raise self.error("a whole number")

    def error(self, expected: str) -> FormatError:
        """Make an error that names this value's place, and says what was expected there."""
        found = f"is {quote(self.data)}" if self else "is missing"
        return FormatError(f"{self}: this {found}. Make it {expected}, or check --format.")


def read_rows(file: File) -> Iterator[Value]:
    """Yield the records of an array, of JSON Lines, or of objects that follow one another."""
    text = file.read()
    position, line, counted, in_array, number = 0, 1, 0, False, 0
    while (position := _skip(text, position)) < len(text):
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        line, counted = line + text.count("\n", counted, position), position
        number += 1
        place = f"{file}, line {line}" + (f", record {number}" if in_array else "")
        try:
            data, position = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            start = "" if error.lineno == line else f" in the record from line {line}"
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
    """Return the name under the first key that has one, or else the record's place in the file."""
    names = (row[key] for key in keys if type(row[key].data) in (str, int))
    return next((n.name() for n in names if str(n.data).strip()), f"{file.id}:{number}")


def _skip(text: str, position: int) -> int:
    match = _BETWEEN.match(text, position)
    assert match is not None
    return match.end()
