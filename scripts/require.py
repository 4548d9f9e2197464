"""Stops a workflow whose data the user must supply, saying what it is and where it goes."""

from pathlib import Path

from spacy_nested.cli.errors import fail

_ARCHIVES = (".tgz", ".tar", ".gz", ".bz2", ".xz", ".zip")


def require(path: Path, what: str, variable: str) -> None:
    """Go on only if PATH, which the project's VARIABLE sets, is a file or holds some."""
    if path.is_file() or any(file.is_file() for file in path.rglob("*")):
        return
    message = (
        f"This workflow needs {what}. Put the files or their archive in {path}, or name their "
        f"place after the workflow, with: . --vars.{variable} PATH"
    )
    archives = sorted(file for file in Path("assets").glob("*") if file.suffix.lower() in _ARCHIVES)
    if archives:
        names = ", ".join(archive.as_posix() for archive in archives)
        message += f"\nIf the data is in {names}, move that into {path}. It need not be unpacked."
    fail(message)
