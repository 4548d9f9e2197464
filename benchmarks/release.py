"""Times today's code against the first release, on the pipelines that the release saved."""

import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import Future, ProcessPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from spacy_nested import pretrained

from .systems import TOKENIZER, load
from .texts import Texts
from .timing import show
from .worker import list_mentions, prepare, time_prepared, use_code

COMMIT = "dcbcf6d"
_FOLDER = Path("training", "benchmark", COMMIT)
_TRAINING_STEPS = 400
_TURN_SECONDS = 0.1

# A run is the code that is used, "old" or "new", and the name of a pipeline.
Run = tuple[str, str]


def measure_release(texts: Texts, n_rounds: int) -> dict[str, dict[str, dict[str, float]]]:
    """Give each pipeline's words a second, and the median over the rounds of each ratio."""
    _check_out()
    saved = {
        "starter": _FOLDER / "spacy_nested" / "starter" / "pipeline",
        "nested_transition": _train_transition(),
    }
    paths = {(code, name): str(path) for name, path in saved.items() for code in ("old", "new")}
    paths |= {("new", name): pretrained.locate(name) for name in pretrained.NAMES}
    seconds: dict[Run, list[float]] = {run: [] for run in paths}
    with ExitStack() as stack:
        workers = {run: stack.enter_context(_start_worker(run[0])) for run in paths}
        mentions = {
            run: workers[run].submit(list_mentions, path, texts.timed).result()
            for run, path in paths.items()
            if run[1] in saved
        }
        for _ in range(n_rounds):
            for run, path in paths.items():
                workers[run].submit(prepare, path, texts.first).result()
            for run, time in _take_turns(workers, texts.timed).items():
                seconds[run].append(time)
    n_words = sum(map(len, load(TOKENIZER).pipe(texts.timed)))

    def compare(name: str, peer: Run) -> dict[str, float]:
        ratios = [a / b for a, b in zip(seconds[peer], seconds["new", name], strict=True)]
        return {
            "words_per_second": round(n_words / median(seconds["new", name])),
            "peer_words_per_second": round(n_words / median(seconds[peer])),
            "ratio": round(median(ratios), 2),
            "lowest_ratio": round(min(ratios), 2),
            "highest_ratio": round(max(ratios), 2),
        }

    figures = {
        "saved": {
            name: {
                **compare(name, ("old", name)),
                "mentions": len(mentions["old", name]),
                "changed_mentions": len(mentions["old", name] ^ mentions["new", name]),
            }
            for name in saved
        },
        "bundled": {name: compare(name, ("new", "starter")) for name in pretrained.NAMES},
    }
    titles = f"Against the code of {COMMIT}", "Against that commit's starter, on today's code"
    for title, rows in zip(titles, figures.values(), strict=True):
        header = ["pipeline", *next(iter(rows.values()))]
        show(title, header, [[name, *row.values()] for name, row in rows.items()])
    return figures


def _start_worker(code: str) -> ProcessPoolExecutor:
    spawn = multiprocessing.get_context("spawn")
    if code == "old":
        return ProcessPoolExecutor(1, spawn, use_code, (str(_FOLDER),))
    return ProcessPoolExecutor(1, spawn)


def _take_turns(workers: dict[Run, ProcessPoolExecutor], texts: list[str]) -> dict[Run, float]:
    """Have each worker read the texts, a tenth of a second at a time, while the others are paused.

    A shared machine's pace can change by a third within seconds, and this makes it change for all.
    """
    ids = {run: worker.submit(os.getpid).result() for run, worker in workers.items()}
    jobs: dict[Run, Future[float]] = {}
    try:
        while len(jobs) < len(workers) or not all(job.done() for job in jobs.values()):
            for run, worker in workers.items():
                os.kill(ids[run], signal.SIGCONT)
                if run not in jobs:
                    jobs[run] = worker.submit(time_prepared, texts)
                wait([jobs[run]], _TURN_SECONDS)
                os.kill(ids[run], signal.SIGSTOP)
    finally:
        for process in ids.values():
            os.kill(process, signal.SIGCONT)
    return {run: job.result() for run, job in jobs.items()}


def _check_out() -> None:
    """Take the release's package out of the repository's history."""
    if not (_FOLDER / "spacy_nested").exists():
        archive = _FOLDER.with_suffix(".zip").resolve()
        archive.parent.mkdir(parents=True, exist_ok=True)
        command = ["git", "archive", "--output", str(archive), COMMIT, "spacy_nested"]
        subprocess.run(command, cwd=Path(__file__).parents[1], check=True)
        shutil.unpack_archive(archive, _FOLDER)


def _train_transition() -> Path:
    """Have the release train `nested_transition` on LitBank, since it bundled no such pipeline."""
    trained = _FOLDER / "nested_transition" / "model-last"
    if not trained.exists():
        corpus = Path("corpus", "litbank").resolve()
        for arguments in (
            ["init", "config", "config.cfg", "--pipeline", "nested_transition", "--force"],
            [
                *("train", "config.cfg", "--output", "nested_transition"),
                *(f"--paths.{part}={corpus / part}.spacy" for part in ("train", "dev")),
                f"--training.max_steps={_TRAINING_STEPS}",
            ],
        ):
            # `python -m` imports from the working folder first, and so finds the release.
            subprocess.run([sys.executable, "-m", "spacy", *arguments], cwd=_FOLDER, check=True)
    return trained
