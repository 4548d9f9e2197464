"""Shows how far a run has come and how long it still needs."""

import time
from collections.abc import Callable

Log = Callable[[str], None]
_SECONDS_BETWEEN_LINES = 30


class Progress:
    """Logs a line at each evaluation, and about twice a minute in between."""

    def __init__(self, log: Log, *, max_steps: int) -> None:
        self._log = log
        self._max_steps = max_steps
        self._first: tuple[int, float] | None = None
        self._last_line = time.monotonic()
        self._losses: list[float] = []

    def record(self, step: int, loss: float, score: float | None) -> None:
        now = time.monotonic()
        self._losses.append(loss)
        # The clock starts after the first step, which also reads the corpus and compiles kernels.
        first_step, start = self._first = self._first or (step, now)
        if score is None and (step == first_step or now - self._last_line < _SECONDS_BETWEEN_LINES):
            return
        parts = [f"Step {step:,}" + (f" of {self._max_steps:,}" if self._max_steps else "")]
        parts.append(f"loss {sum(self._losses) / len(self._losses):.1f}")
        if score is not None:
            parts.append(f"dev F1 {100 * score:.1f}")
        if first_step < step < self._max_steps:
            seconds = (now - start) / (step - first_step) * (self._max_steps - step)
            parts.append(f"about {format_duration(seconds)} left")
        self._log(", ".join(parts))
        self._last_line = now
        self._losses.clear()


def format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
