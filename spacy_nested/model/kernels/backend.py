"""Chooses between the Numba kernels and their plain torch twins, once for each batch.

The two paths give the same mentions. The kernels are faster, but they run only in float32 on a
CPU, and take seconds to compile. So a process predicts with torch while a child compiles them, and
a thread then reads them from the cache, in turns that are too short to hold a call up.
"""

import functools
import gc
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from subprocess import Popen
from typing import TYPE_CHECKING

from . import cache

if TYPE_CHECKING:
    from torch import Tensor

# Scores that differ by less than this are a tie, because rounding varies with the batch and path.
TIE = 1e-3
# Bundling rounds weights to multiples of this, so that the kernels can multiply them as integers.
WEIGHT_STEP = 2**-9

# A process turns to the kernels after this much work, counted in tokens.
_WORK_BEFORE_LOADING = 10_000
# The fixed cost of a call equals that of about this many tokens.
_WORK_PER_CALL = 100
# A batch of this many tokens waits while the cache is read, which it soon repays.
_LONG_BATCH = 4_000
# The thread that reads the cache works and rests in turn, for these many seconds.
_TURN, _REST = 0.01, 0.02

_uses_kernels: ContextVar[bool] = ContextVar("uses_kernels", default=False)
_may_wait = False


class _Loader:
    """Brings the kernels that one algorithm predicts with into this process."""

    def __init__(self, decoder_module: str) -> None:
        self.is_ready = False
        self._module = decoder_module
        self._work_done = 0
        # These are keyed by their parent's id, since a forked process cannot watch its sibling.
        self._children: dict[int, Popen | None] = {}
        self._reader = threading.Thread(target=self._read_in_turns, name="spacy-nested")
        self._is_hurried = False
        self._lock = threading.Lock()

    def advance(self, n_tokens: int) -> None:
        self._work_done += n_tokens + _WORK_PER_CALL
        if _may_wait:
            self._finish()
        elif self._work_done > _WORK_BEFORE_LOADING and self._lock.acquire(blocking=False):
            try:
                self._take_step(is_long=n_tokens >= _LONG_BATCH)
            finally:
                self._lock.release()

    def _take_step(self, *, is_long: bool) -> None:
        if not cache.is_filled(self._module):
            if os.getpid() not in self._children:
                self._children[os.getpid()] = cache.compile_in_child(self._module)
            child = self._children[os.getpid()]
            if is_long and (child is None or child.poll() is not None):
                self._finish()
        elif is_long:
            self._finish()
        elif self._reader.ident is None:
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(before=self._wait_for_reader)
            self._reader.start()

    def _read_in_turns(self) -> None:
        """Without rests, this thread would keep the global lock for 5 ms at each call to torch."""
        end_of_turn = 0.0

        def rest(*_: object) -> None:
            nonlocal end_of_turn
            if time.perf_counter() > end_of_turn:
                if not (self._is_hurried or _may_wait) and threading.main_thread().is_alive():
                    time.sleep(_REST)
                end_of_turn = time.perf_counter() + _TURN

        sys.setprofile(rest)
        # Numba's many objects would set off a full collection, which stops all threads.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            self._finish()
        finally:
            if not gc.get_freeze_count():
                # Together, these put the objects among the oldest without making a collection due.
                gc.freeze()
                gc.unfreeze()
            if was_collecting:
                gc.enable()

    def _wait_for_reader(self) -> None:
        if self._reader.is_alive() and self._reader is not threading.current_thread():
            self._is_hurried = True
            self._reader.join()

    def _finish(self) -> None:
        self._wait_for_reader()
        if child := self._children.pop(os.getpid(), None):
            with child:
                child.kill()
        cache.compile_here(self._module)
        self.is_ready = True


_get_loader = functools.cache(_Loader)


def choose_kernels(weight: "Tensor", decoder_module: str, *, n_tokens: int, is_train: bool) -> bool:
    """Decide whether a batch runs on the kernels. `weight` is any parameter of the network."""
    if not weight.is_cpu or weight.element_size() != 4:
        return False
    if is_train:
        prefer_kernels()
        return True
    loader = _get_loader(decoder_module)
    if not loader.is_ready:
        loader.advance(n_tokens)
    return loader.is_ready


def prefer_kernels() -> None:
    """Use the kernels wherever they apply from now on, even if a call must wait for them."""
    global _may_wait
    _may_wait = True


@contextmanager
def using_kernels(choice: bool) -> Iterator[None]:
    """Make every layer follow this choice, in the current thread."""
    token = _uses_kernels.set(choice)
    try:
        yield
    finally:
        _uses_kernels.reset(token)


def uses_kernels() -> bool:
    """Tell a layer which path was chosen for the current batch."""
    return _uses_kernels.get()
