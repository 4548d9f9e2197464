"""Reads the parts that JSON records with a text and character offsets have in common."""

from collections.abc import Collection
from math import isfinite
from typing import Any

from ..errors import FormatError
from ..json_rows import Value
from ..tables import find_key
from .offsets import RawMention
from .options import ReadOptions


def text_key(row: Value, options: ReadOptions, usual: Collection[str] = ("text",)) -> str:
    """Find the key of a record's text, which --text-field names or else is one of the usual."""
    if not isinstance(row.data, dict):
        raise row.error("an object")
    wanted = [options.text_field] if options.text_field else list(usual)
    for name in wanted:
        if key := find_key(list(row.data), name):
            return key
    raise FormatError(
        f"{row}: there is no text under the key {wanted[0]!r}. The keys are "
        f"{', '.join(row.data) or 'none'}. Name the one with the text in --text-field."
    )


def other_fields(row: Value, known: Collection[str]) -> dict[str, Any]:
    """Return the fields of a record that its reader does not use itself."""
    return {key: value for key, value in row.data.items() if key not in known}


def read_score(value: Value) -> float | None:
    """Return a score, or None if the value is not a finite number."""
    return float(value.data) if type(value.data) in (int, float) and isfinite(value.data) else None


def read_raw_mention(mention: Value, options: ReadOptions) -> RawMention:
    """Read a mention that is an object with offsets and a label, or `[start, end, label]`."""
    if not isinstance(mention.data, dict):
        start, end, label = mention.triple()
        return RawMention(str(mention), label, [(start, options.exclusive_end(end))])
    start = mention.first("start", "start_offset").number()
    end = options.exclusive_end(mention.first("end", "end_offset").number())
    return read_attributes(mention, (start, end))


def read_attributes(mention: Value, extent: tuple[int, int]) -> RawMention:
    """Read a mention's label, quoted text, kind and score. The caller gives its offsets."""
    return RawMention(
        str(mention),
        mention.first("label", "type").name(),
        [extent],
        quoted=mention["text"].optional_text(),
        kind=str(mention["kind"].data) if mention["kind"] else None,
        score=read_score(mention["score"]),
    )
