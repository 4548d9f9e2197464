"""Records to Docs, keeping every mention."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc

from ..annotations.offsets import CharSpan, trim
from .record import Record


def make_doc(
    nlp: Language, record: Record, *, spans_key: str, pretokenized: bool
) -> tuple[Doc, Counter[str]]:
    """The Doc, and how many mentions were changed or dropped, by cause.

    Pretokenized text has white space between tokens, and a sentence on each line.
    """
    text = record.text
    changes = Counter(record.changes)
    spans = _clean(record, changes)
    if pretokenized:
        tokens = [match.span() for match in re.finditer(r"\S+", text)]
    else:
        tokens = [(t.idx, t.idx + len(t)) for t in nlp.tokenizer(text) if not t.is_space]
    edges = {edge for token in tokens for edge in token}
    for span in spans:
        if not edges.issuperset(span[:2]):
            changes["inside a token, which was split (your tokenizer cannot reach these)"] += 1

    doc = _build(nlp, text, edges.union(*(span[:2] for span in spans)), pretokenized)
    doc.spans[spans_key] = [doc.char_span(*span) for span in spans]  # type: ignore[misc]
    doc.user_data["id"] = record.id
    return doc, changes


def _clean(record: Record, changes: Counter[str]) -> list[CharSpan]:
    spans: set[CharSpan] = set()
    for given in record.spans:
        span = CharSpan(*trim(record.text, given.start, given.end), given.label)
        if span.start >= span.end:
            changes["only white space, dropped"] += 1
        elif span in spans:
            changes["repeated, kept once"] += 1
        else:
            if span != given:
                changes["edged with white space, trimmed"] += 1
            spans.add(span)
    return sorted(spans, key=lambda span: (span.start, -span.end, span.label))


def _build(nlp: Language, text: str, edges: Iterable[int], line_per_sentence: bool) -> Doc:
    """A Doc with exactly this text and a token boundary at each edge."""
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted({0, *edges, len(text)})):
        piece = text[start:end]
        if words and piece.isspace() and piece[0] == " ":
            spaces[-1], piece = True, piece[1:]
        if piece:
            words.append(piece)
            spaces.append(False)
    starts: list[bool | int | None] | None = None
    if line_per_sentence and words:
        starts = [True, *("\n" in word and i > 0 for i, word in enumerate(words[:-1]))]
    return Doc(nlp.vocab, words=words, spaces=spaces, sent_starts=starts)
