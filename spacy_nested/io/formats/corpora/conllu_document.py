"""Builds the text and the mentions of one CoNLL-U document, row by row."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from ...errors import FormatError, quote
from ..record import Annotation, Extent, Record, Word

_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<single>\))?|(?P<closes>[^()]+)\)")
_BRACKETS = re.compile(f"(?:{_BRACKET.pattern})*+")
_PART = re.compile(r"(.*)\[(\d{1,9})/\d+\]")
_ID_FIELDS, _LABEL_FIELDS = ("GRP", "eid"), ("etype", "entity", "type")
_KINDS = {"PROPN": "name", "PRON": "pronoun"}


class _Node(NamedTuple):
    """A word of the dependency tree. Its parent is an index among the document's nodes."""

    pos: str
    parent: int | None


class _Open(NamedTuple):
    """A mention whose opening bracket has been read, but not its closing one."""

    place: str
    label: str
    start: int
    first_node: int


class Document:
    """Collects the rows of one CoNLL-U document, and makes a record of them."""

    def __init__(self, id_: str, place: str, fields: list[str]) -> None:
        self.words: list[Word] = []
        self.starts: list[int] = []
        self.mentions: list[Annotation] = []
        self.record = Record(id_, place, "", self.mentions, self.words, self.starts)
        self.in_sentence = False
        self._id_field = next((i for i, name in enumerate(fields) if name in _ID_FIELDS), 0)
        self._label_field = next((i for i, name in enumerate(fields) if name in _LABEL_FIELDS), 1)
        self._parts: list[str] = []
        self._length = 0
        self._space = ""
        # A token of several words, such as "don't": its last word, and what is left of its text.
        self._compound: tuple[int, str] = (0, "")
        self._open: dict[str, list[_Open]] = defaultdict(list)
        self._unfinished: dict[str, Annotation] = {}
        self._nodes: list[_Node] = []

    def start_paragraph(self) -> None:
        self._space = "\n\n" if self._parts else ""

    def add(self, place: str, row: dict[str, Any]) -> None:
        """Add a row, which is a word, a multiword token or an empty node."""
        if row["misc"].get("NewPar") == "Yes":
            self.start_paragraph()
        if not self.in_sentence:
            self.starts.append(self._length + len(self._space))
            self.in_sentence, self._compound = True, (0, "")
        number, form = row["id"], row["form"]
        last, rest = self._compound
        if isinstance(number, tuple) and number[1] == ".":  # an empty node has no text
            extent = self._length, self._length
        elif isinstance(number, tuple) or (number or 0) > last or not last:
            extent = self._write(form, row["misc"].get("SpaceAfter") != "No")
            if isinstance(number, tuple):
                self._compound = number[2], form
                return
            self.words.append(Word(*extent, row["tag"], row["pos"]))
        else:
            extent = self._divide(row, rest, is_last=number == last)
        first_node = len(self._nodes)
        if isinstance(number, int):
            parent = first_node + row["head"] - number if row["head"] else -1
            self._nodes.append(_Node(row["pos"], None if row["head"] is None else parent))
        self._read_brackets(place, row["misc"].get("Entity") or "", extent, first_node)

    def finish(self, annotated: bool) -> Record:
        """Return the record, or raise an error if a mention is still open."""
        for place, label, *_ in (entry for stack in self._open.values() for entry in stack):
            raise FormatError(f"{place}: the {label} mention is never closed. Add its 'id)'.")
        self.record.text = "".join(self._parts)
        self.record.mentions = self.mentions if annotated else None
        return self.record

    def _write(self, form: str, space_after: bool) -> Extent:
        self._parts += [self._space, form]
        self._length += len(self._space) + len(form)
        self._space = " " if space_after else ""
        return self._length - len(form), self._length

    def _divide(self, row: dict[str, Any], rest: str, *, is_last: bool) -> Extent:
        """Find a word's letters in a multiword token. In "du" ("de le"), both have them all."""
        form, start = row["form"], self._length - len(rest)
        if rest == form if is_last else rest.startswith(form) and rest != form:
            self._compound = self._compound[0], rest[len(form) :]
            self.words.append(Word(start, start + len(form), row["tag"], row["pos"]))
        elif not self.words or self.words[-1].start != start:
            self.words.append(Word(start, self._length, row["tag"], row["pos"]))
        return self.words[-1][:2]

    def _read_brackets(self, place: str, brackets: str, extent: Extent, first_node: int) -> None:
        if not _BRACKETS.fullmatch(brackets):
            raise FormatError(
                f"{place}: Entity={quote(brackets)} is not a row of brackets. Write '(id-type' to "
                "open a mention and 'id)' to close it."
            )
        for bracket in _BRACKET.finditer(brackets):
            values = (bracket["opens"] or bracket["closes"]).split("-")
            id_ = values[min(self._id_field, len(values) - 1)]
            if bracket["opens"]:
                label = "".join(values[self._label_field :][:1])
                self._open[id_].append(_Open(place, label, extent[0], first_node))
            if bracket["single"] or bracket["closes"]:
                if not self._open[id_]:
                    raise FormatError(
                        f"{place}: {quote(id_ + ')')} closes a mention that is not open. Open it."
                    )
                self._close(id_, self._open[id_].pop(), extent[1])

    def _close(self, id_: str, opened: _Open, end: int) -> None:
        """Add a mention, or a part of a discontinuous one, which has an id such as "e4[2/2]"."""
        part, extent = _PART.fullmatch(id_), (opened.start, end)
        if part and int(part[2]) > 1 and part[1] in self._unfinished:
            self._unfinished[part[1]].pieces.append(extent)
            return
        self.mentions.append(Annotation(opened.label, [extent], self._kind(opened.first_node)))
        if part:
            self._unfinished[part[1]] = self.mentions[-1]

    def _kind(self, first: int) -> str | None:
        """Tell a closing mention's kind by its head, the first word whose parent is outside."""
        inside = range(first, len(self._nodes))
        head = next((self._nodes[i] for i in inside if self._nodes[i].parent not in inside), None)
        if head is None or not head.pos or (head.parent is None and len(inside) > 1):
            return None
        return _KINDS.get(head.pos, "nominal")
