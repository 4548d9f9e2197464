"""Chooses the passages that a bundled pipeline's teacher labels, the same ones on every run."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

import spacy
import srsly
import typer
from spacy.tokens import DocBin

from spacy_nested.spans.offsets import text_of
from spacy_nested.training.distillation.passages import cut_text

from . import sources

# A document that shares a run of this many words with a dev or test document is left out whole.
_OVERLAP_LENGTH = 10
_SHORTEST_PASSAGE = 120
_ORGANIZATIONS = re.compile(
    r"\b(?:compan|corporat|agenc|organi[sz]ation|party|club|bank|ministr|union|council|committee)",
    re.IGNORECASE,
)
_CELL_BIOLOGY = re.compile(
    r"\b(?:cells?|genes?|proteins?|transcription\w*|promoters?|mRNA|binding|receptors?|NF|IL|"
    r"\w+cytes?|factors?|activat\w+)\b"
)
# Random passages of a novel are mostly about people, and teach too few places.
_PLACE_PHRASES = re.compile(
    r"\b(?:in|into|at|to|from|through|across|along|near|beyond|towards?|over|down|up|on|of) "
    r"(?:the |an? )|\b(?:in|at|from|near) [A-Z]"
)
# Random passages of Wikipedia hold few products, sums of money, laws, awards and titles.
_BUSINESS = re.compile(
    r"\$\d|\b(?:smartphones?|software|apps?|Apple|Google|Microsoft|Samsung|Facebook|Amazon|"
    r"i[A-Z]\w+|acquired|shares|CEO|products?|brand|launched|sells?)\b"
)
_PUBLIC_LIFE = re.compile(
    r"\b(?:Act|Treaty|Amendment|Award|Prize|election|Secretary|Minister|Senator|Hurricane|"
    r"earthquake|Party)\b"
)

Shingles = set[tuple[str, ...]]


class Part(NamedTuple):
    """So many passages of one source. `interest` ranks them, and otherwise they are random."""

    pin: str
    read: sources.Reader
    n_passages: int
    openings_only: bool = False
    interest: Callable[[str], float] = lambda _: 0


def list_parts(name: str, litbank_ids: Path) -> list[Part]:
    def names_organizations(text: str) -> float:
        return min(len(_ORGANIZATIONS.findall(text)), 2)

    def is_cell_biology(text: str) -> float:
        return len(_CELL_BIOLOGY.findall(text)) / len(text)

    def describes_places(text: str) -> float:
        return len(_PLACE_PHRASES.findall(text))

    def has_variety(pattern: re.Pattern[str]) -> Callable[[str], float]:
        return lambda text: min(len(set(pattern.findall(text))), 3)

    oanc, novels = sources.read_oanc, sources.read_novels(litbank_ids)
    return {
        "general": [
            Part("wikipedia", sources.read_wikipedia, 3800, openings_only=True),
            Part("wikipedia", sources.read_wikipedia, 3000, interest=names_organizations),
            Part("featured", sources.read_wikipedia, 2500),
            Part("wikinews", sources.read_wikinews, 9000),
            Part("oanc", oanc("government/Media/*.txt"), 9000),
            Part("oanc", oanc("government/[AEGP]*/*.txt"), 1400),
            Part("oanc", oanc("911report/*.txt"), 1000),
            Part("oanc", oanc("plos/*.txt"), 1400),
            Part("travel", oanc("travel_guides/*/*.txt"), 1400),
            Part("travel", oanc("non-fiction/*/*/*.txt"), 1400),
            Part("sotu", sources.read_speeches, 1200),
            Part("ami", sources.read_meetings, 1200),
        ],
        "general-topics": [
            Part("wikipedia", sources.read_wikipedia, 1100, interest=has_variety(_BUSINESS)),
            Part("featured", sources.read_wikipedia, 400, interest=has_variety(_BUSINESS)),
            Part("wikipedia", sources.read_wikipedia, 500, interest=has_variety(_PUBLIC_LIFE)),
        ],
        "genia": [
            Part("pubmed", sources.read_abstracts, 8000, interest=is_cell_biology),
            Part("oanc", oanc("biomed/*.txt"), 5000, interest=is_cell_biology),
        ],
        "fiction": [
            Part("novels", novels, 12000),
            Part("novels", novels, 7000, interest=describes_places),
        ],
    }[name]


def choose_passages(name: str, assets: Path, corpora: Path, litbank_ids: Path) -> list[str]:
    """Choose the passages in a random order, so that any first few are a like mixture."""
    held_out, random = _read_held_out(corpora), Random(0)
    chosen: dict[str, None] = {}
    for part in list_parts(name, litbank_ids):
        documents = list(part.read(assets / part.pin))
        options = [
            (-part.interest(passage), random.random(), i, passage)
            for i, document in enumerate(documents)
            for passage in list(cut_text(document))[: 1 if part.openings_only else None]
            if len(passage) >= _SHORTEST_PASSAGE and passage not in chosen
        ]
        best = sorted(options)[: part.n_passages]
        used = {i for _, _, i, _ in best}
        shared = {i for i in used if not held_out.isdisjoint(_shingles(documents[i]))}
        passages = [passage for _, _, i, passage in best if i not in shared]
        chosen.update(dict.fromkeys(passages))
        typer.echo(
            f"{part.pin}: passages {len(passages):,}, words {len(' '.join(passages).split()):,}, "
            f"documents left out for overlap {len(shared):,} of {len(used):,}"
        )
    return sorted(chosen, key=lambda _: random.random())


def leave_out_overlaps(passages: Iterable[str], corpora: Path) -> list[str]:
    held_out = _read_held_out(corpora)
    return [passage for passage in passages if held_out.isdisjoint(_shingles(passage))]


def _read_held_out(corpora: Path) -> Shingles:
    vocab, held_out = spacy.blank("xx").vocab, set[tuple[str, ...]]()
    for corpus in ("genia", "gum", "litbank"):
        for split in ("dev", "test"):
            for doc in DocBin().from_disk(corpora / corpus / f"{split}.spacy").get_docs(vocab):
                held_out.update(_shingles(text_of(doc)))
    return held_out


def _shingles(text: str) -> Iterator[tuple[str, ...]]:
    words = re.findall(r"[a-z0-9]+", text.lower())
    return zip(*(words[i:] for i in range(_OVERLAP_LENGTH)), strict=False)


def write_texts(passages: Iterable[str], path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_jsonl(path, ({"text": passage} for passage in passages))
