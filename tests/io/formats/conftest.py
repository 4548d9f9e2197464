import functools
import importlib
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

from spacy_nested.cli.options import blank_pipeline

from ...helpers import mentions, read_corpus


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@dataclass
class Converted:
    output: str
    docs: list

    @property
    def doc(self):
        (doc,) = self.docs
        return doc

    @property
    def mentions(self):
        return [mention for doc in self.docs for mention in mentions(doc)]

    @property
    def attrs(self):
        return self.doc.spans["nested"].attrs

    @property
    def heads(self):
        return [head and self.doc[slice(*head)].text for head in self.attrs["heads"]]

    @property
    def ids(self):
        return [doc.user_data["id"] for doc in self.docs]


@dataclass
class Converter:
    """Writes files, given as text, bytes or JSON, into a folder and converts it."""

    nested: object
    folder: Path
    out: Path

    def write(self, files, encoding="utf-8"):
        shutil.rmtree(self.folder, ignore_errors=True)
        for name, content in files.items():
            if not isinstance(content, str | bytes):
                content = json.dumps(content)
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = content if isinstance(content, bytes) else content.encode(encoding)
            (self.folder / name).write_bytes(data)

    def __call__(self, files, *options, encoding="utf-8"):
        self.write(files, encoding)
        result = self.nested("convert", self.folder, "-o", self.out, *options)
        assert result.exit_code == 0, result.output
        return Converted(result.output, read_corpus(self.out))

    def error(self, files, *options, name=""):
        """Return the error message, after checking that an earlier output is unchanged."""
        self.write(files)
        self.out.write_text("earlier")
        result = self.nested("convert", self.folder / name, "-o", self.out, *options)
        assert (result.exit_code, self.out.read_text()) == (1, "earlier"), result.output
        return result.stderr


# Making a tokenizer, or the parser of the command line, takes longer than converting a small file.
_shared_pipeline = functools.cache(blank_pipeline)
_shared_command = functools.cache(typer.main.get_command)


@pytest.fixture
def convert(nested, tmp_path, monkeypatch):
    command = importlib.import_module("spacy_nested.cli.convert")
    monkeypatch.setattr(command, "blank_pipeline", _shared_pipeline)
    monkeypatch.setattr("typer.testing._get_command", _shared_command, raising=False)
    return Converter(nested, tmp_path / "in", tmp_path / "out.spacy")
