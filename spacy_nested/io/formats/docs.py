"""Makes a Doc of a record, with its tokens, sentences and span group."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import nan
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.tokens import Doc, Span, SpanGroup
from spacy.vocab import Vocab

from ...spans.coverage import Coverage
from ...spans.offsets import trim
from ...spans.text.tokenizer import tokenize
from .cleaning import clean_mentions, find_coverage
from .options import DocOptions
from .record import Annotation, Record, Word

SPANS_KEY = "nested"
UNREACHABLE = "Mentions with an edge inside a token, which your tokenizer cannot reach at run time"
UNANNOTATED = "Documents not annotated, which will give no loss and no score"


def make_doc(nlp: Language, record: Record, options: DocOptions, spans_key: str = SPANS_KEY) -> Doc:
    """Make the record's Doc. It has the source's own tokens if there are any, and else `nlp`'s."""
    text = record.text
    tokens = [Word(t.idx, t.idx + len(t)) for t in tokenize(nlp, text) if not t.is_space]
    words, sentence_starts = record.words, record.sentence_starts
    if record.doc is not None:
        words = [Word(*trim(text, t.idx, t.idx + len(t))) for t in record.doc if t.text.strip()]
    elif words is None and options.pretokenized:
        words = [Word(*match.span()) for match in re.finditer(r"\S+", text)]
        sentence_starts = sentence_starts or [m.start() for m in re.finditer(r"\S.*", text)]
    words = tokens if words is None else words

    mentions = clean_mentions(record, _edges(words), options)
    reachable = set(_edges(tokens))
    record.notes[UNREACHABLE] += len([m for m in mentions if not {m.start, m.end} <= reachable])
    doc = record.doc or _build(nlp.vocab, text, words, sentence_starts, mentions)
    if record.mentions is None:
        record.notes[UNANNOTATED] += 1
        doc.spans.pop(spans_key, None)
    else:
        coverage = find_coverage(record, options)
        doc.spans[spans_key] = _make_group(doc, spans_key, mentions, coverage)
        _count_coverage(record, mentions, Coverage.of(doc.spans[spans_key]))
    doc.user_data["id"] = record.id
    return doc


def _make_group(
    doc: Doc, name: str, mentions: Sequence[Annotation], coverage: Coverage
) -> SpanGroup:
    """Make the span group. An attribute is written only if some mention has a value for it."""
    starts = [token.idx for token in doc]
    attrs: dict[str, Any] = coverage.as_attrs()
    if any(m.kind for m in mentions):
        attrs["kinds"] = [m.kind for m in mentions]
    if any(m.score is not None for m in mentions):
        attrs["scores"] = [nan if m.score is None else m.score for m in mentions]
    if any(m.weight is not None for m in mentions):
        attrs["weights"] = [1.0 if m.weight is None else m.weight for m in mentions]
    if any(m.anchor for m in mentions):
        attrs["anchors"] = [m.anchor and bisect_right(starts, m.anchor[0]) - 1 for m in mentions]
    spans = [
        Span(doc, bisect_right(starts, m.start) - 1, bisect_left(starts, m.end), m.label)
        for m in mentions
    ]
    return SpanGroup(doc, name=name, attrs=attrs, spans=spans)


def _count_coverage(record: Record, mentions: Sequence[Annotation], coverage: Coverage) -> None:
    if not coverage.is_complete:
        outside = [m for m in mentions if not coverage.covers(m.start, m.end, m.label)]
        record.notes["Documents marked as annotated only for some labels or ranges"] += 1
        record.notes["Mentions outside the annotated labels or ranges"] += len(outside)


def _edges(extents: Iterable[Word | Annotation]) -> list[int]:
    return [edge for extent in extents for edge in (extent.start, extent.end)]


def _build(
    vocab: Vocab,
    text: str,
    words: Sequence[Word],
    sentence_starts: Sequence[int] | None,
    mentions: Sequence[Annotation],
) -> Doc:
    """Make a Doc with exactly this text. The parts of a word that is split share its tags."""
    edges = {0, len(text), *_edges(words), *_edges(mentions), *(sentence_starts or ())}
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
