"""Drives spaCy's training loop from any step, and evaluates and saves checkpoints as it goes."""

import math
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.training import loop
from spacy.util import registry, resolve_dot_names
from thinc.api import fix_random_seed

from .folder import RunFolder, read_progress, replace_folder
from .progress import Log, Progress

SECONDS_BETWEEN_CHECKPOINTS = 60
# A large model is saved less often, so that saving takes at most this share of the time.
_SHARE_FOR_SAVING = 0.02


def take_steps(nlp: Language, folder: RunFolder, *, log: Log) -> None:
    """Train by `nlp.config`, from the folder's checkpoint if it has one, to the last step.

    Unlike `spacy train`, this evaluates the last step and not the first.
    """
    config = nlp.config.interpolate()
    training = registry.resolve(config["training"], schema=ConfigSchemaTraining)
    train, dev = resolve_dot_names(config, [training["train_corpus"], training["dev_corpus"]])
    evaluate = loop.create_evaluation_callback(nlp, dev, training["score_weights"])
    before_to_disk = loop.create_before_to_disk_callback(training["before_to_disk"])
    averages, max_steps = training["optimizer"].averages, training["max_steps"]
    step = read_progress(folder.last)["step"] if folder.has_checkpoint else 0
    best = read_progress(folder.best) if folder.best.exists() else {"step": 0, "score": -math.inf}

    def save(info: dict[str, Any] | None) -> float:
        """Save a checkpoint, evaluated if `info` is given, and return the time of the next."""
        nonlocal best
        with nlp.use_params(averages):
            nlp.meta["progress"] = {"step": step}
            if info is not None:
                info["score"], info["other_scores"] = evaluate()
                nlp.meta["progress"]["score"] = info["score"]
                loop.update_meta(training, nlp, info)
            start = time.monotonic()
            replace_folder(folder.last, before_to_disk(nlp).to_disk)
        if info is not None and info["score"] >= best["score"]:
            best = nlp.meta["progress"]
            replace_folder(folder.best, lambda path: shutil.copytree(folder.last, path))
        pause = (time.monotonic() - start) / _SHARE_FOR_SAVING
        return start + max(pause, SECONDS_BETWEEN_CHECKPOINTS)

    # `Progress` takes the place of spaCy's console logger. Any other logger is called as well.
    is_console = config["training"]["logger"]["@loggers"].startswith("spacy.ConsoleLogger")
    log_step, close_logger = (
        (lambda _: None, lambda: None)
        if is_console
        else training["logger"](nlp, sys.stdout, sys.stderr)
    )
    progress = Progress(log, max_steps=max_steps)
    due = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS
    losses: Counter[str] = Counter()
    info: dict[str, Any] = {"losses": {}, "score": None}
    for info in islice(
        _update(nlp, training, train, step), max_steps - step if max_steps else None
    ):
        step += 1
        loss = sum(info["losses"].values())
        losses.update(info["losses"])
        info.update(step=step, score=None, losses=dict(losses))
        is_evaluated = step % training["eval_frequency"] == 0 or step == max_steps
        if is_evaluated or time.monotonic() >= due:
            due = save(info if is_evaluated else None)
        progress.record(step, loss, info["score"])
        log_step(info if is_evaluated else None)
        if is_evaluated:
            losses.clear()
            if 0 < training["patience"] <= step - best["step"]:
                break
    if info["score"] is None:
        save(info)
        log(f"Step {step:,}, dev F1 {100 * info['score']:.1f}")  # type: ignore[operator]
    close_logger()


def _update(
    nlp: Language, training: dict[str, Any], corpus: Any, n_done: int
) -> Iterator[dict[str, Any]]:
    """Skip the batches and schedule values of the first `n_done` steps, and take the rest.

    Each step yields the loop's information about it, with the losses of that step alone.
    """
    if training["seed"] is not None:
        fix_random_seed(training["seed"])
    batches = loop.create_train_batches(nlp, corpus, training["batcher"], training["max_epochs"])
    dropout, before_update = training["dropout"], training["before_update"]
    for _ in islice(batches, n_done):
        training["optimizer"].step_schedules()
        if isinstance(dropout, Iterator):
            next(dropout)

    def before_step(nlp: Language, position: dict[str, Any]) -> None:
        before_update(nlp, {**position, "step": position["step"] + n_done})

    steps = loop.train_while_improving(
        nlp,
        training["optimizer"],
        batches,
        # `take_steps` decides when to evaluate and when to stop.
        evaluate=lambda: (0.0, {}),
        eval_frequency=sys.maxsize,
        patience=0,
        max_steps=0,
        dropout=dropout if isinstance(dropout, Iterator) else float(dropout),  # type: ignore[arg-type]
        accumulate_gradient=training["accumulate_gradient"],
        exclude=training["frozen_components"],
        annotating_components=training["annotating_components"],
        before_update=before_step if before_update else None,
    )
    for _, info, _ in steps:
        losses = dict(info["losses"])
        info["losses"].clear()
        yield {**info, "losses": losses}
