"""Stops a workflow whose data the user must supply, saying what it is and where it goes."""

from pathlib import Path

import typer

from spacy_nested.cli.errors import fail


def main(path: Path, what: str, variable: str) -> None:
    """Go on only if PATH, which the project's VARIABLE sets, is a file or holds some."""
    if not (path.is_file() or any(file.is_file() for file in path.rglob("*"))):
        fail(
            f"This workflow needs {what}. Put the files in {path}, or name their place after "
            f"the workflow, with: . --vars.{variable} PATH"
        )


if __name__ == "__main__":
    typer.run(main)
