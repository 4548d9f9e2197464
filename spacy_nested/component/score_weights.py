"""Makes `spacy train` choose its best model by a component's own span key."""

from spacy.language import Language

DEFAULT_SCORE_WEIGHTS = {
    "spans_nested_f": 1.0,
    "spans_nested_p": 0.0,
    "spans_nested_r": 0.0,
    "spans_nested_per_type": None,
}


def weigh_own_scores(nlp: Language, spans_key: str) -> None:
    """Give the scores of `spans_key` the default weights, unless the config weighs them already.

    A factory's default weights cannot follow `spans_key`, so they name the key "nested". They are
    switched off if no component writes that key.
    """
    weights = nlp.config["training"]["score_weights"]
    own = {name.replace("nested", spans_key): w for name, w in DEFAULT_SCORE_WEIGHTS.items()}
    if own.keys() & weights.keys():
        return
    weights.update(own)
    keys = [nlp.get_pipe_config(name).get("spans_key") for name in nlp.component_names]
    if "nested" not in keys:
        weights.update(dict.fromkeys(DEFAULT_SCORE_WEIGHTS))
