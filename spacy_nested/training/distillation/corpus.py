"""The student's training corpus: an endless mixture of the teacher's labels and gold data."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from random import Random
from typing import TypeVar

from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.training import Example
from spacy.util import registry

from ...component.errors import require_one_of, require_share
from ...io.corpus_reader import make_corpus, unescape_path
from .distortions import DISTORTIONS, hyphenated
from .passages import SPANS_KEY, Passage, parse_passage, read_passages

STUDENT_CORPUS = "spacy_nested.StudentCorpus.v1"
# Gold documents are cut into passages of about this many tokens.
_GOLD_LENGTH = 80
# This share of the examples gets sentences from spaCy's sentencizer, so that the student can
# follow a component that sets them.
_SENTENCIZED_SHARE = 0.05
# How often each distortion is chosen, relative to the others. The model reads no white space, so
# wrapping changes only the guessed sentences.
_DISTORTION_WEIGHTS = {"lower case": 4, "capitals": 3, "wrapped": 1, "hyphenated": 5}
# A student sees narrower lines than a page has, so that it meets enough broken words.
_DISTORTIONS: dict[str, Callable[[Passage, Random], Passage]] = {
    **DISTORTIONS,
    "hyphenated": partial(hyphenated, line_widths=(8, 40)),
}

T = TypeVar("T")


@registry.readers(STUDENT_CORPUS)
def make_student_corpus(
    labels: Path,
    gold: Path | None = None,
    gold_share: float = 0.15,
    distortion_rate: float = 0.13,
    confidence: str = "weights",
    threshold: float = 0.4,
    n_held_out: int = 0,
    seed: int = 0,
) -> Callable[[Language], Iterator[Example]]:
    """Make the reader of a student's corpus. docs/distillation.md describes the settings."""
    require_share(STUDENT_CORPUS, gold_share=gold_share, distortion_rate=distortion_rate)
    require_one_of(STUDENT_CORPUS, ("weights", "unknown", "ignored"), confidence=confidence)
    return _StudentCorpus(
        unescape_path(labels),
        gold,
        gold_share,
        distortion_rate,
        confidence,
        threshold,
        n_held_out,
        seed,
    )


def distort(passage: Passage, random: Random) -> Passage:
    names, weights = zip(*_DISTORTION_WEIGHTS.items(), strict=True)
    return _DISTORTIONS[random.choices(names, weights)[0]](passage, random)


@dataclass
class _StudentCorpus:
    labels: Path
    gold: Path | None
    gold_share: float
    distortion_rate: float
    confidence: str
    threshold: float
    n_held_out: int
    seed: int

    def __call__(self, nlp: Language) -> Iterator[Example]:
        random, sentencizer = Random(self.seed), Sentencizer()
        for passage in self._mix(nlp, random):
            if random.random() < self.distortion_rate:
                passage = distort(passage, random)
            doc = passage.to_doc(nlp)
            if random.random() < _SENTENCIZED_SHARE:
                sentencizer(doc)
            yield Example(doc, doc)

    def read_once(self, nlp: Language) -> Iterator[Passage]:
        """Yield each passage that the student learns from, undistorted."""
        yield from map(self._weigh, islice(read_passages(self.labels), self.n_held_out, None))
        yield from self._read_gold(nlp)

    def _read_gold(self, nlp: Language) -> list[Passage]:
        pieces = make_corpus(self.gold, max_length=_GOLD_LENGTH)(nlp) if self.gold else ()
        return [Passage.of_gold(piece.reference, SPANS_KEY) for piece in pieces]

    def _mix(self, nlp: Language, random: Random) -> Iterator[Passage]:
        """Yield passages for ever, with gold ones making up their share of the characters."""
        gold = self._read_gold(nlp)
        with self.labels.open("rb") as stream:
            positions = [0, *accumulate(map(len, stream))][self.n_held_out : -1]
            golds, places = _shuffled_for_ever(gold, random), _shuffled_for_ever(positions, random)
            n_gold = n_all = 0
            while True:
                if gold and n_gold < self.gold_share * (n_all + 1):
                    passage = next(golds)
                    n_gold += len(passage.text)
                else:
                    stream.seek(next(places))
                    passage = self._weigh(parse_passage(stream.readline()))
                n_all += len(passage.text)
                yield passage

    def _weigh(self, passage: Passage) -> Passage:
        """Turn the teacher's scores into what the setting `confidence` asks for."""
        if self.confidence == "weights":
            return passage
        sure, doubtful = [], []
        for mark in passage.marks:
            if mark.score is None or mark.score >= self.threshold:
                sure.append(mark._replace(score=None))
            elif self.confidence == "unknown":
                doubtful.append((mark.start, mark.end))
        return passage._replace(marks=sure).with_unknown(doubtful)


def _shuffled_for_ever(items: Sequence[T], random: Random) -> Iterator[T]:
    while items:
        yield from random.sample(items, len(items))
