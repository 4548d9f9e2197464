"""Reads JSON records from a file of any size, so that a bad record need not stop the rest."""

import json
import re
from collections.abc import Iterator

from .encoding import LINE_END
from .errors import FormatError
from .files import File
from .json_rows import Value, read_rows
from .lines import stream_lines

JSON_SUFFIXES = (".json", ".jsonl", ".jsonlines", ".ndjson")
_FIRST_RECORD = re.compile(r'(\[\s*)?\{\s*"')


def looks_like_json(file: File) -> bool:
    """Tell whether a file starts with a JSON object, or with an array of objects."""
    lines = [line.strip() for line in _first_lines(file)]
    return bool(_FIRST_RECORD.match("".join(lines))) and all(
        line[0] in '{}[],"' for line in lines[:2]
    )


def stream_rows(file: File, max_line_length: int) -> Iterator[Value | FormatError]:
    """Yield each record, or an error in place of a line that is not one.

    JSON Lines is read a line at a time. An array, or objects that span lines, is read whole.
    """
    if _spans_lines(_first_lines(file)):
        yield from read_rows(file)
        return
    for number, line in enumerate(stream_lines(file, max_line_length), start=1):
        if isinstance(line, FormatError):
            yield line
        elif _holds_data(line):
            yield _parse_line(line.rstrip().removesuffix(","), f"{file}, line {number}")


def _parse_line(line: str, place: str) -> Value | FormatError:
    try:
        return Value(json.loads(line, strict=False), place)
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"( at)?: line 1 (column \d+).*", r" at \2", str(error))
        return FormatError(f"{place}: broken JSON ({cause}). Write one object on each line.")


def _spans_lines(lines: list[str]) -> bool:
    """Tell from a file's first lines whether it must be parsed whole."""
    if lines and lines[0].lstrip().startswith("["):
        return True
    has_whole_object = any(line.startswith("{") and line.rstrip().endswith("}") for line in lines)
    return len(lines) > 1 and not has_whole_object


def _first_lines(file: File) -> list[str]:
    return list(filter(_holds_data, LINE_END.split(file.head())))[:20]


def _holds_data(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//"))
