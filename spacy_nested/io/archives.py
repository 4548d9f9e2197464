"""Unpacks a zip or tar archive into a scratch folder, within limits on its size."""

import errno
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from .errors import FormatError, quote

MAX_FILE_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_MEMBERS = 200_000

_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError)


def is_archive(path: Path) -> bool:
    """Tell whether a path has the suffix of a zip or tar archive."""
    return path.name.lower().endswith((".zip", *_TAR_SUFFIXES))


def check_size(place: object, n_bytes: int) -> None:
    """Raise an error if a file is larger than the limit."""
    if n_bytes > MAX_FILE_BYTES:
        raise FormatError(
            f"{place} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB for one file. "
            "Divide it."
        )


def unpack(archive: Path, folder: Path) -> list[str]:
    """Write the regular files into the empty `folder`, and return the names of other members."""
    others = []
    try:
        for name, stream in _members(archive):
            parts = PureWindowsPath(name)  # reads both kinds of slash, and drive letters
            if parts.anchor or ".." in parts.parts:
                raise FormatError(
                    f"{archive}: the path {quote(name)} leads out of the archive. Pack the files "
                    "again, with relative paths."
                )
            if stream is None:
                others.append(name)
                continue
            target = folder.joinpath(*parts.parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            with stream, target.open("wb") as copy:
                while chunk := stream.read(1 << 20):
                    copy.write(chunk)
                    check_size(PurePosixPath(archive, name), copy.tell())
    except FormatError:
        raise
    except (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise FormatError(
                f"The scratch folder {folder.parent} has no room to unpack {archive}. Make room, "
                "or set TMPDIR to another."
            ) from None
        raise cannot_unpack(archive, error) from None
    return others


def cannot_unpack(archive: object, cause: Exception) -> FormatError:
    """Make the error for a damaged archive or gzipped file."""
    return FormatError(
        f"{archive} cannot be unpacked ({cause}). Fetch it again, or unpack it yourself."
    )


def _members(archive: Path) -> Iterator[tuple[str, IO[bytes] | None]]:
    """Yield each member's name, with a stream if it is a regular file, after checking its size."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as packed:
            entries = [entry for entry in packed.infolist() if not entry.is_dir()]
            _check_totals(archive, len(entries), sum(entry.file_size for entry in entries))
            for entry in entries:
                check_size(PurePosixPath(archive, entry.filename), entry.file_size)
                is_link = stat.S_ISLNK(entry.external_attr >> 16)
                yield entry.filename, None if is_link else packed.open(entry)
    else:
        with tarfile.open(archive) as tar:
            total = 0
            for count, member in enumerate(tar, start=1):
                check_size(PurePosixPath(archive, member.name), member.size)
                _check_totals(archive, count, total := total + member.size)
                if not member.isdir():
                    yield member.name, tar.extractfile(member) if member.isfile() else None


def _check_totals(archive: Path, n_members: int, n_bytes: int) -> None:
    if n_members > MAX_MEMBERS or n_bytes > MAX_UNPACKED_BYTES:
        raise FormatError(
            f"{archive} is past the limit of {MAX_MEMBERS:,} files or "
            f"{MAX_UNPACKED_BYTES // 10**9} GB. Unpack it yourself, and give the folder."
        )
