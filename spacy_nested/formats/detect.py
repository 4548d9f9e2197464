"""The formats, and which of them a file is in."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..inputs.files import File
from ..inputs.json_rows import Value, read_rows
from .job import Job
from .readers import columns, kbp, three_line
from .readers.ace import read_ace
from .readers.brat import read_brat
from .readers.conllu import read_conllu
from .readers.docbin import read_docbin
from .readers.ere import read_ere
from .readers.genia import read_genia
from .readers.label_studio import read_label_studio
from .readers.text_json import read_doccano, read_spans
from .readers.token_json import read_dygiepp, read_oneie, read_spert, read_w2ner
from .readers.webanno import read_webanno
from .record import Record


class Format(NamedTuple):
    read: Callable[[Job], Iterator[Record]]
    # A file that ends like this holds annotations, so it is an error if it cannot be read.
    suffixes: tuple[str, ...]


_JSON = (".json", ".jsonl", ".jsonlines")
FORMATS = {
    "ace": Format(read_ace, (".apf.xml",)),
    "brat": Format(read_brat, (".ann",)),
    "columns": Format(columns.read_columns, (".bio", ".conll", ".iob", ".iob2", ".tsv")),
    "conllu": Format(read_conllu, (".conllu",)),
    "docbin": Format(read_docbin, (".spacy",)),
    "doccano": Format(read_doccano, _JSON),
    "dygiepp": Format(read_dygiepp, _JSON),
    "ere": Format(read_ere, (".rich_ere.xml", ".ere.xml")),
    "genia": Format(read_genia, ()),
    "jsonl": Format(read_spans, _JSON),
    "kbp": Format(kbp.read_kbp, ()),  # LDC releases hold other .tab files too
    "label-studio": Format(read_label_studio, _JSON),
    "oneie": Format(read_oneie, _JSON),
    "prodigy": Format(read_spans, _JSON),
    "spert": Format(read_spert, _JSON),
    "three-line": Format(three_line.read_three_line, (".data",)),
    "w2ner": Format(read_w2ner, _JSON),
    "webanno": Format(read_webanno, (".tsv",)),
}
_BY_SUFFIX = ("ace", "brat", "conllu", "docbin", "ere")
_XML_ROOTS = {"source_file": "ace", "deft_ere": "ere", "set": "genia"}
_CONLLU_ROW = re.compile(r"\d+(?:\s+\S+){5}\s+(?:\d+|_)(?:\s+\S+){2}\s+(?:_|\w+=.*)")
_JSON_KEYS = {
    "dygiepp": [{"sentences", "ner"}, {"sentences", "doc_key"}],
    "w2ner": [{"sentence", "ner"}],
    "oneie": [{"tokens", "entity_mentions"}],
    "label-studio": [{"data", key} for key in ("annotations", "predictions", "completions")]
    + [{"annotation_id"}],
    "prodigy": [{"text", "answer"}],
    "jsonl": [{"text", "spans"}],
    "spert": [{"tokens", "entities"}],
    "doccano": [
        {text, key} for text in ("text", "data") for key in ("label", "labels", "entities")
    ],
}


def has_suffix(file: File, format_: str) -> bool:
    return file.name.lower().endswith(FORMATS[format_].suffixes)


def detect(file: File) -> str | None:
    """By the suffix where only one format has it, and otherwise by the content."""
    for name in _BY_SUFFIX:
        if has_suffix(file, name):
            return name
    head = file.head()
    lines = [line.strip() for line in re.split(r"[\r\n]+", head)]
    if any(re.match(r"#(FORMAT=WebAnno TSV|T_SP=)", line) for line in lines):
        return "webanno"
    lines = [line for line in lines if line and not line.startswith(("#", "//", "-DOCSTART-"))]
    start = "".join(lines[:3])
    if has_suffix(file, "jsonl") or re.match(r'(\[\s*)?\{\s*"', start):
        return _detect_json(file)
    root = start.startswith("<") and re.search(r"<(\w+)", re.sub(r"(?s)<!--.*?(-->|$)", "", head))
    if root and root[1] in _XML_ROOTS:
        return _XML_ROOTS[root[1]]
    return _detect_lines(lines[:1000])


def _detect_json(file: File) -> str | None:
    was_used = file.used
    name = next(filter(None, map(_detect_row, read_rows(file))), None)
    file.used = was_used
    return name


def _detect_row(row: Value) -> str | None:
    keys = set(row.data) if isinstance(row.data, dict) else set()
    return next((name for name, sets in _JSON_KEYS.items() if any(s <= keys for s in sets)), None)


def _detect_lines(lines: list[str]) -> str | None:
    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(line)) for line in lines) / max(len(lines), 1)

    if share(kbp.match_row) > 0.5:
        return "kbp"
    if share(_CONLLU_ROW.fullmatch) > 0.5:
        return "conllu"
    if share(_ends_in_tag) > 0.5:
        return "columns"
    if share(three_line.MENTIONS.fullmatch) > 0.05:
        return "three-line"
    return None


def _ends_in_tag(line: str) -> bool:
    fields = columns.split_row(line)
    return len(fields) > 1 and bool(columns.TAGS.fullmatch(fields[-1]))
