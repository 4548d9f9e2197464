"""Counts what a command read, wrote, changed and dropped."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from spacy.tokens import Doc

from ..errors import FormatError
from ..sources import Sources
from .docs import SPANS_KEY
from .options import DocOptions
from .record import Record


class Summary:
    """The counts of one run. The keys of its counters are the lines that the user sees."""

    def __init__(self) -> None:
        self.documents: Counter[str] = Counter()  # by format
        self.n_mentions = 0
        self.dropped: Counter[str] = Counter()
        self.changed: Counter[str] = Counter()
        self.lost: Counter[str] = Counter()  # what the output's format cannot hold
        self.notes: Counter[str] = Counter()
        self._labels: set[str] = set()
        self._ids: set[str] = set()
        self._written: dict[Path, Counter[str]] = defaultdict(Counter)

    def read(self, found: Iterable[tuple[str, Record]]) -> Iterator[Record]:
        """Count each record under its format, and yield those that are not left out."""
        for format_, record in found:
            self.documents[format_] += 1
            self.n_mentions += len(record.mentions or ()) + record.dropped.total()
            self._labels.update(mention.label for mention in record.mentions or ())
            if record.left_out:
                self.count_changes(record)
                continue
            if record.id in self._ids:
                self.notes["Documents with the id of an earlier one"] += 1
            self._ids.add(record.id)
            yield record

    def count_changes(self, record: Record) -> None:
        """Add a record's counters, once its Doc has been made."""
        self.dropped.update(record.dropped)
        self.changed.update(record.changed)
        self.notes.update(record.notes)

    def wrote(self, path: Path, doc: Doc) -> None:
        """Count a Doc that was written to this output."""
        has_sentences = len(doc) > 0 and doc.has_annotation("SENT_START")
        self._written[path].update(
            documents=1,
            mentions=len(doc.spans.get(SPANS_KEY, ())),
            sentences=len(list(doc.sents)) if has_sentences else 0,
        )

    def finish(self, sources: Sources, options: DocOptions, *, report_skipped: bool) -> None:
        """Check the options against what was read, and note the files that were not."""
        if not self._ids:
            reasons = "".join(f" {cause}: {n}." for cause, n in (+self.notes).items())
            names = _some_of([str(file) for file in sources.files if file.used])
            raise FormatError(f"{names}: there is no document to use.{reasons} Check the input.")
        self._check_labels(options)
        self._note_spellings(options)
        skipped = [file.path.name for file in sources.files if report_skipped and not file.used]
        self.notes[f"Files not read ({_some_of(skipped)})"] += len(skipped)
        links = sources.skipped_links
        self.notes[f"Links not followed ({_some_of(links)})"] += len(links)
        self.notes.update(
            f"Files read as {file.guessed_encoding} (if their letters look wrong, pass --encoding)"
            for file in sources.files
            if file.guessed_encoding
        )

    def lines(self) -> Iterator[str]:
        """Yield the lines of the summary, without the counts that are zero."""
        formats, n_documents = ", ".join(self.documents), self.documents.total()
        yield f"Read ({formats}): documents: {n_documents}, mentions: {self.n_mentions}"
        for path, counts in self._written.items():
            sizes = f"documents: {counts['documents']}, mentions: {counts['mentions']}"
            sentences = f", sentences: {counts['sentences']}" if counts["sentences"] else ""
            yield f"Wrote {path}: {sizes}{sentences}"
        for title, counts in (
            ("Mentions dropped:", +self.dropped),
            ("Mentions changed:", +self.changed),
            ("The output's format cannot hold:", +self.lost),
            ("Also:", +self.notes),
        ):
            if counts:
                yield title
                yield from (f"  {cause}: {count}" for cause, count in counts.most_common())

    def _note_spellings(self, options: DocOptions) -> None:
        """Note the labels that differ only in letter case, Unicode form or a final period."""
        spellings = defaultdict(set)
        for label in filter(None, map(options.labels.apply, self._labels)):
            spellings[unicodedata.normalize("NFKC", label).casefold().rstrip(".")].add(label)
        for alike in sorted(sorted(some) for some in spellings.values() if len(some) > 1):
            names = _some_of([ascii(label) for label in alike])
            self.notes[f"Spellings of one label ({names}), which --labels can merge"] = len(alike)

    def _check_labels(self, options: DocOptions) -> None:
        new_names = set(options.labels.renamed.values())
        marker = options.annotated_ranges.marker if options.annotated_ranges else None
        for option, named, known in (
            ("--labels", options.labels.kept | set(options.labels.renamed), self._labels),
            ("--annotated-labels", set(options.annotated_labels or ()), self._labels | new_names),
            ("--annotated-ranges", {marker} if marker else set(), self._labels),
        ):
            if named and known and not named & known:
                raise FormatError(
                    f"{option} names none of the input's labels, which are {sorted(self._labels)}."
                )
            absent = sorted(named - known - new_names)
            note = f"Labels in {option} that no mention has ({_some_of(absent)})"
            self.notes[note] += len(absent)


def _some_of(names: Sequence[str]) -> str:
    return ", ".join([*names[:3], "..."] if len(names) > 3 else names)
