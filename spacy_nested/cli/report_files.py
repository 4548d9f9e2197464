"""Checks and writes the files of `evaluate` and `review`, whose suffixes choose their formats."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ..io.formats.tools.spreadsheet import csv_header, csv_lines
from ..io.output import check_outputs, write_file
from .errors import fail


def check_reports(outputs: Sequence[Path], suffixes: Sequence[str], inputs: Sequence[Path]) -> None:
    """Stop before any work is done if an output has an unknown suffix or cannot be written."""
    for output in outputs:
        if output.suffix.lower() not in suffixes:
            choices = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
            fail(f"{output}: the report must end in {choices}. Rename it.")
        if output.is_dir():
            fail(f"Cannot write {output}: it is a folder. Choose another name with -o.")
    check_outputs(outputs, inputs)


def write_reports(outputs: Sequence[Path], format_report: Callable[[str], str]) -> None:
    """Write to each output the text that `format_report` gives for its suffix."""
    for output in outputs:
        write_file(output, format_report(output.suffix.lower()))


def format_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    """Write rows as CSV that a spreadsheet opens as UTF-8, and in which no text is a formula."""
    return csv_header(columns) + csv_lines(rows, columns)
