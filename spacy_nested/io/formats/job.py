"""Defines the files and options that a reader receives."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from spacy.language import Language

from ..files import File, base_name
from ..sources import Sources
from .options import ReadOptions


class Job(NamedTuple):
    """The files that one reader should read, with the options and the other inputs."""

    files: list[File]  # all the files of the reader's format
    sources: Sources  # every input file, among which to find the texts that they refer to
    options: ReadOptions
    nlp: Language
    spans_key: str
    alone: bool  # whether the inputs hold no other annotated file
    listed: Collection[str] = ()  # the base names of the only documents to read, if there are any
    names: Mapping[File, str] = {}  # the ids of files that are not named after their document

    def wants(self, id_: str) -> bool:
        """Tell whether --ids, if it was given, lists this document."""
        return not self.listed or base_name(id_) in self.listed

    def id_of(self, file: File) -> str:
        """Return the id of the document that a file holds."""
        return self.names.get(file, file.id)
