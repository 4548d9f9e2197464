"""Spreads batches over worker processes, and gives their results back in order.

A worker returns finished output. With spaCy's `n_process`, the parent would rebuild every Doc,
which takes longer than annotating it. Each worker has a pipe of its own, and shares no queue as
those of a `ProcessPoolExecutor` do, so it can be killed at any moment without a deadlock.
"""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import torch
from spacy.tokens import Doc

from ..pretrained.loading import PipelineError
from .annotator import Annotator, Result, Task
from .items import Batch, Failure, Item


def annotate_in_processes(
    batches: Iterable[Batch], task: Task, *, model: str | None, n_process: int
) -> Generator[tuple[Batch, Result], None, None]:
    """Yield each batch with its result. Closing the generator ends the workers at once."""
    processes = []
    idle: list[Any] = []  # the pipes of the workers that wait for a batch
    busy: dict[Any, list[Any]] = {}  # a worker's pipe, to the entry that awaits its result
    entries: deque[list[Any]] = deque()  # each is a batch, followed by its result once done

    def receive() -> None:
        ready: list[Any] = wait(list(busy))
        for pipe in ready:
            busy.pop(pipe).append(pipe.recv())
            idle.append(pipe)

    try:
        for _ in range(n_process):
            ours, theirs = multiprocessing.Pipe()
            process = multiprocessing.Process(target=_work, args=(theirs, model, task), daemon=True)
            process.start()
            theirs.close()
            processes.append(process)
            idle.append(ours)
        remaining = iter(batches)
        batch = next(remaining, None)
        while batch or entries:
            if batch and idle and len(entries) < 3 * n_process:
                entries.append([batch])
                busy[idle[-1]] = entries[-1]
                idle.pop().send([_make_portable(item) for item in batch])
                batch = next(remaining, None)
            elif len(entries[0]) == 2:
                yield tuple(entries.popleft())
            else:
                receive()
    except (EOFError, ConnectionError):
        raise PipelineError(
            "A worker process died, perhaps for lack of memory. Lower --n-process."
        ) from None
    finally:
        for process in processes:
            process.kill()
            process.join()


def _make_portable(item: Item | Failure) -> Item | Failure:
    """Serialize an item's Doc, because a pickled Doc would take the whole vocab along."""
    if isinstance(item, Item) and isinstance(item.doc, Doc):
        return item._replace(doc=item.doc.to_bytes())
    return item


def _work(pipe: Any, model: str | None, task: Task) -> None:
    """Annotate the batches that arrive through the pipe. This is a worker's main function."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    annotator = Annotator(model)
    with suppress(EOFError, ConnectionError):  # the parent has been killed
        while True:
            pipe.send(annotator(pipe.recv(), task))


def _end_with_parent() -> None:
    """Wait until the parent process has ended, and then end this worker."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
