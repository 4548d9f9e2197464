"""The safe writing that every command shares."""

import errno
import os
import tempfile
import zipfile

import pytest
import typer

from spacy_nested.io.errors import FormatError
from spacy_nested.io.output import check_outputs, replacing
from spacy_nested.io.sources import Sources

FULL = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_an_output_keeps_its_mode_and_its_link(tmp_path):
    (target := tmp_path / "target").write_text("earlier")
    target.chmod(0o640)
    (link := tmp_path / "link").symlink_to(target)
    with replacing([link]) as (partial,):
        partial.write_text("new")
        assert target.read_text() == "earlier" and partial.stat().st_mode & 0o077 == 0
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_full_disk_is_named_and_leaves_the_output(tmp_path, capsys):
    (output := tmp_path / "out").write_text("earlier")
    with pytest.raises(typer.Exit), replacing([output]) as (partial,):
        partial.write_text("half")
        raise FULL
    assert f"the disk of {tmp_path} is full" in capsys.readouterr().err
    assert (os.listdir(tmp_path), output.read_text()) == (["out"], "earlier")


def test_a_full_scratch_folder_is_not_blamed_on_the_archive(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise FULL

    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.txt", "a")
    monkeypatch.setattr("pathlib.Path.open", refuse)
    with pytest.raises(FormatError) as caught, Sources() as sources:
        sources.add(tmp_path / "a.zip")
    assert f"scratch folder {tempfile.gettempdir()} has no room" in str(caught.value)


def test_outputs_among_the_inputs_are_refused(tmp_path):
    folder = tmp_path / "in"
    (folder / "sub").mkdir(parents=True)
    for name in ("in/sub/a.jsonl", "in/report.html", "outside.jsonl", "other.jsonl"):
        (tmp_path / name).touch()
    (folder / "link.jsonl").symlink_to(tmp_path / "outside.jsonl")
    for name in ("in", "in/sub", "in/sub/../sub/a.jsonl", "outside.jsonl"):
        with pytest.raises(typer.Exit):
            check_outputs([tmp_path / name], [folder])
    for name in ("in/new.jsonl", "in/report.html", "other.jsonl"):
        check_outputs([tmp_path / name], [folder])
