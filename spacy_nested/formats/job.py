"""What a reader works on."""

from collections.abc import Collection
from typing import NamedTuple

from ..inputs.files import File, base_name
from ..inputs.sources import Sources
from .record import ReadOptions


class Job(NamedTuple):
    files: list[File]  # all those of the reader's format
    sources: Sources  # in which to find the texts that they refer to
    options: ReadOptions
    alone: bool  # whether the inputs hold no other annotated file
    listed: Collection[str] = ()  # the ids of the only documents to read, if there are any

    def wants(self, id_: str) -> bool:
        return not self.listed or base_name(id_) in self.listed
