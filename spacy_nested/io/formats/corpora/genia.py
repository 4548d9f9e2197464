"""Reads the GENIA term corpus, whose sentences hold nested, inline <cons> elements."""

import re
from collections.abc import Iterator

from ..job import Job
from ..markup import Element, parse_xml, place_of
from ..record import Annotation, Record

# A coordination such as "(AND G#DNA_molecule G#DNA_molecule)" is one mention, of its first type.
_TYPE = re.compile(r"[^#]*G#(DNA|RNA|protein|cell_line|cell_type)")


def read_genia(job: Job) -> Iterator[Record]:
    """Yield a record for each article, with the mentions of the five benchmark types."""
    for file in job.files:
        for number, article in enumerate(parse_xml(file, "set").iter("article"), start=1):
            id_ = article.findtext("articleinfo/bibliomisc", "").strip() or f"{file.id}:{number}"
            yield _Article(id_, place_of(file, article)).read(article)


class _Article:
    """Collects the text and the mentions of one <article>."""

    def __init__(self, id_: str, place: str) -> None:
        self.mentions: list[Annotation] = []
        self.record = Record(id_, place, "", self.mentions)
        self.parts: list[str] = []
        self.length = 0

    def read(self, article: Element) -> Record:
        """Join the sentences, with a blank line after the title and a space between the others."""
        starts, section = [], None
        for sentence in article.iter("sentence"):
            if section is not None:
                self._write(" " if sentence.getparent() is section else "\n\n")
            section = sentence.getparent()
            starts.append(self.length)
            self._visit(sentence)
        self.record.text, self.record.sentence_starts = "".join(self.parts), starts
        n_visible = sum(len("".join(str(text).split())) for text in article.itertext())
        info = "".join(article.findtext("articleinfo/bibliomisc", "").split())
        n_cut = n_visible - len(info) - len("".join(self.record.text.split()))
        self.record.notes["Characters cut outside any <sentence>"] += n_cut
        return self.record

    def _visit(self, element: Element) -> None:
        start = self.length
        self._write(element.text)
        for child in element:
            self._visit(child)
            self._write(child.tail)
        # The pieces of a coordination have no `sem`, and are not mentions.
        if element.tag == "cons" and (sem := element.get("sem")):
            if match := _TYPE.match(sem):
                self.mentions.append(Annotation(match[1], [(start, self.length)]))
            else:
                self.record.dropped["Not of GENIA's five benchmark types"] += 1

    def _write(self, text: str | None) -> None:
        self.parts.append(text or "")
        self.length += len(text or "")
