"""Texts with their mentions, as one self-contained page."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from spacy.tokens import Doc

from ..annotations.marks import Mark, read_marks
from ..annotations.offsets import text_of
from .legend import Legend
from .templating import TEMPLATES

_CHUNK_CHARACTERS = 1 << 16


class Sheet(NamedTuple):
    title: str
    text: str
    marks: list[Mark]


class Page(str):
    """A whole HTML document. A notebook shows its body."""

    def _repr_html_(self) -> str:
        return self[self.index("<body>") + len("<body>") : self.rindex("</body>")]

    def __repr__(self) -> str:
        return f"<HTML page of {len(self)} characters>"


def render(docs: Doc | Iterable[Doc], *, spans_key: str = "nested") -> str:
    """The spans of one Doc or several, as a self-contained HTML page.

    The result is a string to save as UTF-8. As the value of a notebook cell, it shows itself.
    """
    legend = Legend()
    sheets = [
        _make_sheet(doc, spans_key, number)
        for number, doc in enumerate([docs] if isinstance(docs, Doc | str) else docs, start=1)
    ]
    body = [_draw(sheet, legend) for sheet in sheets]
    return Page(TEMPLATES.get_template("viewer.html").render(legend=legend, body=body))


class PageWriter(ExitStack):
    """The filters come first but are known last, so the texts wait in a scratch file."""

    def __init__(self) -> None:
        super().__init__()
        self._legend = Legend()
        self._body = self.enter_context(
            TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="")  # noqa: SIM115
        )

    def add(self, sheets: Iterable[Sheet]) -> None:
        self._body.writelines(_draw(sheet, self._legend) for sheet in sheets)

    def write(self, output: IO[bytes]) -> None:
        self._body.seek(0)
        body = iter(partial(self._body.read, _CHUNK_CHARACTERS), "")
        pieces = TEMPLATES.get_template("viewer.html").generate(legend=self._legend, body=body)
        output.writelines(piece.encode() for piece in pieces)


def _make_sheet(doc: Doc, spans_key: str, number: int) -> Sheet:
    if not isinstance(doc, Doc):
        raise TypeError(
            f"render takes a Doc or several, and got a {type(doc).__name__}. Pass nlp(text)."
        )
    if spans_key not in doc.spans:
        fix = f"Pass one of {list(doc.spans)} as spans_key" if doc.spans else "Run a pipeline on it"
        raise ValueError(f"render: Doc {number} has no doc.spans[{spans_key!r}]. {fix}.")
    return Sheet(str(doc.user_data.get("id", "")), text_of(doc), read_marks(doc.spans[spans_key]))


def _draw(sheet: Sheet, legend: Legend) -> str:
    legend.add(sheet.marks)
    return TEMPLATES.get_template("sheet.html").render(sheet=sheet, legend=legend)
