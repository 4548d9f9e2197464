"""The steps that rebuild a bundled pipeline, which project.yml runs from the project's folder."""

import shutil
from pathlib import Path

import spacy
import srsly
import typer
from spacy.tokens import DocBin

from spacy_nested import __version__
from spacy_nested.cli.errors import fail, reporting_problems
from spacy_nested.cli.overrides import WITH_OVERRIDES, split_overrides
from spacy_nested.io.corpus_reader import make_corpus
from spacy_nested.io.resuming import checksum
from spacy_nested.pretrained.loading import load_pipeline
from spacy_nested.spans.groups import make_group
from spacy_nested.training.distillation.passages import Passage, read_passages, write_passages
from spacy_nested.training.distillation.student import configure_student, train_student
from spacy_nested.training.distillation.teacher import Teacher, label_texts, speed_up

from . import bundling, packing
from .card import write_card
from .general.labelling import GOLD_LENGTH, label_general, prepare_teacher
from .general.names import choose_named_passages
from .general.refining import refine as refine_general
from .heads import add_heads
from .pooling import pool
from .recipes import RECIPES
from .sources import ASSETS, fetch_pin
from .texts import choose_passages, leave_out_overlaps, list_parts, write_texts
from .vectors import write_vectors

MAX_BYTES = 16_000_000
# For general, a fine-tuned transformer's labels are only one input of `describe`, which has had the
# time for so many of its passages.
_TRANSFORMER, _N_DESCRIBED = "general-transformer", 16_000
_TEACHERS = Path("training", "general-teachers")

app = typer.Typer()


@app.command()
def texts(name: str, litbank_ids: Path) -> None:
    """Fetch the pinned texts, and choose the passages that the teacher labels."""
    corpora = Path("corpus")
    for pin_name in sorted({part.pin for part in list_parts(name, litbank_ids)}):
        fetch_pin(pin_name)
    passages = choose_passages(name, ASSETS, corpora, litbank_ids)
    if name == "general":
        write_texts(passages, _texts_path(_TRANSFORMER))
        del passages[_N_DESCRIBED:]
        for pin_name in ("fewnerd", "multiconer"):
            fetch_pin(pin_name)
        passages += choose_passages("general-topics", ASSETS, corpora, litbank_ids)
        passages += leave_out_overlaps((x.text for x in choose_named_passages(ASSETS)), corpora)
    write_texts(dict.fromkeys(passages), _texts_path(name))


@app.command()
def label(name: str, teachers: str) -> None:
    """Label the first passages with new teachers, and replace the labels in assets/.

    TEACHERS has commas between its pipelines, and their scores are averaged. A stopped run resumes.
    """
    n_passages, name = RECIPES[name].n_passages, _TRANSFORMER if name == "general" else name
    texts, paths = _read_texts(name)[:n_passages], []
    for folder in teachers.split(","):
        # Other texts or another teacher get another file, so that neither resumes this one.
        paths.append(_texts_path(name).with_suffix(f".{checksum([folder, *texts])[-8:]}.jsonl"))
        with reporting_problems():
            teacher = Teacher(speed_up(load_pipeline(folder)))
            label_texts(teacher, texts, paths[-1], typer.echo)
    passages = pool([read_passages(path) for path in paths])
    packing.pack(list(passages), _packed_path(name))
    for path in set(paths):
        path.unlink()


@app.command()
def describe(parser: str = "en_core_web_trf") -> None:
    """Make the labels of general, with heads and subtypes, from its transformer's and new ones."""
    texts = _read_texts("general")
    labelled = packing.unpack(_packed_path(_TRANSFORMER), _read_texts(_TRANSFORMER))
    earlier = {passage.text: passage.marks for passage in labelled}
    wanted = set(texts)
    named = [passage for passage in choose_named_passages(ASSETS) if passage.text in wanted]
    passages, gold = label_general(texts, named, earlier, parser, _TEACHERS)
    packing.pack(passages, _packed_path("general"))
    packing.pack(gold, _packed_path("general-gold"))


@app.command(context_settings=WITH_OVERRIDES)
def train(context: typer.Context, name: str, vectors: str, gpu_id: int = -1) -> None:
    """Train the student on the labels in assets/ and on the gold data. A stopped run resumes."""
    recipe, labels = RECIPES[name], _texts_path(name).with_suffix(".student.jsonl")
    chosen_vectors = _vectors_path(name)
    if not chosen_vectors.exists():
        write_vectors(vectors, _read_texts(name), chosen_vectors, recipe.n_vectors)
    with reporting_problems():
        with labels.open("wb") as stream:
            write_passages(stream, packing.unpack(_packed_path(name), _read_texts(name)))
        config = configure_student(
            labels,
            dev=Path("corpus", recipe.corpus, "dev.spacy"),
            gold=_prepare_gold(name),
            algorithm="anchor_region",
            nlp_settings={"lang": "en", "tokenizer": {"@tokenizers": recipe.tokenizer}},
            vectors=chosen_vectors.as_posix(),
            overrides=recipe.overrides | split_overrides(context.args)[1],
        )
        train_student(config, _run_path(name), meta={}, resume=True, gpu_id=gpu_id)


@app.command()
def refine(parser: str = "en_core_web_trf", steps: int = 15_000) -> None:
    """Train the student general further, with hints from its teachers, as model-refined."""
    texts, nlp = _read_texts("general"), spacy.load(_run_path("general") / "model-best")
    prepare_teacher(spacy.blank("en"), texts, parser, _TEACHERS)
    labelled, known = (
        packing.unpack(_packed_path(_TRANSFORMER), _read_texts(_TRANSFORMER)),
        set(texts),
    )
    gold = make_corpus(_prepare_gold("general"), max_length=GOLD_LENGTH)(nlp)
    spacy.util.fix_random_seed(0)
    refine_general(
        nlp,
        described=list(packing.unpack(_packed_path("general"), texts)),
        plain=[passage for passage in labelled if passage.text not in known],
        gold=[Passage.of_gold(example.reference, "nested") for example in gold],
        teachers=_TEACHERS,
        n_steps=steps,
    )
    nlp.to_disk(_run_path("general") / "model-refined")


@app.command()
def bundle(name: str, output: Path, student: str = "model-best") -> None:
    """Write the trained student to OUTPUT, with its credit, its scores and its card."""
    recipe, nlp = (
        RECIPES[name],
        bundling.shrink(_run_path(name) / student, _vectors_path(name)),
    )
    if (size := len(nlp.to_bytes())) > MAX_BYTES:
        fail(f"The pipeline takes {size:,} bytes, and may take {MAX_BYTES:,}. Shrink it.")
    # Scoring adds words to the vocab, so a copy is scored.
    scored = bundling.shrink(_run_path(name) / student, _vectors_path(name))
    dev, test = (bundling.read_split(scored, recipe.corpus, part) for part in ("dev", "test"))
    bundling.calibrate(scored, dev)
    reports = {"dev": bundling.score(scored, dev), "test": bundling.score(scored, test)}
    nlp.pipeline[0][1].cfg.update(scored.pipeline[0][1].cfg)  # type: ignore[attr-defined]
    nlp.meta.update(
        name=f"nested_{name}",
        version=__version__,
        author="The spacy-nested authors",
        license=recipe.licence,
        description=recipe.description,
        sources=recipe.sources,
        performance={f"spans_nested_{key}": reports["test"][key] for key in "prf"},
    )
    if output.exists() and not (output / "meta.json").exists():
        fail(f"{output} holds no pipeline, so it is not replaced. Name another folder.")
    shutil.rmtree(output, ignore_errors=True)
    nlp.to_disk(output)
    card = write_card(name, recipe, reports["test"], bundling.score_distortions(scored, test))
    (output / "README.md").write_text(card, encoding="utf-8")
    Path("metrics").mkdir(exist_ok=True)
    for part, report in reports.items():
        srsly.write_json(Path("metrics", f"{name}-{part}.json"), report)
        typer.echo(f"F1 on {part}: {100 * report['f']:.2f}")


@app.command()
def heads(name: str, folder: Path, parser: str) -> None:
    """Teach the bundled pipeline in FOLDER the heads that PARSER gives to its gold mentions."""
    nlp = spacy.load(folder)
    # Training adds words to the vocab, so only the weights are saved.
    add_heads(nlp, bundling.read_split(nlp, RECIPES[name].corpus, "train"), parser)
    nlp.get_pipe("anchor_region").model.to_disk(folder / "anchor_region" / "model")  # type: ignore[attr-defined]


def _prepare_gold(name: str) -> Path:
    """Give the path of the training split, with its model-labelled heads and subtypes if any."""
    corpus, packed = RECIPES[name].corpus, _packed_path(f"{name}-gold")
    if not packed.exists():
        return Path("corpus", corpus, "train.spacy")
    docs = bundling.read_split(spacy.blank("en"), corpus, "train")
    for doc, passage in zip(docs, packing.unpack(packed, [doc.text for doc in docs]), strict=True):
        doc.spans["nested"] = make_group(doc, [mark._replace(score=None) for mark in passage.marks])
    DocBin(docs=docs).to_disk(path := _texts_path(name).with_suffix(".gold.spacy"))
    return path


def _texts_path(name: str) -> Path:
    return Path("corpus", "texts", f"{name}.jsonl")


def _packed_path(name: str) -> Path:
    return Path("assets", f"{name}-labels.xz")


def _vectors_path(name: str) -> Path:
    return Path("training", f"{name}-vectors")


def _run_path(name: str) -> Path:
    return Path("training", f"bundled-{name}")


def _read_texts(name: str) -> list[str]:
    return [record["text"] for record in srsly.read_jsonl(_texts_path(name))]
