"""Interleaved timing, and the table that reports it."""

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median

import typer
from wasabi import table


def interleave(tasks: Mapping[str, Callable[[], object]], n_rounds: int) -> dict[str, float]:
    """Each task's median seconds. They take turns, so a change in the machine's pace hits all."""
    seconds: dict[str, list[float]] = {name: [] for name in tasks}
    for _ in range(n_rounds + 1):
        for name, task in tasks.items():
            gc.collect()
            start = time.perf_counter()
            task()
            seconds[name].append(time.perf_counter() - start)
    # The first round warms the caches.
    return {name: median(times[1:]) for name, times in seconds.items()}


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    typer.echo(f"\n{title}{table(rows, header=header, divider=True, max_col=60)}")
