"""Reads Hugging Face datasets, which have a list of tokens and a list of tags for each layer."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...errors import FormatError
from ...files import File, raise_errors
from ...json_rows import Value, read_rows
from ...tables import read_table
from ..record import Job, Record
from .sentences import TAGS, Sentence, group_sentences

_LAYER = re.compile(r"(?!.*(?:pos|chunk|dep|srl)(?:_|$)).*(?:tags?|labels?|(?<![a-z])ner).*", re.I)


def has_tag_lists(data: dict[str, Any]) -> bool:
    """Tell whether a JSON record has a list of words, and tags rather than spans."""
    words = data.get("tokens", data.get("words"))
    if not isinstance(words, list) or set(map(type, words)) != {str}:
        return False
    has_spans = "entities" in data or {"text", "spans"} <= data.keys()
    return not has_spans and any(dict not in map(type, data[key]) for key in _layer_keys(data))


def _layer_keys(data: dict[str, Any]) -> list[str]:
    return [key for key, value in data.items() if _LAYER.fullmatch(key) and type(value) is list]


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield the documents of a JSON or Parquet file that has a sentence in each record."""
    is_parquet = file.suffix == ".parquet"
    rows = list(raise_errors(read_table(file)) if is_parquet else read_rows(file))
    stored = _stored_names(file) if is_parquet else {}
    records = list(group_sentences(file, job, [_read_sentence(row, job, stored) for row in rows]))
    if len(records) == len(rows):
        for record, row in zip(records, rows, strict=True):
            record.id = row["id"].name() if row["id"] else record.id
    yield from records


def _read_sentence(row: Value, job: Job, stored: dict[str, list[str]]) -> Sentence:
    words = row.first(job.options.text_field or "tokens", "words").texts()
    sentence = Sentence(row.place, words)
    if document := row.first("doc_id", "document_id"):
        sentence.document = document.name()
    keys = re.split(r"\s*,\s*", job.options.layer) if job.options.layer else _layer_keys(row.data)
    layers = []
    for key in keys:
        names = job.options.tag_names or stored.get(key, ())
        for layer in _layers(row[key], len(words)):
            layers.append([_read_tag(tag, names) for tag in layer])
    sentence.is_annotated = bool(keys)
    sentence.decode(list(zip(*layers, strict=True)))
    return sentence


def _layers(value: Value, n_words: int) -> list[list[Value]]:
    """Return the layers under one key: one list, a list for each layer, or one for each word."""
    items = value.items()
    if not items or not isinstance(items[0].data, list):
        layers = [items]
    elif all(len(item.items()) == n_words for item in items):
        layers = [item.items() for item in items]
    else:
        stacks, outside = [item.items() for item in items], Value("O", value.place)
        depths = range(max(map(len, stacks)))
        layers = [[stack[i] if i < len(stack) else outside for stack in stacks] for i in depths]
    if not value or any(len(layer) != n_words for layer in layers):
        raise value.error(f"a list with a tag for each of the {n_words} tokens")
    return layers


def _read_tag(value: Value, names: Sequence[str]) -> str:
    if isinstance(value.data, str) and not value.data.isdecimal():
        if not TAGS.fullmatch(tag := value.text().strip()):
            raise value.error("a tag such as O, B-PER or I-PER")
        return tag
    if not names:
        raise FormatError(
            f"{value}: the tags are numbers, and the file lacks their names. Give the names in "
            "order, as in --tag-names O,B-PER,I-PER. The dataset's features list them."
        )
    if not 0 <= (number := value.number()) < len(names):
        raise FormatError(
            f"{value}: the tag is {number}, and --tag-names has only {len(names)} names, counted "
            "from 0. Give them all."
        )
    # Some datasets name only the labels, so that a run of one label is a mention.
    return names[number] if TAGS.fullmatch(names[number]) else f"I-{names[number]}"


def _stored_names(file: File) -> dict[str, list[str]]:
    """Read the names of the tags that the `datasets` library stores in a Parquet file."""
    import pyarrow.parquet

    with file.open() as stream:
        metadata = pyarrow.parquet.read_schema(stream).metadata or {}
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    inner = {k: v[0] if isinstance(v, list) else v.get("feature", {}) for k, v in features.items()}
    return {key: feature["names"] for key, feature in inner.items() if "names" in feature}
