"""Checks that pipelines train, predict, save and load on a GPU, and times them beside the CPU.

Run it as `python -m benchmarks.gpu`. It makes its own sentences and its own small transformer, so
it needs no network, corpus or bundled pipeline.
"""

import random
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import load_model_from_config
from thinc.api import Adam, fix_random_seed, set_gpu_allocator

from spacy_nested.component.bridge import get_shim
from spacy_nested.component.devices import DeviceError, use_gpu
from spacy_nested.training.presets import make_config

from .timing import show

CPU = -1
CASES = (("anchor_region", "fast"), ("nested_transition", "fast"), ("anchor_region", "transformer"))
LOWEST_F1 = 0.9
# A GPU rounds differently, so a score may move this far, and may then cross the threshold.
TOLERANCE = 0.02
_BATCH_SIZE = 16
# Each rule is a choice of phrases. A word in capitals stands for a mention with that label.
_GRAMMAR = {
    "": ("PER met PER in GPE .", "Yesterday ORG wrote to PER .", "It rained in GPE all week ."),
    "PER": ("Ada", "Noor", "Kofi", "the mayor of GPE", "a clerk at ORG", "the aunt of PER"),
    "ORG": ("Acme", "Initech", "the Bank of GPE"),
    "GPE": ("Lyon", "Accra", "New Delhi", "Quito"),
}

Scores = dict[tuple[int, int, int, str], float]


def make_examples(nlp: Language, n_sentences: int, *, seed: int) -> list[Example]:
    choose, examples = random.Random(seed).choice, []

    def expand(label: str, words: list[str]) -> Iterator[tuple[int, int, str]]:
        for word in choose(_GRAMMAR[label]).split():
            start = len(words)
            if word in _GRAMMAR:
                yield from expand(word, words)
                yield start, len(words), word
            else:
                words.append(word)

    for _ in range(n_sentences):
        words: list[str] = []
        mentions = list(expand("", words))
        gold = Doc(nlp.vocab, words=words)
        gold.spans["nested"] = group = [Span(gold, *mention) for mention in mentions]
        gold.spans["nested"].attrs.update(
            kinds=["name" if span.text[0].isupper() else "nominal" for span in group],
            heads=[(span.start + (len(span) > 2), min(span.start + 2, span.end)) for span in group],
            subtypes=["bank" if span.text.startswith("the Bank") else "" for span in group],
        )
        examples.append(Example(nlp.make_doc(gold.text), gold))
    return examples


def save_small_bert(folder: Path) -> None:
    from transformers import BertConfig, BertModel, BertTokenizer

    words = {word for rule in _GRAMMAR.values() for word in " ".join(rule).lower().split()}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words)]
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_attention_heads": 2, "intermediate_size": 128}
    config = BertConfig(vocab_size=len(pieces), num_hidden_layers=2, **sizes)  # type: ignore[arg-type]
    BertModel(config).save_pretrained(folder)


@contextmanager
def on(gpu_id: int) -> Iterator[None]:
    use_gpu(gpu_id)
    try:
        if gpu_id != CPU:
            set_gpu_allocator("pytorch")
        yield
    finally:
        spacy.require_cpu()


def train(algorithm: str, preset: str, folder: Path, *, gpu_id: int, n_steps: int) -> float:
    """Train a pipeline, save its averaged weights in `folder`, and give the words a second."""
    fix_random_seed(0)
    config, rate = make_config(algorithm, preset), 0.005
    if preset == "transformer":
        save_small_bert(folder / "bert")
        encoder, rate = config["components"]["transformer"]["model"], 0.0002
        encoder.update(name=str(folder / "bert"), mixed_precision=gpu_id != CPU)
    nlp = load_model_from_config(config, auto_fill=True)
    batches = [make_examples(nlp, _BATCH_SIZE, seed=step) for step in range(n_steps + 1)]
    nlp.initialize(lambda: [example for batch in batches[:10] for example in batch])
    optimizer = Adam(rate, use_averages=True)
    nlp.update(batches.pop(), sgd=optimizer)  # The first step compiles.
    start = time.perf_counter()
    for batch in batches:
        nlp.update(batch, sgd=optimizer, drop=0.1)
    seconds = time.perf_counter() - start
    if preset == "transformer":
        nlp.get_pipe_config("transformer")["model"]["mixed_precision"] = False
    with nlp.use_params(optimizer.averages):
        nlp.to_disk(folder / "pipeline")
    return sum(len(example) for batch in batches for example in batch) / seconds


def predict(nlp: Language, examples: Sequence[Example]) -> tuple[Scores, float]:
    """Give the score of each mention, and the words a second."""
    texts = [example.text for example in examples]
    nlp(texts[0])
    start = time.perf_counter()
    docs = list(nlp.pipe(texts, batch_size=256))
    speed = sum(map(len, docs)) / (time.perf_counter() - start)
    return {
        (i, span.start, span.end, span.label_): float(score)
        for i, group in enumerate(doc.spans["nested"] for doc in docs)
        for span, score in zip(group, group.attrs["scores"], strict=True)
    }, speed


def check(
    algorithm: str, preset: str, *, devices: Sequence[int], n_steps: int, n_sentences: int
) -> Iterator[list[str]]:
    """Train on each device and predict on each. Yield a row for each, or raise at a fault."""
    examples = make_examples(spacy.blank("en"), n_sentences, seed=10**6)
    gold = {
        (i, span.start, span.end, span.label_)
        for i, example in enumerate(examples)
        for span in example.reference.spans["nested"]
    }
    for device in devices:
        results = {}
        with tempfile.TemporaryDirectory() as folder:
            with on(device):
                speed = train(algorithm, preset, Path(folder), gpu_id=device, n_steps=n_steps)
            for other in devices:
                with on(other):
                    nlp = spacy.load(Path(folder, "pipeline"))
                    pipe = nlp.get_pipe(algorithm)
                    weight = next(get_shim(pipe.model).ensemble.parameters())  # type: ignore[attr-defined,union-attr]
                    assert weight.is_cpu == (other == CPU), f"The weights are on {weight.device}."
                    results[other] = predict(nlp, examples)
        (found, reading_speed), threshold = results[device], pipe.cfg["threshold"]  # type: ignore[attr-defined]
        f1 = 2 * len(gold & found.keys()) / (len(gold) + len(found))
        assert f1 >= LOWEST_F1, f"Training on device {device} reached an F1 of only {f1:.2f}."
        for others, _ in results.values():
            for key in found.keys() | others.keys():
                scores = found.get(key, threshold), others.get(key, threshold)
                assert abs(scores[0] - scores[1]) < TOLERANCE, f"The devices give {key} {scores}."
        name = "CPU" if device == CPU else f"GPU {device}"
        yield [algorithm, preset, name, f"{f1:.3f}", f"{speed:,.0f}", f"{reading_speed:,.0f}"]


def main(
    gpu_id: Annotated[int, typer.Option(help="The GPU, or -1 to run the CPU's half alone.")] = 0,
    steps: Annotated[int, typer.Option(help="The steps that each pipeline is trained for.")] = 300,
    sentences: Annotated[int, typer.Option(help="The sentences that each one reads.")] = 2000,
) -> None:
    """Train both algorithms and a small transformer, and compare the GPU with the CPU."""
    try:
        use_gpu(gpu_id)
    except DeviceError as error:
        sys.exit(f"Error: {error}")
    spacy.require_cpu()
    devices, rows, failed = sorted({CPU, gpu_id}), [], []
    for case in CASES:
        typer.echo(f"Checking {', '.join(case)}.")
        try:
            for row in check(*case, devices=devices, n_steps=steps, n_sentences=sentences):
                rows.append(row)
        except Exception:
            # A GPU is often borrowed for minutes, so one run must show all the faults.
            traceback.print_exc()
            failed.append(", ".join(case))
    show("Words a second", ["algorithm", "preset", "device", "F1", "training", "prediction"], rows)
    if failed:
        sys.exit(f"Failed: {'; '.join(failed)}.")
    typer.echo("The CPU's half passed." if gpu_id == CPU else "All checks passed.")


if __name__ == "__main__":
    typer.run(main)
