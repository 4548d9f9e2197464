"""Finds the files that the user's inputs name or hold, and unpacks their archives."""

import errno
import lzma
import os
import tarfile
import tempfile
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath

from .errors import FormatError, quote
from .files import File, base_name, cannot_unpack

MAX_UNPACKED_BYTES = 4_000_000_000
MAX_MEMBERS = 200_000

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tbz2", ".tar.bz2", ".txz", ".tar.xz")
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError)


class Sources(ExitStack):
    """All the input files, each once. Archives stay unpacked until the context ends.

    `encoding` is that of every text file. Without it, each file's own is detected.
    """

    def __init__(self, encoding: str | None = None) -> None:
        super().__init__()
        self.encoding = encoding
        self.skipped_links: list[str] = []
        self._files: dict[Path, File] = {}
        self._by_id: dict[str, list[File]] = defaultdict(list)

    @property
    def files(self) -> list[File]:
        return list(self._files.values())

    def add(self, path: Path) -> list[File]:
        """Add a file, a folder or an archive, and return its files, sorted by path.

        A folder that holds nothing but archives stands for their contents.
        """
        if path.is_dir():
            paths, links = walk(path)
            self.skipped_links += map(str, links)
            if paths and all(map(is_archive, paths)):
                return [file for archive in paths for file in self.add(archive)]
            return [self._add_file(held, str(held)) for held in paths]
        if not path.is_file():
            raise FormatError(f"{path} does not exist, or is not a file. Check the path.")
        if is_archive(path):
            folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
            self.skipped_links += [f"{path}/{name}" for name in _unpack(path, folder)]
            return [self._add_file(x, str(path / x.relative_to(folder))) for x in walk(folder)[0]]
        file = self._add_file(path, str(path))
        file.named = True
        return [file]

    def beside(self, file: File, suffixes: Sequence[str]) -> File | None:
        """Find the file with the same id in the same folder, whether or not it is an input."""
        stem = base_name(file.name)
        for name in (stem + s for suffix in suffixes for s in (suffix, suffix.upper())):
            for path in (file.path.with_name(name), file.path.with_name(f"{name}.gz")):
                if path.is_file():
                    return self._add_file(path, str(Path(file.shown).with_name(path.name)))
        return None

    def with_id(self, id_: str) -> list[File]:
        return self._by_id.get(id_, [])

    def _add_file(self, path: Path, shown: str) -> File:
        key = path.parent.resolve() / path.name
        if key not in self._files:
            self._files[key] = file = File(path, shown, self.encoding)
            self._by_id[file.id].append(file)
        return self._files[key]


def walk(folder: Path) -> tuple[list[Path], list[Path]]:
    """List the files under a folder, and the links that are broken or lead to other folders.

    Hidden files and folders are left out. They include the "._" files that macOS adds.
    """

    def refuse(error: OSError) -> None:
        raise FormatError(f"{error.filename}: {error.strerror}. Make the folder readable.")

    paths, links = [], []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        links += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    links += [path for path in paths if not os.path.exists(path)]
    return sorted(filter(os.path.isfile, paths)), links


def is_archive(path: Path) -> bool:
    """Tell whether a path has the suffix of a zip or tar archive."""
    return path.name.lower().endswith(_ARCHIVE_SUFFIXES)


def _unpack(archive: Path, folder: Path) -> list[str]:
    """Write the regular files into the empty `folder`, and return the names of any links."""
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as packed:
                _check_members(archive, [(x.filename, x.file_size) for x in packed.infolist()])
                packed.extractall(folder)
                return []
        with tarfile.open(archive) as tar:
            _check_members(archive, [(x.name, x.size) for x in tar])
            tar.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
            tar.extractall(folder, [x for x in tar if x.isfile()])
            return [x.name for x in tar if not (x.isfile() or x.isdir())]
    except (*_DAMAGE, tarfile.TarError, zipfile.BadZipFile) as error:
        if getattr(error, "errno", None) != errno.ENOSPC:
            raise cannot_unpack(archive, error) from None
        raise FormatError(
            f"The scratch folder {folder.parent} has no room to unpack {archive}. Make room, or "
            "set TMPDIR to another."
        ) from None


def _check_members(archive: Path, members: list[tuple[str, int]]) -> None:
    """Raise an error if the members, given by name and size, are too much or lead outside."""
    if len(members) > MAX_MEMBERS or sum(size for _, size in members) > MAX_UNPACKED_BYTES:
        raise FormatError(
            f"{archive} is past the limit of {MAX_MEMBERS:,} files or "
            f"{MAX_UNPACKED_BYTES // 10**9} GB. Unpack it yourself, and give the folder."
        )
    for name, _ in members:
        path = PureWindowsPath(name)  # reads both kinds of slash, and drive letters
        if path.anchor or ".." in path.parts:
            raise FormatError(
                f"{archive}: the path {quote(name)} leads out of the archive. Pack the files "
                "again, with relative paths."
            )
