"""Tells the user which of their gold data a component does not learn from."""

import warnings
from collections import Counter

from spacy.training import Example

from ..spans.alignment import Alignment, Cause
from ..spans.offsets import CharSpan
from ..spans.text.tokenizer import FINE_TOKENIZER

# So many updates in a row without any gold, from the start, point to a wrong key.
_PATIENCE = 20


class GoldAudit:
    """Counts problems over the whole corpus at initialization, and new ones during updates.

    Updates matter because spaCy does not initialize a sourced component, shows it only the start
    of a streamed corpus, and runs no annotating component before it.
    """

    def __init__(self, *, window: int, head_limits: str) -> None:
        self._advice = {
            Cause.UNLABELLED: "without a label: give each span one",
            Cause.BLANK: "empty or only white space: remove them",
            Cause.INSIDE_TOKEN: "not on token boundaries: use a finer tokenizer, such as "
            f"{FINE_TOKENIZER}",
            Cause.ACROSS_SENTENCES: "across a sentence boundary: supply sentences that keep them "
            "whole, from an earlier component or the reader's gold_sentences",
            Cause.OVER_WINDOW: f"longer than model.window = {window} tokens: raise the setting",
            Cause.UNREPRESENTABLE: head_limits,
            Cause.TRIMMED: "edged with white space, and learned without it: trim them",
        }
        self._counts: Counter[Cause] = Counter()
        self._samples: dict[Cause, str] = {}
        self._seen: set[tuple[int, CharSpan]] = set()
        self._n_reported = 0
        self._n_idle_updates: int | None = 0

    def record(self, example: Example, alignment: Alignment, *, may_repeat: bool) -> None:
        """Count an example's problems. With `may_repeat`, skip those seen in an earlier epoch."""
        self._n_idle_updates = None
        if not alignment.problems:
            return
        text = example.predicted.text
        for span, cause in alignment.problems.items():
            key = (hash(text), span)
            if not (may_repeat and key in self._seen):
                self._seen.add(key)
                self._counts[cause] += 1
                self._samples.setdefault(
                    cause,
                    f"{text[span.start : span.end][:60]!r} at character {span.start} of the text "
                    f"that starts {text[:30]!r}",
                )

    def report_corpus(self, name: str, n_gold: int) -> None:
        if self._counts:
            self._report(f"{name}: {self._counts.total()} of {n_gold} gold mentions")

    def report_update(self, name: str, spans_key: str) -> None:
        """Warn each time that the count has doubled, and once if no gold comes at all."""
        if self._counts.total() >= max(2 * self._n_reported, 1):
            self._report(f"{name}: so far, {self._counts.total()} gold mentions")
        if self._n_idle_updates is not None:
            self._n_idle_updates += 1
            if self._n_idle_updates == _PATIENCE:
                warnings.warn(
                    f"{name} has learned nothing: no document in {_PATIENCE} updates had "
                    f"doc.spans[{spans_key!r}]. Store the gold there, or change spans_key.",
                    stacklevel=1,
                )

    def _report(self, subject: str) -> None:
        self._n_reported = self._counts.total()
        lines = [
            f"  {count} {self._advice[cause]}. For example, {self._samples[cause]}."
            for cause, count in self._counts.most_common()
        ]
        warnings.warn("\n".join([f"{subject} cannot be learned as given.", *lines]), stacklevel=1)
