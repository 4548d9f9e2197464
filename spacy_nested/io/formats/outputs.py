"""Names the files that `convert` writes, and protects the files that are already there."""

from collections.abc import Collection, Mapping
from pathlib import Path

from spacy.language import Language

from ..errors import FormatError
from .export import Writer
from .reading import read_docs
from .registry import WRITERS
from .splits import PARTS

DOCBIN_SUFFIX = ".spacy"
_BY_SUFFIX = {".jsonl": "jsonl", ".csv": "csv"}


def choose_writer(to: str | None, output: Path, *, is_split: bool) -> Writer | None:
    """Return the writer that --to or the output's suffix names, or None for a DocBin."""
    to = to or _BY_SUFFIX.get(output.suffix.lower(), "docbin")
    if to != "docbin" and to not in WRITERS:
        raise FormatError(f"--to {to} is not known. Choose from docbin, {', '.join(WRITERS)}.")
    if to == "docbin" and not is_split and output.suffix != DOCBIN_SUFFIX:
        raise FormatError(
            f"{output}: spaCy reads only corpora that end in .spacy. Rename the output, or name "
            f"another format with --to: {', '.join(WRITERS)}."
        )
    if to != "docbin" and output.suffix == DOCBIN_SUFFIX:
        raise FormatError(f"{output}: only a DocBin may end in .spacy. Rename it for --to {to}.")
    if to in WRITERS and WRITERS[to].is_folder and output.is_file():
        raise FormatError(f"{output} is a file, and --to {to} writes a folder. Choose another -o.")
    return WRITERS.get(to)


def name_outputs(output: Path, writer: Writer | None, *, is_split: bool) -> list[Path]:
    """Return the one output, or one for each of train, dev and test."""
    if not is_split:
        return [output]
    suffix = DOCBIN_SUFFIX if writer is None else "" if writer.is_folder else writer.suffix
    if suffix and output.suffix == suffix:
        return [output.with_suffix(f".{part}{suffix}") for part in PARTS]
    return [output / f"{part}{suffix}" for part in PARTS]


def check_folder(folder: Path, suffix: str, files: Mapping[Path, bytes]) -> None:
    """Refuse to change a folder of annotations or mix new ones in. They may be someone's work."""
    for path in sorted(folder.glob("*")):
        is_same = path in files and path.is_file() and path.read_bytes() == files[path]
        if not is_same and (path.suffix == suffix or path in files):
            raise FormatError(
                f"{folder} already holds other annotations, such as {path.name}, which may be "
                "someone's corrections. Choose a new folder with -o, or empty this one."
            )


def check_leftover(path: Path, texts: Collection[str], nlp: Language) -> None:
    """Refuse to leave a test set of an earlier split beside train and dev sets with its texts."""
    try:
        is_stale = any(doc.text in texts for doc in read_docs([path], nlp)[0])
    except FormatError:
        is_stale = True
    if is_stale:
        raise FormatError(
            f"{path} is left from an earlier split, and its documents would also be in the new "
            "train or dev set. Delete it, or choose another place with -o."
        )
