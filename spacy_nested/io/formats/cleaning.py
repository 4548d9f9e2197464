"""Makes a record's mentions fit a Doc. Every change to a mention is counted on its record."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from ...spans.coverage import Coverage
from ...spans.mentions import KINDS
from ...spans.offsets import trim
from .options import Discontinuous, DocOptions, Misaligned
from .record import LDC_KINDS, MAX_DEPTH, Annotation, Record, too_deep

_DECOMPOSED = (
    "Documents with accents as separate characters (NFD) and a mention that ends inside a token. "
    "If the text was decomposed after it was annotated, normalize it to NFC"
)


def clean_mentions(record: Record, edges: Sequence[int], options: DocOptions) -> list[Annotation]:
    """Return the distinct, contiguous mentions, sorted by start and then longest first.

    `edges` are the offsets at which tokens start or end.
    """
    mentions = _check_kinds(record, _rename(record, options))
    mentions = _distinct(record, _close_gaps(record, mentions, options.discontinuous))
    steps = sorted(step for m in mentions for step in ((m.start, 1), (m.end, -1)))
    if max(accumulate(change for _, change in steps), default=0) > MAX_DEPTH:
        raise too_deep(record.place)
    return _distinct(record, _align(record, _trim(record, mentions), edges, options.misaligned))


def find_coverage(record: Record, options: DocOptions) -> Coverage:
    """Return the record's own coverage with its labels renamed, or else that of the options."""
    labels, ranges = record.coverage.labels, record.coverage.ranges
    if labels is not None:
        labels = options.labels.apply_to_annotated(labels)
    elif options.annotated_labels is not None:
        renamed = dict.fromkeys(map(options.labels.apply, options.annotated_labels))
        labels = tuple(filter(None, renamed))
    if ranges is None and options.annotated_ranges is not None:
        ranges = options.annotated_ranges.find(record)
    return Coverage(labels, ranges)


def _rename(record: Record, options: DocOptions) -> Iterator[Annotation]:
    marker = options.annotated_ranges.marker if options.annotated_ranges else None
    for mention in record.mentions or ():
        label = options.labels.apply(mention.label)
        if mention.label == marker:
            record.dropped["Markers of annotated ranges"] += 1
        elif not label:
            record.dropped["Label not in --labels" if mention.label else "No label"] += 1
        else:
            if label != mention.label:
                record.changed["Renamed by --labels"] += 1
            yield mention._replace(label=label)


def _check_kinds(record: Record, mentions: Iterable[Annotation]) -> Iterable[Annotation]:
    for mention in mentions:
        kind = mention.kind and LDC_KINDS.get(mention.kind.upper(), mention.kind.lower())
        if kind and kind not in KINDS:
            record.changed["Kind removed, since it is not name, nominal or pronoun"] += 1
        yield mention._replace(kind=kind if kind in KINDS else None)


def _close_gaps(
    record: Record, mentions: Iterable[Annotation], rule: Discontinuous
) -> Iterator[Annotation]:
    """Apply the --discontinuous rule, so that each mention has one piece."""
    for mention in mentions:
        if len(mention.pieces) == 1:
            yield mention
        elif rule == Discontinuous.DROP:
            record.dropped["Discontinuous (--discontinuous drop)"] += 1
        elif rule == Discontinuous.PIECES:
            record.changed["Discontinuous, and made one mention for each piece"] += 1
            record.notes["Extra mentions made of those pieces"] += len(mention.pieces) - 1
            yield from (mention.moved_to(*piece) for piece in mention.pieces)
        else:
            record.changed["Discontinuous, and widened over the gaps (--discontinuous)"] += 1
            yield mention.moved_to(mention.start, mention.end)


def _trim(record: Record, mentions: Iterable[Annotation]) -> Iterator[Annotation]:
    for mention in mentions:
        start, end = trim(record.text, mention.start, mention.end)
        if start >= end:
            record.dropped["Empty, or only white space"] += 1
            continue
        if (start, end) != mention.pieces[0]:
            record.changed["White space trimmed from an edge"] += 1
        yield mention.moved_to(start, end)


def _align(
    record: Record, mentions: Iterable[Annotation], edges: Sequence[int], rule: Misaligned
) -> Iterator[Annotation]:
    """Apply the --misaligned rule to the mentions that start or end inside a token."""
    edges = sorted({0, *edges, len(record.text)})
    is_decomposed = not unicodedata.is_normalized("NFC", record.text)
    for mention in mentions:
        start = edges[bisect_right(edges, mention.start) - 1]
        end = edges[bisect_left(edges, mention.end)]
        if (start, end) == mention.pieces[0]:
            yield mention
            continue
        if is_decomposed:
            record.notes[_DECOMPOSED] = 1
        if rule == Misaligned.SPLIT:
            record.changed["Edge inside a token, which was split (--misaligned)"] += 1
            yield mention
        elif rule == Misaligned.EXPAND:
            record.changed["Edge inside a token, and widened to whole tokens"] += 1
            yield mention.moved_to(start, end)
        else:
            record.dropped["Edge inside a token (--misaligned drop)"] += 1


def _distinct(record: Record, mentions: Iterable[Annotation]) -> list[Annotation]:
    """Sort the mentions, and keep the first of those with one extent and label."""
    distinct: dict[tuple[int, int, str], Annotation] = {}
    for mention in mentions:
        key = mention.start, -mention.end, mention.label
        if key in distinct:
            record.dropped["Repeats of another mention"] += 1
        else:
            distinct[key] = mention
    return [distinct[key] for key in sorted(distinct)]
