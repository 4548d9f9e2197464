"""Ends a run: chooses the threshold on dev, saves it, and writes the evaluation report."""

import json
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import resolve_dot_names
from thinc.api import Config

from ..analysis.evaluation import evaluate_pipeline
from ..reports.pages import render_report
from ..spans.coverage import Coverage
from .folder import RunFolder, replace_folder
from .progress import Log

# With fewer mentions in dev, the best threshold there is mostly chance.
MIN_MENTIONS = 50
_N_WORST = 20


def finish_run(folder: RunFolder, config: Config, *, log: Log) -> None:
    """Tune and score `model-best` on the config's dev corpus."""
    nlp = spacy.load(folder.best)
    (corpus,) = resolve_dot_names(config.interpolate(), [config["training"]["dev_corpus"]])
    examples = list(corpus(nlp))
    name = _find_trained_component(nlp)
    pipe: Any = nlp.get_pipe(name)
    key = pipe.cfg["spans_key"]
    report = evaluate_pipeline(nlp, examples, key, n_worst=_N_WORST)

    groups = [
        example.reference.spans[key] for example in examples if key in example.reference.spans
    ]
    annotated = [Coverage.of(group).labels for group in groups]
    covers_all_labels = None in annotated or set(pipe.labels) <= set().union(
        *filter(None, annotated)
    )
    threshold = report["threshold"]
    # A threshold of 0 leaves the choice to the decoder, as in the papers, and is not tuned.
    if threshold and report["best"] and report["n_gold"] >= MIN_MENTIONS and covers_all_labels:
        threshold = round(report["best"]["threshold"], 6)
        log(f"The best threshold on dev is {threshold}.")
    elif threshold:
        log(f"The threshold stays at {threshold}, because dev has too little to choose it on.")
    if threshold != report["threshold"]:
        pipe.cfg["threshold"] = nlp.get_pipe_config(name)["threshold"] = threshold
        report = evaluate_pipeline(nlp, examples, key, n_worst=_N_WORST)
        nlp.meta["performance"] = {f"spans_{key}_{measure}": report[measure] for measure in "prf"}
        nlp.meta["performance"][f"spans_{key}_per_type"] = {
            label: {measure: scores[measure] for measure in "prf"}
            for label, scores in report["by_label"].items()
        }
        replace_folder(folder.best, nlp.to_disk)

    page = render_report(report, f"{folder.best} on dev")
    folder.page.write_text(page, encoding="utf-8", errors="backslashreplace")
    del report["worst"]
    partial = folder.report.with_suffix(".partial")
    partial.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    partial.replace(folder.report)
    precision, recall, f1 = (f"{100 * report[measure]:.1f}" for measure in "prf")
    log(f"On dev: precision {precision}, recall {recall}, F1 {f1}. The report is {folder.page}.")


def _find_trained_component(nlp: Language) -> str:
    """Name the last component that writes spans and was not frozen."""
    frozen = nlp.config["training"]["frozen_components"]
    for name, pipe in reversed(nlp.pipeline):
        if name not in frozen and "spans_key" in getattr(pipe, "cfg", {}):
            return name
    raise ValueError(
        f"None of the trained components {nlp.pipe_names} finds mentions. Add anchor_region or "
        "nested_transition to the config, or train it with `spacy train`."
    )
