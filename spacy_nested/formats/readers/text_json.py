"""JSON with a text and character offsets: Prodigy's, doccano's and our own."""

from collections.abc import Iterator

from ...inputs.json_rows import Value, read_rows, row_id
from ..job import Job
from ..record import Record, Word
from ..standoff import Claim, settle

_DOCCANO_KEYS = ("entities", "label", "labels")


def read_spans(job: Job) -> Iterator[Record]:
    """Our JSONL is Prodigy's without the answers and tokens."""
    for file in job.files:
        for number, row in enumerate(read_rows(file), start=1):
            text = row["text"].text()
            record = Record(row_id(file, number, row, "id", "_input_hash"), row.place, text, None)
            spans = row["spans"].items()
            if not _is_accepted(row):
                record.rejected = True
                record.notes["tasks were rejected or ignored, and left out"] += 1
                record.dropped["were in a task that was not accepted"] += len(spans)
            elif row["spans"] or row["answer"]:
                tokens = [
                    _claim(job, token, "") for token in row["tokens"].items() if _is_full(token)
                ]
                claims = [_span_claim(job, span, tokens) for span in spans if _is_accepted(span)]
                record.dropped["were rejected"] += len(spans) - len(claims)
                _, found, _ = settle([text], [*tokens, *claims])
                record.words = [Word(*token.pieces[0]) for token in found[: len(tokens)]] or None
                record.mentions = found[len(tokens) :]
            yield record


def read_doccano(job: Job) -> Iterator[Record]:
    for file in job.files:
        for number, row in enumerate(read_rows(file), start=1):
            text = row.first("text", "data").text()
            filled = [key for key in _DOCCANO_KEYS if row[key].data]
            given = row.first(*filled, *_DOCCANO_KEYS)
            claims = [_doccano_claim(job, mention) for mention in given.items()]
            _, mentions, _ = settle([text], claims)
            yield Record(
                row_id(file, number, row, "id"), row.place, text, mentions if given else None
            )


def _is_accepted(value: Value) -> bool:
    return value["answer"].data in (None, "accept")


def _is_full(token: Value) -> bool:
    return isinstance(token.data, dict) and bool(token["start"])


def _claim(job: Job, value: Value, label: str) -> Claim:
    start = value.first("start", "start_offset").number()
    end = value.first("end", "end_offset").number() + bool(label and job.options.inclusive_ends)
    return Claim(str(value), label, [(start, end)], value["text"].optional_text())


def _span_claim(job: Job, span: Value, tokens: list[Claim]) -> Claim:
    """A span may give only its first and last token."""
    label = span["label"].name()
    if span["start"] or not span["token_start"]:
        return _claim(job, span, label)
    first, last = span["token_start"].number(), span["token_end"].number()
    if not 0 <= first <= last < len(tokens):
        raise span.error(f"a span within the {len(tokens)} tokens")
    extent = tokens[first].pieces[0][0], tokens[last].pieces[0][1]
    return Claim(str(span), label, [extent], span["text"].optional_text())


def _doccano_claim(job: Job, mention: Value) -> Claim:
    if isinstance(mention.data, dict):
        return _claim(job, mention, mention["label"].name())
    start, end, label = mention.triple()
    return Claim(str(mention), label, [(start, end + bool(job.options.inclusive_ends))])
