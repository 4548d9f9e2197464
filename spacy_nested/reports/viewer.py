"""Draws texts with their mentions as one self-contained page."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from spacy.tokens import Doc

from ..spans.groups import read_marks
from ..spans.mentions import Mark
from ..spans.offsets import text_of
from ..spans.table import number_docs
from .layout import MOST_OVERLAPS, count_overlaps
from .pages import TEMPLATES, Legend

_CHUNK_CHARACTERS = 1 << 16
# A scratch file stays in memory up to this size.
_SCRATCH_BYTES = 1 << 24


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
    with PageWriter() as writer:
        for number, doc in number_docs(docs, spans_key, caller="render"):
            marks = read_marks(doc.spans[spans_key])
            if (n_overlaps := count_overlaps(marks)) > MOST_OVERLAPS:
                raise ValueError(
                    f"render: in Doc {number}, {n_overlaps} spans overlap in one place, and a page "
                    f"can show {MOST_OVERLAPS}. Keep fewer with spacy_nested.select, or list them "
                    "with spacy_nested.table."
                )
            writer.add([Sheet(str(doc.user_data.get("id", "")), text_of(doc), marks)])
        writer.write(output := BytesIO())
    return Page(output.getvalue().decode())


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
            n_hidden = len(sheet.marks) if count_overlaps(sheet.marks) > MOST_OVERLAPS else 0
            shown = sheet._replace(marks=[]) if n_hidden else sheet
            self._legend.add(shown.marks)
            values = {"sheet": shown, "n_hidden": n_hidden}
            self._index.write(TEMPLATES.get_template("entry.html").render(values))
            self._body.write(TEMPLATES.get_template("sheet.html").render(values))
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
        text: Any = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
        return self.enter_context(SpooledTemporaryFile(_SCRATCH_BYTES, "w+", **text))


def _read_back(scratch: IO[str]) -> Iterator[str]:
    scratch.seek(0)
    return iter(partial(scratch.read, _CHUNK_CHARACTERS), "")
