"""Carries out one run of `annotate`, from the texts that were read to the output and summary."""

import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..cli.errors import echo, fail
from ..io.output import prepare_output, reporting_write_errors
from .annotator import Annotator, Task
from .items import Batch, Failure, Item, make_batches
from .journal import Done, Journal
from .uncertainty import CANDIDATE_THRESHOLD, as_uncertainties, choose_most_uncertain
from .workers import annotate_in_processes
from .writers import STANDARD_OUTPUT, write_output


@dataclass(kw_only=True)
class Run:
    """Annotates items and writes the output. Work for a file passes through a `Journal`."""

    annotator: Annotator
    task: Task
    output: Path | None
    n_process: int
    most_uncertain: int | None
    resume: bool
    is_repeatable: bool  # whether the input can be read again, so that unfinished work is of use
    may_be_empty: bool  # whether an input without texts gives an empty output, and no error
    notes: Counter[str]
    _totals: Counter[str] = field(default_factory=Counter)

    def execute(self, items: Iterable[Item | Failure]) -> None:
        """Annotate the items, write the output, and print the summary."""
        task = self.task
        if self.most_uncertain:
            task = task._replace(view=as_uncertainties, threshold=CANDIDATE_THRESHOLD)
        with ExitStack() as stack:
            stack.enter_context(_unwinding_on_termination())

            def annotate(batches: Iterable[Batch]) -> Done:
                if self.n_process == 1:
                    return ((batch, self.annotator(batch, task)) for batch in batches)
                model, n = self.annotator.model, self.n_process
                done = annotate_in_processes(batches, task, model=model, n_process=n)
                return stack.enter_context(closing(done))

            journal, batches = None, make_batches(items)
            if self.output is not None and self.output != STANDARD_OUTPUT:
                journal = stack.enter_context(self._open_journal(self.output, task))
            done = (
                journal.run(batches, annotate, resume=self.resume) if journal else annotate(batches)
            )
            write_output(self.output, self._gather(self._watch(done), journal))
        if journal and self.resume:
            self.notes["Records that the stopped run had finished"] = journal.n_reused
        self._summarize()

    def _gather(self, done: Done, journal: Journal | None) -> Iterable[Any]:
        """Return the pieces of the output. For a file, all the work is finished first."""
        if self.most_uncertain:
            chosen = choose_most_uncertain(done, self.most_uncertain)
            self.notes["Texts from which the most uncertain were chosen"] = self._totals["texts"]
            self._totals = Counter(failures=self._totals["failures"])
            done = self._watch(
                (batch, self.annotator(batch, self.task)) for batch in make_batches(chosen)
            )
            return [piece for _, result in done for piece in result.pieces]
        if journal:
            deque(done, maxlen=0)
            return journal.read_pieces()
        return (piece for _, result in done for piece in result.pieces)

    def _watch(self, done: Done) -> Done:
        """Pass the results on, while counting them, reporting failures and showing progress."""
        totals = self._totals
        with tqdm(unit=" texts", leave=False, disable=None if self.output else True) as bar:
            for batch, result in done:
                for _, message in sorted(result.failures.items()):
                    bar.clear()
                    echo(message, err=True)
                items = [
                    x
                    for i, x in enumerate(batch)
                    if isinstance(x, Item) and i not in result.failures
                ]
                totals.update(texts=len(items), mentions=result.n_mentions)
                totals.update(failures=len(result.failures))
                totals["characters"] += sum(len(item.text) for item in items)
                totals["replaced"] += sum(1 for item in items if self._has_spans(item))
                bar.update(len(items))
                yield batch, result
        has_output = self.output is not None and self.output.is_file()
        if (not totals["texts"] and (totals["failures"] or not self.may_be_empty)) or (
            has_output and not totals["characters"]
        ):
            self._print_notes()
            self.is_repeatable = False
            fail("The input holds no text that could be annotated, so nothing was written.")

    def _has_spans(self, item: Item) -> bool:
        groups = getattr(item.doc, "spans", {})
        return bool(item.fields.get("spans")) or any(groups.get(k) for k in self.annotator.keys)

    @contextmanager
    def _open_journal(self, output: Path, task: Task) -> Iterator[Journal]:
        """Open the journal beside the output. It stays on disk only if the run can be resumed."""
        with reporting_write_errors(output):
            target = prepare_output(output)
            beside = output if target.exists() and not target.is_file() else target
            settings = f"{self.annotator.fingerprint()} {task.view.__name__} {task[1:]}"
            journal = Journal(beside.with_name(f".{beside.name[:100]}.partial"), settings)
            if not self.resume and journal.path.stat().st_size:
                echo("Starting again. A stopped run could have gone on with --resume.", err=True)
            try:
                yield journal
            except BaseException:
                if journal.close(keep=self.is_repeatable):
                    echo("The finished work is kept. To go on, add --resume.", err=True)
                raise
            journal.close(keep=False)

    def _summarize(self) -> None:
        totals = self._totals
        if self.output is not None or not totals["texts"]:
            echo(f"Texts annotated: {totals['texts']}. Mentions: {totals['mentions']}.", err=True)
            self.notes["Records that came with spans, which were replaced"] = totals["replaced"]
        self._print_notes()
        if totals["failures"]:
            fail(f"Records or files left out, as reported above: {totals['failures']}.")

    def _print_notes(self) -> None:
        for note, count in (+self.notes).items():
            echo(f"  {note}: {count}", err=True)


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Make a request to terminate unwind the stack, as Ctrl-C does."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143)) if is_main else None
    try:
        yield
    finally:
        if earlier is not None:
            signal.signal(signal.SIGTERM, earlier)
