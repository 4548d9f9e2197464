"""Generates configs/ from the presets."""

from pathlib import Path

from spacy_nested.spans.text.tokenizer import ENGLISH_TOKENIZER
from spacy_nested.training.presets import (
    LANGUAGE_TOKENIZER,
    format_config,
    get_value,
    list_presets,
    make_config,
)

_NOTICE = "Generated from spacy_nested/training/presets.yml by `python -m scripts write-configs`."


def render_configs() -> dict[Path, str]:
    """Give the text of each file, by its path in configs/."""
    files = {}
    for algorithm, preset in list_presets():
        config = make_config(algorithm, preset)
        if config["nlp"]["tokenizer"] == {"@tokenizers": ENGLISH_TOKENIZER}:
            config["nlp"]["tokenizer"] = {"@tokenizers": LANGUAGE_TOKENIZER}
        comment = f"{get_value(preset, 'about')}\n{_NOTICE}"
        files[Path(algorithm, f"{preset}.cfg")] = format_config(config, comment)
    return files


def write_configs() -> None:
    """Write the config of each algorithm and preset to configs/."""
    for path, text in render_configs().items():
        Path("configs", path).write_text(text, encoding="utf-8", newline="\n")
