"""Finds the terms of a list, which is a table of terms and labels or a file of patterns."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from spacy.language import Language
from spacy.matcher import Matcher, PhraseMatcher
from spacy.tokens import Doc

from ..io.errors import FormatError
from ..io.files import File, raise_errors
from ..io.json_rows import Value, read_rows
from ..io.tables import TABLE_SUFFIXES, find_key, read_table
from ..spans.groups import make_group
from ..spans.mentions import Mark

TERMS = "nested_terms"
TERM_SUFFIXES = (*TABLE_SUFFIXES, ".json", ".jsonl")
# A term up to this long matches only as written if it has a capital, so that "ALL" is not "all".
_SHORT = 4


class TermMatcher:
    """Writes the listed terms to `doc.spans["nested"]`.

    A term inside a longer one is kept only if its label is another: "lung" in "lung cancer", but
    not "cancer". A phrase of a `span_ruler` file matches as written, as it does in spaCy.
    """

    key = "nested"

    def __init__(self, nlp: Language) -> None:
        self.cfg = {"spans_key": self.key}
        self.labels: tuple[str, ...] = ()
        self._make_doc = nlp.make_doc
        self._matchers = (
            PhraseMatcher(nlp.vocab),
            PhraseMatcher(nlp.vocab, attr="LOWER"),
            Matcher(nlp.vocab, validate=True),
        )

    def load(self, path: Path) -> None:
        """Add the terms or patterns of a file."""
        exact, any_case, by_tokens = self._matchers
        labels = set(self.labels)
        for row, key, label in _read_entries(File(path, str(path))):
            labels.add(label)
            if isinstance(row[key].data, list):
                try:
                    by_tokens.add(label, [row[key].data])
                except ValueError as error:
                    raise FormatError(f"{row}: mend this pattern. {error}") from None
            else:
                term = " ".join(row[key].name().split())
                is_exact = key == "pattern" or (len(term) <= _SHORT and term != term.lower())
                (exact if is_exact else any_case).add(label, [self._make_doc(term)])
        if not labels:
            raise FormatError(f"{path} lists no term. Give it the columns term and label.")
        self.labels = tuple(sorted(labels))
        try:
            self(self._make_doc("a"))
        except ValueError:
            raise FormatError(
                f"{path} has a pattern that needs a tagger, a lemmatizer or a parser. Match by "
                "TEXT, LOWER or SHAPE, or save a pipeline with those components and a span_ruler."
            ) from None

    def __call__(self, doc: Doc) -> Doc:
        # A line break or a second space is a token, and should not keep a term from matching.
        tokens = [token for token in doc if not token.is_space]
        words = doc if len(tokens) == len(doc) else Doc(doc.vocab, [t.text for t in tokens])
        matches = {match for matcher in self._matchers if len(matcher) for match in matcher(words)}
        marks, reach = [], defaultdict[int, int](int)
        for label, start, end in sorted(matches, key=lambda m: (m[1], -m[2], m[0])):
            if end > max(reach[label], start):
                reach[label], last = end, tokens[end - 1]
                marks.append(
                    Mark(tokens[start].idx, last.idx + len(last), doc.vocab.strings[label])
                )
        attrs = {"known_labels": list(self.labels)}
        doc.spans[self.key] = make_group(doc, marks, name=self.key, attrs=attrs)
        return doc


@Language.factory(TERMS)
def make_term_matcher(nlp: Language, name: str) -> TermMatcher:
    return TermMatcher(nlp)


def _read_entries(file: File) -> Iterator[tuple[Value, str, str]]:
    """Yield each row, with the key of its term or pattern and with its label."""
    is_table = file.suffix in TABLE_SUFFIXES
    for row in raise_errors(read_table(file, "term")) if is_table else read_rows(file):
        keys = list(row.data) if isinstance(row.data, dict) else []
        term, label = find_key(keys, "term") or find_key(keys, "pattern"), find_key(keys, "label")
        if term is None or label is None:
            raise FormatError(
                f"{row}: a list of terms needs the fields term and label, or pattern and label, "
                f"and this has {', '.join(keys) or 'none'}. A table names them in its header."
            )
        if not all(str(row[key].data or "").strip() for key in (term, label)):
            raise FormatError(f"{row}: the term or its label is empty. Fill or remove the row.")
        yield row, term, row[label].name().strip()
