"""Turns the presets of presets.yml into spaCy configs."""

import copy
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import srsly
from spacy.util import get_lang_class, load_config_from_str, set_dot_to_object
from thinc.api import Config

ALGORITHMS = ("anchor_region", "nested_transition")
# These presets suit any corpus. The others serve one corpus or one workflow.
PRESETS = ("fast", "accurate", "transformer", "teacher", "paper")
_MIN_STEPS = 200
# Steps grow with this power of the corpus's size, so a small corpus gets more epochs.
_GROWTH = 0.6


def list_presets() -> list[tuple[str, str]]:
    """List each pair of an algorithm and a preset that makes a config."""
    return [
        (algorithm, name)
        for name, preset in _read_presets().items()
        if "about" in preset
        for algorithm in _get_value(name, "algorithms") or ALGORITHMS
    ]


def describe_preset(preset: str) -> str:
    return _get_value(preset, "about")


def make_config(
    algorithm: str = "anchor_region", preset: str = "fast", *, lang: str = "en"
) -> Config:
    """Build a preset's config, which `spacy train` accepts once it is given the corpus's paths."""
    if (algorithm, preset) not in list_presets():
        raise ValueError(
            f"There is no preset {preset!r} for the algorithm {algorithm!r}. The algorithms are "
            f"{', '.join(ALGORITHMS)}, and the presets are {', '.join(PRESETS)}."
        )
    config = apply_preset(preset, algorithm, lang=lang)
    # The encoder must come before the component that listens to it.
    encoders = [name for name in config["components"] if name != algorithm]
    config["nlp"]["pipeline"] = [*encoders, algorithm]
    return config


def apply_preset(preset: str, algorithm: str, *, lang: str) -> Config:
    """Apply a preset, and those that it extends, to the language's default config."""
    try:
        config = Config(get_lang_class(lang).default_config, is_interpolated=False).copy()
    except ImportError:
        raise ValueError(
            f"spaCy has no language {lang!r}. Give a code such as en or de, or xx for any language."
        ) from None
    config.pop("pretraining", None)
    config["nlp"]["lang"] = lang
    config["components"] = {algorithm: {"factory": algorithm}}
    for layer in _list_lineage(preset):
        for key, value in (*layer.get(algorithm, {}).items(), *layer.items()):
            if "." in key:
                place = key.replace("component.", f"components.{algorithm}.")
                set_dot_to_object(config, place, copy.deepcopy(value))
    return config


def override(config: Config, overrides: Mapping[str, Any]) -> Config:
    """Copy a config with settings such as `{"training.dropout": 0.2}`, as `spacy train` does."""
    for key in overrides:
        section, _, name = key.rpartition(".")
        # spaCy would ignore a misspelled setting in these sections.
        if section in ("nlp", "training", "initialize") and name not in config[section]:
            raise ValueError(
                f"There is no setting {key}. [{section}] has: {', '.join(config[section])}."
            )
    return load_config_from_str(config.to_str(), overrides=dict(overrides), interpolate=False)


def plan_steps(
    config: Config, preset: str, n_tokens: int, *, max_steps: int | None = None
) -> dict[str, int]:
    """Give the overrides that suit a preset's schedule to a corpus, or to a number of steps."""
    training = config["training"]
    n_evaluations = min(training["max_steps"] // training["eval_frequency"], 5)
    if not isinstance(max_steps, int) or max_steps < 1:
        scale = (n_tokens / _get_value(preset, "n_tokens")) ** _GROWTH
        max_steps = max(100 * round(training["max_steps"] * scale / 100), _MIN_STEPS)
    warmup_steps = training["optimizer"]["learn_rate"]["warmup_steps"]
    return {
        "training.max_steps": max_steps,
        "training.eval_frequency": max(max_steps // n_evaluations, min(max_steps, 20)),
        "training.optimizer.learn_rate.warmup_steps": min(warmup_steps, max_steps // 5),
    }


def format_config(config: Config, comment: str = "") -> str:
    """Write a config as text in which each section is followed by its subsections."""
    order = list(config)

    def place(section: str) -> tuple[int, list[str]]:
        path = section.partition("\n")[0].strip("[]").split(".")
        return order.index(path[0]), path

    sections = sorted(config.to_str().split("\n\n"), key=place)
    header = "".join(f"# {line}\n" for line in comment.splitlines())
    return "\n".join(filter(None, [header, "\n\n".join(sections)])) + "\n"


@functools.cache
def _read_presets() -> Any:
    return srsly.read_yaml(Path(__file__).with_name("presets.yml"))


def _list_lineage(preset: str) -> Iterator[dict[str, Any]]:
    """Yield the presets that this one extends, in the order in which they apply, and then it."""
    layer = _read_presets()[preset]
    for parent in layer.get("extends", ()):
        yield from _list_lineage(parent)
    yield layer


def _get_value(preset: str, key: str) -> Any:
    """Look a key up in a preset, or else in the nearest preset that it extends."""
    return next((layer[key] for layer in list(_list_lineage(preset))[::-1] if key in layer), None)
