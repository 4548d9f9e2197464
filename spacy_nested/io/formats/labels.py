"""Implements --labels, which selects and renames labels."""

from collections.abc import Collection
from dataclasses import dataclass, field

from ..errors import FormatError, quote


@dataclass(frozen=True)
class LabelMap:
    """The labels to rename, and those to keep. If `kept` is empty, no label is dropped."""

    renamed: dict[str, str] = field(default_factory=dict)
    kept: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, option: str) -> "LabelMap":
        """Read a list such as "PER,GPE=LOC". Any plain name drops the labels that are not named."""
        entries = [[name.strip() for name in entry.split("=")] for entry in option.split(",")]
        for entry in entries:
            if len(entry) > 2 or not all(entry):
                raise FormatError(
                    f"--labels has the entry {quote('='.join(entry))}. Write LABEL to keep one, or "
                    "OLD=NEW to rename one, with commas between."
                )
        renamed = {entry[0]: entry[1] for entry in entries if len(entry) == 2}
        return cls(renamed, frozenset(entry[0] for entry in entries if len(entry) == 1))

    def apply(self, label: str) -> str | None:
        """Return a label's new name, or None if it is dropped."""
        if label in self.renamed:
            return self.renamed[label]
        is_named = label in self.kept or label in self.renamed.values()
        return label if is_named or not self.kept else None

    def apply_to_annotated(self, annotated: Collection[str]) -> tuple[str, ...]:
        """Rename a document's annotated labels.

        A label into which another is merged is fully annotated only if that other one was.
        """
        incomplete = {new for old, new in self.renamed.items() if old not in annotated}
        renamed = dict.fromkeys(map(self.apply, annotated))
        return tuple(label for label in renamed if label and label not in incomplete)
