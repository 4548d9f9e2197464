"""Runs any spaCy config in a folder, with checkpoints, a tuned threshold and a report."""

import json
import shutil
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.training import Example
from thinc.api import Config, set_gpu_allocator

from ..analysis.evaluation import evaluate_pipeline
from ..component.errors import explain_lack_of_memory
from ..io.output import replacing_folder, write_file
from ..io.resuming import claiming
from ..reports.pages import render_report
from ..spans.coverage import Coverage
from . import encoder  # noqa: F401 (This registers the callback that the preset `teacher` names.)
from .loop import Trainer
from .presets import complete_config, format_config, list_settings
from .progress import Log, show_progress

SECONDS_BETWEEN_CHECKPOINTS = 60
# A large model is saved less often, so that saving takes at most this share of the time.
_SHARE_FOR_SAVING = 0.02
# With fewer mentions in dev, the best threshold there is mostly chance.
MIN_MENTIONS = 50
_N_WORST = 20


class RunFolder:
    """Names the paths in a run's folder. The run has finished once `report` exists."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config, self.data = path / "config.cfg", path / "data"
        self.best, self.last = path / "model-best", path / "model-last"
        self.report, self.page = path / "report.json", path / "report.html"

    @property
    def checkpoint(self) -> Path | None:
        """The saved pipeline that has taken the most steps, if there is one."""
        saved = [pipeline for pipeline in (self.last, self.best) if pipeline.exists()]
        return max(saved, key=lambda pipeline: read_progress(pipeline)["step"], default=None)

    def claim(
        self, record: Mapping[str, Any], *, resume: bool, work: Sequence[Path] = ()
    ) -> AbstractContextManager[bool]:
        """Claim the folder as `claiming` does. Besides `work`, the checkpoints are its work."""
        work, outputs = [self.best, self.last, *work], [self.config, self.data, self.page]
        return claiming(
            self.path, record, work=work, outputs=[*outputs, self.report], resume=resume
        )


def read_progress(pipeline: Path) -> dict[str, Any]:
    """Read the step at which a checkpoint was saved, and its score if it was evaluated."""
    return srsly.read_json(pipeline / "meta.json")["progress"]


def run_config(
    config: Config,
    output: Path,
    *,
    nlp: Language | None = None,
    prepare: Callable[[Language], None] | None = None,
    resume: bool = False,
    gpu_id: int = -1,
    log: Log = print,
) -> Path:
    """Train the config's pipeline in the folder `output`, and return the path of `model-best`.

    nlp: An initialized pipeline to train instead. It takes only the config's training settings.
    prepare: Changes the pipeline after its initialization. Neither this nor `nlp` is used when
        the run resumes, because the checkpoint has their effect.
    resume: Continue from the folder's checkpoint, if there is one. The batches before it are read
        again and passed over, so a streamed corpus should give them in the same order.
    """
    folder, config = RunFolder(Path(output)), complete_config(config)
    with folder.claim(list_settings(config), resume=resume), explain_lack_of_memory():
        if folder.best.exists() and folder.report.exists():
            log(f"The run in {folder.path} has already finished.")
            return folder.best
        if gpu_id >= 0:
            spacy.require_gpu(gpu_id)
            if allocator := config.interpolate()["training"]["gpu_allocator"]:
                set_gpu_allocator(allocator)
        if checkpoint := folder.checkpoint:
            log(f"Resuming after step {read_progress(checkpoint)['step']:,}.")
        else:
            write_file(folder.config, format_config(config))
        trainer = Trainer(config, spacy.load(checkpoint) if checkpoint else nlp)
        if prepare and not checkpoint:
            prepare(trainer.nlp)
        _train(trainer, folder, log)
        trainer.nlp = spacy.load(folder.best)
        _finish(trainer.nlp, trainer.read_dev(), folder, log)
    return folder.best


def _train(trainer: Trainer, folder: RunFolder, log: Log) -> None:
    """Take the remaining steps. Unlike `spacy train`, evaluate the last step and not the first."""
    nlp, settings = trainer.nlp, trainer.settings
    n_done = read_progress(folder.checkpoint)["step"] if folder.checkpoint else 0
    best = read_progress(folder.best) if folder.best.exists() else {"step": 0, "score": -1.0}

    def save(info: dict[str, Any], is_evaluated: bool) -> float:
        """Save a checkpoint, and return the time at which the next is due."""
        nonlocal best
        with nlp.use_params(settings["optimizer"].averages):
            nlp.meta["progress"] = progress = {"step": info["step"]}
            if is_evaluated:
                info["score"], info["other_scores"] = trainer.evaluate()
                progress["score"] = info["score"]
            is_best, start = is_evaluated and info["score"] >= best["score"], time.monotonic()
            # `model-best` comes first, so that no kill leaves a better model in `model-last` alone.
            with replacing_folder(folder.best if is_best else folder.last) as partial:
                (settings["before_to_disk"] or (lambda nlp: nlp))(nlp).to_disk(partial)
        if is_best:
            best = progress
            with replacing_folder(folder.last) as partial:
                shutil.copytree(folder.best, partial)
        pause = (time.monotonic() - start) / _SHARE_FOR_SAVING
        return start + max(pause, SECONDS_BETWEEN_CHECKPOINTS)

    # Our lines take the place of spaCy's console logger. Any other logger is called as well.
    log_step, close_logger = (lambda _: None), (lambda: None)
    if not nlp.config["training"]["logger"]["@loggers"].startswith("spacy.ConsoleLogger"):
        log_step, close_logger = settings["logger"](nlp, sys.stdout, sys.stderr)
    due, since = time.monotonic() + SECONDS_BETWEEN_CHECKPOINTS, n_done
    info: dict[str, Any] = {"step": n_done}
    with show_progress(log, unit="Step", total=settings["max_steps"], initial=n_done) as counter:
        for info in trainer.take_steps(n_done):
            step, losses = info["step"], info["losses"]
            is_evaluated = step % settings["eval_frequency"] == 0 or step == settings["max_steps"]
            counter.set_postfix_str(f"loss {losses.total() / (step - since):.1f}", refresh=False)
            counter.update()
            if is_evaluated or time.monotonic() >= due:
                due = save(info, is_evaluated)
            log_step(info if is_evaluated else None)
            if is_evaluated:
                counter.postfix += f", dev F1 {100 * info['score']:.1f}"
                counter.clear()
                log(str(counter))
                since = step
                losses.clear()
                if 0 < settings["patience"] <= step - best["step"]:
                    break
    if "score" not in info:
        save(info, True)
        log(f"Step {info['step']:,}, dev F1 {100 * info['score']:.1f}")
    close_logger()


def _finish(nlp: Language, examples: list[Example], folder: RunFolder, log: Log) -> None:
    """Choose the threshold of `model-best` on dev, save it, and write the report."""
    pipe = _find_trained_component(nlp)
    key = pipe.cfg["spans_key"]
    report = evaluate_pipeline(nlp, examples, key, n_worst=_N_WORST)
    groups = [x.reference.spans[key] for x in examples if key in x.reference.spans]
    annotated = {x for group in groups for x in Coverage.of(group).labels or pipe.labels}
    is_enough = report["best"] and report["n_gold"] >= MIN_MENTIONS
    # A threshold of 0 leaves the choice to the decoder, as in the papers, and is not tuned.
    if report["threshold"] and is_enough and annotated >= set(pipe.labels):
        threshold = round(report["best"]["threshold"], 6)
        log(f"The best threshold on dev is {threshold}.")
        pipe.cfg["threshold"] = nlp.get_pipe_config(pipe.name)["threshold"] = threshold
        report = evaluate_pipeline(nlp, examples, key, n_worst=_N_WORST)
        nlp.meta["performance"] = {f"spans_{key}_{measure}": report[measure] for measure in "prf"}
        nlp.meta["performance"][f"spans_{key}_per_type"] = {
            label: {measure: scores[measure] for measure in "prf"}
            for label, scores in report["by_label"].items()
        }
        with replacing_folder(folder.best) as partial:
            nlp.to_disk(partial)
    elif threshold := report["threshold"]:
        log(f"The threshold stays at {threshold}, because dev has too little to choose it on.")
    write_file(folder.page, render_report(report, f"{folder.best} on dev"))
    del report["worst"]
    write_file(folder.report, json.dumps(report, indent=2) + "\n")
    precision, recall, f1 = (f"{100 * report[measure]:.1f}" for measure in "prf")
    log(f"On dev: precision {precision}, recall {recall}, F1 {f1}. The report is {folder.page}.")


def _find_trained_component(nlp: Language) -> Any:
    """Find the last component that writes spans and was not frozen."""
    frozen = nlp.config["training"]["frozen_components"]
    for name, pipe in reversed(nlp.pipeline):
        if name not in frozen and "spans_key" in getattr(pipe, "cfg", {}):
            return pipe
    raise ValueError(
        f"None of the trained components {nlp.pipe_names} finds mentions. Add anchor_region or "
        "nested_transition to the config, or train it with `spacy train`."
    )
