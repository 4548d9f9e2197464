"""A component that knows nothing of this package, and writes the spans that it is told to."""

import math

import spacy
from spacy.language import Language
from spacy.tokens import SpanGroup

from spacy_nested.analysis.evaluation import make_report
from spacy_nested.analysis.predictions import keep_outermost, predict

from ..helpers import make_examples, parse


@Language.factory("canned", default_config={"spans_key": "nested", "threshold": None})
class Canned:
    """`outputs` has each text's (start, end, label, score). A score may be None."""

    def __init__(self, nlp, name, spans_key, threshold):
        self.cfg = {"spans_key": spans_key, "threshold": threshold}
        self.outputs = {}
        self.attrs = {}  # for each name of an attribute, its value by the text of a mention

    def __call__(self, doc):
        least = self.cfg["threshold"] or 0
        kept = [row for row in self.outputs[doc.text] if row[3] is None or row[3] >= least]
        scores = [math.nan if row[3] is None else row[3] for row in kept]
        texts = [doc.text[start:end] for start, end, *_ in kept]
        attrs = {name: list(map(values.get, texts)) for name, values in self.attrs.items()}
        doc.spans[self.cfg["spans_key"]] = SpanGroup(
            doc,
            spans=[doc.char_span(*row[:3]) for row in kept],
            attrs={"scores": scores, **attrs},
        )
        return doc


def canned(markups, **config):
    """A label may carry a score, as in "[PER:0.8 Anna]"."""
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("canned", config=config)
    for text, spans in map(parse, markups):
        rows = [(start, end, *label.partition(":")[::2]) for start, end, label in spans]
        pipe.outputs[text] = [(*row[:3], float(row[3]) if row[3] else None) for row in rows]
    return nlp


def evaluate_pipeline(nlp, examples, spans_key="nested", *, outermost=False, n_worst=0):
    predictions = predict(nlp, examples, spans_key)
    return make_report(keep_outermost(predictions) if outermost else predictions, n_worst=n_worst)


def report_on(gold, predicted, n_worst=0):
    nlp = canned(predicted)
    return evaluate_pipeline(nlp, make_examples(nlp, gold), "nested", n_worst=n_worst)
