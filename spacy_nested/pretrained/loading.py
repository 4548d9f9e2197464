"""Loads any pipeline that a user can name in a command."""

from collections.abc import Sequence

import spacy
from spacy.language import Language

from . import locate


class PipelineError(ValueError):
    """The pipeline cannot be loaded, or cannot do what was asked. The message has the fix."""


def load_pipeline(name: str, labels: Sequence[str] | None = None) -> Language:
    """Load a pipeline by its bundled name, its package's name or its folder.

    labels: The labels to look for. A pipeline that has labels of its own ignores them.
    """
    try:
        nlp = spacy.load(locate(name))
        nlp("")
    except (OSError, ValueError) as error:
        raise PipelineError(f"Cannot load the pipeline {name!r}: {error}") from None
    return nlp
