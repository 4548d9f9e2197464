"""Reads the pinned corpora in the pipeline's labels, and keeps their test documents out."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from spacy_nested.spans.coverage import Coverage
from spacy_nested.spans.mentions import Mark
from spacy_nested.training.distillation.passages import Passage, cut_text

from ..bundled.sources import read_abstracts, read_oanc

LABELS = ("gene", "chemical", "disease", "species", "variant", "cell_line", "cell", "anatomy")
# AnatEM counts tumours and lesions as anatomy. Here they are diseases, and "lung" is anatomy.
LESION = "lesion"
_DEV_ONE_IN = 12
# The openings of an article are most like an abstract. It gives so many passages of this length.
_N_OPENINGS, _OPENING_WORDS = 2, 600
# A document that shares a run of this many words with a held-out one is left out.
_OVERLAP_LENGTH = 13
_LINE_NAME = re.compile(r".*\d.*|[A-Z][a-z]*[A-Z]\w*(?<!s)|Jurkat|Vero")


def _as(label: str, types: str) -> dict[str, str]:
    return dict.fromkeys(types.split(), label)


class Corpus(NamedTuple):
    """`types` renames the types that are used. Training reads a document `rate` times an epoch."""

    train: str
    test: str
    types: Mapping[str, str]
    rate: float = 1.0


_GENES = _as("gene", "Gene FamilyName")
_VARIANTS = "DNAMutation ProteinMutation SNP DNAAllele ProteinAllele AcidChange OtherMutation"
_ANATOMY = (
    "Anatomical_system Cellular_component Developing_anatomical_structure Organ Tissue "
    "Immaterial_anatomical_entity Multi-tissue_structure Organism_subdivision Organism_substance"
)
_BIORED = ("Gene", "Chemical", "Disease", "Species", "Variant", "CellLine")
# An abstract that is in several corpora is taken from the first.
CORPORA = {
    "BioRED": Corpus("TrainDev", "Test", dict(zip(_BIORED, LABELS, strict=False)), rate=2.0),
    "BC5CDR": Corpus("TrainDev", "Test", {"Chemical": "chemical", "Disease": "disease"}, rate=1.2),
    "NCBIdisease": Corpus(
        "TrainDev", "Test", _as("disease", "SpecificDisease DiseaseClass Modifier CompositeMention")
    ),
    "NLMgene": Corpus("Train", "Test", _GENES, rate=1.5),
    "GNormPlus": Corpus("Train", "Test", _GENES, rate=0.8),
    "SPECIES": Corpus("Train", "Test", {"Species": "species"}, rate=0.35),
    "tmVar3": Corpus("Train", "Test", _as("variant", _VARIANTS), rate=0.7),
    "BioID": Corpus("Train_revision", "Test_revision", {"CellLine": "cell_line"}, rate=0.3),
    "AnatEM": Corpus(
        "train devel",
        "test",
        {"Cell": "cell"} | _as("anatomy", _ANATOMY) | _as(LESION, "Cancer Pathological_formation"),
    ),
}
PUBTATOR_FILES = [
    *(f"{x}_{part}.PubTator" for x in CORPORA if x != "AnatEM" for part in CORPORA[x][:2]),
    "Linnaeus_Test.PubTator",
]


class Document(NamedTuple):
    corpus: str
    id: str
    passage: Passage


class Splits(NamedTuple):
    train: list[Document]
    dev: list[Document]
    test: list[Document]


def read_splits(assets: Path) -> Splits:
    """Cut dev from the training files by id, and drop from train whatever dev or test holds."""
    test = [d for name, corpus in CORPORA.items() for d in _read(assets, name, corpus.test)]
    other = _read_pubtator(assets / "aioner" / "Linnaeus_Test.PubTator")
    test_ids = {document.id for document in test} | {id_ for id_, _, _ in other}
    rest = [d for name, corpus in CORPORA.items() for d in _read(assets, name, corpus.train)]
    rest = [d for d in rest if d.id not in test_ids and (d.corpus != "BioID" or _names_lines(d))]
    dev = [d for d in rest if _checksum(d.id) % _DEV_ONE_IN == 0]
    dev_ids, first = {document.id for document in dev}, dict[str, str]()
    train = [
        d for d in rest if d.id not in dev_ids and first.setdefault(d.id, d.corpus) == d.corpus
    ]
    held_out = hash_runs(document.passage.text for document in (*dev, *test))
    return Splits([d for d in train if held_out.isdisjoint(hash_runs([d.passage.text]))], dev, test)


def choose_texts(assets: Path, splits: Splits) -> list[str]:
    """Choose unlabelled text. It has no ids, so what a corpus holds is found by its words."""
    other = _read_pubtator(assets / "aioner" / "Linnaeus_Test.PubTator")
    texts = [d.passage.text for part in splits for d in part] + [text for _, text, _ in other]
    options, known = set(read_abstracts(assets / "bionlp")), hash_runs(texts)
    for folder in ("biomed", "plos"):
        for article in read_oanc(f"{folder}/*.txt")(assets / "oanc"):
            if known.isdisjoint(hash_runs([article])):
                options.update(_cut_openings(article))
    return [x for x in sorted(options, key=_checksum) if known.isdisjoint(hash_runs([x]))]


def _cut_openings(article: str) -> list[str]:
    passages, n_words = [""] * _N_OPENINGS, 0
    for part in cut_text(article):
        if n_words < _N_OPENINGS * _OPENING_WORDS:
            passages[n_words // _OPENING_WORDS] += part + " "
        n_words += len(part.split())
    return [passage.strip() for passage in passages if passage]


def hash_runs(texts: Iterable[str]) -> set[int]:
    """Hash each run of words, to find one text in another however either was tokenized."""
    hashes: set[int] = set()
    for text in texts:
        words = re.findall(r"[a-z0-9]+", text.lower())
        hashes.update(map(hash, zip(*(words[i:] for i in range(_OVERLAP_LENGTH)), strict=False)))
    return hashes


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


def _names_lines(document: Document) -> bool:
    """Most of BioID's captions name no cell line, and some count "fibroblasts" as one."""
    text, marks, _ = document.passage
    return bool(marks) and all(_LINE_NAME.fullmatch(text[m.start : m.end]) for m in marks)


def _read(assets: Path, name: str, part: str) -> Iterator[Document]:
    types = CORPORA[name].types
    coverage = Coverage(tuple(label for label in LABELS if label in types.values()))
    records: Iterator[tuple[str, str, list[Mark]]]
    if name == "AnatEM":
        records = (r for folder in part.split() for r in _read_standoff(assets / "anatem" / folder))
    else:
        records = _read_pubtator(assets / "aioner" / f"{name}_{part}.PubTator")
    for id_, text, marks in records:
        renamed = {mark._replace(label=types[mark.label]) for mark in marks if mark.label in types}
        yield Document(name, id_, Passage(text, sorted(renamed, key=lambda m: m.key), coverage))


def _read_pubtator(path: Path) -> Iterator[tuple[str, str, list[Mark]]]:
    for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
        title, abstract, *rows = block.strip("\n").split("\n")
        id_, _, text = title.split("|", 2)
        cells = [row.split("\t") for row in rows]
        marks = [Mark(int(c[1]), int(c[2]), c[4]) for c in cells if len(c) > 4 and c[1].isdigit()]
        yield id_, f"{text} {abstract.split('|', 2)[2]}", marks


def _read_standoff(folder: Path) -> Iterator[tuple[str, str, list[Mark]]]:
    """Read AnatEM. The id of an abstract is its PubMed id, and that of an extract its article's."""
    for path in sorted(folder.glob("*.txt")):
        rows = path.with_suffix(".ann").read_text(encoding="utf-8").splitlines()
        cells = [row.split("\t")[1].split() for row in rows if row.startswith("T")]
        marks = [Mark(int(start), int(end), label) for label, start, end in cells]
        yield path.stem.split("-")[1], path.read_text(encoding="utf-8"), marks
