"""Reads the files that hold whole documents: HTML pages, Word files and PDFs."""

import io
import re
from typing import Any

import html_text
import lxml.etree
import lxml.html

from .errors import FormatError
from .files import SURROGATE, File, parsing

PAGE_SUFFIXES = (".htm", ".html", ".xhtml")
_PAGE_START = re.compile(r"(?is)(?:\s|<\?xml.*?>|<!--.*?-->)*+<(!doctype html|html|head|body)\b")
_UNSEEN = (
    "//title | //noscript | //select | //svg | //template | //*[@hidden]"
    " | //*[contains(translate(@style, ' ', ''), 'display:none')]"
)
_BLOCKS = {*html_text.NEWLINE_TAGS, *html_text.DOUBLE_NEWLINE_TAGS, "section", "td", "th"} - {"br"}
# These are a paragraph's runs, with any tracked changes accepted.
_RUNS = "./w:r | ./*[not(self::w:r or self::w:del or self::w:moveFrom)]//w:r"


def is_page(file: File) -> bool:
    """Tell whether a file is an HTML page, by its suffix or by its first tag."""
    return file.suffix in PAGE_SUFFIXES or bool(_PAGE_START.match(file.head()))


def read_page(file: File) -> str:
    """Return the page's text, with an empty line between paragraphs and other blocks."""
    # A browser reads on after these end tags, and lxml does not.
    html = "<html>" + re.sub(r"(?i)</(body|html)>", "", file.read())
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page: Any = lxml.html.document_fromstring(html.encode(), parser)
    for error in parser.error_log.filter_from_fatals():
        raise FormatError(
            f"{file}, line {error.line}: this HTML cannot be read to its end "
            f"({error.message.strip()}). Save the page as plain text."
        )
    for element in page.xpath(_UNSEEN):
        element.clear(keep_tail=True)
    # html-text puts a space at every tag, which would split a word that is partly in italics.
    lxml.etree.strip_tags(page, "a", "b", "em", "font", "i", "span", "strong", "sub", "u", "wbr")
    return html_text.extract_text(page, double_newline_tags=_BLOCKS)


def read_word(file: File) -> str:
    """Return the paragraphs of a Word file, with those of its tables, text boxes and notes."""
    with parsing(file, "a Word file", "documents"):
        import docx
        from docx.oxml import parse_xml
        from docx.oxml.ns import qn

        document = docx.Document(io.BytesIO(file.read_bytes()))
        parts = document.part.package.iter_parts()
        roots: list[Any] = [document.element]
        roots += [parse_xml(part.blob) for part in parts if part.partname.endswith("notes.xml")]
        paragraphs = (
            "".join(run.text for run in paragraph.xpath(_RUNS))
            for root in roots
            for paragraph in root.iter(qn("w:p"))
            # Word saves each text box a second time, for older programs.
            if not paragraph.xpath("ancestor::*[local-name() = 'Fallback']")
        )
        return "\n\n".join(filter(str.strip, paragraphs))


def read_pdf(file: File) -> list[str]:
    """Return the text of each page. A page that is only a picture has none."""
    with parsing(file, "a PDF", "documents"):
        import pypdf

        pages = pypdf.PdfReader(io.BytesIO(file.read_bytes())).pages
        return [SURROGATE.sub("\ufffd", page.extract_text()).strip() for page in pages]
