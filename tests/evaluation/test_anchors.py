import pytest

import spacy_nested
from spacy_nested.evaluation.report import evaluate_pipeline

from ..helpers import TEXTS, make_examples, network, snapshot
from .canned import Canned, canned


def test_an_anchor_counts_in_a_bag_of_its_type(monkeypatch):
    gold = "[P the mayor of [G Lyon]] saw [O [G Boston]\n[P Celtics]] and [P me]"
    anchors = "[P the] [P mayor] of [P Lyon] saw [O Boston]\n[P Celtics] [G and] me"
    nlp, detector = canned([gold]), canned([anchors]).get_pipe("canned")
    nlp.get_pipe("canned").cfg["anchors_only"] = False
    call = Canned.__call__
    monkeypatch.setattr(
        Canned, "__call__", lambda s, doc: call(detector if s.cfg["anchors_only"] else s, doc)
    )
    report = evaluate_pipeline(nlp, make_examples(nlp, [gold]), "nested")
    # "Lyon" is inside a P, but not in its bag. The covered O has the bag of a second slot.
    assert (report["f"], report["anchors"]["p"], report["anchors"]["r"]) == (1, 4 / 6, 3 / 6)
    assert report["anchors"]["words"] == {
        "G": {"and": 1},
        "O": {"Boston": 1},
        "P": {"Celtics": 1, "Lyon": 1, "mayor": 1, "the": 1},
    }
    assert report["anchors"]["other_words"] == {"me": 1, "of": 1}


@pytest.mark.slow
def test_the_component_gives_every_anchor_that_its_detector_finds():
    nlp = spacy_nested.load_starter()
    pipe, doc = nlp.get_pipe("anchor_region"), nlp(TEXTS[3])
    before = snapshot(doc)
    assert evaluate_pipeline(nlp, make_examples(nlp), "nested")["anchors"]["r"] > 0
    assert snapshot(nlp(TEXTS[3])) == before

    outputs = []
    detector = network(nlp, "anchor_region").head.detector
    detector.register_forward_hook(lambda _, __, output: outputs.append(output.exp()))
    pipe.cfg.update(anchors_only=True, temperature=1.0)  # so the scores are the detector's own
    doc = nlp(TEXTS[3])
    expected = {}
    for i, slots in enumerate(outputs[0][1:].permute(2, 1, 0).tolist()):
        for probs in sorted(slots, key=max):
            if max(probs) >= pipe.cfg["threshold"]:
                expected[i, i + 1, pipe.labels[probs.index(max(probs))]] = max(probs)
    spans, scores, _ = snapshot(doc)
    assert expected
    assert dict(zip(map(tuple, spans), scores, strict=True)) == pytest.approx(expected, abs=1e-3)
