"""Names the runs of the workflows, and keeps their scores and costs for benchmarks/."""

import platform
import re
import shlex
import tempfile
import time
from pathlib import Path

import srsly
import typer
from spacy.util import load_config

from spacy_nested.cli import app
from spacy_nested.cli.errors import echo, fail


def fit(
    context: typer.Context,
    corpus: str,
    algorithm: str,
    preset: str,
    variant: str = "",
    gpu_id: int = -1,
    transformer: str = "",
    mixed_precision: str = "false",
    keep: bool = False,
) -> None:
    """Run `nested train` with a file of configs/, and `nested evaluate` on dev and test.

    Further options go to `nested train`. PRESET-CORPUS.cfg is preferred to PRESET.cfg. --variant
    ends the run's name. With --keep, a pipeline that has been trained is only scored.
    """
    _require_dashes(context.args)
    config = _find_config(corpus, algorithm, preset)
    train, dev, test = (
        Path("corpus", corpus, f"{part}.spacy") for part in ("train", "dev", "test")
    )
    if not (train.is_file() and dev.is_file()):
        fail(f"{train} or {dev} is missing. Run convert-{corpus} first.")

    name = "-".join(filter(None, (corpus, algorithm, preset, variant)))
    folder, device = Path("training", name), f"--gpu-id={gpu_id}"
    if not (keep and (folder / "run.json").exists()):
        options = [*_configure_encoder(config, transformer, mixed_precision, gpu_id), *context.args]
        if folder.exists() and "--resume" not in options:
            _set_aside(folder)
        start = time.process_time()
        _run_nested(
            "train", train, "--dev", dev, "-o", folder, "--preset", config, device, *options
        )
        run = {"corpus": corpus, "algorithm": algorithm, "preset": preset, "variant": variant}
        cost = {
            "train_options": shlex.join(context.args),
            "cpu_minutes": round((time.process_time() - start) / 60, 1),
            "hardware": _describe_hardware(with_gpu=gpu_id >= 0),
        }
        srsly.write_json(folder / "run.json", {**run, **cost})

    best = folder / "model-best"
    reader = load_config(best / "config.cfg")["corpora"]["dev"]
    options = [device, "--gold-tokens"] if reader.get("gold_tokens") else [device]
    for part in filter(Path.is_file, (dev, test)):
        _run_nested("evaluate", best, part, "-o", f"metrics/{name}-{part.stem}.json", *options)


def package(model: str, name: str, version: str, output: Path) -> None:
    """Run `nested package` on MODEL, a pipeline's folder or "latest" for the last one trained."""
    if model == "latest":
        metas = list(Path("training").glob("*/model-best/meta.json"))
        if not metas:
            fail(
                "There is no trained pipeline. Run a workflow such as train-sample, or name a "
                "pipeline's folder with: . --vars.model PATH"
            )
        model = str(max(metas, key=lambda meta: meta.stat().st_mtime).parent)
    _run_nested("package", model, "--name", name, "--version", version, "-o", output)


def _run_nested(*arguments: object) -> None:
    words = [str(argument) for argument in arguments]
    echo(f"\nRunning command: python -m spacy nested {shlex.join(words)}")
    if status := app(words, standalone_mode=False):
        raise typer.Exit(status)


def _find_config(corpus: str, algorithm: str, preset: str) -> Path:
    configs = [Path("configs", algorithm, f"{name}.cfg") for name in (f"{preset}-{corpus}", preset)]
    config = next(filter(Path.is_file, configs), None)
    if config is None:
        known = sorted(f"{c.parent.name} {c.stem}" for c in Path("configs").glob("*/*.cfg"))
        fail(f"There is no {configs[-1]}. The algorithms and presets are: {', '.join(known)}.")
    return config


def _set_aside(folder: Path) -> None:
    """Move an earlier run of the same name to training/replaced/."""
    (replaced := folder.with_name("replaced")).mkdir(exist_ok=True)
    place = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=replaced))
    echo(f"The earlier run is now {folder.rename(place / folder.name)}.")


def _require_dashes(options: list[str]) -> None:
    """Fail if `spacy project run` has removed the dashes, as it does unless a space comes first."""
    takes_value = False
    for word in options:
        if not (takes_value or word.startswith("--")):
            fail(
                f"train_options has '{word}' where an option should be. Begin it with a space, and "
                'use no "=" before it: --vars.train_options " --training.max_steps 2000"'
            )
        takes_value = word.startswith("--") and "=" not in word


def _configure_encoder(config: Path, name: str, mixed_precision: str, gpu_id: int) -> list[str]:
    is_mixed = mixed_precision.lower() == "true"
    has_transformer = "transformer" in load_config(config)["components"]
    if is_mixed and not (has_transformer and gpu_id >= 0):
        fail("mixed_precision is for a transformer on a GPU. Set preset and gpu_id, or unset it.")
    if not has_transformer:
        return []
    settings = {"mixed_precision": str(is_mixed).lower(), "name": name}
    return [f"--components.transformer.model.{k}={value}" for k, value in settings.items() if value]


def _describe_hardware(*, with_gpu: bool) -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    processor = named[1] if named else platform.processor()
    return f"{processor} and a GPU" if with_gpu else processor
