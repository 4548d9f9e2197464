"""Finds the documents to convert."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from .record import FormatError
from .text import read_text

_LISTED_SUFFIXES = (".ann", ".txt", ".tsv")


def find_brat_files(inputs: Sequence[Path]) -> list[Path]:
    """The .ann files that the inputs name or hold, each once."""
    files: dict[Path, Path] = {}
    for path in inputs:
        if not path.exists():
            raise FormatError(f"{path} does not exist. Check the path.")
        if path.is_dir():
            found = sorted(file for file in path.rglob("*.ann") if not file.name.startswith("."))
        else:
            annotations = path.with_suffix(".ann")
            found = (
                [annotations] if path.suffix in (".ann", ".txt") and annotations.exists() else []
            )
        if not found:
            raise FormatError(
                f"{path}: no brat annotations here. Give .ann files, each beside its .txt, or a "
                "folder of them."
            )
        files.update((file.resolve(), file) for file in found)
    return list(files.values())


def select_listed(files: Sequence[Path], ids_path: Path) -> list[Path]:
    """The files that a split list names, one a line, with or without folder and suffix."""
    present = {file.stem for file in files}
    listed = set()
    for number, line in enumerate(read_text(ids_path).splitlines(), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        entry = PurePosixPath(line.strip())
        name = entry.stem if entry.suffix in _LISTED_SUFFIXES else entry.name
        if name not in present:
            raise FormatError(
                f"{ids_path}, line {number}: no input document is named {name!r}. Add "
                f"{name}.ann and {name}.txt, or remove the line."
            )
        listed.add(name)
    if not listed:
        raise FormatError(f"{ids_path} names no document. List one on each line.")
    return [file for file in files if file.stem in listed]
