"""Lets threads that predict at the same time share one pass through the network.

A prediction is many short calls to torch, and each releases Python's global lock. Threads that
interleave them spend more time in handing that lock over than in working. So one thread predicts
at a time, and it takes along the Docs of all the threads that are waiting for the same component.
"""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any


@dataclass(eq=False)
class _Request:
    run: Callable[[list[Any]], Sequence[Any]]
    items: list[Any]
    results: list[Any] | None = None


class _Turns:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Start afresh, as a forked child must: the thread that held the turn is not there."""
        self._changed = threading.Condition()
        self._waiting: list[_Request] = []
        self._busy: set[Callable] = set()

    def take(self, run: Callable[[list[Any]], Sequence[Any]], items: list[Any]) -> Sequence[Any]:
        """Return `run(items)`, which must be one result for each item, whatever the others are."""
        request = _Request(run, items)
        with self._changed:
            self._waiting.append(request)
            try:
                self._changed.wait_for(lambda: request.results is not None or run not in self._busy)
            finally:
                self._waiting.remove(request)
            if request.results is not None:
                return request.results
            others = [r for r in self._waiting if r.run == run and r.results is None]
            self._busy.add(run)
        try:
            return self._run_together(request, others) if others else run(items)
        finally:
            with self._changed:
                self._busy.remove(run)
                self._changed.notify_all()

    def _run_together(self, own: _Request, others: list[_Request]) -> Sequence[Any]:
        try:
            results = iter(own.run([item for r in (*others, own) for item in r.items]))
        except Exception:
            # The fault may be another thread's, which then meets it in its own turn.
            return own.run(own.items)
        for request in others:
            request.results = list(islice(results, len(request.items)))
        return list(results)


TURNS = _Turns()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=TURNS.reset)
