"""The `annotate` command on files and streams, with the starter."""

import gzip
import json
import signal
import subprocess
import sys
import time

import pytest
import spacy
import srsly
from spacy.tokens import DocBin

import spacy_nested
from spacy_nested.streaming import annotator, items
from spacy_nested.streaming.views import as_fields

from ..helpers import offsets, read_corpus, write_corpus

TEXT = "The daughter of the old doctor\nmet Zoë in London."
RECORDS = [
    {"n": i, "text": text, "meta": {"big": 2**40, "list": [None, "é"]}}
    for i, text in enumerate([TEXT, "", "Her brother stayed. 😀", " ", "We saw the king."] * 3)
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture(scope="module")
def starter():
    return spacy_nested.load_starter()


@pytest.fixture(autouse=True)
def small_batches(monkeypatch, starter):
    monkeypatch.setattr(items, "_BATCH_ITEMS", 2)
    monkeypatch.setattr(annotator, "load_starter", lambda: starter)


@pytest.fixture
def annotate(nested):
    def run(*arguments, status=0, stdin=None):
        result = nested("annotate", *arguments, "-o", "-", stdin=stdin)
        assert result.exit_code == status, result.output
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run


def spans(record):
    return sorted((span["start"], span["end"], span["label"]) for span in record["spans"])


@pytest.mark.parametrize("n_process", [1, 2])
def test_order_and_fields_are_kept_and_spans_are_the_pipelines(annotate, starter, n_process):
    records, _ = annotate("--n-process", n_process, stdin=LINES)
    assert [spans(record) for record in records] == [offsets(starter(r["text"])) for r in RECORDS]
    assert all(0 < span["score"] <= 1 for span in records[0]["spans"]) and records[0]["spans"]
    assert [{k: v for k, v in r.items() if k != "spans"} for r in records] == RECORDS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_as_people_save_them(annotate, starter, tmp_path, encoding):
    line = json.dumps({"text": TEXT}, ensure_ascii=False)
    files = {"a.txt": TEXT, "b.jsonl": f"# note\n\n{line}\n\n", "c.json": f"[\n{line}\n]"}
    for name, text in files.items():
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    records, messages = annotate(tmp_path)
    assert [(r["text"], spans(r)) for r in records] == [(TEXT, offsets(starter(TEXT)))] * 3
    assert ("3 files or lines were not Unicode" in messages) == (encoding == "cp1252")


def test_folders_archives_and_lines(annotate, nested, tmp_path):
    (tmp_path / "sub").mkdir()
    for name, data in {"sub/a.txt": b"one\ntwo", "b.txt": b"", "c.pdf": b"%", ".d": b"\0"}.items():
        (tmp_path / name).write_bytes(data)
    records, messages = annotate(tmp_path)
    assert [r["id"] for r in records] == [str(tmp_path / "b.txt"), str(tmp_path / "sub/a.txt")]
    assert "1 file in folders was not read (*.pdf)" in messages
    assert [r["text"] for r in annotate("--lines", stdin="one\n\ntwo")[0]] == ["one", "", "two"]
    assert [r["text"] for r in annotate("-", stdin="one\ntwo")[0]] == ["one\ntwo"]
    for _ in range(2):
        assert (
            "Annotated 2 texts" in nested("annotate", tmp_path, "-o", tmp_path / "o.jsonl").stderr
        )
    assert f"== {tmp_path / 'b.txt'}\nNo mentions" in nested("annotate", tmp_path / "b.txt").output
    (tmp_path / "e.jsonl.gz").write_bytes(gzip.compress(LINES.encode()))
    assert len(annotate(tmp_path / "e.jsonl.gz")[0]) == len(RECORDS)


def test_a_book_past_spacys_own_limit(annotate):
    (record,), _ = annotate(stdin=" " * 10**6 + TEXT)
    assert record["spans"][0]["start"] == 10**6


def test_bad_records_are_reported_and_the_rest_go_on(annotate, tmp_path):
    good = b'{"text": "a", "spans": [1], "half": "\\ud83d"}'
    bad = [b'{"text": ', b'{"text": 1}', b"[]", b'{"text": "\\ud83d"}', b'{"text": "123456"}']
    bad += [
        b'{"text": "\xc3\xa9\xc3\xa9\xff"}',
        b'{"text": "' + b"x" * 2_000_000 + b'"}',
        b"[" * 9999,
    ]
    (tmp_path / "a.jsonl").write_bytes(b"\n".join([bad[0], good, *bad[1:], good]))
    (tmp_path / "b.txt").write_bytes(b"\0\0\0\0")
    (tmp_path / "c.spacy").write_bytes(b"text")
    (tmp_path / "d.txt").write_bytes(b"x" * 100)
    records, messages = annotate(tmp_path, "--max-length", 5, status=1)
    assert records == [{"text": "a", "spans": [], "half": "\ud83d"}] * 2
    for expected in (
        "a.jsonl, line 1: broken JSON (Expecting value at column 10",
        "line 3: the record has no string",
        "line 4: the record has no string",
        "line 5, text: character 0 is half",
        "line 6: the text is longer than 5",
        "line 7: this is not UTF-8",
        "line 8: the text is longer than 5",
        "line 9: broken JSON",
        "b.txt is not text",
        "c.spacy is not a DocBin",
        "d.txt: the text is longer",
        "2 records came with spans",
        "11 records or files were left out",
    ):
        assert expected in messages


def test_a_record_that_fails_later_loses_only_itself(nested, tmp_path):
    lines = f'{{"text": "a"}}\n{{"text": "b", "n": {2**80}}}\n{{"text": "c"}}'
    result = nested("annotate", "-o", tmp_path / "o.spacy", stdin=lines)
    assert result.exit_code == 1 and "standard input, line 2: OverflowError" in result.stderr
    assert [doc.text for doc in read_corpus(tmp_path / "o.spacy")] == ["a", "c"]


def test_if_nothing_can_be_read_the_output_is_kept(nested, tmp_path):
    (output := tmp_path / "o.jsonl").write_text("earlier")
    assert nested("annotate", "-o", output, stdin='{"txt": "a"}').exit_code == 1
    assert output.read_text() == "earlier"


@pytest.mark.parametrize("n_process", [1, 2])
def test_docbins_in_and_out(nested, starter, tmp_path, n_process):
    doc = spacy.blank("en")(TEXT)
    doc[1].lemma_, doc.user_data["id"], doc.spans["gold"] = "child", "d1", [doc[:2]]
    DocBin(store_user_data=True, docs=[doc] * 3).to_disk(tmp_path / "a.spacy")
    (tmp_path / "b.jsonl").write_text(LINES, encoding="utf-8")
    nested("annotate", tmp_path, "-o", tmp_path / "out" / "o.spacy", "--n-process", n_process)
    docs = read_corpus(tmp_path / "out" / "o.spacy")
    texts = [TEXT] * 3 + [record["text"] for record in RECORDS]
    assert [offsets(doc) for doc in docs] == [offsets(starter(text)) for text in texts]
    assert (docs[0][1].lemma_, docs[0].user_data["id"], len(docs[0].spans["gold"])) == (
        "child",
        "d1",
        1,
    )
    assert [doc.user_data["n"] for doc in docs[3:]] == list(range(len(RECORDS)))
    write_corpus(tmp_path / "empty.spacy", [])
    nested("annotate", tmp_path / "empty.spacy", "-o", tmp_path / "o.spacy")
    assert read_corpus(tmp_path / "o.spacy") == []


def test_convert_reads_the_output_back(nested, starter, tmp_path):
    nested("annotate", "-o", tmp_path / "a.jsonl", stdin=LINES)
    nested("convert", tmp_path / "a.jsonl", "-o", tmp_path / "a.spacy")
    expected = [spans(record) for record in srsly.read_jsonl(tmp_path / "a.jsonl")]
    assert [offsets(doc) for doc in read_corpus(tmp_path / "a.spacy")] == expected


def test_the_vocab_stops_growing(monkeypatch, starter):
    monkeypatch.setattr(annotator, "_KEPT_STRINGS", 10)
    run, sizes, found = annotator.Annotator(None, max_length=100), [], []
    for i in range(20):
        (((record,),), *_) = run([items.Item("", f"{TEXT} unseen{i}", {})], as_fields)
        sizes.append(len(starter.vocab.strings))
        found.append(spans(record)[:2])
    assert sizes[10] == sizes[-1] and found == [found[0]] * 20


def test_a_terminated_run_leaves_no_file(tmp_path):
    command = [sys.executable, "-m", "spacy", "nested", "annotate", "--lines", "--n-process", "2"]
    with subprocess.Popen([*command, "-o", tmp_path / "o.jsonl"], stdin=subprocess.PIPE) as process:
        deadline = time.monotonic() + 300
        while not any(file.stat().st_size for file in tmp_path.iterdir()):
            assert time.monotonic() < deadline
            process.stdin.write(b"We saw the king.\n" * 1000)
            process.stdin.flush()
        assert [file.suffix for file in tmp_path.iterdir()] == [".partial"]
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=300) == 143
    assert not list(tmp_path.iterdir())
