"""Reads Lu and Roth's format: a line of words, one of tags, one of mentions, and a blank one.

The line of mentions may be empty, and some copies have no line of tags.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ....spans.mentions import Extent
from ...errors import FormatError, quote
from ...files import File
from ..options import Ends, OptionError
from ..record import Job, Record
from .sentences import Sentence, group_sentences

_OFFSETS = r"\d{1,9},\d{1,9}"
# ACE copies repeat the offsets, or add those of the head.
_MENTION = re.compile(rf"({_OFFSETS}(?:\+{_OFFSETS})*)(?:,{_OFFSETS})?\s+(?:G#)?([^\s|]+)")
MENTIONS = re.compile(rf"{_MENTION.pattern}(?:\s*\|\s*{_MENTION.pattern})*\|?")
# A broken line of mentions still shows one sound mention beside a bar, or GENIA's prefix.
_MISWRITTEN = re.compile(rf"^\S+\s+G#|\S\|{_OFFSETS}\s|^{_OFFSETS}\s+[^\s|]+\|")


class _Entry(NamedTuple):
    """A mention as the file writes it, before it is known whether its end is inclusive."""

    place: str
    sentence: Sentence
    label: str
    pieces: list[Extent]


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield the documents of a file in the three-line format."""
    sentences, entries = _parse(file, job)
    ends, skipped = job.options.ends or _find_ends(entries), set()
    for place, sentence, label, pieces in entries:
        n_mentions = len(sentence.mentions)
        with job.skipping():
            sentence.add(place, label, [(a, job.options.exclusive_end(b, ends)) for a, b in pieces])
        if len(sentence.mentions) == n_mentions:
            skipped.add(id(sentence))
    yield from group_sentences(file, job, [s for s in sentences if id(s) not in skipped])


def _parse(file: File, job: Job) -> tuple[list[Sentence], list[_Entry]]:
    """Tell the lines apart by their content, so that extra or missing blank ones do no harm."""
    lines = _without_comments([(place, line.strip()) for place, line in file.lines()])
    has_tags = _has_tags([line for _, line in lines])
    sentences: list[Sentence] = []
    entries: list[_Entry] = []
    rest = iter([(place, line) for place, line in lines if line])
    previous = None
    for place, line in rest:
        if previous and MENTIONS.fullmatch(line):
            for offsets, label in _MENTION.findall(line):
                pairs = (piece.split(",") for piece in offsets.split("+"))
                entries.append(_Entry(place, previous, label, [(int(s), int(e)) for s, e in pairs]))
            previous = None
            continue
        with job.skipping():
            waiting, previous = previous, None
            if MENTIONS.fullmatch(line) or _MISWRITTEN.search(line):
                if waiting:  # Its mentions are not known.
                    sentences.pop()
                raise FormatError(
                    f"{place}: {quote(line)} is not a sentence's line of mentions. Write it after "
                    "the sentence, as 'start,end LABEL|start,end LABEL'."
                )
            tag_line = next(rest, ("", ""))[1] if has_tags else None
            tags = None if tag_line is None else _tag_list(tag_line, line) or tag_line.split()
            sentences.append(previous := Sentence(place, line.split(), tags))
    return sentences, entries


def _tag_list(line: str, sentence: str) -> list[str] | None:
    """Split a line that has a tag for each word. A missing tag shows only as two spaces."""
    n_words = len(sentence.split())
    return next((tags for tags in (line.split(), line.split(" ")) if len(tags) == n_words), None)


def _without_comments(lines: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Drop the lines that start with "#", unless they are a sentence or its tags."""
    kept: list[tuple[str, str]] = []
    for i, (place, line) in reversed(list(enumerate(lines))):
        following = kept[-1][1] if kept else ""
        are_tags = i > 0 and line.isupper() and _tag_list(line, lines[i - 1][1])
        is_sentence = _tag_list(following, line) or MENTIONS.fullmatch(following)
        if not line.startswith("#") or are_tags or is_sentence:
            kept.append((place, line))
    return kept[::-1]


def _has_tags(lines: Sequence[str]) -> bool:
    """Tell whether, more often than not, two lines of equal length come before the mentions."""
    filled = [line for line in lines if line]
    votes = [
        i > 1
        and not MENTIONS.fullmatch(filled[i - 2])
        and _tag_list(filled[i - 1], filled[i - 2]) is not None
        for i, line in enumerate(filled)
        if MENTIONS.fullmatch(line)
    ]
    if not votes:
        return len(lines) > 1 and all(lines[:2]) and len(lines[0].split()) == len(lines[1].split())
    return votes.count(True) > votes.count(False)


def _find_ends(entries: Sequence[_Entry]) -> Ends:
    """Work out whether the ends are inclusive. In a copy without tags, the offsets must show it."""
    if proof := next((e for e in entries if any(start == end for start, end in e.pieces)), None):
        if proof.sentence.tags is None:
            return Ends.INCLUSIVE
        raise OptionError(
            f"{proof.place}: a mention starts and ends at the same offset, though in this format "
            "the end is exclusive. Correct it, or pass --ends inclusive."
        )
    if not entries or any(
        entry.sentence.tags is not None or entry.pieces[-1][1] == len(entry.sentence.words)
        for entry in entries
    ):
        return Ends.EXCLUSIVE
    place, sentence, _, ((start, end), *_) = entries[0]
    exclusive, inclusive = (quote(" ".join(sentence.words[start : end + k])) for k in (0, 1))
    raise OptionError(
        f"{place}: nothing in the file tells whether a mention includes the word at its end. Pass "
        f"--ends exclusive if this one is {exclusive}, or --ends inclusive if it is {inclusive}."
    )
