"""Spreads batches over processes, in order.

A worker returns finished output. With spaCy's `n_process`, the parent would rebuild every Doc,
which takes longer than annotating it.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor

import torch
from spacy.tokens import Doc

from .annotator import Annotator, Result
from .items import Failure, Item
from .views import View

_annotator: Annotator


def annotate_in_processes(
    batches: Iterable[list[Item | Failure]],
    view: View,
    *,
    model: str | None,
    max_length: int,
    n_process: int,
) -> Iterator[Result]:
    pool = ProcessPoolExecutor(n_process, initializer=_start, initargs=(model, max_length))
    pending: deque[Future[Result]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_annotate, [_portable(item) for item in batch], view))
            if len(pending) > 2 * n_process:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _portable(item: Item | Failure) -> Item | Failure:
    """A pickled Doc would take the whole vocab along."""
    if isinstance(item, Item) and isinstance(item.doc, Doc):
        return item._replace(doc=item.doc.to_bytes())
    return item


def _start(model: str | None, max_length: int) -> None:
    global _annotator
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    _annotator = Annotator(model, max_length=max_length)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _annotate(batch: list[Item | Failure], view: View) -> Result:
    return _annotator(batch, view)
