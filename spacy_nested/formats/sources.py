"""The files that the user's inputs name or hold."""

import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from .archives import check_size, is_archive, unpack
from .encoding import MARKS, Hints, decode, unicode_encoding
from .record import LINE_END, FormatError

# Names can hold dots, so only these are taken for suffixes.
_SUFFIX = re.compile(
    r"(\.(apf|rich_ere|ere|mpdf|cmp))?"
    r"\.(ann|bio|conll|conllu|data|iob|iob2|json|jsonl|jsonlines|sgm|spacy|tab|tsv|txt|xml)$",
    re.IGNORECASE,
)
_HEAD_BYTES = 1 << 16


def base_name(name: str) -> str:
    """A file's name without its folders and suffix, which is also its document's id."""
    return _SUFFIX.sub("", re.split(r"[/\\]", name)[-1])


@dataclass(eq=False)
class File:
    path: Path
    shown: str  # as the user knows it, which in an archive is not `path`
    hints: Hints = field(default_factory=Hints)
    named: bool = False  # by the user, rather than found in a folder
    used: bool = False
    guessed_encoding: str | None = None

    def __str__(self) -> str:
        return self.shown

    @property
    def id(self) -> str:
        return base_name(os.fsencode(self.path.name).decode("utf-8", "replace"))

    def read_bytes(self) -> bytes:
        self.used = True
        return self._read(-1)

    def read(self) -> str:
        text, self.guessed_encoding = decode(self.read_bytes(), place=self.shown, hints=self.hints)
        return text

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line's place and text. Not `splitlines`, which also cuts at characters in words."""
        for number, line in enumerate(LINE_END.split(self.read()), start=1):
            yield f"{self}, line {number}", line.lstrip("\ufeff")

    def head(self) -> str:
        """The start of the text, good enough to tell the format by."""
        data = self._read(_HEAD_BYTES)
        return data.decode(unicode_encoding(data), "replace")

    def has_byte_order_mark(self) -> bool:
        return self._read(4).startswith(tuple(MARKS))

    def _read(self, n_bytes: int) -> bytes:
        try:
            if n_bytes < 0:
                check_size(self, self.path.stat().st_size)
            with self.path.open("rb") as stream:
                return stream.read(n_bytes)
        except OSError as error:
            raise FormatError(f"{self}: {error.strerror}. Check the path.") from None


class Sources(ExitStack):
    """All the files, each once. Archives stay unpacked until the context ends."""

    def __init__(self, hints: Hints) -> None:
        super().__init__()
        self.hints = hints
        self.skipped_links: list[str] = []
        self._files: dict[Path, File] = {}
        self._by_id: dict[str, list[File]] = defaultdict(list)

    @property
    def files(self) -> list[File]:
        return list(self._files.values())

    def add(self, path: Path) -> list[File]:
        """The files of one input. Hidden ones are left out."""
        if path.is_dir():
            return self._add_folder(path, path)
        if not path.is_file():
            raise FormatError(f"{path} does not exist, or is not a file. Check the path.")
        if is_archive(path):
            folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
            self.skipped_links += [f"{path}/{name}" for name in unpack(path, folder)]
            return self._add_folder(folder, path)
        file = self._add_file(path, str(path))
        file.named = True
        return [file]

    def beside(self, file: File, suffixes: Sequence[str]) -> File | None:
        """The file with the same id in the same folder, whether or not it is an input."""
        stem = base_name(file.path.name)
        for name in (stem + s for suffix in suffixes for s in (suffix, suffix.upper())):
            if (path := file.path.with_name(name)).is_file():
                return self._add_file(path, str(Path(file.shown).with_name(name)))
        return None

    def with_id(self, id_: str) -> list[File]:
        return self._by_id.get(id_, [])

    def _add_folder(self, folder: Path, shown: Path) -> list[File]:
        def refuse(error: OSError) -> None:
            raise FormatError(f"{error.filename}: {error.strerror}. Make the folder readable.")

        paths = []
        for parent, folders, names in os.walk(folder, onerror=refuse):
            folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
            links = [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
            self.skipped_links += map(str, links)
            paths += [Path(parent, name) for name in names if not name.startswith(".")]
        return [
            self._add_file(path, str(shown / path.relative_to(folder)))
            for path in sorted(paths)
            if path.is_file()
        ]

    def _add_file(self, path: Path, shown: str) -> File:
        key = path.parent.resolve() / path.name
        if key not in self._files:
            self._files[key] = file = File(path, shown, self.hints)
            self._by_id[file.id].append(file)
        return self._files[key]
