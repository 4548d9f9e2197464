"""Registers `anchor_region` and its architecture. docs/configuration.md has each setting."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..model.anchor_region.decoder import AnchorDecoding, AnchorRegionHead
from ..model.layers.bilstm import BiLSTMSettings
from .bridge import build_model
from .encoders import DEFAULT_ENCODER, DEFAULT_TOK2VEC
from .pipe import DEFAULT_CONFIG, NestedMentions
from .score_weights import DEFAULT_SCORE_WEIGHTS
from .settings import require_at_least, require_one_of

ARCHITECTURE = "spacy_nested.AnchorRegion.v1"


@registry.architectures(ARCHITECTURE)
def build_anchor_region(
    tok2vec: Any,
    encoder: BiLSTMSettings | None = None,
    region_encoder: BiLSTMSettings | None = None,
    hidden_width: int = 64,
    conv_window: int = 1,
    n_slots: int = 4,
    distance_bias: bool = True,
    max_length: int | None = None,
    alpha: float = 1.0,
    boundary_loss: str = "softmax",
    margin: float = 0.75,
    n_members: int = 1,
    swap_rate: float = 0.15,
    adversarial: float = 0.0,
    window: int = 256,
    learn_rate_scale: float = 1.0,
) -> Model:
    require_at_least(ARCHITECTURE, 1, hidden_width=hidden_width, n_slots=n_slots)
    require_at_least(ARCHITECTURE, 1, max_length=max_length)
    require_at_least(ARCHITECTURE, 0, conv_window=conv_window, alpha=alpha, margin=margin)
    require_one_of(ARCHITECTURE, ("softmax", "margin"), boundary_loss=boundary_loss)
    if region_encoder is not None and encoder is None:
        raise ValueError(
            f"{ARCHITECTURE}: region_encoder is set but encoder is null. Set both for separate "
            "encoders, or encoder alone for a shared one."
        )
    head = partial(
        AnchorRegionHead,
        region_width=region_encoder.output_width if region_encoder else None,
        hidden_width=hidden_width,
        conv_window=conv_window,
        n_slots=n_slots,
        distance_bias=distance_bias,
        max_length=max_length,
        alpha=alpha,
        margin=margin if boundary_loss == "margin" else None,
    )
    return build_model(
        ARCHITECTURE,
        tok2vec=tok2vec,
        encoders=[e for e in (encoder, region_encoder) if e is not None],
        head=head,
        n_members=n_members,
        swap_rate=swap_rate,
        adversarial=adversarial,
        window=window,
        learn_rate_scale=learn_rate_scale,
    )


@Language.factory(
    "anchor_region",
    assigns=["doc.spans"],
    default_config={
        **DEFAULT_CONFIG,
        "model": {
            "@architectures": ARCHITECTURE,
            "tok2vec": DEFAULT_TOK2VEC,
            "encoder": DEFAULT_ENCODER,
        },
    },
    default_score_weights=DEFAULT_SCORE_WEIGHTS,
)
def make_anchor_region(
    nlp: Language,
    name: str,
    model: Model,
    spans_key: str,
    threshold: float,
    temperature: float,
    scorer: Callable | None,
    annotate_ents: str | None,
    label_thresholds: dict[str, float] | None,
    one_label_per_span: bool,
    overwrite: bool | None,
) -> NestedMentions:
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
        decoding=AnchorDecoding,
    )
