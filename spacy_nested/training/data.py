"""Prepares annotated Docs for a run: holds some out, and writes both parts to its folder."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from spacy.tokens import Doc, DocBin
from spacy.training import Example

from ..io.output import write_file
from ..io.resuming import checksum
from ..spans.coverage import Coverage
from ..spans.examples import cut_example
from ..spans.groups import read_gold

# A corpus with fewer documents than this is cut into passages, and some of those are held out.
_MIN_DOCUMENTS = 10
_N_PASSAGES = 40
_DEV_SHARE = 0.1


def hold_out(docs: Sequence[Doc], spans_key: str) -> tuple[list[Doc], list[Doc]]:
    """Divide annotated Docs into train and dev, by a hash of their text.

    Copies of a text stay together. Dev has at least one mention, and train every label if it can.
    """
    if len({doc.text for doc in docs if doc.spans[spans_key]}) < _MIN_DOCUMENTS:
        length = max(sum(map(len, docs)) // _N_PASSAGES, 1)
        docs = [piece.reference for doc in docs for piece in cut_example(Example(doc, doc), length)]
    keys = [hashlib.sha256(" ".join(doc.text.split()).encode()).digest() for doc in docs]
    labels: dict[bytes, set[str]] = defaultdict(set)
    for key, doc in zip(keys, docs, strict=True):
        labels[key].update(span.label_ for span in doc.spans[spans_key])
    with_mentions = sorted(key for key in labels if labels[key])
    without = sorted(key for key in labels if not labels[key])
    if len(with_mentions) < 2:
        raise ValueError(
            "Only one sentence has mentions, so there is nothing to hold out for scoring. Annotate "
            "more text, or name a dev set with --dev."
        )

    remaining = Counter(label for key in with_mentions for label in labels[key])
    wanted = max(round(_DEV_SHARE * len(with_mentions)), 1)
    held: set[bytes] = set()
    for key in with_mentions:
        if len(held) < wanted and all(remaining[label] > 1 for label in labels[key]):
            held.add(key)
            remaining.subtract(labels[key])
    held = held or {with_mentions[0]}
    held.update(without[: round(_DEV_SHARE * len(without))])
    return (
        [doc for key, doc in zip(keys, docs, strict=True) if key not in held],
        [doc for key, doc in zip(keys, docs, strict=True) if key in held],
    )


def copy_annotated(docs: Iterable[Doc], spans_key: str, new_key: str) -> list[Doc]:
    """Copy the Docs that are annotated, with their gold under the key that the component reads."""
    copies = [doc.copy() for doc in docs if spans_key in doc.spans and len(doc)]
    for doc in copies:
        doc.spans[new_key] = doc.spans.pop(spans_key)
    return copies


def count_annotated_tokens(doc: Doc, spans_key: str) -> int:
    ranges = Coverage.of(doc.spans[spans_key]).ranges
    return len(doc) if ranges is None else sum(any(a <= t.idx < b for a, b in ranges) for t in doc)


def checksum_gold(docs: Iterable[Doc], spans_key: str) -> str:
    """Compute a checksum of texts and their annotation, by which a resumed run knows its data."""
    groups = ((doc.text, doc.spans[spans_key]) for doc in docs if spans_key in doc.spans)
    return checksum((text, read_gold(group), Coverage.of(group)) for text, group in groups)


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    write_file(path, DocBin(docs=docs, store_user_data=True).to_bytes())
