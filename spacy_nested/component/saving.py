"""Saves the settings that were changed in a component's `cfg` after it was built."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy.util import load_config


def write_to_config(folder: Path, settings: Mapping[str, Any]) -> None:
    """Write settings into the config of the pipeline that is saving a component in `folder`.

    spaCy writes `config.cfg` before the components, from the values that they were built with.
    Correcting that file keeps the config in charge on loading, so overrides still apply.
    """
    path = folder.parent / "config.cfg"
    if not settings or not path.is_file():
        return
    config = load_config(path, interpolate=False)
    if folder.name in config.get("components", {}):
        config["components"][folder.name].update(settings)
        config.to_disk(path, interpolate=False)
