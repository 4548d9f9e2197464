"""Views turn a batch of annotated Docs into the plain values from which an output is written."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from spacy.tokens import Doc, DocBin, SpanGroup

from ..spans.groups import read_attr, read_marks, read_scores
from ..spans.mentions import Mark
from .items import Item

Annotated = Sequence[tuple[Item, Doc]]
# A view takes a batch and the pipeline's span keys. MessagePack can store what it returns.
View = Callable[[Annotated, Sequence[str]], Any]


def field_names(keys: Sequence[str]) -> list[str]:
    """Name the field of an output record for each span key."""
    return ["spans", *(f"spans_{key}" for key in keys[1:])]


def as_records(batch: Annotated, keys: Sequence[str]) -> list[dict[str, Any]]:
    """Return each text's input record, with its mentions under "spans"."""
    names = list(zip(field_names(keys), keys, strict=True))
    return [
        {**item.fields, "text": item.text}
        | {name: _span_records(doc.spans[key]) for name, key in names}
        for item, doc in batch
    ]


def as_jsonl(batch: Annotated, keys: Sequence[str]) -> bytes:
    """Return the records of a batch as JSON Lines in UTF-8."""
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in as_records(batch, keys))
    return _encode("".join(lines))


def as_docbin(batch: Annotated, keys: Sequence[str]) -> bytes:
    """Return a batch as a serialized DocBin, with each record's fields in `user_data`."""
    for item, doc in batch:
        fields = {k: v for k, v in item.fields.items() if k not in ("text", "spans")}
        if item.doc is not None:
            del fields["id"]  # The Doc has this id already, or had none.
        doc.user_data.update(fields)
    return DocBin(store_user_data=True, docs=[doc for _, doc in batch]).to_bytes()


def as_marks(batch: Annotated, keys: Sequence[str]) -> bytes:
    """Return each text's name and mentions, in a form that `load_marks` reads."""
    texts = []
    for item, doc in batch:
        name = str(item.fields.get("id", item.place)) if item.fields else ""
        for key in keys:
            title = f"{name} [{key}]".strip() if len(keys) > 1 else name
            texts.append((title, item.text, read_marks(doc.spans[key])))
    return _encode(json.dumps(texts, ensure_ascii=False))


def load_marks(piece: bytes) -> Iterator[tuple[str, str, list[Mark]]]:
    """Yield the name, text and mentions of each text that `as_marks` serialized."""
    for name, text, rows in json.loads(piece):
        marks = (Mark(*row) for row in rows)
        # JSON has turned each anchor into a list.
        anchored = [m._replace(anchor=m.anchor and (m.anchor[0], m.anchor[1])) for m in marks]
        yield name, text, anchored


def _span_records(group: SpanGroup) -> list[dict[str, Any]]:
    records = [
        {"start": span.start_char, "end": span.end_char, "label": span.label_}
        | {"score": None if score is None else round(score, 4)}
        for span, score in zip(group, read_scores(group), strict=True)
    ]
    if "kinds" in group.attrs:
        for record, kind in zip(records, read_attr(group, "kinds"), strict=True):
            record["kind"] = kind
    return records


def _encode(json_text: str) -> bytes:
    # Half of a UTF-16 pair in one of the user's fields goes back to its JSON escape.
    return json_text.encode("utf-8", "backslashreplace")
