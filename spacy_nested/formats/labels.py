"""The --labels option."""

from dataclasses import dataclass, field

from ..inputs.errors import FormatError, quote


@dataclass(frozen=True)
class LabelMap:
    renamed: dict[str, str] = field(default_factory=dict)
    kept: frozenset[str] = frozenset()

    @classmethod
    def parse(cls, option: str) -> "LabelMap":
        """From "PER,GPE=LOC". A plain name selects; renamings alone drop nothing."""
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
        if label in self.renamed:
            return self.renamed[label]
        is_named = label in self.kept or label in self.renamed.values()
        return label if is_named or not self.kept else None
