"""Reads CoNLL-U with mentions as brackets in the `Entity` attribute, as in GUM and CorefUD."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_line

from ...errors import FormatError, quote
from ...files import File
from ..record import Job, Record, Word, mark_over
from .sentences import MAX_DOCUMENT_WORDS

ROW = re.compile(r"\d+(?:\s+\S+){5}\s+(?:\d+|_)(?:\s+\S+){2}\s+(?:_|\w+=.*)")
_ANNOTATED = re.compile(r"^#\s*global\.Entity\s*=|^\s*\d.*[\s|]Entity=[^\t]*$")
_BRACKET = re.compile(r"\((?P<opens>[^()]+)(?P<single>\))?|(?P<closes>[^()]+)\)")
_BRACKETS = re.compile(f"(?:{_BRACKET.pattern})*+")
_PART = re.compile(r"(.*)\[(\d{1,9})/\d+\]")
_KINDS = {"PROPN": "name", "PRON": "pronoun"}

Lines = list[tuple[str, str]]  # each with its place


class _Node(NamedTuple):
    """A word or an empty node. It is known by its sentence's number and its own."""

    place: str
    start: int
    end: int
    id: tuple[int, Any]
    parent: tuple[int, Any]
    row: dict[str, Any]


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield a record for each `# newdoc`, or else for the file or for each sentence."""
    lines = list(file.lines())
    is_annotated = any(_ANNOTATED.search(line) for _, line in lines)
    has_documents = any(re.match(r"#\s*newdoc\b", line) for _, line in lines)
    by_sentence = not has_documents and (job.alone or len(lines) > MAX_DOCUMENT_WORDS)
    fields = "GRP-etype"
    for number, some in enumerate(_split(lines, r"\s*$" if by_sentence else r"#\s*newdoc\b"), 1):
        id_ = _find_comment(some, "sent_id" if by_sentence else "newdoc id")
        fields = _find_comment(some, "global.Entity") or fields
        record = Record(id_ or f"{job.id_of(file)}:{number}", some[0][0], is_annotated=is_annotated)
        _read_brackets(record, _read_words(record, some), fields.split("-"))
        yield record


def _split(lines: Lines, boundary: str) -> Iterator[Lines]:
    """Cut the lines before each that matches `boundary`, if a row stands since the last cut."""
    first, has_rows = 0, False
    for i, (_, line) in enumerate(lines):
        if has_rows and re.match(boundary, line):
            yield lines[first:i]
            first, has_rows = i, False
        has_rows = has_rows or line.strip()[:1] not in ("", "#")
    if has_rows:
        yield lines[first:]


def _find_comment(lines: Lines, key: str) -> str | None:
    pairs = (line[1:].partition("=") for _, line in lines if line.startswith("#"))
    return next((value.strip() for name, _, value in pairs if name.strip() == key), None)


def _parse_row(place: str, line: str) -> dict[str, Any]:
    columns = line.strip().split("\t") if "\t" in line.strip() else line.split(maxsplit=9)
    if len(columns) != len(DEFAULT_FIELDS):
        raise FormatError(f"{place}: a CoNLL-U row has 10 columns, not {len(columns)}. Correct it.")
    try:
        row = parse_line(re.sub(" +", " ", "\t".join(columns)), DEFAULT_FIELDS)
    except (ParseException, ValueError) as error:
        raise FormatError(f"{place}: {error} Correct the row.") from None
    return {**row, "misc": row["misc"] or {}, "upos": row["upos"].strip("_")}


def _read_words(record: Record, lines: Lines) -> list[_Node]:
    """Fill in the record's text, words and sentences, and return the nodes."""
    text, space, nodes = io.StringIO(newline=""), "", []
    for sentence, rows in enumerate(_split(lines, r"\s*$")):
        first = len(record.words)
        # A token of several words, such as "don't": its last word, and what is left of its text.
        last, rest = 0, ""
        for place, line in rows:
            row = None if line.strip()[:1] in ("", "#") else _parse_row(place, line)
            if re.match(r"#\s*newpar\b", line) or (row and row["misc"].get("NewPar") == "Yes"):
                space = "\n\n" if text.tell() else ""
            if row is None:
                continue
            number, form, end = row["id"] or 0, row["form"], text.tell()
            is_empty = isinstance(number, tuple) and number[1] == "."
            if not is_empty and (isinstance(number, tuple) or number > last or not last):
                end += text.write(space + form)
                space = "" if row["misc"].get("SpaceAfter") == "No" else " "
                last, rest = number[2] if isinstance(number, tuple) else number, form
            if isinstance(number, int):
                # In "du" ("de le"), whose letters are not those of its words, each has them all.
                start = end - len(rest)
                if rest == form if number == last else rest.startswith(form) and rest != form:
                    end, rest = start + len(form), rest[len(form) :]
                if not record.words or record.words[-1].start != start:
                    record.words.append(Word(start, end, row["xpos"] or "", row["upos"]))
            if is_empty or isinstance(number, int):
                extent = (end, end) if is_empty else record.words[-1][:2]
                nodes.append(
                    _Node(place, *extent, (sentence, number), (sentence, row["head"]), row)
                )
        record.sentence_starts += [word.start for word in record.words[first : first + 1]]
    record.text = text.getvalue()
    return nodes


def _read_brackets(record: Record, nodes: Sequence[_Node], fields: list[str]) -> None:
    """Add the mentions. The parts of a discontinuous one have ids such as "e4[2/2]"."""
    opened: dict[str, list[tuple[int, str]]] = defaultdict(list)
    mentions: list[tuple[str, list[Sequence[_Node]]]] = []
    latest: dict[str, list[Sequence[_Node]]] = {}  # the parts of each entity's latest mention
    for i, node in enumerate(nodes):
        if not _BRACKETS.fullmatch(brackets := node.row["misc"].get("Entity") or ""):
            raise FormatError(
                f"{node.place}: Entity={quote(brackets)} is not a row of brackets. Write "
                "'(id-type' to open a mention and 'id)' to close it."
            )
        for bracket in _BRACKET.finditer(brackets):
            values = dict(zip(fields, (bracket["opens"] or "").split("-"), strict=False))
            id_ = bracket["closes"] or values.get("eid") or values.get("GRP") or values[fields[0]]
            if bracket["opens"]:
                label = values.get("etype") or values.get("entity") or values.get("type", "")
                opened[id_].append((i, label))
            if bracket["single"] or bracket["closes"]:
                if not opened[id_]:
                    raise FormatError(
                        f"{node.place}: {quote(id_ + ')')} closes a mention that is not open. "
                        "Open it."
                    )
                (first, label), part = opened[id_].pop(), _PART.fullmatch(id_)
                entity = part[1] if part else id_
                if not (part and int(part[2]) > 1 and entity in latest):
                    latest[entity] = []
                    mentions.append((label, latest[entity]))
                latest[entity].append(nodes[first : i + 1])
    for first, label in (entry for stack in opened.values() for entry in stack):
        raise FormatError(f"{nodes[first].place}: the {label} mention is never closed. Add 'id)'.")
    for label, parts in mentions:
        pieces = [(part[0].start, part[-1].end) for part in parts]
        record.add(mark_over(pieces, label)._replace(kind=_find_kind(parts[0])), pieces)


def _find_kind(nodes: Sequence[_Node]) -> str | None:
    """Tell a mention's kind by its head, the first word whose parent lies outside it."""
    inside = {node.id for node in nodes}
    head = next((n for n in nodes if n.start < n.end and n.parent not in inside), None)
    if head is None or not head.row["upos"] or (head.row["head"] is None and len(nodes) > 1):
        return None
    return _KINDS.get(head.row["upos"], "nominal")
