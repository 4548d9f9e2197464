"""Chooses one version of each document in an INCEpTION or WebAnno project, and one of its layers.

`curation/DOCUMENT/` has the curator's version, and `annotation/DOCUMENT/` one file for each
annotator, beside `INITIAL_CAS`, the state before anyone worked. A UIMA file is zipped once more.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import FormatError
from ...files import File, base_name
from ...sources import Sources, is_archive

NO_VALUE = "No value, so named after their layer"
_PSEUDO_USERS = ("INITIAL_CAS", "CORRECTION_USER", "CURATION_USER")
# These layers describe words and structure. One is read only if --layer names it.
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


def choose_project_files(
    sources: Sources, annotators: Sequence[str], notes: Counter[str]
) -> tuple[dict[File, str], set[File]]:
    """Return the document's id for each file that is to be read, and the projects' other files."""
    found = [file for file in sources.files if not file.named]
    roots = {file.path.parent for file in found if _is_manifest(file)}
    roots |= {f.path.parents[2] for f in found if _user(f) in _PSEUDO_USERS and _stage(f)}
    names: dict[File, str] = {}
    exported: set[File] = set()
    for root in sorted(roots):
        files = [file for file in found if root in file.path.parents and _is_in_export(file, root)]
        exported.update(files)
        versions = defaultdict(list)
        for file in files:
            if _stage(file) and file.path.parents[2] == root and file.name != "TypeSystem.xml":
                versions[file.path.parent.name].append(file)
        chosen = [f for some in versions.values() for f in _choose_version(some, annotators, notes)]
        if not chosen:
            raise FormatError(
                f"{files[0]}: this INCEpTION project has no annotator's work in a readable form. "
                "Export it again, with WebAnno TSV 3 or UIMA CAS XMI as the secondary format."
            )
        for file in chosen:
            for member in sources.add(file.path) if is_archive(file.path) else [file]:
                member.shown = file.shown if member is file else f"{file}/{member.path.name}"
                names[member] = base_name(file.path.parent.name)
    for file in exported:
        file.used = True
    return names, exported - names.keys()


def _choose_version(files: list[File], preferred: Sequence[str], notes: Counter[str]) -> list[File]:
    """Choose a document's curated version, or else that of one annotator."""
    if curated := [file for file in files if _stage(file) == "curation"]:
        notes["INCEpTION documents read from curation"] += 1
        return curated
    users = sorted({_user(file) for file in files} - set(_PSEUDO_USERS))
    if not users:
        notes["INCEpTION documents that nobody opened, which were left out"] += 1
        return []
    chosen = next((name for name in preferred if name in users), None)
    if chosen is None and len(users) > 1:
        raise FormatError(
            f"{Path(files[0].shown).parent}: the document is not curated, and has several "
            f"annotators: {', '.join(users)}. Curate it, or pass --annotator with their names in "
            "your order of preference."
        )
    chosen = chosen or users[0]
    notes[f"INCEpTION documents read from the annotator {chosen}"] += 1
    return [file for file in files if _user(file) == chosen]


def _is_manifest(file: File) -> bool:
    return file.name.startswith("exportedproject") and file.suffix == ".json"


def _is_in_export(file: File, root: Path) -> bool:
    """Tell the export's own files from any others that the user keeps in its folder."""
    folder = file.path.relative_to(root).parts[0].removesuffix("_ser")
    return _is_manifest(file) or folder in ("annotation", "curation", "source", "log", "event.log")


def _stage(file: File) -> str | None:
    """Return "annotation" or "curation" if the file lies in that folder of an export."""
    folder = file.path.parent.parent.name
    return folder if folder in ("annotation", "curation") else None


def _user(file: File) -> str:
    return Path(file.name).stem
