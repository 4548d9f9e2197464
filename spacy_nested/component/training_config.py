"""Mends two faults in how spaCy reads the [training] section of a pipeline's config."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from spacy.language import Language
from spacy.training import Example
from spacy.util import logger, registry
from thinc.api import Optimizer


def allow_variables_in_optimizer(nlp: Language) -> None:
    """Let `resume_training`, `initialize` and `update` make an optimizer that has `${variables}`.

    spaCy resolves that section without interpolating it, so this pipeline gets its own method.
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
