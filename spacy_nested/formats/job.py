"""What a reader works on."""

from typing import NamedTuple

from .record import ReadOptions
from .sources import File, Sources


class Job(NamedTuple):
    files: list[File]  # all those of the reader's format
    sources: Sources  # in which to find the texts that they refer to
    options: ReadOptions
    alone: bool  # whether the inputs hold no other annotated file
