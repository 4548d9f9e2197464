"""Makes the config of a new pipeline from a user's options, and suits it to their corpus."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import get_lang_class, is_package, load_config, registry
from thinc.api import Config

from .presets import make_config

LANGUAGE_TOKENIZER = "spacy_nested.LanguageTokenizer.v1"


@registry.tokenizers(LANGUAGE_TOKENIZER)
def make_language_tokenizer() -> Callable[[Language], Any]:
    """Use the language's default tokenizer, so that `--nlp.lang zh` changes the tokenizer too."""

    def build(nlp: Language) -> Any:
        default = {"tokenizer": nlp.default_config["nlp"]["tokenizer"]}
        return registry.resolve(default)["tokenizer"](nlp)

    return build


def is_config_file(preset: str) -> bool:
    return preset.endswith(".cfg")


def configure(
    algorithm: str,
    preset: str,
    *,
    lang: str | None = None,
    vectors: str | None = None,
    tokenizer: str | None = None,
) -> Config:
    """Make a preset's config, or read a config file, and apply the options that are given."""
    config = _read(Path(preset), lang) if is_config_file(preset) else None
    config = config or make_config(algorithm, preset, lang=lang or "en")
    if tokenizer is not None:
        config["nlp"]["tokenizer"] = {"@tokenizers": tokenizer}
    if vectors is not None:
        config["paths"]["vectors"] = vectors
    return config


def _read(path: Path, lang: str | None) -> Config:
    config = load_config(path)
    lang = lang or config.get("nlp", {}).get("lang")
    if not (lang and config.get("components")):
        raise ValueError(f"{path} describes no pipeline. Write one with `spacy nested config`.")
    if config["nlp"].get("tokenizer") == {"@tokenizers": LANGUAGE_TOKENIZER}:
        del config["nlp"]["tokenizer"]
    config["nlp"]["lang"] = lang
    return Config(get_lang_class(lang).default_config, is_interpolated=False).merge(config)


def require_vectors(config: Config) -> None:
    """Fail with the fix if the config's word vectors are not installed."""
    name = config.interpolate()["initialize"]["vectors"]
    if name and not (is_package(name) or Path(name).exists()):
        raise ValueError(
            f"The word vectors {name!r} are neither installed nor a folder. Get them with `python "
            f"-m spacy download {name}`, or name another pipeline with --vectors."
        )


def drop_missing_inputs(config: Config, docs: Sequence[Doc]) -> None:
    """Let a config that reads the corpus's sentences and tags train on a corpus without them."""
    readers = config["corpora"].values()
    if not all(doc.has_annotation("SENT_START") for doc in docs):
        for reader in readers:
            if reader.get("gold_sentences") == 1:
                reader["gold_sentences"] = False
                warnings.warn(
                    "The corpus marks no sentences, so the component finds them.", stacklevel=1
                )
    reads_tags = any(reader.get("gold_pos") for reader in readers)
    if reads_tags and not all(doc.has_annotation("TAG") for doc in docs):
        warnings.warn(
            "The corpus has no part-of-speech tags, so the model is trained without them.",
            stacklevel=1,
        )
        for reader in readers:
            reader.pop("gold_pos", None)
        for component in config["components"].values():
            component.get("model", {}).get("tok2vec", {}).pop("pos_attr", None)
