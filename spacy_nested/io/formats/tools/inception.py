"""Chooses one version of each document in an INCEpTION or WebAnno project export.

`curation/DOCUMENT/` has the curator's version, and `annotation/DOCUMENT/` one file for each
annotator, beside `INITIAL_CAS`, the state before anyone worked. A UIMA file is zipped once more.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import FormatError
from ...files import File, base_name
from ...sources import Sources, is_archive

_PSEUDO_USERS = ("INITIAL_CAS", "CORRECTION_USER", "CURATION_USER")


@dataclass
class ProjectFiles:
    """The files to read from the projects among the inputs, with their documents' ids."""

    names: dict[File, str] = field(default_factory=dict)
    ignored: set[File] = field(default_factory=set)
    notes: Counter[str] = field(default_factory=Counter)


def choose_project_files(sources: Sources, annotators: Sequence[str]) -> ProjectFiles:
    """Choose each document's curated version, or else that of one annotator."""
    found = [file for file in sources.files if not file.named]
    roots = {file.path.parent for file in found if _is_manifest(file)}
    roots |= {
        file.path.parents[2] for file in found if _user(file) in _PSEUDO_USERS and _stage(file)
    }
    project = ProjectFiles()
    for root in sorted(roots):
        files = [file for file in found if root in file.path.parents]
        project.ignored.update(file for file in files if _is_in_export(file, root))
        versions = defaultdict(list)
        for file in files:
            if _stage(file) and file.path.parents[2] == root and file.name != "TypeSystem.xml":
                versions[file.path.parent.name].append(file)
        n_chosen = len(project.names)
        for document, some in versions.items():
            for file in _choose_version(some, annotators, project.notes):
                project.names.update(dict.fromkeys(_unpacked(sources, file), base_name(document)))
        if len(project.names) == n_chosen:
            raise FormatError(
                f"{files[0]}: this INCEpTION project has no annotator's work in a readable form. "
                "Export it again, with WebAnno TSV 3 or UIMA CAS XMI as the secondary format."
            )
    for file in project.ignored:
        file.used = True
    project.ignored -= project.names.keys()
    return project


def _choose_version(
    files: list[File], annotators: Sequence[str], notes: Counter[str]
) -> list[File]:
    if curated := [file for file in files if _stage(file) == "curation"]:
        notes["INCEpTION documents read from curation"] += 1
        return curated
    users = sorted({_user(file) for file in files} - set(_PSEUDO_USERS))
    if not users:
        notes["INCEpTION documents that nobody opened, which were left out"] += 1
        return []
    chosen = next((name for name in annotators if name in users), None)
    if chosen is None and len(users) > 1:
        raise FormatError(
            f"{Path(files[0].shown).parent}: the document is not curated, and has several "
            f"annotators: {', '.join(users)}. Curate it, or pass --annotator with their names in "
            "your order of preference."
        )
    chosen = chosen or users[0]
    notes[f"INCEpTION documents read from the annotator {chosen}"] += 1
    return [file for file in files if _user(file) == chosen]


def _unpacked(sources: Sources, file: File) -> list[File]:
    if not is_archive(file.path):
        return [file]
    members = sources.add(file.path)
    for member in members:
        member.shown = f"{file}/{member.path.name}"
    return members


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
