"""Decides which of the input files are read, and in which format."""

import re
from collections.abc import Collection, Sequence

from ..errors import FormatError
from ..files import File
from ..json_rows import JSON_SUFFIXES, read_rows
from ..sources import Sources
from .detect import detect
from .registry import FORMATS, has_suffix

_ANNOTATION_SUFFIXES = {".txt": [".ann"], ".sgm": [".apf.xml"]}
# The label lists and metadata that tools, and `convert` itself, keep beside annotated files.
_NOT_DATA = re.compile(
    r".*\.labels\.(json|txt)|(tagset|label_config|dataset_infos?|dataset_dict)\.json", re.IGNORECASE
)


def assign_formats(
    sources: Sources, wanted: str | None, *, ignored: Collection[File]
) -> dict[File, str]:
    """Return the format of each annotated file. `wanted` is the value of --format."""
    formats = {}
    for file in sources.files:
        if file in ignored or _NOT_DATA.fullmatch(file.name):
            continue
        annotations = sources.beside(file, _ANNOTATION_SUFFIXES.get(file.suffix, []))
        if annotations is not None and (wanted is None or has_suffix(annotations, wanted)):
            # Naming a text file selects the annotation file beside it.
            formats[annotations] = detect(annotations) or ""
        elif wanted is None:
            if name := detect(file):
                formats[file] = name
            elif any(has_suffix(file, name) for name in FORMATS):
                raise nothing_in(file, [file], None)
        elif has_suffix(file, wanted) or _is_meant(file, wanted):
            formats[file] = wanted
    return formats


def _is_meant(file: File, wanted: str) -> bool:
    """Tell whether --format applies to a file, as it does to a named file of annotations."""
    if file.named and wanted not in ("ere", "kbp"):
        return file.name.lower() != "typesystem.xml"
    if has_suffix(file, "jsonl") and wanted not in ("bioc", "uima"):
        return False
    return detect(file) == wanted or (file.named and file.suffix not in (".xml", ".txt"))


def nothing_in(place: object, files: Sequence[File], wanted: str | None) -> FormatError:
    """Make the error that explains why an input gave no document."""
    if len(files) == 1 and (reason := _explain(files[0])):
        return FormatError(f"{place} {reason}")
    if wanted:
        return FormatError(f"{place} holds no annotated text in the format {wanted}. Check both.")
    return FormatError(
        f"{place} holds no text with annotations in a known format. Leave it out, or name its "
        f"format with --format: {', '.join(FORMATS)}."
    )


def _explain(file: File) -> str | None:
    head = file.head()
    if not head.strip():
        return "is empty. Export it again, or leave it out."
    if "<!ELEMENT" in head:
        return "is a DTD, and holds no text. Give the annotated files."
    if re.match(r"id\Wstart\Wend\Wtext\Wlabel", head):
        return "is a table of mentions, and holds no texts. Give the file that it was made from."
    if file.suffix in JSON_SUFFIXES:
        row = next(read_rows(file), None)
        if row is None:
            return "holds no text: it has no records. Export it again, or leave it out."
        if isinstance(row.data, dict):
            return (
                f"holds no text with mentions in a known format. Its keys are {', '.join(row.data)}"
                '. Put the mentions under "spans", or name the format with --format.'
            )
    elif all(len(re.split(r"[\s,;]+", line.strip())) <= 1 for line in head.splitlines()):
        return (
            "holds no text with annotations, only a word on each line. If it lists the documents "
            "of a split, pass it as --ids, with the corpus as the input."
        )
    return None
