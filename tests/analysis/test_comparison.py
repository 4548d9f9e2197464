import pytest

from spacy_nested.analysis.confidence import compare
from spacy_nested.analysis.evaluation import make_report
from spacy_nested.analysis.predictions import predict
from spacy_nested.reports.tables import make_tables, summarize

from ..helpers import make_examples
from .canned import canned, report_on


def evaluate(gold, predicted):
    nlp = canned(predicted)
    return predict(nlp, make_examples(nlp, gold), "nested")


def test_pairing_shows_a_small_steady_gain_that_separate_intervals_hide():
    gold = [f"{i} " + "[A a] " * 9 + "[B b]" for i in range(20)]
    rest = [f"{i} " + ("[A a] " if i % 2 else "a ") * 9 for i in range(20)]
    new, old = (evaluate(gold, [text + last for text in rest]) for last in ("[B b]", "b"))
    own, other, comparison = (
        make_report(new),
        make_report(old),
        compare(new.documents, old.documents),
    )
    assert own["interval"]["f"][0] < other["interval"]["f"][1]
    assert 0 < comparison["interval"][0] < comparison["difference"] < comparison["interval"][1]
    assert comparison["difference"] == pytest.approx(own["f"] - other["f"])
    assert comparison["by_label"]["A"]["interval"] == [0, 0]
    assert comparison["by_label"]["B"] == {
        "f": 1,
        "other_f": 0,
        "difference": 1,
        "interval": [1, 1],
    }
    assert [change["change"] for change in comparison["changes"]] == ["gained"] * 20

    for pair, verdict in [
        ((new, old), "this pipeline is better"),
        ((old, new), "the other pipeline is better"),
        ((new, new), "do not show which is better"),
    ]:
        against = {"pipeline": "other", **compare(*(side.documents for side in pair))}
        assert verdict in " ".join(summarize({**own, "against": against}))


def test_one_document_gives_no_interval():
    cases = evaluate(["[A a]"], ["[A a]"]).documents
    assert compare(cases, cases)["interval"] is None


def test_confusions_are_a_matrix_for_few_labels_and_a_list_for_many():
    def rows(gold, predicted):
        tables = {table.title: table for table in make_tables(report_on([gold], [predicted]))}
        return tables["Confusion of labels"].rows

    assert rows("[A a] [A b] [B c d] [B e] f", "[A a] [B b] [B c] d e [A f]") == [
        ("A", 1, 1, ".", "."),
        ("B", ".", ".", 1, 1),
        ("(spurious)", 1, ".", "", ""),
    ]
    many = rows(" ".join(f"[{label} x]" for label in "ABCDEFGHIJK"), " ".join(["[A x]"] * 11))
    assert many[:2] == [("A", 1, 0, 0, 0, ""), ("B", 0, 0, 0, 0, "A 1")]
