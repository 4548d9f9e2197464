"""Runs a pipeline on one batch after another, in this process or in several."""

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import nullcontext
from multiprocessing import Pipe
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..component.pipe import NestedMentions
from ..io.errors import FormatError
from ..io.resuming import checksum_files
from ..pretrained.loading import PipelineError, load_pipeline
from ..spans.groups import read_marks
from ..spans.selection import select
from ..spans.text.tokenizer import tokenize
from .outputs import Annotated, Schema, View
from .texts import Batch, Document

DEFAULT_MODEL = "general"
# New words stay in the vocab, where the tokenizer can cache them, until there are this many.
_KEPT_STRINGS = 100_000


class Task(NamedTuple):
    """The filters for a run's mentions, and the view that turns them into output."""

    view: View
    threshold: float | None = None  # replaces the pipeline's own thresholds
    labels: list[str] | None = None
    kinds: list[str] | None = None


class Result(NamedTuple):
    """The output of one batch, with a message for each text that failed."""

    pieces: list[Any]  # what the view made of the annotated documents, in order
    failures: dict[int, str]  # the message for each document left out, by its index in the batch
    n_mentions: int


Done = Generator[tuple[Batch, Result], None, None]


class Annotator:
    """Annotates batches with its own copy of a pipeline, whose vocab it keeps from growing."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.nlp = load_pipeline(model)
        pipes = [pipe for _, pipe in self.nlp.pipeline if isinstance(pipe, NestedMentions)]
        if not pipes:
            raise PipelineError(
                f"The pipeline {model!r} has no spacy-nested component, only "
                f"{self.nlp.pipe_names}. Train one with `spacy nested train`, or use a bundled one."
            )
        keys = sorted(dict.fromkeys(pipe.key for pipe in pipes), key=lambda key: key != "nested")
        self.schema = Schema(keys, has_kinds=any(pipe.has_kinds for pipe in pipes))
        # Rules may write to the same keys.
        everything: list[Any] = [pipe for _, pipe in self.nlp.pipeline]
        writers = [pipe for pipe in everything if getattr(pipe, "key", None) in keys]
        self.labels = {label for pipe in writers for label in pipe.labels}
        self._settings = [(pipe, dict(pipe.cfg)) for pipe in pipes]
        self._most_strings = len(self.nlp.vocab.strings) + _KEPT_STRINGS

    def checksum(self) -> str:
        """Compute a checksum of the pipeline's files."""
        return checksum_files([self.nlp.path] if self.nlp.path else [])

    def __call__(self, batch: Batch, task: Task) -> Result:
        """Annotate a batch. A text on which the pipeline fails is reported and left out."""
        lowest = {"threshold": task.threshold, "label_thresholds": {}}
        for pipe, own in self._settings:
            pipe.cfg.update(own if task.threshold is None else lowest)
        documents = {i: x for i, x in enumerate(batch) if isinstance(x, Document)}
        failures = {i: str(x) for i, x in enumerate(batch) if i not in documents}
        try:
            done = [self._run(list(documents.values()), task)] if documents else []
        except Exception:
            # A component may fail on some text. Running the texts one by one loses only that one.
            done = []
            for i, document in documents.items():
                try:
                    done.append(self._run([document], task))
                except Exception as error:
                    failures[i] = f"{document.place}: {type(error).__name__}: {error}"
        return Result([piece for piece, _ in done], failures, sum(n for _, n in done))

    def pipe(self, batches: Iterable[Batch], task: Task, n_process: int = 1) -> Done:
        """Yield each batch with its result, in order. Closing the generator ends any workers."""
        if n_process == 1:
            return ((batch, self(batch, task)) for batch in batches)
        return _pipe_in_workers(batches, task, self.model, n_process)

    def _run(self, documents: list[Document], task: Task) -> tuple[Any, int]:
        is_full = len(self.nlp.vocab.strings) > self._most_strings
        with self.nlp.memory_zone() if is_full else nullcontext():
            batch, keys = [], self.schema.keys
            docs = self.nlp.pipe(map(self._make_doc, documents))
            for document, doc in zip(documents, docs, strict=True):
                for key in keys if task.labels or task.kinds else ():
                    doc.spans[key] = select(doc.spans[key], labels=task.labels, kinds=task.kinds)
                batch.append(Annotated(document, doc, [read_marks(doc.spans[k]) for k in keys]))
            n_mentions = sum(len(marks) for annotated in batch for marks in annotated.groups)
            return task.view(batch, self.schema), n_mentions

    def _make_doc(self, document: Document) -> Doc:
        if isinstance(document.doc, bytes):
            return Doc(self.nlp.vocab).from_bytes(document.doc)
        return tokenize(self.nlp, document.text) if document.doc is None else document.doc.copy()


def _pipe_in_workers(batches: Iterable[Batch], task: Task, model: str, n_process: int) -> Done:
    """Have worker processes make the finished output, a few batches ahead of its reader.

    With spaCy's `n_process`, this process would rebuild every Doc, which takes longer than to
    annotate it. `joblib.Parallel` would run ahead without limit, so this uses its executor.
    """
    from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

    lifeline, _held = Pipe(duplex=False)
    threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "BLIS")}
    pool = ProcessPoolExecutor(n_process, initializer=_start, initargs=[lifeline], env=threads)
    waiting: deque[tuple[Batch, Any]] = deque()
    try:
        for batch in batches:
            waiting.append((batch, pool.submit(_work, model, list(map(_as_portable, batch)), task)))
            while len(waiting) > 3 * n_process or (waiting and waiting[0][1].done()):
                yield waiting[0][0], waiting[0][1].result()
                waiting.popleft()
        yield from ((batch, future.result()) for batch, future in waiting)
        waiting.clear()
    except BrokenProcessPool:
        raise PipelineError(
            "A worker process died, perhaps for lack of memory. Lower --n-process."
        ) from None
    finally:
        pool.shutdown(kill_workers=bool(waiting))


def _as_portable(entry: Document | FormatError) -> Document | FormatError:
    """Serialize a document's Doc, because a pickled Doc would take the whole vocab along."""
    if isinstance(entry, Document) and isinstance(entry.doc, Doc):
        return entry._replace(doc=entry.doc.to_bytes())
    return entry


_worker: dict[str, Annotator] = {}


def _start(lifeline: Any) -> None:
    """Make a worker end with its parent, even a killed one, and leave Ctrl-C to the parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=lambda: (lifeline.poll(None), os._exit(1)), daemon=True).start()


def _work(model: str, batch: Batch, task: Task) -> Result:
    if model not in _worker:
        _worker[model] = Annotator(model)
        gc.freeze()  # The executor collects garbage every second.
    return _worker[model](batch, task)
