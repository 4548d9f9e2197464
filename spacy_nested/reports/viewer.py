"""Draws texts with their mentions as one self-contained page."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from spacy.tokens import Doc

from ..spans.groups import read_marks
from ..spans.mentions import Mark
from ..spans.offsets import text_of
from ..spans.table import number_docs
from .layout import MOST_OVERLAPS, count_overlaps
from .pages import TEMPLATES, Legend

_CHUNK_CHARACTERS = 1 << 16
# The index shows this many characters from the start of each text.
_OPENING_CHARACTERS = 60


class Sheet(NamedTuple):
    """A sheet is one text of a page, with its mentions."""

    title: str
    text: str
    marks: list[Mark]


class Page(str):
    """A string that holds a whole HTML document, and that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        return self[self.index("<body>") + len("<body>") : self.rindex("</body>")]

    def __repr__(self) -> str:
        return f"<HTML page of {len(self)} characters>"


def render(docs: Doc | Iterable[Doc], *, spans_key: str = "nested") -> str:
    """Draw the spans of one Doc or several as a self-contained HTML page.

    The result is a string to save as UTF-8. As the value of a notebook cell, it shows itself.
    A Doc in which more than 100 spans overlap in one place is refused.
    """
    legend, index, body = Legend(), [], []
    for number, doc in number_docs(docs, spans_key, caller="render"):
        marks = read_marks(doc.spans[spans_key])
        if (n_overlaps := count_overlaps(marks)) > MOST_OVERLAPS:
            raise ValueError(
                f"render: in Doc {number}, {n_overlaps} spans overlap in one place, and a page "
                f"can show {MOST_OVERLAPS}. Keep fewer with spacy_nested.select, or list them "
                "with spacy_nested.table."
            )
        sheet = Sheet(str(doc.user_data.get("id", "")), text_of(doc), marks)
        entry, section = _draw(sheet, legend)
        index.append(entry)
        body.append(section)
    template = TEMPLATES.get_template("viewer.html")
    return Page(template.render(legend=legend, index=index, body=body, n_sheets=len(body)))


class PageWriter(ExitStack):
    """Writes a page of any length without holding it in memory.

    The filters come first on the page but are known last, so the texts wait in scratch files.
    A text that `render` would refuse is shown without its mentions, under a notice.
    """

    def __init__(self) -> None:
        super().__init__()
        self._legend = Legend()
        self._n_sheets = 0
        self._index, self._body = self._open_scratch(), self._open_scratch()

    def add(self, sheets: Iterable[Sheet]) -> None:
        """Add texts to the end of the page."""
        for sheet in sheets:
            entry, section = _draw(sheet, self._legend)
            self._index.write(entry)
            self._body.write(section)
            self._n_sheets += 1

    def write(self, output: IO[bytes]) -> None:
        """Write the whole page as UTF-8."""
        pieces = TEMPLATES.get_template("viewer.html").generate(
            legend=self._legend,
            index=_read_back(self._index),
            body=_read_back(self._body),
            n_sheets=self._n_sheets,
        )
        output.writelines(piece.encode(errors="backslashreplace") for piece in pieces)

    def _open_scratch(self) -> IO[str]:
        return self.enter_context(
            TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="")
        )


def _read_back(scratch: IO[str]) -> Iterator[str]:
    scratch.seek(0)
    return iter(partial(scratch.read, _CHUNK_CHARACTERS), "")


def _draw(sheet: Sheet, legend: Legend) -> tuple[str, str]:
    """Draw a text's entry in the index, and its section of the page."""
    n_hidden = len(sheet.marks) if count_overlaps(sheet.marks) > MOST_OVERLAPS else 0
    if n_hidden:
        sheet = sheet._replace(marks=[])
    legend.add(sheet.marks)
    opening = " ".join(sheet.text[: 4 * _OPENING_CHARACTERS].split())[:_OPENING_CHARACTERS]
    return (
        TEMPLATES.get_template("entry.html").render(sheet=sheet, opening=opening),
        TEMPLATES.get_template("sheet.html").render(
            sheet=sheet, legend=legend, n_hidden=n_hidden, most_overlaps=MOST_OVERLAPS
        ),
    )
