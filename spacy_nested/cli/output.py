"""Writes files so that none is ever seen half written."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import fail


@contextmanager
def replacing(outputs: Sequence[Path]) -> Iterator[list[Path]]:
    """Hidden paths to write to. They replace the outputs only if the block ends well."""
    partials = [output.with_name(f".{output.name}.{os.getpid()}.partial") for output in outputs]
    try:
        for output in outputs:
            if output.is_dir():
                fail(f"Cannot write {output}: it is a folder. Choose another name with -o.")
            output.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partials
            for partial, output in zip(partials, outputs, strict=True):
                partial.replace(output)
        finally:
            for partial in partials:
                partial.unlink(missing_ok=True)
    except OSError as error:
        fail(f"Cannot write {outputs[0]}: {error.strerror}. Choose another place with -o.")
