"""Turns the mentions that were found in segments into each Doc's mentions and flat entities."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy
from spacy.tokens import Doc, Span

from ..model.predictions import MISSING, MentionArrays, soften
from ..spans.mentions import KINDS, Mention
from ..spans.text.segments import Segments
from ..spans.text.tokens import Indices, TokenTable
from .abbreviations import LOWEST_CANDIDATE, follow_abbreviations

FLAT_VIEWS = ("outermost", "innermost", "names")
_NAME = KINDS.index("name")
# A name that scores this much keeps its label, whatever the same name has elsewhere in the Doc.
_STRONG_EVIDENCE = 0.8


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The settings that choose among the decoded mentions, and calibrate their scores.

    subtype_labels: For each subtype, the labels with which training has seen it.
    """

    labels: Sequence[str]
    subtype_labels: Sequence[Collection[str]]
    threshold: float
    label_thresholds: Mapping[str, float]
    temperature: float
    one_label_per_span: bool
    follow_abbreviations: bool

    @property
    def raw_thresholds(self) -> list[float]:
        """Each label's threshold, on the scale of the network's own scores."""
        thresholds = (self.label_thresholds.get(label, self.threshold) for label in self.labels)
        return [soften(threshold, 1 / self.temperature) for threshold in thresholds]

    @property
    def lowest_raw_score(self) -> float:
        """The score down to which the network has to decode."""
        return min(*self.raw_thresholds, LOWEST_CANDIDATE if self.follow_abbreviations else 1.0)

    def apply(self, found: MentionArrays, tokens: TokenTable) -> MentionArrays:
        if self.follow_abbreviations:
            found = follow_abbreviations(found, tokens)
        if self.label_thresholds or self.follow_abbreviations:
            found = found.select(found.scores >= numpy.array(self.raw_thresholds)[found.labels])
        if self.one_label_per_span:
            found = found.deduplicate(found.ends, found.starts, found.owners)
        return found._replace(scores=soften(found.scores, self.temperature))

    def drop_unfit_subtypes(self, found: MentionArrays) -> MentionArrays:
        """Take away each subtype that does not go with its mention's label."""
        if not self.subtype_labels:
            return found
        fits = numpy.array([[x in some for x in self.labels] for some in self.subtype_labels])
        subtypes = numpy.where(fits[found.subtypes, found.labels], found.subtypes, MISSING)
        return found._replace(subtypes=subtypes)


def place_in_docs(
    found: MentionArrays, segments: Segments, tokens: TokenTable, selection: Selection
) -> Sequence[Sequence[Mention]]:
    """Give each Doc's mentions in its own offsets: by start, then longest first, then label."""
    found = found.select(segments.owns(found.owners, found.starts, found.ends))
    firsts, words = segments.firsts[found.owners], segments.words
    docs = tokens.doc_of(words[firsts])
    zeros = tokens.doc_starts[docs]

    def place(offsets: Indices, *, is_end: bool = False) -> Indices:
        in_doc = words[firsts + numpy.maximum(offsets - is_end, 0)] + is_end - zeros
        return numpy.where(offsets == MISSING, MISSING, in_doc)

    found = found._replace(
        owners=docs,
        starts=place(found.starts),
        ends=place(found.ends, is_end=True),
        anchors=place(found.anchors),
        head_starts=place(found.head_starts),
        head_ends=place(found.head_ends, is_end=True),
    )
    found = selection.apply(found, tokens)
    found = selection.drop_unfit_subtypes(_agree_on_names(found, tokens, selection))
    alphabetical = sorted(selection.labels)
    ranks = numpy.array([alphabetical.index(label) for label in selection.labels])
    order = numpy.lexsort((ranks[found.labels], -found.ends, found.starts))
    return found.select(order).to_lists(len(tokens.docs))


def _agree_on_names(
    found: MentionArrays, tokens: TokenTable, selection: Selection
) -> MentionArrays:
    """Give each doubtful name the label that the same name has most in its Doc, by summed score.

    Two names are the same if their heads have the same length, first word and last word. A name
    that changes its label takes the subtype of the most confident one that had that label.
    """
    (rows,) = ((found.kinds == _NAME) & (found.head_starts != MISSING)).nonzero()
    if len(rows) < 2:
        return found
    names = found.select(rows)
    zeros, words = tokens.doc_starts[names.owners], tokens.word_of_token
    edges = words[zeros + names.head_starts], words[zeros + names.head_ends - 1]
    keys = numpy.stack([names.owners, names.head_ends - names.head_starts, *edges])
    order = numpy.lexsort(keys)
    groups = numpy.zeros(len(rows), dtype=numpy.int64)
    groups[order[1:]] = numpy.diff(keys[:, order]).any(axis=0).cumsum()
    votes = numpy.zeros((len(rows), len(selection.labels)))
    numpy.add.at(votes, (groups, names.labels), names.scores)
    winners = votes.argmax(axis=1)[groups]
    is_outvoted = (winners != names.labels) & (names.scores < _STRONG_EVIDENCE)
    if not is_outvoted.any():
        return found
    best_first = numpy.lexsort((-names.scores, winners != names.labels, groups))
    leaders = best_first[groups[best_first].searchsorted(groups)]
    for field in (found.labels, found.subtypes):
        field[rows[is_outvoted]] = field[rows[leaders[is_outvoted]]]
    return found.deduplicate(found.labels, found.ends, found.starts, found.owners)


def write_ents(doc: Doc, mentions: Sequence[Mention], *, view: str, labels: Sequence[str]) -> None:
    """Replace `doc.ents` with the longest, or shortest, mentions that do not overlap.

    Between equally long ones, the higher score wins. The view "names" takes the longest among the
    heads of the names, so "Bank of England" hides "England", and "Janet Yellen" does not hide the
    "Treasury" in her title.
    """
    if view == "names":
        mentions = [
            m._replace(start=m.head_start, end=m.head_end)
            for m in mentions
            if m.kind == _NAME and m.head_start is not None and m.head_end is not None
        ]
    sign = 1 if view == "innermost" else -1
    taken = numpy.zeros(len(doc), dtype=bool)
    ents = []
    for m in sorted(mentions, key=lambda m: (sign * (m.end - m.start), -m.score)):
        if not taken[m.start : m.end].any():
            taken[m.start : m.end] = True
            ents.append(Span(doc, m.start, m.end, labels[m.label]))
    doc.set_ents(ents)
