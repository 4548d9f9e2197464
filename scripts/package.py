"""Builds the wheel of a trained pipeline, and beside it the wheel of the plugin that it needs."""

import subprocess
import sys
import tempfile
from pathlib import Path

import typer
from spacy.cli.package import package

from spacy_nested.cli.errors import fail


def main(model: str, name: str, version: str, output: Path) -> None:
    """Package MODEL, a pipeline's folder or "latest" for the last one trained, into OUTPUT."""
    metas = Path("training").glob("*/model-best/meta.json")
    latest = max(metas, key=lambda meta: meta.stat().st_mtime, default=None)
    folder = latest.parent if model == "latest" and latest else Path(model)
    if not (folder / "meta.json").is_file():
        fail(
            f"There is no trained pipeline ({model}). Run a workflow such as train-sample, or name "
            "a pipeline's folder with: . --vars.model PATH"
        )
    with tempfile.TemporaryDirectory() as scratch:
        package(folder, Path(scratch), name=name, version=version, create_sdist=False)
        (source,) = Path(scratch).iterdir()
        # Without isolation nothing is downloaded.
        options = ["--quiet", "--no-deps", "--no-build-isolation", "--wheel-dir", str(output)]
        if subprocess.call([sys.executable, "-m", "pip", "wheel", *options, str(source), "."]):
            fail("pip could not build the wheels. Its message is above.")
    typer.echo(f"Packaged {folder}. Install it and the plugin with: pip install {output}/*.whl")


if __name__ == "__main__":
    typer.run(main)
