"""Column files with headers and other columns, tag lists, PubTator and BioC."""

import json

import pytest

from .conftest import jsonl

EXPECTED = [("Lyon , France", "LOC"), ("France", "GPE")]


@pytest.mark.parametrize(
    "text",
    [
        "word\touter\tinner\nLyon\tB-LOC\tO\n,\tI-LOC\tO\nFrance\tI-LOC\tB-GPE\n",
        'Our corpus,,\n,,\nword,outer,inner\nLyon,B-LOC,\n",",I-LOC,\nFrance,I-LOC,B-GPE\n,,\n',
        "Nr;Wort;A;B;Notiz\n1;Lyon;B-LOC;O;\n2;,;I-LOC;O;a comma\n3;France;I-LOC;B-GPE;\n",
        'Lyon\tB-LOC\tO\n","\tI-LOC\tO\nFrance\tI-LOC\tB-GPE\n',
        '"Lyon"\t"B-LOC"\t"O"\n","\t"I-LOC"\t"O"\n"France"\t"I-LOC"\t"B-GPE"\n',
        'outer, inner, word\nB-LOC, O, Lyon\nI-LOC, O, ","\nI-LOC, B-GPE, France\n',
        "Lyon B-LOC O Q1\n, I-LOC O _\nFrance I-LOC B-GPE Q2|Q3\n",
    ],
)
def test_columns_under_a_header_and_before_others(convert, text):
    assert convert({"a.csv": text}).mentions == EXPECTED


def test_a_broken_first_row_is_not_taken_for_a_header(convert):
    assert "line 1: 'Lyon GPE' should" in convert.error({"a.conll": "Lyon GPE\na O\nb B-GPE\n"})


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_quoted_line_break_is_not_taken_for_a_header(convert, separator):
    text = 'word,tag\n"New\nYork",B-GPE\nvotes,O\n'.replace(",", separator)
    assert "line 2: a quoted cell is not closed" in convert.error({"a.csv": text})


def test_tags_are_not_taken_for_words(convert):
    assert "most rows start with a tag" in convert.error({"a.tsv": "O\tO\nB-X\tO\nI-X\tB-Y\n"})


def test_a_column_of_sentence_numbers(convert):
    text = "Sentence #,Word,POS,Tag\nSentence: 1,In,IN,O\n,Lyon,NNP,B-geo\nSentence: 2,No,DT,O\n"
    docs = convert({"a.csv": text}).docs
    assert [doc.text for doc in docs] == ["In Lyon", "No"] and docs[0][1].tag_ == "NNP"


def test_hipe_documents_flags_and_layers(convert):
    text = (
        "TOKEN\tNE-COARSE\tNE-FINE\tNEL\tMISC\n# hipe2022:document_id = d1\n"
        "Lyon\tB-loc\tB-loc.town\tQ1\tNoSpaceAfter\n.\tO\tO\t_\tEndOfLine|EndOfSentence\n"
        "#\tO\tO\t_\t_\n\n# hipe2022:document_id = d2\nNo\tO\tO\t_\t_\n"
    )
    result = convert({"a.tsv": text}, "--layer", "NE-FINE")
    assert (result.ids, result.mentions) == (["d1", "d2"], [("Lyon", "loc.town")])
    assert [sentence.text for sentence in result.docs[0].sents] == ["Lyon.", "#"]
    assert "from NE-COARSE, NE-FINE" in convert.error({"a.tsv": text}, "--layer", "x")


WORDS = ["Lyon", ",", "France"]


@pytest.mark.parametrize(
    "tags",
    [
        [["B-LOC", "I-LOC", "I-LOC"], ["O", "O", "B-GPE"]],
        [["B-LOC"], ["I-LOC"], ["I-LOC", "B-GPE"]],
        ["B-LOC", "I-LOC", "I-LOC|B-GPE"],
    ],
)
def test_tag_lists_in_any_shape(convert, tags):
    row = {"tokens": WORDS, "pos_tags": [1, 2, 1], "chunk_tags": [0, 0, 0], "ner_tags": tags}
    assert convert({"a.jsonl": row}).mentions == EXPECTED


def test_numbered_tags_need_their_names(convert):
    files = {"a.jsonl": jsonl({"id": "s1", "tokens": WORDS, "ner_tags": [1, 2, 0]})}
    assert "--tag-names" in convert.error(files)
    assert "only 2 names" in convert.error(files, "--tag-names", "O,B-X")
    result = convert(files, "--tag-names", "O,B-X,I-X")
    assert (result.ids, result.mentions) == (["s1"], [("Lyon ,", "X")])
    short = {"a.jsonl": {"tokens": WORDS, "ner_tags": ["O"]}}
    assert "a tag for each of the 3 tokens" in convert.error(short)


@pytest.mark.slow
def test_a_parquet_file_names_its_own_tags(convert):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    features = {"ner_tags": {"feature": {"names": ["O", "B-GPE"], "_type": "ClassLabel"}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pyarrow.table({"tokens": [WORDS], "ner_tags": [[0, 0, 1]]}, metadata=metadata)
    parquet.write_table(table, stream := pyarrow.BufferOutputStream())
    assert convert({"a.parquet": stream.getvalue().to_pybytes()}).mentions == EXPECTED[1:]


def test_pubtator_with_relations_and_without_concept_ids(convert):
    text = (
        "1|t|On IL-2 \n1|a|T cells.\n1\t3\t7\tIL-2\tGene\t3558\n1\t9\t16\tT cells\tCell\n"
        "1\tCID\tD1\tD2\n2|t|None\n2|a|\n"
    )
    result = convert({"a.txt": text})
    assert (result.ids, result.mentions) == (["1", "2"], [("IL-2", "Gene"), ("T cells", "Cell")])
    assert "line 3: the offsets select" in convert.error({"a.txt": text.replace("\t3\t", "\t4\t")})
    assert "line 4: " in convert.error({"a.txt": text.replace("1\t9", "5\t9")})


@pytest.mark.parametrize("start", [12, 13], ids=["characters", "bytes"])
def test_bioc_passages_as_xml_and_json(convert, start):
    annotation = {"id": "1", "infons": {"type": "Gene"}, "text": "IL-2"}
    annotation["locations"] = [{"offset": start, "length": 4}]
    passages = [{"offset": 0, "text": "A title"}]
    passages.append({"offset": 10, "text": "é IL-2 acts", "annotations": [annotation]})
    xml = (
        "<!DOCTYPE collection SYSTEM 'BioC.dtd'><collection><document><id>d</id><passage><offset>0"
        "</offset><text>A title</text></passage><passage><offset>10</offset><sentence><offset>10"
        "</offset><text>é IL-2 acts</text><annotation id='1'><infon key='type'>Gene</infon>"
        f"<location offset='{start}' length='4'/><text>IL-2</text></annotation></sentence>"
        "</passage></document></collection>"
    )
    as_json = {"source": "", "documents": [{"id": "d", "passages": passages}]}
    for files in ({"a.xml": xml}, {"a.json": as_json}):
        result = convert(files)
        assert (result.doc.text, result.mentions) == (
            "A title\n\n\né IL-2 acts",
            [("IL-2", "Gene")],
        )
    assert "is not valid BioC" in convert.error({"a.xml": xml.replace("length", "size")})
