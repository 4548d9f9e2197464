"""Takes the visible text from an HTML page."""

import re
from collections.abc import Mapping

from lxml import etree

from .errors import FormatError
from .files import File

PAGE_SUFFIXES = (".htm", ".html", ".xhtml")
_PAGE_START = re.compile(r"(?is)(?:\s|<\?xml.*?>|<!--.*?-->)*+<(!doctype html|html|head|body)\b")
_UNSEEN = re.compile(r"datalist|iframe|noscript|script|select|style|svg|template|title")
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BLOCK = re.compile(
    r"address|article|aside|blockquote|button|caption|center|d[dlt]|details|div|fieldset|figure"
    r"|figcaption|footer|form|h[1-6r]|header|legend|li|main|nav|[ou]l|p|pre|section|summary"
    r"|table|t[dhr]"
)


def is_page(file: File) -> bool:
    """Tell whether a file is an HTML page, by its suffix or by its first tag."""
    return file.suffix in PAGE_SUFFIXES or bool(_PAGE_START.match(file.head()))


def read_page(file: File) -> str:
    """Return the page's text, with an empty line between paragraphs and other blocks."""
    collector = _Collector()
    parser = etree.HTMLParser(target=collector, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    etree.fromstring(file.read().encode() or b" ", parser)
    for error in parser.error_log:
        if error.level_name == "FATAL":
            raise FormatError(
                f"{file}, line {error.line}: this HTML cannot be read to its end "
                f"({error.message.strip()}). Save the page as plain text."
            )
    lines = (re.sub(" +", " ", line).strip() for line in "".join(collector.parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


class _Collector:
    """The target to which lxml's parser reports each tag and each run of text."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        # For each open element: whether it is hidden, and whether it keeps its line breaks.
        self._open = [(False, False)]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        is_hidden, keeps_lines = self._open[-1]
        hides = _UNSEEN.fullmatch(tag) or _HIDING_STYLE.search(attributes.get("style", ""))
        is_hidden = is_hidden or bool(hides) or "hidden" in attributes
        self._open.append((is_hidden, keeps_lines or tag == "pre"))
        if not is_hidden and (tag == "br" or _BLOCK.fullmatch(tag)):
            self.parts.append("\n" if tag == "br" else "\n\n")

    def end(self, tag: str) -> None:
        is_hidden, _ = self._open.pop()
        if not is_hidden and _BLOCK.fullmatch(tag):
            self.parts.append("\n\n")

    def data(self, text: str) -> None:
        is_hidden, keeps_lines = self._open[-1]
        if not is_hidden:
            self.parts.append(text if keeps_lines else re.sub(r"[\t\n\f\r]", " ", text))

    def close(self) -> None:
        """Do nothing: lxml requires this method."""
