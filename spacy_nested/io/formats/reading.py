"""Reads the user's inputs as records or as Docs, in whichever formats they are."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from ..files import File, base_name
from ..sources import Sources
from .assignment import assign_formats, nothing_in
from .docs import SPANS_KEY, make_doc
from .ids import read_ids, select
from .job import Job
from .options import DocOptions, Empty, ReadOptions
from .record import Record
from .registry import FORMATS
from .summary import Summary
from .tools.inception import choose_project_files


def read_docs(
    paths: Sequence[Path],
    nlp: Language,
    *,
    spans_key: str = SPANS_KEY,
    options: ReadOptions | None = None,
) -> tuple[list[Doc], Summary]:
    """Read annotated files, folders and archives as Docs, with their mentions under `spans_key`.

    A Doc that was saved with that key is returned as it was saved. Bad input raises `FormatError`.
    """
    options, doc_options, summary = options or ReadOptions(), DocOptions(), Summary()
    docs = []
    with Sources(options.encoding) as sources:
        for record in read_records(sources, paths, nlp, options, summary, spans_key=spans_key):
            if record.doc is not None and record.layer == spans_key:
                docs.append(record.doc)
            else:
                docs.append(make_doc(nlp, record, doc_options, spans_key))
            summary.count_changes(record)
        summary.finish(sources, doc_options, report_skipped=options.ids is None)
    return docs, summary


def read_records(
    sources: Sources,
    paths: Sequence[Path],
    nlp: Language,
    options: ReadOptions,
    summary: Summary,
    *,
    spans_key: str = SPANS_KEY,
) -> Iterator[Record]:
    """Yield the documents of the inputs, and count them in `summary`."""
    held = {path: sources.add(path) for path in paths}
    project = choose_project_files(sources, options.annotators)
    summary.notes.update(project.notes)
    formats = assign_formats(sources, options.format, ignored=project.ignored)
    if not formats:
        raise nothing_in(paths[0], held[paths[0]], options.format)
    job = Job([], sources, options, nlp, spans_key, alone=len(formats) == 1, names=project.names)
    found = _read_listed(job, formats, options.ids) if options.ids else _read(job, formats)
    for record in summary.read(found):
        if options.empty == Empty.UNANNOTATED and record.mentions == []:
            record.mentions = None
        yield record
    for path, files in held.items():
        if not options.ids and not any(file.used or file in formats for file in files):
            raise nothing_in(path, files, options.format)


def _read(job: Job, formats: dict[File, str]) -> Iterator[tuple[str, Record]]:
    files = defaultdict(list)
    for file, name in formats.items():
        files[name].append(file)
    for name, some in files.items():
        yield from ((name, record) for record in FORMATS[name].read(job._replace(files=some)))


def _read_listed(job: Job, formats: dict[File, str], ids: Path) -> Iterator[tuple[str, Record]]:
    """Read the files that a list names, or else the documents that it names within them."""
    entries = read_ids(File(ids, str(ids), job.options.encoding))
    listed = {base_name(entry.line) for entry in entries}
    if listed <= set(map(job.id_of, formats)):
        # ACE's lists name the folder of another pass than the final one, and its ids are unique.
        paths = {
            file: file.name if name == "ace" else f"{Path(file.shown).parent}/{job.id_of(file)}.txt"
            for file, name in formats.items()
        }
        chosen = select(entries, paths)
        yield from _read(job, {file: name for file, name in formats.items() if file in chosen})
    else:
        found = list(_read(job._replace(listed=listed), formats))
        numbers = select(entries, {i: _path_of(record) for i, (_, record) in enumerate(found)})
        yield from (found[i] for i in sorted(numbers))


def _path_of(record: Record) -> str:
    """Make a path for a document in which its file is a folder, such as "data/train/7"."""
    file = Path(record.place.partition(", ")[0])
    return f"{file.parent}/{base_name(file.name)}/{record.id}"
