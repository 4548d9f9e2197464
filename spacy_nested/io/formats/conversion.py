"""Converts annotated inputs to the files of one format, in memory."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..sources import Sources
from .docs import UNREACHABLE, make_doc
from .export import Export, Writer, count_losses
from .options import DocOptions, ReadOptions
from .outputs import check_folder, check_leftover
from .reading import read_records
from .record import Record
from .splits import split_records
from .summary import Summary


def convert_files(
    inputs: Sequence[Path],
    outputs: Sequence[Path],
    nlp: Language,
    *,
    writer: Writer | None,
    split: str | None,
    read_options: ReadOptions,
    doc_options: DocOptions,
) -> tuple[dict[Path, bytes], Summary]:
    """Return the content of each file to write. Without a writer, the outputs are DocBins."""
    summary, texts = Summary(), set()

    def make_docs(records: Iterable[Record], output: Path) -> Iterator[tuple[Record, Doc]]:
        for record in records:
            doc = make_doc(nlp, record, doc_options)
            summary.count_changes(record)
            summary.wrote(output, doc)
            if split is not None:
                texts.add(record.text)
            yield record, doc

    files: dict[Path, bytes] = {}
    with Sources(read_options.encoding) as sources:
        records = read_records(sources, inputs, nlp, read_options, summary)
        parts = [records] if split is None else split_records(records, split)
        for output, part in zip(outputs, parts, strict=False):
            files |= _render(make_docs(part, output), output, writer, summary)
        summary.finish(sources, doc_options, report_skipped=read_options.ids is None)
    for path in filter(Path.exists, outputs[len(parts) :]):
        check_leftover(path, texts, nlp)
        summary.notes[f"Files not from this split, and left as they were ({path})"] += 1
    if writer is not None:
        del summary.notes[UNREACHABLE]  # it matters only for training
    return files, summary


def _render(
    documents: Iterable[tuple[Record, Doc]], output: Path, writer: Writer | None, summary: Summary
) -> dict[Path, bytes]:
    if writer is None:
        return {output: DocBin(store_user_data=True, docs=(d for _, d in documents)).to_bytes()}
    exports = count_losses((Export.of(*pair) for pair in documents), writer.holds, summary.lost)
    rendered = writer.render(exports, output, summary.lost)
    # Half of a UTF-16 pair in a record's other fields goes back to its JSON escape.
    files = {path: text.encode("utf-8", "backslashreplace") for path, text in rendered.items()}
    if writer.is_folder:
        check_folder(output, writer.suffix, files)
    return files
