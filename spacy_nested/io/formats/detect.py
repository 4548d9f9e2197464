"""Tells which format a file is in."""

import re
from collections.abc import Callable
from typing import Any

from ..files import File
from ..json_rows import read_rows
from .corpora import kbp, pubtator, three_line
from .corpora.column_cells import choose_splitter, has_tag
from .corpora.huggingface import TAG_KEY
from .registry import has_suffix
from .tools.doccano import MENTION_KEYS

_BY_SUFFIX = ("ace", "brat", "conllu", "docbin", "ere", "pubtator", "uima")
_XML_ROOTS = {
    "source_file": "ace",
    "collection": "bioc",
    "deft_ere": "ere",
    "set": "genia",
    "XMI": "uima",
}
_CONLLU_ROW = re.compile(r"\d+(?:\s+\S+){5}\s+(?:\d+|_)(?:\s+\S+){2}\s+(?:_|\w+=.*)")
# A JSON record that has all the keys of a set is in that format.
_JSON_KEYS = {
    "dygiepp": [{"sentences", "ner"}, {"sentences", "doc_key"}],
    "w2ner": [{"sentence", "ner"}],
    "gliner": [{"tokenized_text"}],
    "oneie": [{"tokens", "entity_mentions"}],
    "label-studio": [{"data", key} for key in ("annotations", "predictions", "completions")],
    "prodigy": [{"spans", "answer"}, {"_task_hash"}, {"_view_id"}],
    "jsonl": [{"spans"}, {"annotated_labels"}, {"annotated_ranges"}],
    "spert": [{"tokens", "entities"}],
    "bioc": [{"documents", "source"}, {"passages", "infons"}, {"PubTator3"}],
    "uima": [{"%FEATURE_STRUCTURES"}],
}


def detect(file: File) -> str | None:
    """Detect the format by a suffix that only one format has, and otherwise by the content."""
    for name in _BY_SUFFIX:
        if has_suffix(file, name):
            return name
    if file.suffix == ".parquet":
        return "huggingface"
    head = file.head()
    lines = [line.strip() for line in re.split(r"[\r\n]+", head)]
    if any(re.match(r"#(FORMAT=WebAnno TSV|T_SP=)", line) for line in lines):
        return "webanno"
    lines = [line for line in lines if line and not line.startswith(("#", "//", "-DOCSTART-"))]
    start = "".join(lines[:3])
    if has_suffix(file, "jsonl") or re.match(r'(\[\s*)?\{\s*"', start):
        return _detect_json(file)
    if start.startswith("<"):
        root = re.search(r"<(?:\w+:)?(\w+)", re.sub(r"(?s)<!--.*?(-->|$)", "", head))
        if root and root[1] in _XML_ROOTS:
            return _XML_ROOTS[root[1]]
    if file.suffix in (".csv", ".tsv") and re.search(
        r'(?i)\bannotation_id\b|""labels"": ?\[', head
    ):
        return "label-studio"
    is_table = file.suffix == ".csv" or has_suffix(file, "columns")
    return _detect_lines([line for line in lines[:1000] if line.strip(",;")], is_table=is_table)


def _detect_json(file: File) -> str | None:
    """Return the format of the first record that shows one. An empty record may not."""
    was_used, likely = file.used, None
    for row in read_rows(file):
        if name := _detect_record(row.data):
            likely = name
            break
        likely = likely or _guess_record(row.data)
    file.used = was_used
    return likely


def _detect_record(data: Any) -> str | None:
    """Return the format that a JSON record's keys prove, if any."""
    if not isinstance(data, dict):
        return "spacy2" if _is_tuple(data) else None
    if _has_tag_lists(data):
        return "huggingface"
    for name, sets in _JSON_KEYS.items():
        if any(keys <= data.keys() for keys in sets):
            return name
    if data.keys() == {"entities"}:
        return "spacy2"
    firsts = {key: value[0] for key, value in data.items() if value and isinstance(value, list)}
    objects = [first for first in firsts.values() if isinstance(first, dict)]
    if "annotation_id" in data or any({"start", "labels"} <= first.keys() for first in objects):
        return "label-studio"
    if "annotations" in data and ("classes" in data or _is_tuple(firsts.get("annotations"))):
        return "spacy2"
    if any("start_offset" in first for first in objects) or firsts.keys() & {"label", "labels"}:
        return "doccano"
    return "jsonl" if "entities" in firsts else None


def _guess_record(data: Any) -> str | None:
    """Return the format that a JSON record without mentions suggests, if any."""
    if not isinstance(data, dict):
        return None
    if isinstance(data.get("data"), dict):
        return "label-studio"
    if data.get("answer") in ("accept", "reject", "ignore"):
        return "prodigy"
    has_text = bool(data.keys() & {"text", "data"})
    return "doccano" if has_text and data.keys() & MENTION_KEYS else None


def _has_tag_lists(data: dict[str, Any]) -> bool:
    words = data.get("tokens", data.get("words"))
    if not isinstance(words, list) or set(map(type, words)) != {str}:
        return False
    if "entities" in data or {"text", "spans"} <= data.keys():
        return False
    lists = [v for key, v in data.items() if TAG_KEY.fullmatch(key) and isinstance(v, list)]
    return any(dict not in map(type, tags) for tags in lists)


def _is_tuple(data: Any) -> bool:
    return isinstance(data, list) and list(map(type, data)) == [str, dict]


def _detect_lines(lines: list[str], *, is_table: bool) -> str | None:
    """Detect a line-based format by the share of the lines that look like its rows."""

    def share(test: Callable[[str], object]) -> float:
        return len(list(filter(test, lines))) / max(len(lines), 1)

    if any(map(pubtator.PASSAGE.fullmatch, lines[:5])):
        return "pubtator"
    if share(kbp.match_row) > 0.5:
        return "kbp"
    if share(_CONLLU_ROW.fullmatch) > 0.5:
        return "conllu"
    if share(three_line.MENTIONS.fullmatch) > 0.05:
        return "three-line"
    split = choose_splitter(lines)
    # In a short table, a title and a header may outnumber the rows.
    least = 0.2 if is_table else 0.5
    return "columns" if share(lambda line: _is_tagged_row(split(line))) >= least else None


def _is_tagged_row(cells: list[str]) -> bool:
    """Tell a word's row from a line of prose that holds "O" or "B-52"."""
    return has_tag(cells[:5]) or has_tag(["", *cells[1:][-1:]]) or cells[1:][-1:] == ["_"]
