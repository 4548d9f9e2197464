"""Implements --ids, which lists the only files or documents to read."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, TypeVar

from ..errors import FormatError, quote
from ..files import File, base_name

T = TypeVar("T")


class Entry(NamedTuple):
    """One line of the --ids file, with its place for error messages."""

    place: str
    line: str


def read_ids(file: File) -> list[Entry]:
    """Read the lines of the --ids file, without blank lines and comments."""
    entries = [Entry(place, line.strip()) for place, line in file.lines()]
    entries = [entry for entry in entries if entry.line and not entry.line.startswith("#")]
    if not entries:
        raise FormatError(f"{file} names no document. List one on each line.")
    return entries


def select(entries: list[Entry], paths: Mapping[T, str]) -> set[T]:
    """Choose the files or documents that the entries name, given the path of each.

    Published lists have other suffixes and folders than the files do, so an entry matches by its
    base name, and by those of its folders that the inputs have too.
    """
    folders = {key: _folders(path) for key, path in paths.items()}
    known = {folder for some in folders.values() for folder in some}
    by_name = defaultdict(list)
    for key, path in paths.items():
        by_name[base_name(path)].append(key)
    chosen: set[T] = set()
    for place, line in entries:
        wanted = [folder for folder in _folders(line) if folder in known]
        found = [key for key in by_name[base_name(line)] if set(wanted) <= set(folders[key])]
        if not found:
            raise FormatError(
                f"{place}: no input document is named {quote(line)}. Add it, or remove the line."
            )
        # A folder above all the inputs may have the same name as one of theirs.
        nearest = [key for key in found if wanted and folders[key][-len(wanted) :] == wanted]
        chosen.update(nearest or found)
    return chosen


def _folders(path: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", path)[:-1] if part not in ("", ".")]
