import json

import pytest

from ...helpers import read_corpus
from .conftest import jsonl


def brat(text, *entries):
    return {"a.txt": text, "a.ann": "".join(f"T{i}\t{e}\n" for i, e in enumerate(entries))}


def test_every_change_is_counted(convert):
    entries = ["A 0 2\tCD", "A 0 2\tCD", "B 4 10\t binds", "C 4 5\t ", "D 0 4;11 13\tCD28 it"]
    result = convert(brat("CD28 binds it", *entries))
    assert "mentions: 5" in result.output and "mentions: 3" in result.output
    for cause in (
        "(--misaligned)",
        "another mention",
        "an edge",
        "white space",
        "(--discontinuous)",
    ):
        assert f"{cause}: 1" in result.output
    assert "cannot reach at run time: 1" in result.output
    assert "spacy_nested.FineTokenizer.v1" in result.output
    assert result.mentions == [("CD28 binds it", "D"), ("CD", "A"), ("binds", "B")]


@pytest.mark.parametrize(
    ("options", "texts"),
    [
        ([], ["a b c", "CD"]),
        (["--discontinuous", "pieces", "--misaligned", "expand"], ["a", "c", "CD28"]),
        (["--discontinuous", "drop", "--misaligned", "drop"], []),
    ],
)
def test_gaps_and_edges_inside_tokens_follow_their_options(convert, options, texts):
    result = convert(brat("a b c CD28", "X 0 1;4 5\ta c", "Y 6 8\tCD"), *options)
    assert [text for text, _ in result.mentions] == texts
    assert "Discontinuous" in result.output and "Edge inside" in result.output


def test_the_fine_tokenizer_reaches_more(convert):
    files = brat("CD4+T", "X 0 3\tCD4")
    assert "cannot reach" in convert(files).output
    assert (
        "cannot reach" not in convert(files, "--tokenizer", "spacy_nested.FineTokenizer.v1").output
    )


def test_labels_are_kept_and_renamed(convert):
    files = brat("a b c", "A 0 1\ta", "B 2 3\tb", "C 4 5\tc")

    def labels(option):
        return "".join(label for _, label in convert(files, "--labels", option).mentions)

    assert [labels(option) for option in ("A,C", "A=Z", "A=Z, B", "A=B,B=A")] == [
        "AC",
        "ZBC",
        "ZB",
        "BAC",
    ]
    assert labels("A,B=C") == "ACC"
    output = convert(files, "--labels", "A,Q").output
    assert "Label not in --labels: 2" in output and "that no mention has (Q)" in output
    assert "which are ['A', 'B', 'C']" in convert.error(files, "--labels", "a")
    assert "the entry 'A='" in convert.error(files, "--labels", "A=")


def test_spellings_of_one_label_are_named_until_they_are_merged(convert):
    files = {"a.conll": "Ada B-PER\nBo B-per\nLyon B-GPE\n"}
    assert "Spellings of one label ('PER', 'per')" in convert(files).output
    assert "Spellings" not in convert(files, "--labels", "per=PER").output


def test_offsets_that_a_decomposed_accent_has_shifted_are_explained(convert):
    for start, is_shifted in (9, True), (10, False):
        row = {"text": "Zoe\u0308 left Lyon", "spans": [[start, start + 4, "GPE"]]}
        assert ("normalize it to NFC" in convert({"a.jsonl": row}).output) == is_shifted


def test_pretokenized_text_keeps_its_tokens_and_sentences(convert):
    doc = convert(brat("\nan ill-used  man\n\nHe left", "X 1 3\tan"), "--pretokenized").doc
    words = [[token.text for token in sentence if not token.is_space] for sentence in doc.sents]
    assert words == [["an", "ill-used", "man"], ["He", "left"]]


@pytest.mark.slow
def test_a_split_is_by_document_and_does_not_depend_on_order(convert, tmp_path):
    def split(numbers, shares="80/10/10"):
        convert.write({"a.json": [{"text": f"text {i}", "spans": []} for i in numbers]})
        convert.nested("convert", convert.folder, "-o", tmp_path / "parts", "--split", shares)
        paths = [tmp_path / "parts" / f"{name}.spacy" for name in ("train", "dev", "test")]
        return [sorted(doc.text for doc in read_corpus(path)) for path in paths]

    parts = split(range(50))
    assert [len(part) for part in parts] == [40, 5, 5]
    assert split(reversed(range(50))) == parts
    assert [sorted(set(part)) for part in split([*range(50)] * 2)] == parts
    assert [len(part) for part in split(range(3))] == [1, 1, 1]

    files = {"a.json": [{"text": "one", "spans": []}]}
    assert "at least 2 different documents" in convert.error(files, "--split", "90/10")
    assert "add up to 100" in convert.error(files, "--split", "80/10")
    assert "18,546 sentences" in convert.error(files, "--split", "genia")


def test_a_list_selects_files_or_documents_and_must_be_met(convert, tmp_path):
    ids = tmp_path / "train.ids"
    files = {**brat("a", "X 0 1\ta"), "other.ann": ""}
    assert "other.ann: its text is missing" in convert.error(files)
    ids.write_text("# train\nfolder/a.tsv\n\n")
    assert convert(files, "--ids", ids).ids == ["a"]

    rows = "".join(json.dumps({"id": i, "text": "a", "spans": []}) + "\n" for i in range(3))
    ids.write_text("2\n0\n")
    assert convert({"a.jsonl": rows}, "--ids", ids).ids == ["0", "2"]
    ids.write_text("2\nlost\n")
    assert "line 2: no input document is named 'lost'" in convert.error(
        {"a.jsonl": rows}, "--ids", ids
    )


def test_a_list_tells_folders_apart(convert, tmp_path):
    (ids := tmp_path / "ids").write_text("train/1\n")
    files = {f"{part}/1.conll": f"{part} B-X\n" for part in ("train", "test")}
    assert convert(files, "--ids", ids).doc.text == "train"
    rows = [{"id": f"{part}/1", "text": part, "spans": []} for part in ("test", "train")]
    assert convert({"a.jsonl": jsonl(*rows)}, "--ids", ids).doc.text == "train"
    files = {f"{part}.jsonl": {"id": 1, "text": part, "spans": []} for part in ("test", "train")}
    assert convert(files, "--ids", ids).doc.text == "train"
    files = {"train/2.conll": "a B-X\n", "test/1.conll": "b B-X\n"}
    assert "no input document is named 'train/1'" in convert.error(files, "--ids", ids)


def test_a_test_set_of_an_earlier_split_is_never_left_beside_its_documents(convert, tmp_path):
    def split(shares, first=0):
        convert.write({"a.json": [{"text": f"t{first + i}", "spans": []} for i in range(20)]})
        return convert.nested("convert", convert.folder, "-o", tmp_path / "out", "--split", shares)

    split("80/10/10")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert "test.spacy is left from an earlier split" in split("90/10").stderr
    assert before == {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert "left as they were" in split("90/10", first=100).output


def test_files_that_are_not_read_are_named(convert):
    files = {**brat("a", "X 0 1\ta"), "README.md": "Our corpus.", "b.conll": "b B-Y\n"}
    result = convert(files)
    assert "(brat, columns)" in result.output and "not read (README.md): 1" in result.output
    assert convert(files, "--format", "columns").mentions == [("b", "Y")]
    assert "a.json holds no text" in convert.error({**files, "a.json": {"name": "a package"}})


def test_bad_arguments(convert, nested, tmp_path):
    files = brat("a", "X 0 1\ta")
    assert "does not exist" in convert.error(files, name="x")
    assert "is empty" in convert.error({"a.jsonl": ""})
    for option in ("--lang", "--format", "--tokenizer", "--encoding"):
        assert f"{option} zz" in convert.error(files, option, "zz")
    assert "end in .spacy" in nested("convert", convert.folder, "-o", "out.bin").stderr
    assert "Cannot write" in nested("convert", convert.folder, "-o", convert.out / "a.spacy").stderr


def test_an_output_among_the_inputs_is_refused(convert):
    convert.write(brat("a", "A 0 1\ta"))
    for status in (0, 1):
        result = convert.nested("convert", convert.folder, "-o", convert.folder / "out.spacy")
        assert result.exit_code == status
    assert "lies among the inputs" in result.output
