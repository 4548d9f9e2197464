"""Turns a trained student into a bundled pipeline: small, self-contained and calibrated."""

from pathlib import Path
from random import Random
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_nested.analysis.evaluation import make_report
from spacy_nested.analysis.predictions import predict_raw
from spacy_nested.component.bridge import get_shim
from spacy_nested.component.inputs import keep_vectors
from spacy_nested.model.kernels.backend import WEIGHT_STEP
from spacy_nested.model.predictions import soften
from spacy_nested.training.distillation.distortions import DISTORTIONS
from spacy_nested.training.distillation.passages import Passage
from spacy_nested.training.presets import make_config

_TEMPERATURES = (0.8, 0.9, 1.0, 1.1, 1.2, 1.35, 1.5)
_TIE = 0.001


def shrink(trained: Path, vectors: Path | None = None) -> Language:
    """Move the word vectors into the component, and round its weights.

    A run saves no strings, so the words come from the folder of the `vectors` that it read.
    """
    source = spacy.load(trained)
    if vectors is not None:
        source.vocab.strings.from_disk(vectors / "vocab" / "strings.json")
    ensemble = get_shim(_get_pipe(source).model).ensemble
    assert ensemble is not None
    if source.vocab.vectors_length:
        words = [source.vocab.strings[key] for key in source.vocab.vectors.key2row]
        keep_vectors(ensemble, source.vocab, words)
    round_weights(ensemble)
    # The student's corpus is not shipped, so the training settings become those of a preset.
    config = make_config("anchor_region", "fast")
    config["nlp"], config["components"] = source.config["nlp"], source.config["components"]
    # A new pipeline leaves behind the vectors and the strings, which the model no longer needs.
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    _get_pipe(nlp).from_bytes(_get_pipe(source).to_bytes(exclude=["vocab"]), exclude=["vocab"])
    return nlp


@torch.no_grad()
def round_weights(network: torch.nn.Module) -> None:
    """Round all weights to float16, and the matrices after the embedding to the kernels' steps."""
    for name, parameter in network.named_parameters():
        if parameter.ndim == 2 and ".embed." not in name:
            parameter.div_(WEIGHT_STEP).round_().mul_(WEIGHT_STEP)
        parameter.copy_(parameter.half())


def calibrate(nlp: Language, dev: list[Doc]) -> None:
    """Choose the threshold on dev, and then the temperature with the least calibration error.

    Of the thresholds whose F1 ties with the best, the lowest finds the most long mentions.
    """
    settings, report = _get_pipe(nlp).cfg, score(nlp, dev)
    tied = (at["threshold"] for at in report["curve"] if at["f"] >= report["best"]["f"] - _TIE)
    raw_threshold = soften(min(tied), 1 / settings["temperature"])

    def use(temperature: float) -> float:
        settings.update(
            temperature=temperature, threshold=round(soften(raw_threshold, temperature), 2)
        )
        return score(nlp, dev)["calibration"]["error"]

    use(min(_TEMPERATURES, key=use))


def score(nlp: Language, docs: list[Doc]) -> dict[str, Any]:
    return make_report(predict_raw(nlp, docs, "nested"))


def score_distortions(nlp: Language, docs: list[Doc]) -> dict[str, float]:
    """Measure F1 with every document changed in each way."""
    scores = {}
    for name, distort in DISTORTIONS.items():
        random = Random(0)
        passages = [distort(Passage.of_gold(doc, "nested"), random) for doc in docs]
        examples = [Example(nlp.make_doc(p.text), _as_gold(nlp, p)) for p in passages]
        scores[name] = nlp.evaluate(examples)["spans_nested_f"]
    return scores


def read_split(nlp: Language, corpus: str, split: str) -> list[Doc]:
    return list(DocBin().from_disk(Path("corpus", corpus, f"{split}.spacy")).get_docs(nlp.vocab))


def _as_gold(nlp: Language, passage: Passage) -> Doc:
    """Make a Doc with a token for each character, in which no mention can be misaligned."""
    doc = Doc(nlp.vocab, words=list(passage.text), spaces=[False] * len(passage.text))
    doc.spans["nested"] = [spacy.tokens.Span(doc, *mark.key) for mark in passage.marks]
    return doc


def _get_pipe(nlp: Language) -> Any:
    return nlp.get_pipe("anchor_region")
