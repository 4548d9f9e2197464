"""Defines the texts that flow through a run of `annotate`, and groups them into batches."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from spacy.tokens import Doc

MAX_LENGTH = 10_000_000
_BATCH_ITEMS = 1000
_BATCH_CHARACTERS = 300_000


class Item(NamedTuple):
    """One text to annotate, with the place that it came from."""

    place: str
    text: str
    fields: dict[str, Any]  # all the fields of its record, in their order
    doc: Doc | bytes | None = None  # its tokens and annotations, if it comes from a DocBin


class Failure(NamedTuple):
    """A record or file that is left out. The message names the place and the fix."""

    message: str


Batch = list[Item | Failure]


def check_length(item: Item, max_length: int) -> Item | Failure:
    """Return the item, or a failure in its place if its text is too long."""
    if len(item.text) <= max_length:
        return item
    return Failure(
        f"{item.place}: the text is longer than {max_length} characters. Raise --max-length."
    )


def make_batches(items: Iterable[Item | Failure]) -> Iterator[Batch]:
    """Group items in order. The same items always give the same batches."""
    batch: Batch = []
    n_characters = 0
    for item in items:
        batch.append(item)
        n_characters += len(item.text) if isinstance(item, Item) else 0
        if len(batch) == _BATCH_ITEMS or n_characters >= _BATCH_CHARACTERS:
            yield batch
            batch, n_characters = [], 0
    if batch:
        yield batch
