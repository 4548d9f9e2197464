"""Records to Docs. Whatever happens to a mention on the way is counted on its record."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import accumulate, pairwise

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..annotations.offsets import CharSpan, trim
from .labels import LabelMap
from .record import MAX_DEPTH, Record, Word, cover, too_deep

SPANS_KEY = "nested"
UNREACHABLE = (
    "mentions have an edge inside a token, so your tokenizer cannot reach them at run time"
)


class Discontinuous(StrEnum):
    SPAN = "span"
    PIECES = "pieces"
    DROP = "drop"


class Misaligned(StrEnum):
    SPLIT = "split"
    EXPAND = "expand"
    DROP = "drop"


@dataclass(frozen=True, kw_only=True)
class DocOptions:
    labels: LabelMap = field(default_factory=LabelMap)
    discontinuous: Discontinuous = Discontinuous.SPAN
    misaligned: Misaligned = Misaligned.SPLIT
    pretokenized: bool = False  # white space lies between tokens, and a sentence on each line


def make_doc(nlp: Language, record: Record, options: DocOptions) -> Doc:
    text = record.text
    spans = list(_clean(record, _flatten(record, options)))
    tokens = [Word(t.idx, t.idx + len(t)) for t in nlp.tokenizer(text) if not t.is_space]
    words, sentence_starts = record.words, record.sentence_starts
    if record.doc is not None:
        words = [Word(*trim(text, t.idx, t.idx + len(t))) for t in record.doc if t.text.strip()]
    elif words is None and options.pretokenized:
        words = [Word(*match.span()) for match in re.finditer(r"\S+", text)]
        sentence_starts = sentence_starts or [m.start() for m in re.finditer(r"\S.*", text)]
    words = tokens if words is None else words

    spans = _distinct(record, _align(record, spans, _edges(words), options.misaligned))
    reachable = set(_edges(tokens))
    record.notes[UNREACHABLE] += sum(not reachable.issuperset(span[:2]) for span in spans)
    doc = record.doc or _build(nlp.vocab, text, words, sentence_starts, spans)
    if record.mentions is None:
        record.notes["documents were not annotated, so they will give no loss and no score"] += 1
        doc.spans.pop(SPANS_KEY, None)
    else:
        starts = [token.idx for token in doc]
        doc.spans[SPANS_KEY] = [
            Span(doc, bisect_right(starts, start) - 1, bisect_left(starts, end), label)
            for start, end, label in spans
        ]
    doc.user_data["id"] = record.id
    return doc


def _flatten(record: Record, options: DocOptions) -> list[CharSpan]:
    spans = []
    for given, pieces in record.mentions or ():
        label = options.labels.apply(given)
        if not label:
            record.dropped["had a label not in --labels" if given else "had no label"] += 1
            continue
        record.changed["were renamed by --labels"] += label != given
        if len(pieces) > 1 and options.discontinuous == Discontinuous.DROP:
            record.dropped["were discontinuous (--discontinuous drop)"] += 1
            continue
        if len(pieces) > 1 and options.discontinuous == Discontinuous.PIECES:
            record.changed["were discontinuous, and became a mention for each piece"] += 1
            record.notes["more mentions came of those pieces"] += len(pieces) - 1
        elif len(pieces) > 1:
            record.changed["were discontinuous, and grew to span their gaps (--discontinuous)"] += 1
            pieces = [cover(pieces)]
        spans += [CharSpan(start, end, label) for start, end in pieces]
    steps = sorted(s for start, end, _ in set(spans) for s in ((start, 1), (end, -1)))
    if max(accumulate(step for _, step in steps), default=0) > MAX_DEPTH:
        raise too_deep(record.place)
    return spans


def _clean(record: Record, spans: Iterable[CharSpan]) -> Iterator[CharSpan]:
    for given in _distinct(record, spans):
        span = CharSpan(*trim(record.text, given.start, given.end), given.label)
        if span.start >= span.end:
            record.dropped["were empty or only white space"] += 1
        else:
            record.changed["had white space at an edge, which was trimmed"] += span != given
            yield span


def _align(
    record: Record, spans: Iterable[CharSpan], edges: Sequence[int], rule: Misaligned
) -> Iterator[CharSpan]:
    edges = sorted({0, *edges, len(record.text)})
    for span in spans:
        start, end = edges[bisect_right(edges, span.start) - 1], edges[bisect_left(edges, span.end)]
        if (start, end) == span[:2]:
            yield span
        elif rule == Misaligned.SPLIT:
            record.changed["had an edge inside a token, which was split (--misaligned)"] += 1
            yield span
        elif rule == Misaligned.EXPAND:
            record.changed["had an edge inside a token, and grew to whole tokens"] += 1
            yield CharSpan(start, end, span.label)
        else:
            record.dropped["had an edge inside a token (--misaligned drop)"] += 1


def _distinct(record: Record, spans: Iterable[CharSpan]) -> list[CharSpan]:
    spans = list(spans)
    distinct = sorted(set(spans), key=lambda span: (span.start, -span.end, span.label))
    record.dropped["repeated another mention"] += len(spans) - len(distinct)
    return distinct


def _edges(extents: Iterable[Word | CharSpan]) -> list[int]:
    return [edge for extent in extents for edge in (extent.start, extent.end)]


def _build(
    vocab: Vocab,
    text: str,
    words: Sequence[Word],
    sentence_starts: Sequence[int] | None,
    spans: Sequence[CharSpan],
) -> Doc:
    """A Doc with exactly this text. The parts of a word that is split share its tags."""
    edges = {0, len(text), *_edges(words), *_edges(spans), *(sentence_starts or ())}
    pieces: list[str] = []
    spaces: list[bool] = []
    starts: list[int] = []
    for start, end in pairwise(sorted(edges)):
        if pieces and not spaces[-1] and text[start] == " " and text[start:end].isspace():
            spaces[-1], start = True, start + 1
        if start < end:
            pieces.append(text[start:end])
            spaces.append(False)
            starts.append(start)

    marks: list[bool | int | None] | None = None
    if sentence_starts and pieces:
        visible = [i for i, piece in enumerate(pieces) if not piece.isspace()]
        firsts = [starts[i] for i in visible]
        later = {bisect_left(firsts, start) for start in sentence_starts} - {0, len(firsts)}
        marked = {0, *(visible[i] for i in later)}
        marks = [i in marked for i in range(len(pieces))]
    tags = pos = None
    if any(word.tag or word.pos for word in words):
        word_starts = [word.start for word in words]
        owners = [words[bisect_right(word_starts, start) - 1] for start in starts]
        tags = [owner.tag for owner in owners]
        pos = [owner.pos if owner.pos in UNIVERSAL_TAGS else "" for owner in owners]
    return Doc(vocab, words=pieces, spaces=spaces, sent_starts=marks, tags=tags, pos=pos)
