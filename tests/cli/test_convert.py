import pytest
import spacy
from spacy.tokens import DocBin

TEXT = "Zoë 😀 met\nthe mayor of Lyon .\n"
ANN = "T1\tPER 0 3\tZoë\nT2\tPER 10 27\tthe mayor of Lyon\nT3\tGPE 23 27\tLyon\n"
ANN += "R1\tIn Arg1:T2 Arg2:T3\n"
EXPECTED = [("Zoë", "PER"), ("the mayor of Lyon", "PER"), ("Lyon", "GPE")]


@pytest.fixture
def convert(nested, tmp_path):
    def run(*options, text=TEXT, ann=ANN, encoding="utf-8"):
        (tmp_path / "a.b.txt").write_bytes(text.encode(encoding))
        (tmp_path / "a.b.ann").write_bytes(ann.encode(encoding))
        return nested("convert", tmp_path, "-o", tmp_path / "out.spacy", *options)

    return run


def load(path):
    return list(DocBin(store_user_data=True).from_disk(path).get_docs(spacy.blank("en").vocab))


def mentions(doc):
    return [(span.text, span.label_) for span in doc.spans["nested"]]


@pytest.mark.parametrize(
    "saved_as",
    [
        {},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"text": TEXT.replace("\n", "\r\n"), "ann": ANN.replace("\n", "\r\n")},
        {"ann": "\n" + ANN.replace("\t", "  ") + "\n#1\tAnnotatorNotes T1\tchecked"},
    ],
)
def test_files_as_people_save_them(convert, tmp_path, saved_as):
    assert "Read 3 mentions. Wrote 3 in 1 " in convert(**saved_as).output
    (doc,) = load(tmp_path / "out.spacy")
    assert (doc.text, doc.user_data["id"], mentions(doc)) == (TEXT, "a.b", EXPECTED)


def test_offsets_that_count_carriage_returns(convert, tmp_path):
    convert(text="a\r\nLyon", ann="T1\tGPE 3 7\tLyon")
    assert mentions(*load(tmp_path / "out.spacy")) == [("Lyon", "GPE")]


def test_pretokenized_text_keeps_its_tokens_and_sentences(convert, tmp_path):
    convert("--pretokenized", text="\nan ill-used  man\n\nHe left", ann="")
    (doc,) = load(tmp_path / "out.spacy")
    words = [[token.text for token in sentence if not token.is_space] for sentence in doc.sents]
    assert (words, mentions(doc)) == ([["an", "ill-used", "man"], ["He", "left"]], [])


def test_every_change_is_counted(convert, tmp_path):
    entries = ["A 0 2\tCD", "A 0 2\tCD", "B 4 10\t binds", "C 4 5\t ", "D 0 4;11 13\tCD28 it"]
    ann = "".join(f"T{i}\t{entry}\n" for i, entry in enumerate(entries))
    output = convert(text="CD28 binds it", ann=ann).output
    assert "Read 5 mentions. Wrote 3" in output
    for cause in ("inside a token", "repeated", "edged with", "only white space", "discontinuous"):
        assert f"  1 {cause}" in output
    (doc,) = load(tmp_path / "out.spacy")
    assert mentions(doc) == [("CD28 binds it", "D"), ("CD", "A"), ("binds", "B")]


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({"ann": ANN.replace("23 27", "22 26")}, "a.b.ann, line 3: the offsets select ' Lyo'"),
        ({"ann": "T1\tPER 0 999\t"}, "a.b.ann, line 1: the offsets select"),
        ({"ann": "\nT1\tPER zero 3\tZoë"}, "a.b.ann, line 2: "),
        ({"text": "Zoë", "ann": "", "encoding": "cp1252"}, "a.b.txt, line 1: this is not UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_the_output_kept(convert, tmp_path, broken, message):
    (tmp_path / "out.spacy").write_text("earlier")
    result = convert(**broken)
    assert (result.exit_code, (tmp_path / "out.spacy").read_text()) == (1, "earlier")
    assert message in result.stderr


def test_a_list_selects_documents_and_must_be_met(convert, tmp_path):
    (tmp_path / "other.ann").write_text("")
    assert "other.ann: its text is missing" in convert().stderr
    ids = tmp_path / "train.ids"
    ids.write_text("folder/a.b.tsv\n\n")
    assert "Wrote 3 in 1 " in convert("--ids", ids).output
    ids.write_text("a.b\nlost\n")
    assert "line 2: no input document is named 'lost'" in convert("--ids", ids).stderr


def test_bad_arguments(nested, tmp_path):
    out = tmp_path / "out.spacy"
    assert "does not exist" in nested("convert", tmp_path / "x", "-o", out).stderr
    assert "no brat annotations" in nested("convert", tmp_path, "-o", out).stderr
    assert "end in .spacy" in nested("convert", tmp_path, "-o", "out.bin").stderr
    assert "--lang zz" in nested("convert", tmp_path, "-o", out, "--lang", "zz").stderr
