import pytest
import spacy

from spacy_nested.analysis import cross_validation
from spacy_nested.analysis.cross_validation import cross_validate
from spacy_nested.analysis.documents import make_documents

from ..helpers import gold_doc

NLP = spacy.blank("en")
NAMES = ["Annabel", "Bernard", "Clarissa", "Dorothy", "Edmund", "Francis"]


@pytest.fixture(autouse=True)
def train_a_parrot(monkeypatch):
    """Replaces training with a ruler that labels the names it saw SEEN, and the others NEW."""

    def train(docs, _, output, *, spans_key, **options):
        seen = {span.text for doc in docs for span in doc.spans[spans_key]}
        nlp = spacy.blank("xx")
        patterns = [{"label": "SEEN" if n in seen else "NEW", "pattern": n} for n in NAMES]
        nlp.add_pipe("span_ruler").add_patterns(patterns)
        nlp.to_disk(output)
        return output

    monkeypatch.setattr(cross_validation, "train_pipeline", train)


@pytest.mark.parametrize("n_sentences", [1, 6], ids=["many documents", "one document"])
def test_each_mention_is_predicted_once_by_a_model_that_never_saw_its_text(n_sentences):
    sentences = [f"Then [A {name}] arrived home. " for name in NAMES]
    markups = ["".join(sentences[i : i + n_sentences]) for i in range(0, 6, n_sentences)]
    docs = [gold_doc(NLP, markup) for markup in (*markups, markups[0], "")]
    documents = make_documents(docs, "nested")
    cross_validate(documents, "nested", n_folds=3, log=lambda _: None)
    for doc, document in zip(docs, documents, strict=True):
        expected = [(span.start_char, span.end_char, "NEW") for span in doc.spans["nested"]]
        assert sorted(document.candidates) == expected


def test_too_little_data_is_explained():
    with pytest.raises(ValueError, match=r"Too few sentences .* --model"):
        cross_validate(make_documents([gold_doc(NLP, "[A Annabel] arrived.")], "nested"), "nested")
