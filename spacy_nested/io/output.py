"""Writes files so that no input is overwritten and no output is ever seen half written.

A command calls `check_outputs` before it starts its work, and writes inside `replacing`.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..cli.errors import fail
from .errors import FormatError
from .sources import walk

_NEARLY_FULL_BYTES = 10_000_000


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if an output is one of the inputs, or is already there in an input folder.

    Links are followed. An output may be a folder. An HTML report in an input folder may be
    replaced, because it holds no annotated data.
    """
    existing = {_identity(output): output for output in outputs if output.exists()}
    for given in inputs if existing else ():
        try:
            files = walk(given)[0] if given.is_dir() else []
        except FormatError as error:
            fail(str(error))
        held = {file for file in files if file.suffix != ".html"}
        folders = {folder for file in held for folder in file.parents if given in folder.parents}
        for path in (given, *held, *folders):
            if path.exists() and (output := existing.get(_identity(path))):
                where = "is an input" if path is given else f"lies among the inputs in {given}"
                fail(
                    f"The output {output} {where}, and would be overwritten. Choose another "
                    "place with -o. If it is only an earlier output, delete it first."
                )


@contextmanager
def replacing(outputs: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield a hidden path to write for each output file, and put them in place if all goes well.

    An output keeps its mode, and a symbolic link keeps pointing at it. A device or a named pipe
    is written directly.
    """
    with reporting_write_errors(outputs[0]):
        targets = [prepare_output(output) for output in outputs]
        partials = {
            target: target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
            for target in targets
            if target.is_file() or not target.exists()
        }
    try:
        with reporting_write_errors(outputs[0]):
            for target, partial in partials.items():
                # What replaces a private file must not be readable while it is written either.
                partial.touch(mode=0o600 if target.exists() else 0o666)
            yield [partials.get(target, target) for target in targets]
            for target, partial in partials.items():
                put_in_place(partial, target)
    finally:
        for partial in filter(os.path.lexists, partials.values()):
            partial.unlink()


def prepare_output(output: Path) -> Path:
    """Make an output file's folder, and return its path with symbolic links resolved."""
    if output.is_dir():
        fail(f"Cannot write {output}: it is a folder. Choose another name with -o.")
    target = Path(os.path.realpath(output))
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def put_in_place(finished: Path, target: Path) -> None:
    """Rename a finished file to `target`, with the mode of any file that it replaces."""
    if target.exists():
        shutil.copymode(target, finished)
    finished.replace(target)


@contextmanager
def reporting_write_errors(output: Path) -> Iterator[None]:
    """Turn a failed write into a message that names the output, or the scratch folder if full."""
    try:
        yield
    except OSError as error:
        folder = next(filter(os.path.isdir, Path(os.path.realpath(output)).parents))
        if error.errno != errno.ENOSPC:
            fail(f"Cannot write {output}: {error.strerror}. Choose another place with -o.")
        scratch = tempfile.gettempdir()
        is_elsewhere = os.stat(scratch).st_dev != folder.stat().st_dev
        has_room = shutil.disk_usage(folder).free > _NEARLY_FULL_BYTES
        if is_elsewhere and has_room and not output.is_char_device():
            fail(f"The scratch folder {scratch} is full. Make room, or set TMPDIR to another.")
        fail(f"Cannot write {output}: the disk of {folder} is full. Make room, or change -o.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
