"""Loads any pipeline that a user can name in a command."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

import spacy
from spacy.language import Language
from spacy.util import get_lang_class

from ..io.resuming import checksum, checksum_files
from . import locate
from .gliner import GLINER, GlinerMentions
from .terms import TERM_SUFFIXES, TERMS, TermMatcher

GLINER_PREFIX = "gliner:"


class PipelineError(ValueError):
    """The pipeline cannot be loaded, or cannot do what was asked. The message has the fix."""


def load_pipeline(name: str, labels: Sequence[str] | None = None, *, lang: str = "en") -> Language:
    """Load a bundled pipeline, a package, a folder, `gliner:NAME`, or a file that lists terms.

    labels: The labels for GLiNER to look for. Any other pipeline has its own, and ignores them.
    lang: The language whose tokens GLiNER or a list of terms marks.
    """
    try:
        if name.startswith(GLINER_PREFIX):
            nlp = _load_gliner(name.removeprefix(GLINER_PREFIX), labels, lang)
        elif set(TERM_SUFFIXES) & set(Path(name.lower()).suffixes) and not Path(name).is_dir():
            nlp = get_lang_class(lang)()
            cast(TermMatcher, nlp.add_pipe(TERMS)).load(Path(name))
        else:
            nlp = spacy.load(locate(name))
        nlp("")
    except (ImportError, OSError, ValueError) as error:
        raise PipelineError(f"Cannot load the pipeline {name!r}: {error}") from None
    return nlp


def checksum_pipeline(name: str, nlp: Language) -> str:
    """Compute the checksum by which a resumed run knows the pipeline that this name loaded."""
    if nlp.path:
        return checksum_files([nlp.path])
    place = Path(name.removeprefix(GLINER_PREFIX))
    labels = [getattr(pipe, "labels", None) for _, pipe in nlp.pipeline]
    return checksum([checksum_files([place]) if place.exists() else name, labels, nlp.lang])


def _load_gliner(model: str, labels: Sequence[str] | None, lang: str) -> Language:
    if not labels:
        raise ValueError('GLiNER needs the names of labels, as in --labels "drug,side effect".')
    nlp = get_lang_class(lang)()
    cast(GlinerMentions, nlp.add_pipe(GLINER)).load(model, labels)
    nlp.meta["sources"] = [{"name": f"GLiNER {Path(model).resolve().name}"}]
    return nlp
