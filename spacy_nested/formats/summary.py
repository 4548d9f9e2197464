"""What a conversion read, wrote, changed and dropped."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc

from ..annotations.tokenizer import FINE_TOKENIZER
from ..inputs.errors import FormatError
from ..inputs.sources import Sources
from .docs import SPANS_KEY, UNREACHABLE
from .labels import LabelMap
from .record import Record


class Summary:
    def __init__(self, *, tokenizer: str | None) -> None:
        self._tokenizer = tokenizer
        self._documents: Counter[str] = Counter()  # by format
        self._n_mentions = 0
        self._labels: set[str] = set()
        self._ids: set[str] = set()
        self._written: dict[Path, Counter[str]] = defaultdict(Counter)
        self._dropped: Counter[str] = Counter()
        self._changed: Counter[str] = Counter()
        self._notes: Counter[str] = Counter()

    def read(self, found: Iterable[tuple[str, Record]]) -> Iterator[Record]:
        """The records to write."""
        for format_, record in found:
            self._documents[format_] += 1
            self._n_mentions += len(record.mentions or ()) + record.dropped.total()
            self._labels.update(mention.label for mention in record.mentions or ())
            if record.rejected:
                self._count(record)
            else:
                self._notes["documents have the id of an earlier one"] += record.id in self._ids
                self._ids.add(record.id)
                yield record

    def wrote(self, path: Path, record: Record, doc: Doc) -> None:
        self._count(record)
        has_sentences = len(doc) and doc.has_annotation("SENT_START")
        self._written[path].update(
            mentions=len(doc.spans.get(SPANS_KEY, ())),
            documents=1,
            sentences=sum(1 for _ in doc.sents) if has_sentences else 0,
        )

    def finish(self, sources: Sources, labels: LabelMap, *, report_skipped: bool) -> None:
        if not self._written:
            raise FormatError("The input holds no document to write. Check it, and --format.")
        named = labels.kept | set(labels.renamed)
        if named and not named & self._labels:
            raise FormatError(
                f"--labels names none of the input's labels, which are {sorted(self._labels)}."
            )
        for label in sorted(named - self._labels - set(labels.renamed.values())):
            self._notes[f"label in --labels was not in the input: {label}"] += 1
        skipped = [f.path.name for f in sources.files if report_skipped and not f.used]
        for names, what in (
            (skipped, "files were not read"),
            (sources.skipped_links, "links were not followed"),
        ):
            self._notes[f"{what} ({', '.join(names[:3])}{', ...' * (len(names) > 3)})"] += len(
                names
            )
        self._notes.update(
            f"files were not Unicode, and were read as {file.guessed_encoding} (if their letters "
            "look wrong, pass --encoding)"
            for file in sources.files
            if file.guessed_encoding
        )

    def lines(self) -> Iterator[str]:
        formats, n_documents = ", ".join(self._documents), self._documents.total()
        yield f"Read ({formats}): documents: {n_documents}, mentions: {self._n_mentions}"
        for path, counts in self._written.items():
            sizes = f"documents: {counts['documents']}, mentions: {counts['mentions']}"
            sentences = f", sentences: {counts['sentences']}" if counts["sentences"] else ""
            yield f"Wrote {path}: {sizes}{sentences}"
        for title, counts in (
            ("Mentions dropped:", +self._dropped),
            ("Mentions changed:", +self._changed),
            ("Also:", +self._notes),
        ):
            if counts:
                yield title
                yield from (f"  {cause}: {count}" for cause, count in counts.most_common())
        if self._notes[UNREACHABLE] and self._tokenizer != FINE_TOKENIZER:
            yield f"`spacy nested inspect` tells if --tokenizer {FINE_TOKENIZER} would help."

    def _count(self, record: Record) -> None:
        self._dropped.update(record.dropped)
        self._changed.update(record.changed)
        self._notes.update(record.notes)
