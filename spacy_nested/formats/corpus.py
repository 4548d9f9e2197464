"""From the user's inputs to records, accounting for every file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..inputs.errors import FormatError, quote
from ..inputs.files import File, base_name
from ..inputs.sources import Sources
from .detect import FORMATS, detect, has_suffix
from .job import Job
from .record import ReadOptions, Record

_ANNOTATION_SUFFIXES = {".txt": [".ann"], ".sgm": [".apf.xml"]}


def read_records(
    sources: Sources,
    inputs: Sequence[Path],
    *,
    format_: str | None,
    options: ReadOptions,
    ids: Path | None = None,
) -> Iterator[tuple[str, Record]]:
    """Each document, with the name of its format. `ids` lists the only ones to read."""
    held = {path: sources.add(path) for path in inputs}
    formats = _assign_formats(sources, format_)
    if not formats:
        raise _nothing_in(inputs[0], held[inputs[0]], format_)
    listed = _read_ids(File(ids, str(ids), sources.encoding)) if ids else {}
    # A list that names whole files spares reading the others.
    by_file = bool(listed) and listed.keys() <= {file.id for file in formats}
    files = defaultdict(list)
    for file, name in formats.items():
        if not by_file or file.id in listed:
            files[name].append(file)

    missing = {} if by_file else dict(listed)
    for name, some in files.items():
        job = Job(some, sources, options, alone=len(formats) == 1, listed=() if by_file else listed)
        for record in FORMATS[name].read(job):
            if job.wants(record.id):
                missing.pop(base_name(record.id), None)
                yield name, record
    for id_, place in missing.items():
        raise FormatError(
            f"{place}: no input document is named {quote(id_)}. Add it, or remove the line."
        )
    for path, some in held.items():
        if not listed and not any(file.used or file in formats for file in some):
            raise _nothing_in(path, some, format_)


def _assign_formats(sources: Sources, wanted: str | None) -> dict[File, str]:
    formats = {}
    for file in sources.files:
        annotations = sources.beside(file, _ANNOTATION_SUFFIXES.get(file.suffix, []))
        if annotations is not None and (wanted is None or has_suffix(annotations, wanted)):
            # A text stands for its annotations.
            formats[annotations] = detect(annotations) or ""
        elif wanted is None:
            if name := detect(file):
                formats[file] = name
            elif any(has_suffix(file, name) for name in FORMATS):
                raise _nothing_in(file, [file], None)
        elif has_suffix(file, wanted) or _is_meant(file, wanted):
            formats[file] = wanted
    return formats


def _is_meant(file: File, wanted: str) -> bool:
    """Under --format, a named file is read as that, unless it may be the text of another."""
    if file.named and wanted not in ("ere", "kbp"):
        return True
    if has_suffix(file, "jsonl"):
        return False
    return detect(file) == wanted or (file.named and file.suffix not in (".xml", ".txt"))


def _read_ids(file: File) -> dict[str, str]:
    """Each id with its place. Lists name files too, so folders and suffixes are ignored."""
    lines = ((place, line.strip()) for place, line in file.lines())
    listed = {base_name(line): place for place, line in lines if line and line[0] != "#"}
    if not listed:
        raise FormatError(f"{file} names no document. List one on each line.")
    return listed


def _nothing_in(place: object, files: Sequence[File], format_: str | None) -> FormatError:
    if len(files) == 1:
        head = files[0].head()
        if not head.strip():
            return FormatError(f"{place} is empty. Export it again, or leave it out.")
        if "<!ELEMENT" in head:
            return FormatError(f"{place} is a DTD, and holds no text. Give the annotated files.")
        if all(len(line.split()) <= 1 for line in head.splitlines()):
            return FormatError(
                f"{place} holds no text with annotations, only a word on each line. If it lists "
                "the documents of a split, pass it as --ids, with the corpus as the input."
            )
    if format_:
        return FormatError(f"{place} holds no annotated text in the format {format_}. Check both.")
    return FormatError(
        f"{place} holds no text with annotations in a known format. Leave it out, or name its "
        f"format with --format: {', '.join(FORMATS)}."
    )
