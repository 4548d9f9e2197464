"""Runs any spaCy config, with checkpoints, progress, a tuned threshold and a report."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.training.initialize import init_nlp
from thinc.api import Config, set_gpu_allocator

from ..component.errors import explain_lack_of_memory
from . import encoder  # noqa: F401 (This registers the callback that the preset `teacher` names.)
from .folder import RunFolder, read_progress
from .loop import take_steps
from .presets import format_config, override
from .progress import Log
from .scoring import finish_run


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
    folder = RunFolder(Path(output))
    config = override(Config(Language.default_config, is_interpolated=False).merge(config), {})
    with folder.claim(resume=resume), explain_lack_of_memory():
        if folder.has_checkpoint:
            folder.require_same_config(config)
        if folder.has_checkpoint and folder.report.exists():
            log(f"The run in {folder.path} has already finished.")
            return folder.best
        _require_extras(config)
        if gpu_id >= 0:
            spacy.require_gpu(gpu_id)
            if allocator := config.interpolate()["training"]["gpu_allocator"]:
                set_gpu_allocator(allocator)
        if folder.has_checkpoint:
            log(f"Resuming after step {read_progress(folder.last)['step']:,}.")
            nlp = spacy.load(folder.last)
        else:
            folder.config.write_text(format_config(config), encoding="utf-8")
            nlp = init_nlp(config.copy(), use_gpu=gpu_id) if nlp is None else nlp
            if prepare is not None:
                prepare(nlp)
        # Initialization may have completed the score weights, for a key other than "nested".
        weights = nlp.config["training"]["score_weights"] | config["training"]["score_weights"]
        for section in ("paths", "system", "corpora", "training"):
            nlp.config[section] = config.copy()[section]
        nlp.config["training"]["score_weights"] = weights
        take_steps(nlp, folder, log=log)
        del nlp
        finish_run(folder, config, log=log)
    return folder.best


def _require_extras(config: Config) -> None:
    factories = [component.get("factory") for component in config["components"].values()]
    if "transformer" in factories and find_spec("spacy_transformers") is None:
        raise ValueError(
            "A transformer needs spacy-transformers, which the extra `transformers` brings. "
            "Install it with: pip install spacy-transformers"
        )
