"""The trained pipeline that ships inside the package."""

from pathlib import Path

import spacy
from spacy.language import Language


def load_starter() -> Language:
    """A new copy of the English `anchor_region` pipeline that was trained on LitBank.

    It needs no download. `nlp.meta` has its credit, limits and scores.
    """
    return spacy.load(Path(__file__).parent / "pipeline")
