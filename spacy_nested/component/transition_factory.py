"""Registers `nested_transition` and its architecture. docs/configuration.md has each setting."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..model.layers.bilstm import BiLSTMSettings
from ..model.transition.decoder import TransitionDecoding, TransitionHead
from .bridge import build_model
from .encoders import DEFAULT_ENCODER, DEFAULT_TOK2VEC
from .pipe import DEFAULT_CONFIG, NestedMentions
from .score_weights import DEFAULT_SCORE_WEIGHTS
from .settings import require_at_least

ARCHITECTURE = "spacy_nested.Transition.v1"


@registry.architectures(ARCHITECTURE)
def build_transition(
    tok2vec: Any,
    encoder: BiLSTMSettings | None = None,
    buffer_width: int = 0,
    stack_width: int = 64,
    action_width: int = 20,
    history_width: int = 32,
    hidden_width: int = 64,
    composition_tanh: bool = True,
    labels_per_span: int = 4,
    n_members: int = 1,
    swap_rate: float = 0.15,
    adversarial: float = 0.0,
    window: int = 256,
    learn_rate_scale: float | None = None,
) -> Model:
    positive = {
        "stack_width": stack_width,
        "action_width": action_width,
        "history_width": history_width,
        "labels_per_span": labels_per_span,
    }
    optional = {"buffer_width": buffer_width, "hidden_width": hidden_width}
    require_at_least(ARCHITECTURE, 1, **positive)
    require_at_least(ARCHITECTURE, 0, **optional)
    return build_model(
        ARCHITECTURE,
        tok2vec=tok2vec,
        encoders=[encoder] if encoder else [],
        head=partial(TransitionHead, composition_tanh=composition_tanh, **positive, **optional),
        n_members=n_members,
        swap_rate=swap_rate,
        adversarial=adversarial,
        window=window,
        learn_rate_scale=learn_rate_scale,
    )


@Language.factory(
    "nested_transition",
    assigns=["doc.spans"],
    default_config={
        **DEFAULT_CONFIG,
        "beam_width": 1,
        "model": {
            "@architectures": ARCHITECTURE,
            "tok2vec": DEFAULT_TOK2VEC,
            "encoder": DEFAULT_ENCODER,
        },
    },
    default_score_weights=DEFAULT_SCORE_WEIGHTS,
)
def make_transition(
    nlp: Language,
    name: str,
    model: Model,
    spans_key: str,
    threshold: float,
    temperature: float,
    beam_width: int,
    scorer: Callable | None,
    annotate_ents: str | None,
    label_thresholds: dict[str, float] | None,
    one_label_per_span: bool,
    overwrite: bool | None,
) -> NestedMentions:
    require_at_least(name, 1, beam_width=beam_width)
    return NestedMentions(
        nlp,
        model,
        name,
        spans_key=spans_key,
        threshold=threshold,
        temperature=temperature,
        scorer=scorer,
        annotate_ents=annotate_ents,
        label_thresholds=label_thresholds,
        one_label_per_span=one_label_per_span,
        overwrite=overwrite,
        decoding=TransitionDecoding,
        beam_width=beam_width,
    )
