"""Shows how far a long job has come, on a terminal or in a log file."""

import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from tqdm import tqdm

Log = Callable[[str], None]
_SECONDS_BETWEEN_LINES = 30


def show_progress(log: Log, *, unit: str, total: int | None, initial: int = 0) -> tqdm:
    """Make a counter such as "Step 3 of 200". Without a terminal, it logs a line now and then."""
    line = "{unit} {n:,} of {total:,}{postfix}, {remaining} left" if total else "{unit} {n:,}"
    settings: dict[str, Any] = {"unit": unit, "total": total, "bar_format": line}
    if not sys.stderr.isatty():
        file = SimpleNamespace(write=lambda text: log(text.strip()) if text.strip() else None)
        settings.update(file=file, mininterval=_SECONDS_BETWEEN_LINES, delay=_SECONDS_BETWEEN_LINES)
    return tqdm(**settings, initial=initial, miniters=1, smoothing=0, leave=False)
