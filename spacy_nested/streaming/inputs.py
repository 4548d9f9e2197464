"""Finds and reads the texts, one at a time. What cannot be read becomes a `Failure`."""

import os
import sys
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from spacy.vocab import Vocab
from srsly.msgpack import UnpackException

from ..annotations.offsets import text_of
from ..inputs.archives import is_archive, unpack
from ..inputs.errors import FormatError
from ..inputs.files import File
from .docbins import read_docs
from .items import Failure, Item, Items, too_long
from .texts import JSON_SUFFIXES, TextReader

STANDARD_INPUT = Path("-")
_FOLDER_SUFFIXES = ("", ".md", ".spacy", ".text", ".txt", *JSON_SUFFIXES)


@dataclass(kw_only=True)
class Reader:
    vocab: Vocab
    texts: TextReader
    exclude: Path | None  # the output, which may lie in an input folder

    def read(self, paths: Sequence[Path]) -> Items:
        for path in paths:
            for item in self._read_path(path, str(path)):
                is_long = isinstance(item, Item) and len(item.text) > self.texts.max_length
                yield too_long(item[0], self.texts.max_length) if is_long else item

    def _read_path(self, path: Path, shown: str) -> Items:
        try:
            if path == STANDARD_INPUT:
                yield from self.texts.read(sys.stdin.buffer, "standard input", "")
            elif path.is_dir():
                yield from self._read_folder(path, shown)
            elif is_archive(path):
                with tempfile.TemporaryDirectory() as scratch:
                    links = unpack(path, Path(scratch))
                    self.texts.notes["links in archives were not followed"] += len(links)
                    yield from self._read_folder(Path(scratch), shown)
            elif path.suffix == ".spacy":
                yield from self._read_docbin(path, shown)
            else:
                with (file := File(path, shown)).open() as stream:
                    yield from self.texts.read(stream, shown, file.suffix)
        except OSError as error:
            yield Failure(f"{shown}: {error.strerror}. Check the path.")
        except UnicodeDecodeError as error:
            yield Failure(f"{shown} does not end as {error.encoding} text. Save it as UTF-8.")
        except FormatError as error:
            yield Failure(str(error))

    def _read_folder(self, folder: Path, shown: str) -> Items:
        for name in sorted(os.listdir(folder)):
            path = folder / name
            if name.startswith((".", "__MACOSX")):
                continue
            is_text = path.is_file() and path.suffix.lower() in _FOLDER_SUFFIXES
            is_folder = path.is_dir() and not path.is_symlink()
            if is_folder or (is_text and path.resolve() != self.exclude):
                yield from self._read_path(path, os.path.join(shown, name))
            else:
                self.texts.notes[f"files in folders were not read (*{path.suffix})"] += 1

    def _read_docbin(self, path: Path, shown: str) -> Items:
        try:
            for number, doc in enumerate(read_docs(path, self.vocab), start=1):
                fields = {"id": str(doc.user_data.get("id", f"{shown}:{number}"))}
                yield Item(f"{shown}, document {number}", text_of(doc), fields, doc)
        except (zlib.error, UnpackException, ValueError, LookupError, TypeError):
            yield Failure(f"{shown} is not a DocBin, or is damaged. Write it again.")
