"""Column files with headers and other columns, tag lists, PubTator and BioC."""

import json

import pytest

from spacy_nested.io.files import File
from spacy_nested.io.formats.corpora import bioc, pubtator
from spacy_nested.io.formats.reading import read_articles
from spacy_nested.spans.mentions import Mark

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


def test_a_missing_word_or_tag_is_not_guessed(convert):
    assert "line 2: 'O O' lacks" in convert.error({"a.tsv": "word\ta\tb\n\tO\tO\n\tB-X\tO\n"})
    assert "line 2: 'b ' should" in convert.error({"a.tsv": "a\tB-X\nb\t\nc\tO\n"})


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


@pytest.mark.parametrize(
    ("tags", "labels"),
    [("town town O land-EU", ["town", "land-EU"]), ("B I O B", ["ENTITY", "ENTITY"])],
)
def test_tags_without_prefixes_or_without_labels(convert, tags, labels):
    words, tags = ["Le", "Mans", "in", "France"], tags.split()
    expected, names = list(zip(["Le Mans", "France"], labels, strict=True)), sorted(set(tags))
    rows = "".join(f"{word}\t{tag}\n" for word, tag in zip(words, tags, strict=True))
    assert convert({"a.txt": rows}).mentions == expected
    assert convert({"a.tsv": f"token\ttag\n{rows}"}).mentions == expected
    assert convert({"a.tsv": f"Our corpus\t\n\t\n{rows}"}).doc.text == " ".join(words)
    assert convert({"a.jsonl": {"tokens": words, "ner_tags": tags}}).mentions == expected
    numbered = {"a.jsonl": {"tokens": words, "ner_tags": list(map(names.index, tags))}}
    assert convert(numbered, "--tag-names", ",".join(names)).mentions == expected


def test_tags_of_an_unknown_scheme_are_not_taken_for_labels(convert):
    assert "should have tags" in convert.error({"a.conll": "a O\nb PER-B\nc PER-I\nd O\n"})


def test_conll_2012(convert):
    def part(number, *brackets):
        rows = zip([*WORDS, "/."], [*brackets, "*"], strict=True)
        lines = (f"x/y {number} 0 {word} NN (S*) - - - A {ne} (V*) (1)\n" for word, ne in rows)
        return f"#begin document (x/y); part 00{number}\n{''.join(lines)}\n#end document\n"

    result = convert({"a.txt": part(0, "(LOC*", "*", "(GPE))") + part(1, "*", "*", "*")})
    assert (result.ids, result.mentions) == (["x/y:0", "x/y:1"], EXPECTED)
    assert result.docs[1].text == "Lyon , France ."
    broken = {"a.v4_gold_conll": part(0, "(LOC*", "*", "*")}
    assert "line 2: the LOC mention is never closed" in convert.error(broken)


ARTICLE = """<?xml version="1.0"?><!DOCTYPE collection SYSTEM "BioC.dtd"><collection><source/>
<document><id>7</id><infon key="year">2001</infon>
<passage><infon key="type">title</infon><offset>5</offset><text>On mice</text></passage>
<passage><infon key="type">body</infon><offset>900</offset><text>IL-2 acts</text>
<annotation id="1"><location offset="0" length="4"/><text>lost</text></annotation></passage>
</document></collection>"""


def articles(path, text):
    path.write_text(text, encoding="utf-8")
    found = read_articles(File(path, path.name))
    return found and list(found)


def test_bioc_as_texts_keeps_ids_passages_and_offsets(tmp_path):
    from bioc import biocxml

    (article,) = articles(tmp_path / "a.xml", ARTICLE)
    mark = Mark(start := article.text.index("IL-2"), start + 4, "gene")
    written = bioc.format_document(article.id, article.text, [mark], article.fields)
    (document,) = biocxml.loads(bioc.HEADER + written + bioc.FOOTER).documents
    assert (document.id, document.infons) == ("7", {"year": "2001"})
    passages = [(p.infons["type"], p.offset, p.text) for p in document.passages]
    assert passages == [("title", 5, "On mice"), ("body", 900, "IL-2 acts")]
    (annotation,) = document.passages[1].annotations
    assert (annotation.locations[0].offset, annotation.text) == (900, "IL-2")


def test_pubtator_as_texts_comes_back_with_new_mentions(tmp_path):
    lines = "7|t|On mice\n7|a|IL-2 acts\n"
    (article,) = articles(tmp_path / "a.txt", f"{lines}7\t0\t2\tlost\tX\n")
    written = pubtator.format_document(article.id, article.text, [Mark(8, 12, "gene")])
    assert written == f"{lines}7\t8\t12\tIL-2\tgene\t-\n\n"
    assert articles(tmp_path / "a.txt", "A plain | text") is None
    assert articles(tmp_path / "a.jsonl", jsonl({"text": article.text, **article.fields})) is None
    as_json = {"documents": [{"id": "7", "passages": [{"offset": 0, "text": "On mice"}]}]}
    assert articles(tmp_path / "a.json", json.dumps(as_json))[0].text == "On mice"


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
        "</passage><relation id='r'/></document></collection>"
    )
    as_json = {"source": "", "documents": [{"id": "d", "passages": passages, "relations": [{}]}]}
    for files in ({"a.xml": xml}, {"a.json": as_json}):
        result = convert(files)
        assert "came with, which were not kept: 1" in result.output
        assert (result.doc.text, result.mentions) == (
            "A title\n\n\né IL-2 acts",
            [("IL-2", "Gene")],
        )
    assert "is not valid BioC" in convert.error({"a.xml": xml.replace("length", "size")})
