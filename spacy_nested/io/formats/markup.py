"""Parses XML safely, and removes markup from a text while its mentions keep their places."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterable

from lxml import etree

from ..errors import FormatError, quote
from ..files import File
from .offsets import remove_white_space
from .record import Record

Element = etree._Element
Edit = tuple[int, int, str]

TAG = re.compile(r"<[^<>]+>")
# In ACE 2005, white space interrupts one "&amp;".
_ESCAPE = re.compile(r"&(?:a\s?m\s?p|lt|gt|quot|apos|#\d{1,7}|#x[\da-f]{1,6});", re.IGNORECASE)


def parse_xml(file: File, root_tag: str) -> Element:
    """Return the root element. No DTD or entity is loaded, and nesting is limited to 256 levels."""
    parser = etree.XMLParser(
        encoding="utf-8",
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    text = file.read().replace("&AMP;", "&amp;")
    if (declared := text.find("<!ENTITY")) >= 0:
        raise _entity_error(file, text.count("\n", 0, declared) + 1)
    # Blank lines before the XML declaration move behind it, so that line numbers hold.
    text = re.sub(r"\A(\s+)(<\?xml[^>]*>)", r"\2\1", text)
    try:
        root = etree.fromstring(text.encode(), parser)
    except etree.XMLSyntaxError as error:
        cause = re.sub(r",? (use XML_PARSE_HUGE|line \d+, column).*", "", error.msg, flags=re.S)
        raise FormatError(
            f"{file}, line {error.lineno}: this XML cannot be read ({cause}). Mend it there."
        ) from None
    for entity in root.iter(etree.Entity):
        raise _entity_error(file, entity.sourceline)
    if etree.QName(root).localname != root_tag:
        raise FormatError(
            f"{place_of(file, root)}: the root is {quote(root.tag)}, not {root_tag!r}. Check "
            "--format."
        )
    return root


def place_of(file: File, element: Element) -> str:
    return f"{file}, line {element.sourceline}"


def attribute(file: File, element: Element, name: str, pattern: str = r".+") -> str:
    """Return an element's attribute, or raise an error if it does not match the pattern."""
    value = element.get(name, "").strip()
    if not re.fullmatch(pattern, value):
        raise FormatError(
            f"{place_of(file, element)}: <{element.tag}> has {name}={quote(value)}. Give it a "
            "valid one."
        )
    return value


def offset(file: File, element: Element, name: str) -> int:
    """Return an attribute that must be a whole number."""
    return int(attribute(file, element, name, r"\d{1,12}"))


def find_escapes(text: str) -> list[Edit]:
    """List the edits that replace each escape, such as "&amp;", by its character."""
    return [
        (*m.span(), html.unescape(remove_white_space(m[0].lower()))) for m in _ESCAPE.finditer(text)
    ]


def plain(text: str) -> str:
    """Remove tags, white space and up to two levels of escapes, to compare a quotation."""
    return html.unescape(html.unescape(remove_white_space(TAG.sub("", text))))


def rewrite(record: Record, edits: Iterable[Edit]) -> None:
    """Replace stretches of the text, which must not overlap, and move the mentions along."""
    parts, old, new, length = [], [(0, 0)], [(0, 0)], 0
    for start, end, replacement in sorted(edits):
        kept = record.text[old[-1][1] : start]
        parts += [kept, replacement]
        old.append((start, end))
        new.append((length + len(kept), length := length + len(kept) + len(replacement)))
    parts.append(record.text[old[-1][1] :])
    starts = [start for start, _ in old]

    def move_start(position: int) -> int:
        i = bisect_right(starts, position) - 1
        return new[i][0] if position < old[i][1] else new[i][1] + position - old[i][1]

    def move_end(position: int) -> int:
        i = max(bisect_right(starts, position - 1) - 1, 0)
        return new[i][1] + max(position - old[i][1], 0)

    record.text = "".join(parts)
    record.mentions = [
        mention._replace(
            pieces=[(move_start(start), move_end(end)) for start, end in mention.pieces]
        )
        for mention in record.mentions or ()
    ]


def _entity_error(file: File, line: object) -> FormatError:
    return FormatError(
        f"{file}, line {line}: XML entities are not resolved, for safety. Write out their text."
    )
