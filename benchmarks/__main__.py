"""Runs the benchmarks on one thread, and writes their figures to metrics/. Linux only."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer


def main(
    parts: Annotated[list[str], typer.Argument(help="accuracy, speed, scale or streaming.")],
    rounds: Annotated[int, typer.Option(min=1, help="Of the speed benchmark.")] = 5,
) -> None:
    # The libraries read these when they are imported, here and in child processes.
    for library in ("OMP", "MKL", "OPENBLAS", "BLIS"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["PYTHONWARNINGS"] = "ignore"
    from .accuracy import measure_accuracy
    from .scale import measure_scale
    from .speed import measure_speed
    from .streaming import measure_streaming

    known = {
        "accuracy": measure_accuracy,
        "speed": lambda: measure_speed(rounds),
        "scale": measure_scale,
        "streaming": measure_streaming,
    }
    if unknown := set(parts) - set(known):
        raise typer.BadParameter(f"{unknown} is not among {list(known)}.")
    Path("metrics").mkdir(exist_ok=True)
    for part in parts:
        Path("metrics", f"benchmark-{part}.json").write_text(json.dumps(known[part](), indent=2))


if __name__ == "__main__":
    typer.run(main)
