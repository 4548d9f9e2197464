"""Ranks the places where the annotation disagrees with a model, or with itself."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ..spans.mentions import Mark, MentionKey
from ..spans.table import find_context
from .matching import Case

# A finding with a lower score is not reported.
MIN_SCORE = 0.2
# A span without a score, such as a rule's or one from `doc.ents`, counts as this probable.
_UNSCORED = 0.5
# An annotation that the model finds this probable is not taken for the error behind a candidate.
_ACCEPTED = 0.5
# A boundary that is far from the model's is more often the model's error, because it misses long
# mentions. So a finding that moves the boundaries by this many characters has half the score.
_HALVING_SHIFT = 100


class Finding(NamedTuple):
    """An annotation that is probably wrong, or a mention that the annotation probably lacks."""

    type: str  # "missed", "label", "boundary" or "inconsistent"
    case: Case
    annotated: MentionKey | None  # This is None for a missed mention.
    suggested: MentionKey
    score: float
    # For an inconsistent phrase, this counts its mentions with the suggested label, and in all.
    votes: tuple[int, int] | None = None

    @property
    def span(self) -> MentionKey:
        """The annotation in doubt or, if a mention was missed, the suggestion."""
        return self.annotated or self.suggested


def rank_findings(cases: Sequence[Case], known_labels: Collection[str]) -> list[Finding]:
    """List the findings, the likeliest first. An annotation has at most one.

    The predictions of `cases` are a model's candidates at its lowest threshold. The model says
    nothing about annotations whose label is not among its `known_labels`.
    """
    used_labels = {span.label for case in cases for span in case.gold}
    labels = used_labels.intersection(known_labels)
    findings = [finding for case in cases for finding in _find_disagreements(case, labels)]
    findings += _find_inconsistencies(cases)
    best: dict[tuple[Case, MentionKey], Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.score):
        if finding.score >= MIN_SCORE:
            best.setdefault((finding.case, finding.span), finding)
    return list(best.values())


def _find_disagreements(case: Case, labels: Collection[str]) -> Iterator[Finding]:
    """Explain each candidate that is not annotated as an error in one annotation, or as missed.

    An error scores P(suggestion) * (1 - P(annotation)), and a missed mention P(suggestion).
    """
    gold = sorted(span for span in case.gold if span.label in labels)
    # A model that lacks an annotation's label gives it the nearest one that it has.
    with_unknown_label = {span[:2] for span in case.gold if span.label not in labels}
    longest = max((span.end - span.start for span in gold), default=0)
    candidates = [
        mark
        for span, mark in case.found.items()
        if span not in case.gold and span.label in labels and span[:2] not in with_unknown_label
        if _get_score(case, span) >= MIN_SCORE
    ]
    already_reported: set[MentionKey] = set()
    for mark in sorted(candidates, key=lambda mark: (-_get_score(case, mark.key), mark.key)):
        score = _get_score(case, mark.key)
        nearby = gold[bisect_left(gold, (mark.start - longest,)) : bisect_left(gold, (mark.end,))]
        doubted = (g for g in nearby if _get_score(case, g) < min(score, _ACCEPTED))
        competitors = [g for g in doubted if _competes(g, mark)]
        competitor = max(competitors, key=lambda span: _overlap(span, mark), default=None)
        if competitor is None:
            yield Finding("missed", case, None, mark.key, score)
        elif competitor not in already_reported:
            already_reported.add(competitor)
            name = "label" if competitor[:2] == mark[:2] else "boundary"
            doubt = 1 - _get_score(case, competitor)
            shift = abs(competitor.start - mark.start) + abs(competitor.end - mark.end)
            nearness = _HALVING_SHIFT / (_HALVING_SHIFT + shift)
            yield Finding(name, case, competitor, mark.key, score * doubt * nearness)


def _find_inconsistencies(cases: Sequence[Case]) -> Iterator[Finding]:
    """Find the mentions whose phrase has another label at least as often elsewhere.

    Such a mention scores that label's share of the phrase's mentions, times 1 - P(mention).
    """
    mentions = defaultdict(list)
    for case in cases:
        for span in sorted(case.gold):
            phrase = " ".join(case.text[span.start : span.end].casefold().split())
            mentions[phrase].append((case, span))
    for occurrences in mentions.values():
        votes = Counter(span.label for _, span in occurrences)
        for case, span in occurrences if len(votes) > 1 else ():
            label, n = next(vote for vote in votes.most_common() if vote[0] != span.label)
            suggested = span._replace(label=label)
            # A phrase may rightly have two labels at once.
            if n >= votes[span.label] and suggested not in case.gold:
                score = n / (len(occurrences) + 1) * (1 - _get_score(case, span))
                yield Finding("inconsistent", case, span, suggested, score, (n, len(occurrences)))


def _get_score(case: Case, span: MentionKey) -> float:
    """Give the model's probability of a mention, which is 0 if it is no candidate."""
    if span not in case.found:
        return 0.0
    score = case.found[span].score
    return _UNSCORED if score is None or not 0 <= score <= 1 else score


def _competes(annotated: MentionKey, candidate: Mark) -> bool:
    """Tell whether the two may be one mention, with either its label or its extent in doubt."""
    if annotated[:2] == candidate[:2]:
        return True
    return annotated.label == candidate.label and _overlap(annotated, candidate) > 0


def _overlap(a: MentionKey, b: Mark) -> float:
    return (min(a.end, b.end) - max(a.start, b.start)) / (max(a.end, b.end) - min(a.start, b.start))


COLUMNS = (
    *("id", "start", "end", "text", "label", "finding", "suggestion", "score"),
    *("suggested_start", "suggested_end", "suggested_label", "context"),
)


def make_row(finding: Finding) -> dict[str, Any]:
    """Make a row with the keys `COLUMNS`. Its `label` is the annotated one, if there is one."""
    text, span, suggested = finding.case.text, finding.span, finding.suggested
    return {
        "id": finding.case.id,
        "start": span.start,
        "end": span.end,
        "text": text[span.start : span.end],
        "label": None if finding.annotated is None else finding.annotated.label,
        "finding": finding.type,
        "suggestion": _describe_suggestion(finding),
        "score": round(finding.score, 4),
        "suggested_start": suggested.start,
        "suggested_end": suggested.end,
        "suggested_label": suggested.label,
        "context": text[slice(*_find_context(finding))],
    }


def make_passage(finding: Finding) -> dict[str, Any]:
    """Give a finding's row with its context, and the annotations and the suggestion in it."""
    low, high = _find_context(finding)
    annotated = [
        mark._replace(error=finding.type if span == finding.annotated else None).shift(-low)
        for span, mark in finding.case.gold.items()
        if low <= span.start and span.end <= high
    ]
    return {
        "row": make_row(finding),
        "text": finding.case.text[low:high],
        "annotated": annotated,
        "suggested": [Mark(*finding.suggested).shift(-low)],
    }


def _find_context(finding: Finding) -> tuple[int, int]:
    a, b = finding.span, finding.suggested
    return find_context(finding.case.text, min(a.start, b.start), max(a.end, b.end))


def _describe_suggestion(finding: Finding) -> str:
    start, end, label = finding.suggested
    words = " ".join(finding.case.text[start:end].split())
    if finding.type == "missed":
        return f"add “{words}” as {label}"
    if finding.type == "boundary":
        return f"change the extent to “{words}”"
    advice = f"change the label to {label}"
    if finding.votes:
        advice += ", as in {} of this phrase's {} mentions".format(*finding.votes)
    return advice
