"""Builds records from sources that give words instead of a text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from ....spans.text.tokenizer import UNSPACED
from ...errors import FormatError
from ...files import File
from ..record import Annotation, Extent, Record, Word

# A longer file without document marks is taken for a collection of sentences.
MAX_DOCUMENT_WORDS = 10_000

_UNSPACED_PAIR = re.compile(f"[{UNSPACED}\u3001-\u3011\uff01-\uff1f]{{2}}")


@dataclass
class Sentence:
    """One tokenized sentence. Its mentions' offsets are token indices."""

    place: str
    words: Sequence[str]
    tags: Sequence[str] | None = None
    document: str | None = None
    annotated: bool = True
    unspaced: Collection[int] = ()  # the words that no space follows
    mentions: list[Annotation] = field(default_factory=list)
    changed: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        if self.tags is not None and len(self.tags) != len(self.words):
            raise FormatError(
                f"{self.place}: there are {len(self.words)} words but {len(self.tags)} "
                "part-of-speech tags. Give one for each word."
            )

    def add(self, place: str, label: str, pieces: list[Extent], kind: str | None = None) -> None:
        """Add a mention, or raise an error if its offsets do not fit the sentence."""
        for start, end in pieces:
            if not 0 <= start < end <= len(self.words):
                raise FormatError(
                    f"{place}: a mention from word {start} to before word {end} does not fit a "
                    f"sentence of {len(self.words)} words, counted from 0. Correct its offsets."
                )
        self.mentions.append(Annotation(label, pieces, kind))


def group_sentences(
    file: File, sentences: Iterable[Sentence], *, alone: bool, id_: str | None = None
) -> Iterator[Record]:
    """Make a record of each run of sentences that have the same `document`.

    Without such marks, a short file among several is a document, and otherwise each sentence is.
    """
    sentences, file_id = list(sentences), id_ or file.id
    n_words = sum(len(sentence.words) for sentence in sentences)
    if not alone and n_words <= MAX_DOCUMENT_WORDS and not any(s.document for s in sentences):
        for sentence in sentences:
            sentence.document = file_id
    named = ((s.document or f"{file_id}:{i}", s) for i, s in enumerate(sentences, start=1))
    for (name, _), group in groupby(named, key=lambda pair: (pair[0], pair[1].annotated)):
        yield join_sentences(name, [sentence for _, sentence in group])


def join_sentences(id_: str, sentences: Sequence[Sentence]) -> Record:
    """Join the words into one record, with spaces except in scripts that use none."""
    parts: list[str] = []
    words: list[Word] = []
    mentions: list[Annotation] = []
    record = Record(id_, sentences[0].place, "", mentions if sentences[0].annotated else None)
    record.words, record.sentence_starts, length = words, [], 0
    for sentence in sentences:
        first = len(words)
        tags = sentence.tags or [""] * len(sentence.words)
        for i, (word, tag) in enumerate(zip(sentence.words, tags, strict=True)):
            is_attached = i - 1 in sentence.unspaced or not parts
            if not is_attached and not _UNSPACED_PAIR.fullmatch(parts[-1][-1:] + word[:1]):
                parts.append(" ")
                length += 1
            parts.append(word)
            words.append(Word(length, length := length + len(word), tag, pos=tag))
        if sentence.words:
            record.sentence_starts.append(words[first].start)
        mentions += [
            m._replace(
                pieces=[(words[first + s].start, words[first + e - 1].end) for s, e in m.pieces]
            )
            for m in sentence.mentions
        ]
        record.changed.update(sentence.changed)
        record.notes.update(sentence.notes)
    record.text = "".join(parts)
    return record
