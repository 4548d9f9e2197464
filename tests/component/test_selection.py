"""One label for a name within a Doc."""

import pytest
import spacy

from spacy_nested.component.selection import Selection, place_in_docs
from spacy_nested.model.predictions import MentionArrays
from spacy_nested.spans.mentions import Mention
from spacy_nested.spans.text.segments import Segments
from spacy_nested.spans.text.sentences import find_sentences
from spacy_nested.spans.text.tokens import TokenTable

SELECTION = Selection(
    labels=["PER", "ORG"],
    subtype_labels=[[], ["ORG"]],
    threshold=0.4,
    label_thresholds={},
    temperature=1.0,
    one_label_per_span=False,
    follow_abbreviations=False,
)
PER, ORG, COMPANY = 0, 1, 1


def name(token, label, score, kind=0):
    return Mention(token, token + 1, label, score, None, kind, label, token, token + 1)


def agreed(*by_doc):
    tokens = TokenTable(list(spacy.blank("en").pipe(["Zorv Zorv Zorv Ann"] * len(by_doc))))
    segments = Segments.of(find_sentences(tokens), 256)
    placed = place_in_docs(MentionArrays.from_lists(by_doc), segments, tokens, SELECTION)
    return [[(m.label, m.subtype) for m in mentions] for mentions in placed]


@pytest.mark.parametrize(
    ("last", "result"),
    [
        (name(2, PER, 0.6), (ORG, COMPANY)),
        (name(2, PER, 0.95), (PER, None)),  # The evidence is strong.
        (name(2, PER, 0.6, kind=1), (PER, None)),  # It is no name.
        (name(3, PER, 0.6), (PER, None)),  # It is another name.
    ],
)
def test_a_doubtful_name_takes_the_label_that_it_has_elsewhere(last, result):
    assert agreed([name(0, ORG, 0.5), name(1, ORG, 0.7), last]) == [[(ORG, COMPANY)] * 2 + [result]]


def test_other_docs_have_no_vote_and_no_mention_is_doubled():
    docs = [name(0, ORG, 0.7), name(1, ORG, 0.45), name(1, PER, 0.5)], [name(0, PER, 0.5)]
    assert agreed(*docs) == [[(ORG, COMPANY)] * 2, [(PER, None)]]
