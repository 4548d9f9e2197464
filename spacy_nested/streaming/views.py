"""Annotated Docs as what each kind of output is written from."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from spacy.tokens import Doc, DocBin, SpanGroup

from ..annotations.marks import read_marks
from ..annotations.offsets import text_of
from ..annotations.tree import forest
from ..reports.terminal import draw_forest
from ..reports.viewer import Sheet
from .items import Item

Annotated = Sequence[tuple[Item, Doc]]
# From a batch and the pipeline's span keys.
View = Callable[[Annotated, Sequence[str]], Any]


def span_fields(doc: Doc, keys: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    return {
        name: _span_records(doc.spans[key])
        for key, name in zip(keys, field_names(keys), strict=True)
    }


def field_names(keys: Sequence[str]) -> list[str]:
    return ["spans", *(f"spans_{key}" for key in keys[1:])]


def as_fields(batch: Annotated, keys: Sequence[str]) -> list[dict[str, Any]]:
    return [{**item.fields, "text": item.text, **span_fields(doc, keys)} for item, doc in batch]


def as_jsonl(batch: Annotated, keys: Sequence[str]) -> bytes:
    lines = (json.dumps(fields, ensure_ascii=False) + "\n" for fields in as_fields(batch, keys))
    # Half of a UTF-16 pair in another field goes back to its JSON escape.
    return "".join(lines).encode("utf-8", "backslashreplace")


def as_docbin(batch: Annotated, keys: Sequence[str]) -> bytes:
    for item, doc in batch:
        if item.doc is None:
            doc.user_data.update(
                (k, v) for k, v in item.fields.items() if k not in ("text", "spans")
            )
    return DocBin(store_user_data=True, docs=[doc for _, doc in batch]).to_bytes()


def as_sheets(batch: Annotated, keys: Sequence[str]) -> list[Sheet]:
    sheets = []
    for item, doc in batch:
        name = str(item.fields.get("id", item.place)) if item.fields else ""
        for key in keys:
            title = f"{name} [{key}]".strip() if len(keys) > 1 else name
            sheets.append(Sheet(title, text_of(doc), read_marks(doc.spans[key])))
    return sheets


def as_trees(batch: Annotated, keys: Sequence[str]) -> str:
    return "\n".join(line for item, doc in batch for line in _tree_lines(item, doc, keys))


def _tree_lines(item: Item, doc: Doc, keys: Sequence[str]) -> Iterator[str]:
    if item.fields:
        yield f"== {item.place}"
    for key in keys:
        if len(keys) > 1:
            yield f"[{key}]"
        yield from list(draw_forest(forest(doc.spans[key]))) or ["No mentions found."]


def _span_records(group: SpanGroup) -> list[dict[str, Any]]:
    return [
        {"start": s.start_char, "end": s.end_char, "label": s.label_, "score": round(score, 4)}
        for s, score in zip(group, group.attrs["scores"].tolist(), strict=True)
    ]
