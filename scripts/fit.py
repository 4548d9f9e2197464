"""Trains a preset on a converted corpus and scores it, with spaCy's own commands."""

import shlex
import sys
from pathlib import Path

import typer
from spacy.util import run_command

from spacy_nested.cli.errors import fail

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def main(
    context: typer.Context,
    corpus: str,
    algorithm: str,
    preset: str,
    gpu_id: int = -1,
    keep: bool = False,
) -> None:
    """Further options go to `spacy train`. PRESET-CORPUS.cfg is preferred to PRESET.cfg.

    With --keep, a pipeline that has been trained and scored is left as it is.
    """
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

    name = f"{corpus}-{algorithm}-{preset}"
    if keep and Path("metrics", f"{name}-dev.json").exists() and Path("training", name).exists():
        return
    options = [f"--paths.train={train}", f"--paths.dev={dev}", f"--gpu-id={gpu_id}", *context.args]
    spacy("train", config, f"--output=training/{name}", *options)
    for part in filter(Path.is_file, (dev, test)):
        options = [
            "--spans-key=nested",
            f"--gpu-id={gpu_id}",
            f"--output=metrics/{name}-{part.stem}.json",
        ]
        spacy("evaluate", f"training/{name}/model-best", part, *options)


def spacy(*arguments: object) -> None:
    command = ["-m", "spacy", *map(str, arguments)]
    typer.echo(f"Running command: python {shlex.join(command)}")
    run_command([sys.executable, *command])


if __name__ == "__main__":
    app()
