"""The Thinc model of every algorithm, which connects Docs and the torch networks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from spacy.tokens import Doc
from thinc.api import Model

from ..model.augmentation import TrainingSegment
from ..model.decoder import Decoding, Head
from ..model.kernels.backend import choose_kernels, using_kernels
from ..model.layers.bilstm import BiLSTMSettings
from ..model.layers.embed import WordEmbedSettings
from ..model.network import NetworkPlan, Shapes
from ..spans.mentions import Target
from ..spans.text.segments import Segments
from ..spans.text.tokens import TokenTable
from .encoders import WORD_EMBED
from .inputs import WordInputs, measure_words
from .passes import Inputs, learn, predict
from .settings import require_at_least, require_share
from .shim import NetworkShim
from .tok2vec import Tok2VecInputs, measure_tok2vec


class Batch(NamedTuple):
    """The input of the Thinc model."""

    tokens: TokenTable
    segments: Segments
    targets: Mapping[int, Target] = {}  # for training, keyed by the index of a segment
    decodings: Sequence[Decoding] = ()  # for prediction


def build_model(
    name: str,
    *,
    tok2vec: Model | WordEmbedSettings,
    encoders: Sequence[BiLSTMSettings],
    head: Callable[..., Head],
    n_members: int,
    swap_rate: float,
    adversarial: float,
    window: int,
    learn_rate_scale: float | None,
) -> Model:
    """Build a model that maps a `Batch` to `PredictionArrays` for each decoding, or to a loss."""
    if not isinstance(tok2vec, Model | WordEmbedSettings):
        raise ValueError(
            f"{name}: tok2vec must be {WORD_EMBED}, a listener or another spaCy tok2vec "
            f"architecture, not {tok2vec!r}."
        )
    require_at_least(name, 1, n_members=n_members, window=window)
    require_at_least(name, 0, adversarial=adversarial, learn_rate_scale=learn_rate_scale)
    require_share(name, swap_rate=swap_rate)
    embed = tok2vec if isinstance(tok2vec, WordEmbedSettings) else None
    outside = {"tok2vec": tok2vec} if isinstance(tok2vec, Model) else {}
    plan = NetworkPlan(
        embed=embed,
        encoders=encoders,
        head=head,
        n_members=n_members,
        # An outside encoder has already put each word in its context.
        swap_rate=swap_rate if embed else 0.0,
        adversarial=adversarial,
    )
    return Model(
        name,
        _forward,
        init=_initialize,
        layers=list(outside.values()),
        refs={**outside},
        shims=[NetworkShim(plan, window=window, learn_rate_scale=learn_rate_scale)],
        # Attributes are saved, so only learned state belongs here; spaCy sets the dropout rate.
        attrs={"labels": [], "sentence_sources": [], "dropout_rate": 0.0},
    )


def get_shim(model: Model) -> NetworkShim:
    (shim,) = model.shims
    assert isinstance(shim, NetworkShim)
    return shim


def _initialize(model: Model, X: Iterable[Doc], Y: None = None) -> None:
    shim = get_shim(model)
    n_labels = len(model.attrs["labels"])
    if shim.plan.embed is not None:
        shim.build(measure_words(X, shim.plan.embed, n_labels))
    else:
        sample = list(islice((doc for doc in X if len(doc)), 10))
        shim.build(Shapes(n_labels=n_labels, input_width=measure_tok2vec(model.layers[0], sample)))


def _forward(model: Model, batch: Batch | list[Doc], is_train: bool) -> tuple[Any, Callable]:
    if not isinstance(batch, Batch):
        # `spacy debug model` passes bare Docs. With no decoding asked for, there is no output.
        return [], lambda _: None
    ensemble = get_shim(model).ensemble
    assert ensemble is not None
    if ensemble.training != is_train:
        ensemble.train(is_train)
    members, weight = ensemble.members, next(ensemble.parameters())
    tokens, segments = batch.tokens, batch.segments
    inputs: Inputs
    if members[0].embed is not None:
        inputs = WordInputs(tokens, members[0].embed)
    else:
        tok2vec = model.layers[0]
        inputs = Tok2VecInputs(tokens.docs, tok2vec, is_train=is_train, device=weight.device)

    def backprop(_: None) -> None:
        if isinstance(inputs, Tok2VecInputs):
            inputs.backprop()

    with using_kernels(choose_kernels(weight, n_tokens=len(tokens), is_train=is_train)):
        if not is_train:
            with torch.inference_mode():
                return predict(members, inputs, segments, batch.decodings), backprop
        annotated = [
            TrainingSegment(segments.words[segments.firsts[i] :][: segments.lengths[i]], target)
            for i, target in batch.targets.items()
        ]
        with torch.enable_grad():
            dropout = model.attrs["dropout_rate"]
            losses = [learn(member, inputs, annotated, tokens, dropout) for member in members]
    return sum(losses) / len(losses), backprop
