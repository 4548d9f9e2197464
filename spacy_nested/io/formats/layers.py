"""Chooses which layer and feature of a WebAnno or UIMA file hold the labels of mentions."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import FormatError

# These layers read_attributes words and structure. One is read only if --layer names it.
_OTHER_LAYERS = {
    *("POS", "Lemma", "Stem", "MorphologicalFeatures", "Token", "SurfaceForm", "TokenForm"),
    *("Sentence", "Paragraph", "Heading", "Div", "Document"),
}
_LABEL_FEATURES = ("value", "label", "entity", "type")


class Feature(NamedTuple):
    """One feature of an annotation layer, such as `NamedEntity.value`."""

    layer: str
    name: str  # empty for a layer without features

    def __str__(self) -> str:
        return f"{self.layer}.{self.name}".rstrip(".")


def choose_feature(place: str, features: Sequence[Feature], wanted: str | None) -> Feature | None:
    """Choose the feature that --layer names, or that of the only layer of mentions, if any."""
    if wanted is None:
        options = [feature for feature in features if feature.layer not in _OTHER_LAYERS]
    else:
        options = [feature for feature in features if wanted in (feature.layer, str(feature))]
    if len({feature.layer for feature in options}) > 1 or (wanted and not options):
        names = ", ".join(map(str, features)) or "no layer"
        raise FormatError(f"{place}: choose the labels with --layer, from {names}.")
    likely = [f for name in _LABEL_FEATURES for f in options if f.name.lower() == name] or options
    return likely[0] if likely else None
