"""Trains a preset on a converted corpus, chooses its threshold on dev, and scores it."""

import os
import platform
import re
import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

import srsly
import typer
from spacy.util import load_config, run_command

from spacy_nested.cli.errors import fail
from spacy_nested.cli.evaluate import evaluate

# With fewer mentions in dev, the best threshold there says little.
MIN_MENTIONS_TO_TUNE = 1000

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def main(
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
    """Further options go to `spacy train`. PRESET-CORPUS.cfg is preferred to PRESET.cfg.

    --variant ends the run's name. With --keep, a pipeline that has been trained is only scored.
    """
    require_dashes(context.args)
    configs = [Path("configs", algorithm, f"{name}.cfg") for name in (f"{preset}-{corpus}", preset)]
    config = next(filter(Path.is_file, configs), None)
    if config is None:
        known = sorted(f"{c.parent.name} {c.stem}" for c in Path("configs").glob("*/*.cfg"))
        fail(f"There is no {configs[-1]}. The algorithms and presets are: {', '.join(known)}.")
    train, dev, test = (
        Path("corpus", corpus, f"{part}.spacy") for part in ("train", "dev", "test")
    )
    if not (train.is_file() and dev.is_file()):
        fail(f"{train} or {dev} is missing. Run convert-{corpus} first.")

    name = "-".join(filter(None, (corpus, algorithm, preset, variant)))
    folder = Path("training", name)
    if not (keep and (folder / "run.json").exists()):
        (folder / "run.json").unlink(missing_ok=True)
        command = ["-m", "spacy", "train", str(config), f"--output={folder}", f"--gpu-id={gpu_id}"]
        command += [f"--paths.train={train}", f"--paths.dev={dev}"]
        command += [
            *transformer_options(config, transformer, mixed_precision, gpu_id),
            *context.args,
        ]
        typer.echo(f"Running command: python {shlex.join(command)}")
        run_command([sys.executable, *command])
        run = {"corpus": corpus, "algorithm": algorithm, "preset": preset, "variant": variant}
        run["train_options"] = shlex.join(context.args)
        srsly.write_json(folder / "run.json", run | describe_cost(with_gpu=gpu_id >= 0))
    score(folder / "model-best", dev, test, name, gpu_id)


def require_dashes(options: list[str]) -> None:
    """`spacy project run` removes them from a variable's value, unless a space comes first."""
    takes_value = False
    for word in options:
        if not (takes_value or word.startswith("--")):
            fail(
                f"train_options has '{word}' where an option should be. Begin it with a space, and "
                'use no "=" before it: --vars.train_options " --training.max_steps 2000"'
            )
        takes_value = word.startswith("--") and "=" not in word


def transformer_options(config: Path, name: str, mixed_precision: str, gpu_id: int) -> list[str]:
    is_mixed = mixed_precision.lower() == "true"
    has_transformer = "transformer" in load_config(config)["components"]
    if is_mixed and not (has_transformer and gpu_id >= 0):
        fail("mixed_precision is for a transformer on a GPU. Set preset and gpu_id, or unset it.")
    if not has_transformer:
        return []
    if find_spec("spacy_transformers") is None:
        fail(f'{config} needs spacy-transformers. In the clone, run: pip install ".[transformers]"')
    prefix = "--components.transformer.model"
    options = [f"{prefix}.mixed_precision={str(is_mixed).lower()}"]
    return options + [f"{prefix}.name={name}"] * bool(name)


def score(pipeline: Path, dev: Path, test: Path, name: str, gpu_id: int) -> None:
    """By `spacy nested evaluate`. A threshold of 0, as the papers have it, is left alone."""
    config = load_config(pipeline / "config.cfg")
    gold_tokens = config["corpora"]["dev"].get("gold_tokens", False)

    def measure(part: Path) -> dict:
        output = Path("metrics", f"{name}-{part.stem}.json")
        typer.echo(f"\nScoring {pipeline} on {part}")
        evaluate(str(pipeline), part, output, gold_tokens=gold_tokens, gpu_id=gpu_id)
        return srsly.read_json(output)

    report = measure(dev)
    if report["threshold"] and report["best"] and report["n_gold"] >= MIN_MENTIONS_TO_TUNE:
        best = round(report["best"]["threshold"], 6)
        if best != report["threshold"]:
            typer.echo(f"The best threshold on dev is {best}. Saving it in {pipeline}.")
            save_threshold(pipeline, best)
            measure(dev)
    if test.is_file():
        measure(test)


def save_threshold(pipeline: Path, threshold: float) -> None:
    config = load_config(pipeline / "config.cfg")
    name = config["nlp"]["pipeline"][-1]
    config["components"][name]["threshold"] = threshold
    config.to_disk(pipeline / "config.cfg", interpolate=False)
    # spancat saves its settings a second time, and that copy wins when it is loaded.
    if (copy := pipeline / name / "cfg").is_file():
        srsly.write_json(copy, srsly.read_json(copy) | {"threshold": threshold})


def describe_cost(*, with_gpu: bool) -> dict[str, object]:
    """The time of the processes that have ended so far, and what they ran on."""
    times, info = os.times(), Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return {
        "cpu_minutes": round((times.children_user + times.children_system) / 60, 1),
        "hardware": (named[1] if named else platform.processor()) + " and a GPU" * with_gpu,
    }


if __name__ == "__main__":
    app()
