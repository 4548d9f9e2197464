"""What flows through a run."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from spacy.tokens import Doc

MAX_LENGTH = 10_000_000
_BATCH_ITEMS = 1000
_BATCH_CHARACTERS = 300_000


class Item(NamedTuple):
    """A text to annotate."""

    place: str
    text: str
    fields: dict[str, Any]  # all those of its record, in their order
    doc: Doc | bytes | None = None  # if it comes with tokens and annotations


class Failure(NamedTuple):
    """A record or file that is left out. The message names the place and the fix."""

    message: str


Items = Iterator[Item | Failure]


def too_long(place: str, max_length: int) -> Failure:
    return Failure(f"{place}: the text is longer than {max_length} characters. Raise --max-length.")


def make_batches(items: Iterable[Item | Failure]) -> Iterator[list[Item | Failure]]:
    batch: list[Item | Failure] = []
    n_characters = 0
    for item in items:
        batch.append(item)
        n_characters += len(item.text) if isinstance(item, Item) else 0
        if len(batch) == _BATCH_ITEMS or n_characters >= _BATCH_CHARACTERS:
            yield batch
            batch, n_characters = [], 0
    if batch:
        yield batch
