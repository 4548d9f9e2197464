"""The tokenizers that the package registers, and the corrections to any tokenizer's tokens."""

import functools
import re
import sys
import unicodedata
import warnings
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy
from spacy.attrs import IDX, IS_SPACE, LENGTH, NORM, SENT_START
from spacy.lang.en import English
from spacy.lang.tokenizer_exceptions import URL_MATCH, URL_PATTERN
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex, registry

from .layout import FOOTNOTE, JOINED_FOOTNOTE_CLUE, blank_out_footnotes, has_footnotes
from .lexemes import speed_up_lexemes
from .tokens import TokenTable, normalize

ENGLISH_TOKENIZER = "spacy_nested.EnglishTokenizer.v1"
FINE_TOKENIZER = "spacy_nested.FineTokenizer.v1"
# Han and kana, as the inside of a character class.
UNSPACED = "\u3041-\u3096\u30a1-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"

# spaCy's default of 10,000 is full after a few dozen articles.
_CACHED_WORDS = 100_000
_ENGLISH: Any = English.Defaults
# spaCy tries hundreds of alternatives at every character of a new word. But a prefix starts the
# word, an infix starts with no letter, a suffix starts with one only after a digit, and a URL has a
# period. A word of over 400 characters keeps its affixes, since stripping them is quadratic.
_GUARDS = {
    compile_prefix_regex(_ENGLISH.prefixes).pattern: "^(?![a-z])(?!.{401})",
    compile_suffix_regex(_ENGLISH.suffixes).pattern: "(?!(?<![0-9])[A-Za-z])(?<!.{400})",
    compile_infix_regex(_ENGLISH.infixes).pattern: "(?![A-Za-z])",
    URL_PATTERN: r"(?=[^.]*\.)",
}
_LONG_WORD = re.compile(r"(?<!\S)\S{200,}")
_NOT_A_LETTER = re.compile(r"[\W_]")
_MARKS_IN_A_PIECE = 16
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_PIECE = re.compile(r"\w+|\S")
# A letter and its accents have at most this many characters.
_LONGEST_CLUSTER = 8


@registry.tokenizers(ENGLISH_TOKENIZER)
def make_english_tokenizer() -> Callable[[Language], Tokenizer]:
    return _build_english


@registry.tokenizers(FINE_TOKENIZER)
def make_fine_tokenizer() -> Callable[[Language], Tokenizer]:
    return _build_fine


def _build_english(nlp: Language) -> Tokenizer:
    """Build spaCy's own tokenizer, with guards that spare it the searches that cannot succeed.

    The guards are part of the patterns, so spaCy saves them, and they go with a replaced pattern.
    """
    if nlp.lang != "en":  # A config's language can be overridden.
        return registry.resolve({"t": nlp.default_config["nlp"]["tokenizer"]})["t"](nlp)
    defaults: Any = nlp.Defaults
    speed_up_lexemes(nlp.vocab)
    is_stock_url = defaults.url_match is URL_MATCH
    return Tokenizer(
        nlp.vocab,
        rules=defaults.tokenizer_exceptions,
        prefix_search=_guard(compile_prefix_regex(defaults.prefixes)).search,
        suffix_search=_guard(compile_suffix_regex(defaults.suffixes)).search,
        infix_finditer=_guard(compile_infix_regex(defaults.infixes)).finditer,
        token_match=defaults.token_match,
        url_match=_guard(re.compile(URL_PATTERN)).match if is_stock_url else defaults.url_match,
        max_cache_size=_CACHED_WORDS,
    )


def _guard(regex: re.Pattern[str]) -> re.Pattern[str]:
    guard = _GUARDS.get(regex.pattern)
    return re.compile(f"{guard}(?:{regex.pattern})") if guard else regex


def _build_fine(nlp: Language) -> Tokenizer:
    """Build a tokenizer that splits off each punctuation mark, symbol, and Han or kana letter."""
    speed_up_lexemes(nlp.vocab)
    infixes = _boundaries().finditer
    return Tokenizer(nlp.vocab, rules={}, infix_finditer=infixes, max_cache_size=_CACHED_WORDS)


@functools.cache
def _boundaries() -> re.Pattern[str]:
    # \W would not serve, because it also matches the vowel signs and accents inside words.
    kinds = "".join(unicodedata.category(chr(i))[0] for i in range(sys.maxunicode + 1))
    runs = (match.span() for match in re.finditer("[PS]+", kinds))
    alone = "".join(f"{re.escape(chr(start))}-{re.escape(chr(end - 1))}" for start, end in runs)
    # The classes have hundreds of ranges, so they are not tried between two plain characters.
    not_inside = "(?!(?<![^A-Za-z0-9])(?![^A-Za-z0-9]))"
    return re.compile(f"{not_inside}(?:(?=[{alone}{UNSPACED}])|(?<=[{alone}{UNSPACED}]))")


def tokenize(nlp: Language, text: str) -> Doc:
    """Make a Doc with the tokens that a component will read, in linear time."""
    doc = _tokenize_in_pieces(nlp, text)
    if _is_irregular(text) and _is_bare(doc):
        _retokenize(nlp, doc)
    return doc


def mend_tokens(nlp: Language, tokens: TokenTable) -> bool:
    """Correct the tokens where a text's encoding or its footnote marks misled the tokenizer.

    spaCy leaves "Penrose.[1" in one token, as it does "Lyon," before a zero-width space, and
    "José." with a decomposed accent. No mention could end at those names. A Doc that an earlier
    component has annotated keeps its tokens. Returns whether any Doc's tokens changed.
    """
    has_changed = False
    for i in tokens.find_docs(tokens.irregular + tokens.find_words(JOINED_FOOTNOTE_CLUE)):
        doc = tokens.docs[i]
        if _is_bare(doc):
            has_changed |= _is_irregular(doc.text) and _retokenize(nlp, doc)
        elif any(FOOTNOTE.search(token.text + "]") for token in doc):
            warnings.warn(
                'The word in a token such as "Glasgow[2" is left out of all mentions, because an '
                "earlier component has annotated that token. Add this component with first=True, "
                "so that it can split off the footnote mark.",
                stacklevel=1,
            )
    return has_changed


def _is_irregular(text: str) -> bool:
    return normalize(text) != text or has_footnotes(text)


def _is_bare(doc: Doc) -> bool:
    is_tagged = any(doc.has_annotation(attr) for attr in ("TAG", "POS", "DEP", "ENT_IOB"))
    return not (is_tagged or doc.spans or doc.tensor.size)


def _retokenize(nlp: Language, doc: Doc) -> bool:
    """Split and merge tokens where the tokenizer would treat the normalized text differently."""
    text, edges = doc.text, _find_edges(doc)
    plain, places = normalize(text), _map_to_normalized(text)
    as_given, as_read = (_tokenize_in_pieces(nlp, t) for t in (text, blank_out_footnotes(plain)))
    if len(as_read.text) != len(plain) or places[-1] != len(plain):
        return False  # This tokenizer changes its text, so its offsets say nothing.
    wanted, usual = _find_edges(as_read), _find_edges(as_given)
    for note in FOOTNOTE.finditer(plain):
        wanted.update(e for m in _PIECE.finditer(plain, *note.span()) for e in m.span())
    unwanted = {
        edge
        for edge in usual & edges
        if 0 < edge < len(text)
        and not any(character.isspace() for character in text[edge - 1 : edge + 1])
        and (
            places[edge] not in wanted
            or (places[edge + 1] == places[edge] and normalize(text[edge]))
        )
    }
    missing = wanted - {places[edge] for edge in usual - unwanted}
    # An accent or an invisible character stays with the character before it.
    added = {bisect_right(places, place) - 1 for place in missing} - edges
    if unwanted or added:
        marks = dict(doc.to_array([IDX, SENT_START]).tolist())
        _merge_at(doc, unwanted)
        _split_at(doc, added)
        _restore_sentences(doc, marks)
    return bool(unwanted or added)


def _find_edges(doc: Doc) -> set[int]:
    """Give the offsets at which a token that is not white space starts or ends."""
    rows: Any = doc.to_array([IDX, LENGTH, IS_SPACE])
    return set(rows[rows[:, 2] == 0, :2].cumsum(axis=1).ravel().tolist())


def _map_to_normalized(text: str) -> list[int]:
    """Give, for each offset in a text, the offset in the normalized text."""
    growth = [1] * len(text)
    for match in _NOT_ASCII.finditer(text):
        before = text[max(match.start() - _LONGEST_CLUSTER, 0) : match.start()]
        growth[match.start()] = len(normalize(before + match[0])) - len(normalize(before))
    return list(accumulate(growth, initial=0))


def _merge_at(doc: Doc, edges: set[int]) -> None:
    starts = [i for i, start in enumerate(doc.to_array(IDX).tolist()) if start not in edges]
    with doc.retokenize() as retokenizer:
        for first, end in pairwise([*starts, len(doc)]):
            if end - first > 1:
                retokenizer.merge(doc[first:end])


def _split_at(doc: Doc, edges: set[int]) -> None:
    starts = doc.to_array(IDX).tolist()
    with doc.retokenize() as retokenizer:
        for i, some in groupby(sorted(edges), lambda edge: bisect_right(starts, edge) - 1):
            token, word = doc[i], doc[i].text
            cuts = [edge - token.idx for edge in some if 0 < edge - token.idx < len(word)]
            pieces = [word[a:b] for a, b in pairwise([0, *cuts, len(word)])]
            if cuts:
                retokenizer.split(token, pieces, [(token, k) for k in range(len(pieces))])


def _restore_sentences(doc: Doc, marks: dict[int, int]) -> None:
    """Mark the sentences again, because spaCy gives a new token the mark of an unrelated one."""
    column = [marks.get(start, 0) for start in doc.to_array(IDX).tolist()]
    doc.from_array([SENT_START], numpy.array(column, dtype="uint64"))  # type: ignore[arg-type]


def _tokenize_in_pieces(nlp: Language, text: str) -> Doc:
    """Tokenize like `nlp.tokenizer`, but first cut words of 200 characters or more into pieces.

    spaCy strips one punctuation mark at a time from a word, and searches the rest again after
    each, which is quadratic in a long run of marks. Each piece has at most 16 of them.
    """
    cuts = _find_cuts(text) if isinstance(nlp.tokenizer, Tokenizer) else []
    if not cuts:
        return nlp.tokenizer(text)
    spaced = nlp.tokenizer(" ".join(text[a:b] for a, b in pairwise([0, *cuts, len(text)])))
    added = {cut + i for i, cut in enumerate(cuts)}
    spaces = [bool(token.whitespace_) and token.idx + len(token) not in added for token in spaced]
    doc = Doc(nlp.vocab, words=[token.text for token in spaced], spaces=spaces)
    return doc.from_array([NORM], spaced.to_array([NORM]))  # type: ignore[arg-type]


def _find_cuts(text: str) -> list[int]:
    cuts = []
    for word in _LONG_WORD.finditer(text):
        found = _NOT_A_LETTER.finditer(text, *word.span())
        # Accents and vowel signs are not letters, but belong to the letter before them.
        marks = [mark.start() for mark in found if unicodedata.category(mark[0])[0] != "M"]
        cuts += marks[_MARKS_IN_A_PIECE::_MARKS_IN_A_PIECE]
    return cuts
