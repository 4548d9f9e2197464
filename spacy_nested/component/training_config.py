"""Completes a pipeline's config, only where spaCy would else fail or keep the wrong model."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import load_config, logger, registry
from thinc.api import Optimizer

DEFAULT_SCORE_WEIGHTS = {
    "spans_nested_f": 1.0,
    "spans_nested_p": 0.0,
    "spans_nested_r": 0.0,
    "spans_nested_per_type": None,
}


def allow_variables_in_optimizer(nlp: Language) -> None:
    """Let `resume_training`, `initialize` and `update` make an optimizer that has `${variables}`.

    spaCy resolves that section without interpolating it, and fails. The presets' schedule has a
    variable, and so has every pipeline that was trained from one. While a pipeline is being
    loaded its config is interpolated, so the variable cannot be looked for here.
    """
    if type(nlp).create_optimizer is Language.create_optimizer:
        nlp.create_optimizer = partial(_create_optimizer, nlp)  # type: ignore[method-assign]


def _create_optimizer(nlp: Language) -> Optimizer:
    section = nlp.config.interpolate()["training"]["optimizer"]
    return registry.resolve({"optimizer": section})["optimizer"]


def evaluate_short_runs(nlp: Language, get_examples: Callable[[], Iterable[Example]]) -> None:
    """Lower `eval_frequency` if the run would end before its second evaluation.

    `spacy train` evaluates its first step, and would otherwise keep that step as `model-best`.
    """
    training = nlp.config.interpolate()["training"]
    frequency = training["eval_frequency"]
    if training["max_steps"]:
        frequency = min(frequency, training["max_steps"])
    if training["max_epochs"] > 0:
        batcher = registry.resolve({"batcher": training["batcher"]})["batcher"]
        epochs = range(training["max_epochs"])
        batches = (batch for _ in epochs for batch in batcher(get_examples()))
        n_steps = sum(1 for _ in islice(batches, frequency + 1))
        # Shuffling changes the number of steps a little, so the last one cannot be aimed at.
        frequency = frequency if n_steps > frequency else max(n_steps // 5, 1)
    if frequency != training["eval_frequency"]:
        logger.info("The run is short, so training.eval_frequency is now %s.", frequency)
        nlp.config["training"]["eval_frequency"] = frequency


def weigh_own_scores(nlp: Language, spans_key: str) -> None:
    """Give the scores of `spans_key` the default weights, unless the config weighs them already.

    A factory's default weights cannot follow `spans_key`, so they name the key "nested". They are
    switched off if no component writes that key.
    """
    weights = nlp.config["training"]["score_weights"]
    own = {name.replace("nested", spans_key): w for name, w in DEFAULT_SCORE_WEIGHTS.items()}
    if own.keys() & weights.keys():
        return
    weights.update(own)
    keys = [nlp.get_pipe_config(name).get("spans_key") for name in nlp.component_names]
    if "nested" not in keys:
        weights.update(dict.fromkeys(DEFAULT_SCORE_WEIGHTS))


def write_to_config(folder: Path, settings: Mapping[str, Any]) -> None:
    """Write settings into the config of the pipeline that is saving a component in `folder`.

    spaCy writes `config.cfg` before the components, from the values that they were built with.
    Correcting that file keeps the config in charge on loading, so overrides still apply.
    """
    path = folder.parent / "config.cfg"
    if not settings or not path.is_file():
        return
    config = load_config(path, interpolate=False)
    if folder.name in config.get("components", {}):
        config["components"][folder.name].update(settings)
        config.to_disk(path, interpolate=False)
