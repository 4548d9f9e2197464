"""Reads ACE 2004 and 2005, in which `name.apf.xml` annotates `name.sgm`.

Offsets count the characters of the .sgm without its tags, with entities still escaped, and the
end is inclusive.
"""

from collections.abc import Iterator
from pathlib import Path

from ....spans.mentions import Extent, Mark
from ...errors import FormatError
from ...files import File
from ..markup import TAG, Element, attribute, find_escapes, offset, parse_xml, place_of, plain
from ..offsets import Quotation, add_mentions, list_text_forms, rewrite
from ..record import LDC_KINDS, Job, Record

_LANGUAGES = {"en": "English", "zh": "Chinese", "ar": "Arabic"}
# ACE 2005 holds each document once for each pass of annotation. The last is the final one.
_PASSES = ("fp1", "fp2", "adj", "timex2norm")


def read(job: Job) -> Iterator[Record]:
    """Yield a record for each annotation file, with the text of its .sgm file."""
    return job.each(_choose(job.files, job.nlp.lang or ""), lambda file: _read_file(file, job))


def _read_file(file: File, job: Job) -> Record:
    record = Record(file.id, str(file))
    quotations = list(_parse(file, job.options.heads, record))
    texts = (TAG.sub("", text) for text in list_text_forms(job.text_beside(file, ".sgm")))
    n_moved = add_mentions(record, quotations, texts=texts, normalize=plain, repair=_lengthen)
    record.changed["End moved, since it did not count an escaped character"] += n_moved
    rewrite(record, find_escapes(record.text))
    return record


def _choose(files: list[File], lang: str) -> list[File]:
    """Choose the files of one language and of the final pass, if they are in the LDC's layout."""
    language = _LANGUAGES.get(lang)
    files = [file for file in files if language in Path(file.shown).parts] or files

    def rank(file: File) -> int:
        folder = file.path.parent.name
        return _PASSES.index(folder) if folder in _PASSES else len(_PASSES)

    best = {file.id: rank(file) for file in sorted(files, key=rank)}
    return [file for file in files if rank(file) == best[file.id]]


def _parse(file: File, heads: bool, record: Record) -> Iterator[Quotation]:
    for entity in parse_xml(file, "source_file").iterfind("document/entity"):
        for mention in entity.iterfind("entity_mention"):
            head, whole = mention.find("head/charseq"), mention.find("extent/charseq")
            chosen = head if heads and head is not None else whole
            record.changed["No head, so kept as their extent"] += heads and head is None
            if chosen is None:
                raise FormatError(
                    f"{place_of(file, mention)}: the mention has no <extent> with a <charseq>. "
                    "Add one."
                )
            mark = Mark(
                *_read_extent(file, chosen),
                attribute(file, entity, "TYPE"),
                kind=LDC_KINDS.get(mention.get("TYPE", "")),  # ACE 2004's PRE has none
                subtype=entity.get("SUBTYPE", "").strip() or None,
                head=None if head is None else _read_extent(file, head),
            )
            head_text = None if head is None else head.text
            yield Quotation(place_of(file, chosen), mark, chosen.text, head_text=head_text)


def _read_extent(file: File, characters: Element) -> Extent:
    return offset(file, characters, "START"), offset(file, characters, "END") + 1


def _lengthen(given: Quotation) -> Iterator[Quotation]:
    """Propose later ends. An escape is at most five characters longer than what it stands for."""
    n_escapes = min(sum(map((given.text or "").count, "&<>")), 10)
    for extra in range(1, 5 * n_escapes + 1):
        yield given._replace(mark=given.mark._replace(end=given.mark.end + extra))
