"""The pipeline `biomedical`, and the scripts that build it from flat corpora."""

import re
from pathlib import Path
from random import Random

import numpy
import pytest
import spacy

import spacy_nested
from scripts.biomedical import commands, corpora, nesting, scoring
from spacy_nested.pretrained import locate
from spacy_nested.spans.coverage import Coverage
from spacy_nested.spans.mentions import Mark
from spacy_nested.training.distillation.passages import Passage

from .helpers import mentions, parse


@pytest.fixture(scope="module")
def nlp():
    return spacy_nested.load("biomedical")


@pytest.mark.parametrize(
    "markup",
    [
        "[chemical Cisplatin] is used to treat [disease [anatomy lung] cancer] in [species mice].",
        "We studied [disease [gene BRCA1]-associated [disease [anatomy breast] cancer]].",
        "The [variant V600E] mutation of [gene BRAF] was found in [cell [cell_line HeLa] cells].",
    ],
)
def test_it_finds_mentions_inside_mentions(nlp, markup):
    text, spans = parse(markup)
    assert sorted(mentions(nlp(text))) == sorted((text[a:b], label) for a, b, label in spans)


def test_it_is_small_and_its_card_has_each_label_the_credit_and_the_warning(nlp):
    folder = Path(locate("biomedical"))
    assert sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) <= 16 * 10**6
    assert nlp.get_pipe("anchor_region").labels == corpora.LABELS
    assert not any(nlp.config["paths"].values())
    card = " ".join((folder / "README.md").read_text(encoding="utf-8").split())
    assert all(re.search(rf"\| {label} \| \d", card) for label in corpora.LABELS)
    assert all(source["author"] in card for source in nlp.meta["sources"])
    assert "not for clinical decisions" in card


def passage(markup, *labels):
    text, spans = parse(markup)
    return Passage(text, [Mark(*span) for span in spans], Coverage(labels))


def scored(markup, score=0.9):
    return [mark._replace(score=score) for mark in passage(markup).marks]


def keys(some):
    return sorted(mark.key for mark in some.marks)


def test_a_known_phrase_is_marked_inside_gold_where_its_label_may_lie():
    gold = passage("[disease Lung cancer] and [gene tumor necrosis factor]", "disease", "gene")
    nested = nesting.nest(corpora.Document("", "", gold), {"lung": "anatomy", "tumor": "disease"})
    assert keys(nested) == sorted([*keys(gold), (0, 4, "anatomy")])


def test_a_teacher_fills_in_only_the_unmarked_labels_and_its_doubts_stay_unknown():
    gold = passage("[disease Pain], fever, nitric oxide, rats", "disease")
    predicted = scored("[gene Pain], [disease fever], [chemical nitric oxide]")
    predicted += scored("Pain, fever, nitric oxide, [species rats]", 0.3)
    filled = nesting.fill(gold, predicted, {})
    assert keys(filled) == keys(passage("[disease Pain], fever, [chemical nitric oxide]"))
    assert filled.coverage == Coverage(None, ((0, gold.text.index("rats")),))


def test_an_abbreviation_has_the_label_of_its_long_form(nlp):
    for long_form, label in (("cerebral palsy", "disease"), ("cyclophosphamide", "chemical")):
        doc = nlp(f"We studied {long_form} (CP) in rats. CP was then measured.")
        assert [found for found in mentions(doc) if found[0] == "CP"] == [("CP", label)] * 2


def test_only_the_outermost_mentions_of_a_corpus_own_labels_are_scored():
    gold = passage("[chemical dopamine] receptor in [disease iron overload]", "chemical", "disease")
    found = scored("[gene [chemical dopamine] receptor] in [disease [chemical iron] overload]")
    (own,) = scoring.score([corpora.Document("BC5CDR", "1", gold)], [found], 0.4).values()
    assert (own["all"].tp, own["all"].fp, own["all"].fn) == (2, 0, 0)
    assert scoring.measure_nesting([found], 0.4) == 0.5


def filler(seed):
    return " ".join(Random(seed).choices(["one", "two", "six", "ten", "few", "all"], k=20))


@pytest.fixture
def assets(tmp_path, monkeypatch):
    """Every corpus has ids of its own. Id 1 and the words of id 2 are also in a test file."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "assets" / "texts"
    for name in ("aioner", "anatem/train", "anatem/test", "bionlp/Ex-PTM-IOB", "oanc/plos"):
        (folder / name).mkdir(parents=True)
    for i, file in enumerate(corpora.PUBTATOR_FILES, start=1):
        corpus = corpora.CORPORA.get(file.split("_")[0], corpora.CORPORA["SPECIES"])
        texts = {id_: filler(id_) for id_ in range(100 * i, 100 * i + 12)}
        texts |= {"BioRED_TrainDev": {1: "A.", 2: filler(2)}, "Linnaeus_Test": {1: "B."}}.get(
            file.removesuffix(".PubTator"), {}
        )
        row = f"0\t3\tX12\t{next(iter(corpus.types))}"
        blocks = [f"{n}|t|X12 rose.\n{n}|a|{text}\n{n}\t{row}\n\n" for n, text in texts.items()]
        (folder / "aioner" / file).write_text("".join(blocks))
    for name, seed in (("train/PMID-3", 3), ("test/PMID-4", 2)):
        (folder / "anatem" / f"{name}.txt").write_text(f"Lung {filler(seed)}")
        (folder / "anatem" / f"{name}.ann").write_text("T1\tOrgan 0 4\tLung\n")
    for seed in (2, 5):
        rows = "".join(f"{word}\tO\n" for word in filler(seed).split())
        (folder / "bionlp" / "Ex-PTM-IOB" / f"{seed}.tsv").write_text(rows)
        (folder / "oanc" / "plos" / f"{seed}.txt").write_text(f"It rose. {filler(seed)}")
    return folder


def test_no_test_document_is_trained_on_by_its_id_or_by_its_words(assets):
    splits = corpora.read_splits(assets)
    train, dev, test = ({document.id for document in part} for part in splits)
    assert train and dev and not train & (dev | test | {"1", "2"}) and not dev & test
    assert set(corpora.choose_texts(assets, splits)) == {filler(5), f"It rose. {filler(5)}"}


@pytest.mark.slow
def test_the_steps_build_a_pipeline_with_its_card(assets, tmp_path):
    source = spacy.blank("en")
    source.vocab.set_vector("rose", numpy.ones(4, "float32"))
    source.to_disk("vectors")
    commands.fetch()
    commands.teach("vectors", Path("teacher"), steps=2, completed=False)
    commands.label("teacher")
    commands.train("vectors", steps=2)
    commands.bundle(tmp_path / "built")
    built = spacy.load(tmp_path / "built")
    assert built.get_pipe("anchor_region").labels == corpora.LABELS
    assert not built.vocab.vectors_length and "training/" not in built.config.to_str()
    assert "| BioRED | cell_line |" in (tmp_path / "built" / "README.md").read_text()
