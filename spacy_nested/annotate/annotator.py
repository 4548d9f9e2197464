"""Runs a pipeline on one batch after another, and bounds the growth of its vocabulary."""

import hashlib
from contextlib import nullcontext
from itertools import product
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..component.pipe import NestedMentions
from ..io.sources import walk
from ..pretrained.loading import PipelineError, load_pipeline
from ..spans.selection import select
from ..spans.text.tokenizer import tokenize
from .items import Batch, Failure, Item
from .views import View

# New words stay in the vocab, where the tokenizer can cache them, until there are this many.
_KEPT_STRINGS = 100_000


class Task(NamedTuple):
    """The filters for a run's mentions, and the view that turns its Docs into output."""

    view: View
    threshold: float | None = None  # replaces the pipeline's own thresholds
    labels: list[str] | None = None
    kinds: list[str] | None = None


class Result(NamedTuple):
    """The output of one batch, with a message for each text that failed."""

    pieces: list[Any]  # what the view made of the annotated items, in order
    failures: dict[int, str]  # the message for each item left out, by its index in the batch
    n_mentions: int


class Annotator:
    """Annotates batches with one pipeline. `keys` are the span keys that its components write."""

    def __init__(self, model: str | None) -> None:
        self.model = model
        self.nlp = load_pipeline(model or "general")
        pipes = [pipe for _, pipe in self.nlp.pipeline if isinstance(pipe, NestedMentions)]
        if not pipes:
            raise PipelineError(
                f"The pipeline {model!r} has no spacy-nested component, only "
                f"{self.nlp.pipe_names}. Train one with `spacy nested train`, or use a bundled one."
            )
        keys = dict.fromkeys(pipe.key for pipe in pipes)
        self.keys = sorted(keys, key=lambda key: key != "nested")
        self._settings = [(pipe, dict(pipe.cfg)) for pipe in pipes]
        self._most_strings = len(self.nlp.vocab.strings) + _KEPT_STRINGS

    @property
    def labels(self) -> list[str]:
        """The labels of our components, and of any rules that write to the same keys."""
        pipes: list[Any] = [pipe for _, pipe in self.nlp.pipeline]
        writers = (pipe for pipe in pipes if getattr(pipe, "key", None) in self.keys)
        return sorted({label for pipe in writers for label in pipe.labels})

    @property
    def has_kinds(self) -> bool:
        """Whether the pipeline gives each mention a kind, which shows even in an empty Doc."""
        doc = self.nlp("")
        return all("kinds" in doc.spans[key].attrs for key in self.keys)

    def fingerprint(self) -> str:
        """Hash the pipeline's files, to tell whether another run used the same pipeline."""
        total = hashlib.sha256()
        for path in walk(self.nlp.path)[0] if self.nlp.path else ():
            with path.open("rb") as stream:
                total.update(hashlib.file_digest(stream, "sha256").digest())
        return total.hexdigest()

    def __call__(self, batch: Batch, task: Task) -> Result:
        """Annotate a batch. A text on which the pipeline fails is reported and left out."""
        self._set_threshold(task.threshold)
        items = {i: item for i, item in enumerate(batch) if isinstance(item, Item)}
        failures = {i: item.message for i, item in enumerate(batch) if isinstance(item, Failure)}
        try:
            done = [self._run(list(items.values()), task)] if items else []
        except Exception:
            # A component may fail on some text. Running the texts one by one loses only that one.
            done = []
            for i, item in items.items():
                try:
                    done.append(self._run([item], task))
                except Exception as error:
                    failures[i] = f"{item.place}: {type(error).__name__}: {error}"
        return Result([piece for piece, _ in done], failures, sum(n for _, n in done))

    def _set_threshold(self, threshold: float | None) -> None:
        for pipe, own in self._settings:
            given = {} if threshold is None else {"threshold": threshold, "label_thresholds": {}}
            pipe.cfg.update({name: given.get(name, value) for name, value in own.items()})

    def _run(self, items: list[Item], task: Task) -> tuple[Any, int]:
        is_full = len(self.nlp.vocab.strings) > self._most_strings
        with self.nlp.memory_zone() if is_full else nullcontext():
            docs = list(self.nlp.pipe(map(self._make_doc, items)))
            if task.labels or task.kinds:
                for doc, key in product(docs, self.keys):
                    doc.spans[key] = select(doc.spans[key], labels=task.labels, kinds=task.kinds)
            n_mentions = sum(len(doc.spans[key]) for doc in docs for key in self.keys)
            return task.view(list(zip(items, docs, strict=True)), self.keys), n_mentions

    def _make_doc(self, item: Item) -> Doc:
        if isinstance(item.doc, bytes):
            return Doc(self.nlp.vocab).from_bytes(item.doc)
        return tokenize(self.nlp, item.text) if item.doc is None else item.doc.copy()
