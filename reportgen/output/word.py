"""HTML → Word. It is made from the rendered page, so wording and overridden templates carry over."""

import io
import zipfile
from datetime import datetime

import docx
from docx.document import Document as WordDocument
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Inches, Mm
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

from ..wording.direction import without_isolates
from ..wording.language import Language
from .page_tree import parse, text_in, text_of
from .word_body import Body, Setting
from .word_markup import add_field, begin_field, element, end_field
from .word_styles import define_styles, style_id
from .word_text import Marks, Pen

PAPERS = {"a4": (Mm(210), Mm(297)), "letter": (Inches(8.5), Inches(11))}
SIDE_MARGIN, TOP_MARGIN, BOTTOM_MARGIN, FOOTER_MARGIN = Mm(17), Mm(15), Mm(17), Mm(9)
LONGEST_PROPERTY = 255
# Word 2013 and later. With a lower number Word opens the file in "Compatibility Mode".
WORD_VERSION = "15"
# Main headings, as links.
CONTENTS_FIELD = r'TOC \o "1-1" \h \z'


def render(html: str, t: Language, paper: str, created: datetime) -> bytes:
    page, document = parse(html), docx.Document()
    width = _set_up_pages(document, paper)
    define_styles(document, t.code, width)
    _set_properties(document, page, t, created)
    _add_footer(document, text_in(page, "running"), t, width)
    body = Body(document, page, t)
    for content in page.findall("body"):
        body.add_content(content, Setting(document, width))
    if body.cover_contents:
        _add_contents(body.cover_contents, body.headings, width, t)
    elif body.after_page_one:
        heading = _insert_before(body.after_page_one, "TOC Heading")
        heading.add_run(t("dossier.contents"))
        heading.paragraph_format.page_break_before = "short" not in page.get_element_by_id("summary", page).classes
        body.after_page_one.paragraph_format.page_break_before = None
        _add_contents(body.after_page_one, body.headings, width, t)
    return _packed(document)


def _set_up_pages(document: WordDocument, paper: str) -> float:
    """Returns the width of the text, in points."""
    (section,) = document.sections
    width, height = PAPERS[paper]
    section.page_width, section.page_height = width, height
    section.left_margin = section.right_margin = SIDE_MARGIN
    section.top_margin, section.bottom_margin = TOP_MARGIN, BOTTOM_MARGIN
    section.header_distance = section.footer_distance = FOOTER_MARGIN
    return width.pt - 2 * SIDE_MARGIN.pt


def _set_properties(document: WordDocument, page: HtmlElement, t: Language, created: datetime) -> None:
    """python-docx starts from a template, whose own author, dates and thumbnail must go."""
    properties = document.core_properties
    properties.title = without_isolates(next(map(text_of, page.iter("title")), ""))[:LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = "reportgen"
    properties.created = properties.modified = created
    properties.language, properties.comments = t.code, ""
    relationships = document.part.package.rels
    for key in [key for key, each in relationships.items() if each.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del relationships[key]
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), WORD_VERSION)


def _add_footer(document: WordDocument, running: str, t: Language, width: float) -> None:
    (paragraph,) = document.sections[0].footer.paragraphs
    Pen(paragraph, width, {}, t).write(running, Marks())
    paragraph.add_run(f"\t{t('page.page')} ")
    add_field(paragraph, "PAGE", "1")
    paragraph.add_run(f" {t('page.of')} ")
    add_field(paragraph, "NUMPAGES", "1")


def _add_contents(before: Paragraph, headings: list[tuple[str, str]], width: float, t: Language) -> None:
    """Only a word processor knows where its pages break, so the entries get page numbers when it updates them."""
    entries = [_insert_before(before, "toc 1") for _ in headings]
    if not entries:
        return
    begin_field(entries[0], CONTENTS_FIELD)
    for entry, (text, bookmark) in zip(entries, headings):
        start = len(entry._p)
        Pen(entry, width, {}, t).write(text, Marks(style="Hyperlink"))
        entry._p.append(element("hyperlink", *entry._p[start:], anchor=bookmark))
    end_field(entries[-1])


def _insert_before(paragraph: Paragraph, style: str) -> Paragraph:
    inserted = paragraph.insert_paragraph_before()
    inserted._p.style = style_id(style)
    return inserted


def _packed(document: WordDocument) -> bytes:
    """python-docx stamps each member of the archive with the clock. A bare `ZipInfo` has a fixed date."""
    stamped, file = io.BytesIO(), io.BytesIO()
    document.save(stamped)
    with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(file, "w") as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return file.getvalue()
