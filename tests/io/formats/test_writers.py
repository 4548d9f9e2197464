"""Each writer with its reader, and the files as each tool expects them."""

import csv
import json
import shutil
from collections import Counter

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from lxml import etree

from spacy_nested.io.formats.registry import WRITERS

from ...helpers import offsets, read_corpus
from .conftest import jsonl

READABLE = sorted(set(WRITERS) - {"csv"})
TEXT = "😀 Hello.\r\nThe mayor\r\nof Lyon left."
ROW = {
    "id": "a-1",
    "text": TEXT,
    "spans": [
        {"start": 10, "end": 28, "label": "PER", "score": 0.75, "kind": "nominal"}
        | {"subtype": "", "head_start": 14, "head_end": 19},
        {
            "start": 24,
            "end": 28,
            "label": "GPE",
            "score": 0.5,
            "kind": "name",
            "subtype": "ville é",
        },
    ],
}
PIECES = [
    "Lyon",
    "a",
    "😀",
    "北",
    ". ",
    " ",
    "  ",
    "\r\n",
    "\n",
    "\r",
    "\t",
    "\u2028",
    *'\\_|[*#"=',
]


@st.composite
def documents(draw):
    """Draw a text with mentions that may nest, cross, coincide and end inside words."""
    text = "x" + "".join(draw(st.lists(st.sampled_from(PIECES), max_size=14)))
    visible = st.sampled_from([i for i, character in enumerate(text) if not character.isspace()])
    drawn = draw(st.lists(st.tuples(visible, visible, st.sampled_from(["A", "b_c"])), max_size=6))
    return text, sorted({(min(a, b), max(a, b) + 1, label) for a, b, label in drawn})


@pytest.fixture
def write(convert, tmp_path):
    """Convert rows to a format. Give the output's path, and what the command printed."""

    def run(to, *rows, options=()):
        convert.write({"a.jsonl": jsonl(*rows)})
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        output = tmp_path / "out" / ("files" if WRITERS[to].is_folder else f"a{WRITERS[to].suffix}")
        result = convert.nested("convert", convert.folder, "--to", to, "-o", output, *options)
        assert result.exit_code == 0, result.output
        return output, result.output

    return run


def read_back(convert, output, *options):
    """Read the output's whole folder, with the label lists that were written beside it."""
    result = convert.nested("convert", output.parent, "-o", convert.out, *options)
    assert result.exit_code == 0, result.output
    return read_corpus(convert.out)


@pytest.mark.slow
@pytest.mark.parametrize("to", READABLE)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=12)
@given(drawn=st.lists(documents(), min_size=1, max_size=4))
@example(drawn=[(TEXT, [(0, 13, "A"), (10, 28, "A"), (10, 28, "B"), (24, 28, "A")])])
def test_texts_and_mentions_come_back(convert, write, to, drawn):
    rows = [
        {"id": i, "text": text, "spans": [{"start": s, "end": e, "label": x} for s, e, x in spans]}
        for i, (text, spans) in enumerate(drawn)
    ]
    docs = read_back(convert, write(to, *rows)[0], "--empty", "annotated")
    if to == "pubtator":  # It has one line for the title and one for the abstract.
        assert [doc.text.split() for doc in docs] == [text.split() for text, _ in drawn]
        drawn = [(doc.text, spans) for doc, (_, spans) in zip(docs, drawn, strict=True)]
    assert [(doc.text, offsets(doc)) for doc in docs] == drawn
    assert [doc.user_data["id"] for doc in docs] == [str(i) for i in range(len(drawn))]


@pytest.mark.parametrize("to", READABLE)
def test_all_else_comes_back_or_is_counted(convert, write, to):
    output, printed = write(to, ROW | {"annotated_labels": ["PER", "GPE"]}, {"text": "Unread."})
    first, unread = read_back(convert, output)
    attrs = first.spans["nested"].attrs
    heads = [first[slice(*head)].text for head in attrs.get("heads", ()) if head]
    for is_kept, line in (
        (attrs.get("kinds") == ["nominal", "name"], "Kinds of mentions: 2"),
        (attrs.get("scores") == [0.75, 0.5], "Scores of mentions: 2"),
        (attrs.get("subtypes") == ["", "ville é"], "Subtypes of mentions: 2"),
        (heads == ["mayor"], "Heads of mentions: 1"),
        (attrs.get("annotated_labels") == ["PER", "GPE"], "labels or ranges of documents: 1"),
        ("nested" not in unread.spans, "is not annotated: 1"),
    ):
        assert is_kept != (line in printed), line


def test_label_studio_gets_predictions_and_their_config(convert, write):
    output, _ = write("label-studio", ROW | {"source": "diary"})
    (task,) = json.loads(output.read_text(encoding="utf-8"))
    assert task["data"] == {"text": TEXT, "source_id": "a-1", "source": "diary"}
    region = task["predictions"][0]["result"][1]
    assert region["value"] == {"start": 24, "end": 28, "text": "Lyon", "labels": ["GPE"]}
    config = etree.parse(output.with_suffix(".config.xml"))
    assert config.xpath(f"//Labels[@name='{region['from_name']}']/Label/@value") == ["GPE", "PER"]
    assert config.xpath(f"//Text[@name='{region['to_name']}']/@value") == ["$text"]
    printed = convert.nested("convert", output, "-o", convert.out).output
    assert "Taken from a model's predictions, since nobody has annotated" in printed


def test_doccano_gets_utf16_offsets_into_a_text_without_crlf(write):
    output, _ = write("doccano", ROW)
    row = json.loads(output.read_text(encoding="utf-8"))
    units = row["text"].encode("utf-16-le")
    selected = [units[2 * start : 2 * end].decode("utf-16-le") for start, end, _ in row["label"]]
    assert selected == ["The mayor\nof Lyon", "Lyon"]
    labels = json.loads(output.with_suffix(".labels.json").read_text())
    assert [label["text"] for label in labels] == ["GPE", "PER"]


def test_doccano_gets_ascii_because_it_guesses_the_encoding(write):
    assert write("doccano", ROW)[0].read_bytes().isascii()


def test_prodigy_gets_tokens_with_inclusive_ends(write):
    output, _ = write("prodigy", ROW)
    row = json.loads(output.read_text(encoding="utf-8"))
    assert "".join(t["text"] + (" " if t["ws"] else "") for t in row["tokens"]) == TEXT
    for span in row["spans"]:
        first, last = row["tokens"][span["token_start"]], row["tokens"][span["token_end"]]
        assert (first["start"], last["end"]) == (span["start"], span["end"])
    assert output.with_suffix(".labels.txt").read_text() == "GPE\nPER\n"


def test_brat_gets_a_fragment_for_each_line_and_labels_without_spaces(write):
    output, printed = write("brat", ROW | {"spans": [{"start": 10, "end": 28, "label": "a b"}]})
    assert (output / "a-1.ann").read_text() == "T1\ta_b 10 19;21 28\tThe mayor of Lyon\n"
    assert "a_b\n" in (output / "annotation.conf").read_text() and "became '_': 1" in printed


def test_webanno_gets_utf16_offsets_and_escapes(write):
    output, _ = write("webanno", ROW | {"spans": [{"start": 24, "end": 28, "label": "a|b"}]})
    lines = (output / "a-1.tsv").read_text(encoding="utf-8").split("\n")
    assert "#Text=😀 Hello.\\r" in lines and "2-4\t25-29\tLyon\ta\\|b[1]\t" in lines


@pytest.mark.parametrize("to", ["brat", "webanno"])
def test_ids_become_distinct_names_inside_the_folder(write, to):
    ids = ["../x", "a/1.txt", "A/1", "a/1", "nul", "é" * 300]
    output, _ = write(to, *({"id": id_, "text": "a", "spans": []} for id_ in ids))
    names = Counter(p.name.casefold() for p in output.parent.rglob(f"*{WRITERS[to].suffix}"))
    assert len(names) == len(ids) == len(list(output.glob(f"*{WRITERS[to].suffix}")))


def test_corrections_in_an_output_folder_are_not_overwritten(convert, write):
    output, _ = write("brat", ROW)
    again = ("convert", convert.folder, "--to", "brat", "-o", output)
    assert convert.nested(*again).exit_code == 0
    (output / "a-1.ann").write_text("corrected")
    assert "someone's corrections" in convert.nested(*again).stderr
    assert (output / "a-1.ann").read_text() == "corrected"


def test_no_input_is_overwritten(convert):
    files = {"a.jsonl": jsonl(ROW), "b.labels.txt": "a-1\n"}
    convert.write(files)
    source, ids = (convert.folder / name for name in files)
    assert "is an input" in convert.nested("convert", source, "-o", source).stderr
    convert.nested("convert", source, "--ids", ids, "--to", "prodigy", "-o", ids.parent / "b.jsonl")
    assert {name: (convert.folder / name).read_text() for name in files} == files


def test_an_edited_config_is_kept(convert, write):
    output, _ = write("label-studio", ROW)
    config, again = output.with_suffix(".config.xml"), ("--to", "label-studio", "-o", output)
    fresh = config.read_text()
    config.write_text("edited")
    for _ in range(2):
        printed = convert.nested("convert", convert.folder, *again).output
        assert "were kept" in printed and f"Paste {output.parent / 'a.2.config.xml'}" in printed
    assert [path.read_text() for path in sorted(output.parent.glob("*.xml"))] == [fresh, "edited"]


@pytest.mark.parametrize("to", ["label-studio", "bioc"])
def test_a_control_character_in_a_label_leaves_the_xml_sound(convert, write, to):
    output, printed = write(to, {"text": "a", "spans": [{"start": 0, "end": 1, "label": "x\x01y"}]})
    (xml,) = output.parent.glob("*.xml")
    assert etree.parse(xml).xpath("//Label/@value | //infon/text()") == ["x y"]
    assert offsets(*read_back(convert, output)) == [(0, 1, "x y")] and "spaces: 1" in printed


def test_brat_gets_distinct_ascii_labels_that_come_back(convert, write):
    labels = ["Lieu_dit", "Lieu dit", "Künstler", "人物", "地名"]
    spans = [{"start": 0, "end": 1, "label": label} for label in labels]
    output, _ = write("brat", {"id": "a", "text": "a", "spans": spans})
    names = {line.split()[1] for line in (output / "a.ann").read_text().splitlines()}
    assert names == {"Lieu_dit", "Lieu_dit_2", "Kunstler", "Type", "Type_2"}
    assert (output / "annotation.conf").read_bytes().isascii()
    assert "Type | 人物\n" in (output / "visual.conf").read_text(encoding="utf-8")
    assert [label for *_, label in offsets(*read_back(convert, output))] == sorted(labels)


def test_a_head_that_a_note_cannot_single_out_is_counted(convert, write):
    span = {"start": 0, "end": 9, "label": "X", "head_start": 5, "head_end": 9}
    output, printed = write("brat", {"text": "bank bank", "spans": [span]})
    assert "heads" not in read_back(convert, output)[0].spans["nested"].attrs
    assert "earlier in their mention too: 1" in printed


def test_inception_is_told_to_use_its_own_layer(write):
    output, printed = write("webanno", ROW)
    assert '"Generic span annotation"' in printed
    assert "#T_SP=custom.Span|label\n" in (output / "a-1.tsv").read_text(encoding="utf-8")


def test_csv_has_a_row_for_each_mention_and_no_formula(convert, write):
    formula = {"id": "@x", "text": "=1+é", "spans": [{"start": 0, "end": 4, "label": "X"}]}
    output, printed = write("csv", ROW, formula, {"text": "none", "spans": []})
    with output.open(encoding="utf-8-sig", newline="") as stream:
        outer, inner, last = csv.DictReader(stream)
    assert output.read_bytes().startswith(b"\xef\xbb\xbfid,start,end,text,label,kind,score,")
    assert (inner["parent"], inner["depth"], inner["score"]) == (outer["text"], "2", "0.5")
    assert (last["id"], last["text"], last["start"]) == ("'@x", "'=1+é", "0")
    assert "which have no row: 1" in printed
    assert "holds no texts" in convert.nested("convert", output, "-o", convert.out).stderr


def test_a_split_and_the_suffix_choose_the_files(convert, tmp_path):
    convert.write({"a.json": [{"text": f"text {i}", "spans": []} for i in range(4)]})
    convert.nested("convert", convert.folder, "-o", tmp_path / "x.jsonl", "--split", "50/50")
    assert sorted(path.name for path in tmp_path.glob("x.*")) == ["x.dev.jsonl", "x.train.jsonl"]
    assert "--to zz is not known" in convert.error({}, "--to", "zz")
    assert "only a DocBin may end in .spacy" in convert.error({}, "--to", "brat")
