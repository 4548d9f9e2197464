"""Writes a pipeline trained on LitBank into the package, as the starter."""

import shutil
from pathlib import Path

import spacy
import srsly
import typer

from spacy_nested.cli.errors import fail

MAX_BYTES = 10_000_000
META = {
    "name": "nested_starter",
    "version": "0.1.0",
    "author": "The spacy-nested authors",
    "license": "CC BY 4.0",
    "description": (
        "Nested entity mentions, from an anchor_region component trained on LitBank's train "
        "split. Limits: English only; learned from fiction published before 1923, so it is weaker "
        "on other text; six types (PER, FAC, GPE, LOC, ORG, VEH), named and nominal, no pronouns."
    ),
    "sources": [
        {
            "name": "LitBank entities (An Annotated Dataset of Literary Entities, NAACL 2019)",
            "author": "David Bamman, Sejal Popat and Sheng Shen",
            "url": "https://github.com/dbamman/litbank",
            "license": "CC BY 4.0",
        }
    ],
}


def main(trained: Path, test_metrics: Path, output: Path) -> None:
    """Copy the pipeline TRAINED to OUTPUT, with its credit, its limits and its test scores."""
    source = spacy.load(trained)
    # A new pipeline leaves behind the strings of the training text, which the model does not use.
    nlp = spacy.util.load_model_from_config(source.config.copy())
    nlp.from_bytes(source.to_bytes(exclude=["vocab", "meta.json"]), exclude=["vocab"])
    nlp.config["paths"] = dict.fromkeys(nlp.config["paths"])
    scores = srsly.read_json(test_metrics)
    nlp.meta.update(META, performance={k: v for k, v in scores.items() if k.startswith("spans_")})

    size = len(nlp.to_bytes())
    if size > MAX_BYTES:
        fail(f"{trained} takes {size} bytes, and the starter may take {MAX_BYTES}. Shrink it.")
    shutil.rmtree(output, ignore_errors=True)
    nlp.to_disk(output)
    typer.echo(f"Wrote the starter to {output} ({size / 1e6:.1f} MB).")


if __name__ == "__main__":
    typer.run(main)
