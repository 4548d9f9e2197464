"""Writes a pipeline trained on LitBank into the package, as the starter."""

import shutil
from pathlib import Path

import spacy
import srsly
import typer

from spacy_nested.cli.errors import fail
from spacy_nested.cli.evaluate import evaluate
from spacy_nested.pipeline.bridge import get_shim
from spacy_nested.pipeline.vectors import keep_vectors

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
        },
        {
            "name": "Explosion Vectors, from en_core_web_lg 3.8.0",
            "author": "Explosion",
            "url": "https://github.com/explosion/spacy-vectors-builder",
            "license": "CC0",
        },
    ],
}


def main(trained: Path, corpus: Path, output: Path) -> None:
    """Copy the pipeline TRAINED to OUTPUT, with its credit, its limits and its scores on CORPUS."""
    source = spacy.load(trained)
    ensemble = get_shim(source.get_pipe("anchor_region").model).ensemble  # type: ignore[attr-defined]
    if ensemble is not None and source.vocab.vectors_length:
        words = [source.vocab.strings[key] for key in source.vocab.vectors.key2row]
        keep_vectors(ensemble, source.vocab, words)
    # A new pipeline leaves behind the vectors and the strings, which the model no longer needs.
    nlp = spacy.util.load_model_from_config(source.config.copy())
    nlp.from_bytes(source.to_bytes(exclude=["vocab", "meta.json"]), exclude=["vocab"])
    nlp.config["paths"] = dict.fromkeys(nlp.config["paths"])
    nlp.vocab.vectors.name = None
    nlp.meta.update(META)
    size = len(nlp.to_bytes())
    if size > MAX_BYTES:
        fail(f"{trained} takes {size} bytes, and the starter may take {MAX_BYTES}. Shrink it.")
    shutil.rmtree(output, ignore_errors=True)
    nlp.to_disk(output)

    for part in ("dev", "test"):
        evaluate(str(output), corpus / f"{part}.spacy", Path("metrics", f"starter-{part}.json"))
    scores = srsly.read_json("metrics/starter-test.json")
    nlp.meta["performance"] = {f"spans_nested_{key}": scores[key] for key in "prf"}
    srsly.write_json(output / "meta.json", nlp.meta)
    typer.echo(f"Wrote the starter to {output} ({size / 1e6:.1f} MB).")


if __name__ == "__main__":
    typer.run(main)
