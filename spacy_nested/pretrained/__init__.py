"""The trained pipelines that ship inside the package. Each folder here holds one, with its card."""

from pathlib import Path

import spacy
from spacy.language import Language

NAMES = ("general", "biomedical", "genia", "fiction")


def load(name: str) -> Language:
    """Load a new copy of the bundled pipeline "general", "biomedical", "genia" or "fiction".

    Nothing is downloaded. The pipeline's `meta` has its credit, limits and scores.
    """
    if name not in NAMES:
        raise ValueError(
            f"No bundled pipeline is named {name!r}. Choose from {', '.join(NAMES)}, or load a "
            "pipeline of your own with spacy.load."
        )
    return spacy.load(_bundled_folder(name))


def locate(name: str) -> str:
    """Turn a pipeline's name, as a user gives it to a command, into an argument for `spacy.load`.

    A bundled name means the bundled pipeline, unless a pipeline's folder here has that name.
    """
    is_bundled = name in NAMES and not Path(name, "config.cfg").exists()
    return str(_bundled_folder(name)) if is_bundled else name


def _bundled_folder(name: str) -> Path:
    return Path(__file__).parent / name
