"""Chooses one version of each document in an INCEpTION or WebAnno project, and one of its layers.

`curation/DOCUMENT/` has the curator's version, and `annotation/DOCUMENT/` one file for each
annotator, beside `INITIAL_CAS`, the state before anyone worked. A UIMA file is zipped once more.
The project's manifest says which versions are finished.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ....spans.coverage import Coverage
from ...errors import FormatError
from ...files import File, base_name
from ...json_rows import read_rows
from ...sources import Sources, is_archive
from ..options import OptionError
from ..record import Record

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
        raise OptionError(f"{place}: choose the labels with --layer, from {names}.")
    likely = [f for name in _LABEL_FEATURES for f in options if f.name.lower() == name] or options
    return likely[0] if likely else None


class Project(NamedTuple):
    """The files of the projects among the inputs."""

    names: dict[File, str]  # those to read, with the id of each one's document
    ignored: set[File]
    unfinished: set[str]  # the places of those to read on which someone is still working


def choose_project_files(
    sources: Sources, annotators: Sequence[str], notes: Counter[str]
) -> Project:
    """Choose the version to read of each document."""
    found = [file for file in sources.files if not file.named]
    roots = {file.path.parent for file in found if _is_manifest(file)}
    roots |= {f.path.parents[2] for f in found if _user(f) in _PSEUDO_USERS and _stage(f)}
    names: dict[File, str] = {}
    exported: set[File] = set()
    unfinished: set[str] = set()
    for root in sorted(roots):
        files = [file for file in found if root in file.path.parents and _is_in_export(file, root)]
        exported.update(files)
        versions = defaultdict(list)
        for file in files:
            if _stage(file) and file.path.parents[2] == root and file.name != "TypeSystem.xml":
                versions[file.path.parent.name].append(file)
        states = _read_states(files)
        chosen = [
            file
            for some in versions.values()
            for file in _choose_version(some, states, annotators, notes)
        ]
        if not chosen:
            raise FormatError(
                f"{files[0]}: this INCEpTION project has no annotator's work that is readable and "
                "not locked. Export it with WebAnno TSV 3 or UIMA CAS XMI as the secondary format."
            )
        for file in chosen:
            for member in sources.add(file.path) if is_archive(file.path) else [file]:
                member.shown = file.shown if member is file else f"{file}/{member.path.name}"
                names[member] = base_name(file.path.parent.name)
                if states[file] == "IN_PROGRESS":
                    unfinished.add(str(member))
    for file in exported:
        file.used = True
    return Project(names, exported - names.keys(), unfinished)


def mark_unfinished(record: Record) -> None:
    """Take a document that is still in progress as annotated only up to its last mention."""
    record.notes["INCEpTION documents in progress, annotated only up to their last mention"] += 1
    record.is_annotated = bool(record.mentions)
    if record.mentions:
        record.coverage = Coverage(ranges=((0, max(mark.end for mark in record.mentions)),))


def _read_states(files: Sequence[File]) -> dict[File, str]:
    """Give each file the state of its version. Without one in the manifest, it is finished."""
    states = {}
    for manifest in (row for file in filter(_is_manifest, files) for row in read_rows(file)):
        for version in manifest["annotation_documents"].items():
            # A manager may finish a document that its annotator gave up.
            is_given_up = version["annotatorState"].data == "IGNORE"
            state = "IGNORE" if is_given_up else version["state"].data
            states[version["name"].data, version["user"].data] = state
        for document in manifest["source_documents"].items():
            is_open = str(document["state"].data).startswith("CURATION_IN")
            states[document["name"].data, "CURATION_USER"] = "IN_PROGRESS" if is_open else None
    given = {file: states.get((file.path.parent.name, _user(file))) for file in files}
    return {f: str(s or "FINISHED").replace("INPROGRESS", "IN_PROGRESS") for f, s in given.items()}


def _choose_version(
    files: list[File], states: Mapping[File, str], preferred: Sequence[str], notes: Counter[str]
) -> list[File]:
    """Choose a document's curated version, or else that of one annotator, finished if possible."""
    curated = [file for file in files if _stage(file) == "curation"]
    worked = [file for file in files if file not in curated and _user(file) not in _PSEUDO_USERS]
    usable = [file for file in worked if states[file] in ("FINISHED", "IN_PROGRESS")]
    finished = [file for file in usable if states[file] == "FINISHED"]
    if curated and (states[curated[0]] == "FINISHED" or not finished):
        notes["INCEpTION documents read from curation"] += 1
        return curated
    if not usable:
        cause = "are locked (IGNORE)" if "IGNORE" in map(states.get, worked) else "nobody opened"
        notes[f"INCEpTION documents that {cause}, which were left out"] += 1
        return []
    users = sorted(set(map(_user, finished or usable)))
    chosen = next((name for name in preferred if name in map(_user, usable)), None)
    if chosen is None and len(users) > 1:
        raise OptionError(
            f"{Path(files[0].shown).parent}: the document's curation is not finished, and it has "
            f"several annotators: {', '.join(users)}. Curate it, or pass --annotator with their "
            "names in your order of preference."
        )
    chosen = chosen or users[0]
    notes[f"INCEpTION documents read from the annotator {chosen}"] += 1
    return [file for file in usable if _user(file) == chosen]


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
