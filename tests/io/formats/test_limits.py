"""Archives, and input that is hostile or too large."""

import gzip
import io
import tarfile
import zipfile

import pytest

from ...helpers import mentions, read_corpus

BRAT = {"set/a.txt": b"in Lyon", "set/a.ann": b"T1\tGPE 3 7\tLyon"}


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files):
    """A string stands for a link to that path."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


PACKERS = {"a.zip": zipped, "a.tar.gz": tarred}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.zip", zipped({**BRAT, "__MACOSX/set/._a.ann": b"\0"})),
        ("a.tgz", tarred(BRAT)),
        ("a.conll.gz", gzip.compress(b"in O\nLyon B-GPE\n")),
    ],
    ids=["zip", "tar", "gzip"],
)
def test_archives_are_read(convert, name, data):
    convert.write({name: data})
    convert.nested("convert", convert.folder / name, "-o", convert.out)
    assert mentions(*read_corpus(convert.out)) == [("Lyon", "GPE")]
    assert f"{name} cannot be unpacked" in convert.error({name: data[:-30]}, name=name)


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_writes_nothing_outside_its_folder(convert, tmp_path, monkeypatch, name):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    for member in ("../escaped", str(tmp_path / "escaped"), "a\\..\\..\\escaped"):
        message = convert.error({name: PACKERS[name]({member: b"x"})}, name=name)
        assert "leads out of the archive" in message
    assert not list(scratch.iterdir()) and not (tmp_path / "escaped").exists()


def test_links_in_an_archive_are_not_followed(convert, tmp_path):
    convert.write({"a.tgz": tarred({"link": str(tmp_path), "link/escaped": b"x", **BRAT})})
    result = convert.nested("convert", convert.folder / "a.tgz", "-o", convert.out)
    assert "Links not followed" in result.output and not (tmp_path / "escaped").exists()


def test_sizes_are_limited(convert, monkeypatch):
    monkeypatch.setattr("spacy_nested.io.files.MAX_FILE_BYTES", 1000)
    monkeypatch.setattr("spacy_nested.io.sources.MAX_MEMBERS", 3)
    large = b"a O\n" * 300
    assert "larger than the limit" in convert.error({"a.conll": large})
    assert "larger than the limit" in convert.error({"a.gz": gzip.compress(large)}, name="a.gz")
    for name, pack in PACKERS.items():
        assert "larger than the limit" in convert.error({name: pack({"a": large})}, name=name)
        many = pack({str(i): b"" for i in range(4)})
        assert "past the limit of 3 files" in convert.error({name: many}, name=name)


def test_nesting_is_limited(convert):
    assert "a.json, line 1, record 1: this JSON nests" in convert.error({"a.json": "[" * 10**5})
    assert "a.xml, line 1: this XML" in convert.error({"a.xml": "<set>" + "<cons>" * 10**5})
    spans = [[0, end, "X"] for end in range(1, 200)]
    assert "limit of 100 mentions" in convert.error({"a.json": {"text": "a" * 200, "label": spans}})
    assert "limit of 100 mentions" in convert.error({"a.conll": "a" + " I-X" * 200})


def test_xml_resolves_no_entity(convert, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "outside.dtd").write_text('<!ENTITY x "secret">')
    body = "<set><article><sentence>&x;</sentence></article></set>"
    for doctype in (
        f'[<!ENTITY x SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]',
        '[<!ENTITY y "ha"><!ENTITY x "&y;&y;">]',
        f'SYSTEM "{(tmp_path / "outside.dtd").as_uri()}"',
    ):
        message = convert.error({"a.xml": f"<!DOCTYPE set {doctype}>\n{body}"})
        assert "XML entities are not resolved" in message
