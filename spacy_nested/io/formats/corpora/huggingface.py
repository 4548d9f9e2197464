"""Reads Hugging Face datasets, which have a list of tokens and a list of tags for each layer."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...errors import FormatError
from ...files import File
from ...json_rows import Value
from ...tables import open_parquet, read_table
from ..options import OptionError
from ..record import Job, Record
from .sentences import TAGS, Sentence, complete_tags, group_sentences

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
    rows = list(job.each(read_table(file), lambda row: row) if is_parquet else job.rows(file))
    stored = _stored_names(file) if is_parquet else {}
    tagged = list(job.each(rows, lambda row: (row, _read_layers(row, job, stored))))
    names = {tag.data for _, layers in tagged for tags in layers for tag in tags}
    full = complete_tags({*names, *job.options.tag_names})
    found = list(job.each(tagged, lambda pair: (pair[0], _make_sentence(*pair, job, full))))
    records = list(group_sentences(file, job, [sentence for _, sentence in found]))
    if len(records) == len(found):
        for record, (row, _) in zip(records, found, strict=True):
            record.id = row["id"].name() if row["id"] else record.id
    yield from records


def _read_words(row: Value, job: Job) -> list[str]:
    return row.first(job.options.text_field or "tokens", "words").texts()


def _read_layers(row: Value, job: Job, stored: dict[str, list[str]]) -> list[list[Value]]:
    """Return the name of each word's tag, for each layer."""
    n_words = len(_read_words(row, job))
    keys = re.split(r"\s*,\s*", job.options.layer) if job.options.layer else _layer_keys(row.data)
    return [
        [_name_tag(tag, job.options.tag_names or stored.get(key, ())) for tag in layer]
        for key in keys
        for layer in _layers(row[key], n_words)
    ]


def _make_sentence(
    row: Value, layers: list[list[Value]], job: Job, full: dict[str, str]
) -> Sentence:
    sentence = Sentence(row.place, _read_words(row, job), is_annotated=bool(layers))
    if document := row.first("doc_id", "document_id"):
        sentence.document = document.name()
    for tag in (tag for tags in layers for tag in tags):
        if tag.data not in full and not TAGS.fullmatch(tag.data):
            raise tag.error("a tag such as O, B-PER or I-PER")
    columns = [[full.get(tag.data, tag.data) for tag in tags] for tags in layers]
    sentence.decode(list(zip(*columns, strict=True)))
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


def _name_tag(value: Value, names: Sequence[str]) -> Value:
    if isinstance(value.data, str) and not value.data.isdecimal():
        return Value(value.text().strip(), value.place, value.path)
    if not names:
        raise OptionError(
            f"{value}: the tags are numbers, and the file lacks their names. Give the names in "
            "order, as in --tag-names O,B-PER,I-PER. The dataset's features list them."
        )
    if not 0 <= (number := value.number()) < len(names):
        raise FormatError(
            f"{value}: the tag is {number}, and --tag-names has only {len(names)} names, counted "
            "from 0. Give them all."
        )
    return Value(names[number], value.place, value.path)


def _stored_names(file: File) -> dict[str, list[str]]:
    """Read the names of the tags that the `datasets` library stores in a Parquet file."""
    with open_parquet(file) as table:
        metadata = table.schema_arrow.metadata or {}
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    inner = {k: v[0] if isinstance(v, list) else v.get("feature", {}) for k, v in features.items()}
    return {key: feature["names"] for key, feature in inner.items() if "names" in feature}
