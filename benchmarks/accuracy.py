"""Gathers the scores of the workflows' runs, and adds those for other forms of the test text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import load_config

from spacy_nested.cli.errors import fail
from spacy_nested.io.corpus_reader import make_example

from .detokenize import rewrap
from .timing import show

BEAM_WIDTHS = (2, 4, 8)


def measure_accuracy() -> dict[str, dict[str, Any]]:
    runs = {}
    for file in sorted(Path("training").glob("*/run.json")):
        name, run = file.parent.name, srsly.read_json(file)
        if run["corpus"] not in ("sample", "custom"):
            runs[name] = run | _measure(file.parent, run)
    if not runs:
        fail("No pipeline has been trained. Run train-litbank or train-genia first.")
    columns = ("dev", "test", "test_gold", "test_wrapped")
    rows = [[name, *(run.get(column, "") for column in columns)] for name, run in runs.items()]
    show("F1", ("run", *columns), rows)
    return runs


def _measure(folder: Path, run: dict[str, Any]) -> dict[str, Any]:
    dev, test = (srsly.read_json(f"metrics/{folder.name}-{part}.json") for part in ("dev", "test"))
    figures = {
        "threshold": round(test["threshold"], 6),
        "dev": _percent(dev["f"]),
        "test": _percent(test["f"]),
        "test_interval": [*map(_percent, test["interval"]["f"])],
        "calibration_error": round(test["calibration"]["error"], 3),
    }
    if run["preset"] in ("transformer", "teacher"):
        components = load_config(folder / "model-best" / "config.cfg")["components"]
        figures["encoder"] = components["transformer"]["model"]["name"]
    if run["variant"] or run["corpus"] not in ("genia", "litbank") or run["algorithm"] == "spancat":
        return figures

    nlp = spacy.load(folder / "model-best")
    docs = _read(nlp, run["corpus"], "test")
    figures["test_gold"] = _f1(nlp, [make_example(nlp, doc, as_given=True) for doc in docs])
    if run["corpus"] == "litbank":
        figures["test_wrapped"] = _f1(nlp, [Example(nlp.make_doc(rewrap(d)), d) for d in docs])
    if folder.name == "litbank-nested_transition-fast":
        figures["beams"] = {width: _with_beam(nlp, width) for width in BEAM_WIDTHS}
    return figures


def _with_beam(nlp: Language, width: int) -> dict[str, float]:
    nlp.get_pipe("nested_transition").cfg["beam_width"] = width  # type: ignore[attr-defined]
    return {
        part: _f1(nlp, [make_example(nlp, d, as_given=False) for d in _read(nlp, "litbank", part)])
        for part in ("dev", "test")
    }


def _read(nlp: Language, corpus: str, part: str) -> list[Doc]:
    return list(DocBin().from_disk(Path("corpus", corpus, f"{part}.spacy")).get_docs(nlp.vocab))


def _f1(nlp: Language, examples: Sequence[Example]) -> float:
    return _percent(nlp.evaluate(examples)["spans_nested_f"])


def _percent(share: float) -> float:
    return round(100 * share, 2)
