"""Runs a pipeline on batch after batch, without growing."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..pipeline.component import NestedMentions
from ..pretrained import load_starter, locate
from .items import Failure, Item
from .views import View

# A new word stays in the vocab, where the tokenizer can cache it, until it holds this many more.
_KEPT_STRINGS = 100_000


class PipelineError(ValueError):
    """A pipeline that cannot annotate. The message has the fix."""


class Result(NamedTuple):
    pieces: list[Any]  # what the view made of the annotated items, in order
    failures: dict[int, Failure]  # by their index in the batch
    n_annotated: int
    n_mentions: int


def load_pipeline(model: str | None) -> Language:
    """By its name or folder. None is the starter, and so is "starter" unless that is a pipeline."""
    try:
        nlp = load_starter() if model is None else spacy.load(locate(model))
        nlp("")
    except (OSError, ValueError) as error:
        raise PipelineError(f"Cannot load the pipeline {model or 'starter'!r}: {error}") from None
    return nlp


class Annotator:
    """`model` is a pipeline's name or folder, or None for the starter."""

    def __init__(self, model: str | None, *, max_length: int) -> None:
        self.nlp = load_pipeline(model)
        self.nlp.max_length = max_length
        pipes = (pipe for _, pipe in self.nlp.pipeline if isinstance(pipe, NestedMentions))
        self.keys = sorted(dict.fromkeys(pipe.key for pipe in pipes), key="nested".__ne__)
        if not self.keys:
            raise PipelineError(
                f"The pipeline {model!r} has no spacy-nested component, only "
                f"{self.nlp.pipe_names}. Train one with anchor_region, or use the starter."
            )
        self._most_strings = len(self.nlp.vocab.strings) + _KEPT_STRINGS

    def __call__(self, batch: Sequence[Item | Failure], view: View) -> Result:
        items = {i: item for i, item in enumerate(batch) if isinstance(item, Item)}
        failures = {i: item for i, item in enumerate(batch) if isinstance(item, Failure)}
        try:
            done = [self._run(list(items.values()), view)] if items else []
        except Exception:
            # Any component may fail on some text. One by one, only that text is lost.
            done = []
            for i, item in items.items():
                try:
                    done.append(self._run([item], view))
                except Exception as error:
                    failures[i] = Failure(f"{item.place}: {type(error).__name__}: {error}")
        n_mentions = sum(n for _, n in done)
        return Result(
            [piece for piece, _ in done], failures, len(batch) - len(failures), n_mentions
        )

    def _run(self, items: list[Item], view: View) -> tuple[Any, int]:
        is_full = len(self.nlp.vocab.strings) > self._most_strings
        with self.nlp.memory_zone() if is_full else nullcontext():
            docs = list(self.nlp.pipe(map(self._source, items)))
            n_mentions = sum(len(doc.spans[key]) for doc in docs for key in self.keys)
            return view(list(zip(items, docs, strict=True)), self.keys), n_mentions

    def _source(self, item: Item) -> str | Doc:
        if isinstance(item.doc, bytes):
            return Doc(self.nlp.vocab).from_bytes(item.doc)
        return item.text if item.doc is None else item.doc
