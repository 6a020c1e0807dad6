"""The page's blocks as Word's paragraphs and tables. An element that is not known here still gives its text."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from docx.document import Document as WordDocument
from docx.shared import Pt
from docx.table import _Cell
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

from ..wording.language import Language
from .page_tree import drawing_in, legend_of, text_of
from .word_markup import add_bookmark
from .word_pictures import add_drawing
from .word_styles import style_id
from .word_tables import add_grid, frame
from .word_text import Marks, Pen, first_fit

_INLINE = {"a", "abbr", "b", "bdi", "br", "cite", "code", "del", "em", "i", "img", "ins", "kbd", "mark", "q", "s"}
_INLINE |= {"samp", "small", "span", "strong", "sub", "sup", "time", "u", "var", "wbr"}
_UNSEEN = {"style", "script", "template", "nav", "svg", "running", "legend", "screen-only"}
# By the tag and classes that an element must have. The first that fits is taken, and its children inherit it.
_PARAGRAPH_STYLES = {
    "h1": "Title",
    "h2": "heading 1",
    "h3": "heading 2",
    "h4": "heading 3",
    "caption": "caption",
    "title": "caption",
    "figcaption": "Note",
    "footnote": "Note",
    "kind": "Subtitle",
    "subject": "Subject",
    "aside": "Aside",
    "verdict approved": "Verdict Approved",
    "verdict critical": "Verdict Critical",
    "verdict failed": "Verdict Critical",
    "verdict warning": "Verdict Warning",
    "verdict": "Verdict",
    "finding critical": "Finding Critical",
    "finding warning": "Finding Warning",
    "finding": "Finding",
    "related": "Related",
    "box out": "Flow Exit",
    "box": "Flow Box",
    "logo": "Logo",
}
_SIDE_BY_SIDE, _UNBROKEN = {"pair", "branches"}, {"figure", "finding", "verdict", "flow"}
# Word cannot shrink an overlong page one, so its figures start smaller when it is full.
COMPACT_SHARE = 0.84
_ALONE_ON_A_PAGE = {"cover", "summary", "overview"}
# In points: Word's margin on each side of a cell, the widest box of a flow chart, and the step of a nested list.
CELL_MARGIN, WIDEST_BOX, LIST_INDENT = 5.4, 210, 18
ARROW = "↓"


@dataclass(frozen=True)
class Setting:
    """Where content goes, which is the document or a cell, and what it inherits."""

    container: Any
    width: float
    style: str = "Normal"
    marks: Marks = field(default_factory=Marks)
    keeps_with_next: bool = False


class Body:
    def __init__(self, document: WordDocument, page: HtmlElement, t: Language) -> None:
        self._document, self._t = document, t
        self._pen: Pen | None = None
        self._written: list[Paragraph] = []
        self._due_bookmarks: list[str] = []
        self._is_page_due = False
        # Word limits the letters and length of a bookmark's name, and hides one that begins with an underscore.
        linked = dict.fromkeys(page.xpath("//a/@href"))
        ids = {f"#{name}" for name in page.xpath("//@id")}
        self._bookmarks = {link: f"_Ref{number}" for number, link in enumerate(linked) if link in ids}
        self._marked = 0
        # Each main heading's text and bookmark, and the paragraph before which the contents go.
        self.headings: list[tuple[str, str]] = []
        self.after_page_one: Paragraph | None = None
        self.cover_contents: Paragraph | None = None

    def add_content(self, node: HtmlElement, setting: Setting) -> None:
        self._text(node.text, setting)
        for child in node:
            self._add(child, setting)
            self._text(child.tail, setting)

    def _add(self, node: HtmlElement, outer: Setting) -> None:
        names = {node.tag, *node.classes}
        if node.tag == "nav" and _is_on_cover(node):
            self.cover_contents = self._paragraph(replace(outer, style="Gap"))
        if names & _UNSEEN or node.get("hidden") is not None:
            return
        if bookmark := self._bookmarks.get(f"#{node.get('id')}"):
            self._due_bookmarks.append(bookmark)
        setting = replace(outer, style=_style_of(node) or outer.style, marks=outer.marks.within(node))
        if node.tag in _INLINE and "logo" not in names:
            self._inline(node, replace(setting, style=outer.style))
            return
        parts = {node.get("id"), *node.classes} if node.tag == "section" else set()
        self._pen, start = None, len(self._written)
        self._block(node, names, setting)
        if "methods" in parts and len(node.xpath("following-sibling::section")) == 1:
            for paragraph in self._written[start:]:  # or the provenance could stand alone on the last page
                paragraph.paragraph_format.keep_with_next = True
        if "refers" in names and self._written[start:]:
            self._written[-1].paragraph_format.keep_with_next = True
        if names & _UNBROKEN or "signatures" in parts:
            for paragraph in self._written[start:-1]:
                paragraph.paragraph_format.keep_with_next = True
        if "finding" in names:
            self._paragraph(replace(outer, style="Gap"))
        self._pen = None
        # A dossier's summary may run past its page, so the next section follows on and leaves no stub.
        follows_on = "summary" in parts and node.xpath("preceding::*[@class='cover']")
        self._is_page_due |= bool(parts & _ALONE_ON_A_PAGE) and not follows_on

    def _inline(self, node: HtmlElement, setting: Setting) -> None:
        if node.tag == "img":
            self._open_pen(setting).draw(node)
        elif node.tag == "br":
            self._open_pen(setting).break_line()
        elif node.tag == "small" and self._pen:
            self._pen.start_line()
        self.add_content(node, setting)

    def _block(self, node: HtmlElement, names: set[str], setting: Setting) -> None:
        if node.tag == "table":
            self._table(node, setting)
        elif node.tag in ("ol", "ul"):
            self._list(node, setting)
        elif node.tag == "figure":
            self._figure(node, setting)
        elif node.tag == "img":
            self._inline(node, setting)
        elif names & _SIDE_BY_SIDE and len(node):
            self._columns(node, setting)
        elif "stem" in names:
            self._stem(node, setting)
        elif "fork" in names:
            return
        else:
            if node.tag == "h2":
                self.headings.append((text_of(node), f"_Toc{len(self.headings)}"))
                self._due_bookmarks.append(self.headings[-1][1])
            self.add_content(node, setting)

    def _figure(self, node: HtmlElement, setting: Setting) -> None:
        drawing = drawing_in(node)
        share = COMPACT_SHARE if any("compact" in outer.classes for outer in node.iterancestors()) else 1
        for child in node:
            if child is drawing:
                paragraph = self._paragraph(replace(setting, style="Picture"))
                add_drawing(paragraph, child, legend_of(node), setting.width * share)
            else:
                self._add(child, setting)

    def _stem(self, node: HtmlElement, setting: Setting) -> None:
        """The line between two boxes of a flow chart, with the box of those who leave it there."""
        self.add_content(node, setting)
        self._paragraph(replace(setting, style="Flow Step")).add_run(ARROW)

    def _list(self, node: HtmlElement, setting: Setting) -> None:
        style = "List Number" if node.tag == "ol" else "List Bullet"
        numbering = self._document.part.numbering_part.element
        shared = self._document.styles[style].element.pPr.numPr.numId.val
        # A list of its own, or its numbers would go on from the last list's.
        own = numbering.add_num(numbering.num_having_numId(shared).abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(1)
        depth = len(node.xpath("ancestor::li"))
        for item in node.findall("li"):
            start = len(self._written)
            self._add(item, setting)
            for paragraph in self._written[start : start + 1]:
                paragraph._p.style = style_id(style)
                paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = own.numId
                if depth:
                    paragraph.paragraph_format.left_indent = Pt(LIST_INDENT * (depth + 1))

    def _table(self, node: HtmlElement, setting: Setting) -> None:
        for caption in node.findall("caption"):
            self._add(caption, setting)
        if not node.xpath(".//th | .//td"):
            return
        self._before_table(setting)
        for opening in frame(setting.container, node, setting.width):
            style = "Table Number" if "n" in opening.node.classes else "Table Text"
            marks = Marks(bold=opening.is_heading).within(opening.node.getparent()).within(opening.node)
            inside = Setting(opening.cell, opening.width, style, marks, opening.keeps_with_next)
            self._fill(self.add_content, opening.node, inside)
        self._after_table(setting)

    def _columns(self, node: HtmlElement, setting: Setting) -> None:
        """A table with no borders. A lone half keeps the width that it would have in a pair."""
        share = setting.width / max(len(node), 2)
        self._before_table(setting)
        table = add_grid(setting.container, 1, [share] * len(node))
        for child, cell in zip(node, table.rows[0].cells):
            self._fill(self._add, child, replace(setting, container=cell, width=share - 2 * CELL_MARGIN))
            # Word would chain the whole row to the next one, and the row cannot split anyway.
            for paragraph in cell.paragraphs:
                paragraph.paragraph_format.keep_with_next = False
        self._after_table(setting)

    def _fill(self, add: Callable[[HtmlElement, Setting], None], node: HtmlElement, setting: Setting) -> None:
        cell = setting.container
        cell._tc.clear_content()
        self._pen = None
        add(node, setting)
        if not cell._tc.p_lst:
            self._paragraph(setting)
        self._pen = None

    def _before_table(self, setting: Setting) -> None:
        """Only a paragraph can start a page."""
        if self._is_page_due:
            self._paragraph(replace(setting, style="Gap"))

    def _after_table(self, setting: Setting) -> None:
        """Tables that touch become one. In a cell, python-docx has already added a paragraph."""
        if isinstance(setting.container, _Cell):
            setting.container.paragraphs[-1]._p.style = style_id("Gap")
        else:
            self._paragraph(replace(setting, style="Gap"))

    def _text(self, text: str, setting: Setting) -> None:
        if self._pen or text.strip():
            pen = self._open_pen(setting)
            (pen.write_caption if setting.style == "caption" else pen.write)(text, setting.marks)

    def _open_pen(self, setting: Setting) -> Pen:
        self._pen = self._pen or Pen(self._paragraph(setting), setting.width, self._bookmarks, self._t)
        return self._pen

    def _paragraph(self, setting: Setting) -> Paragraph:
        paragraph = setting.container.add_paragraph()
        paragraph._p.style = style_id(setting.style)
        if setting.keeps_with_next:
            paragraph.paragraph_format.keep_with_next = True
        if setting.style == "Flow Exit":
            paragraph.paragraph_format.left_indent = Pt(setting.width / 2 + LIST_INDENT)
        if setting.style == "Flow Box":
            spare = max(setting.width - WIDEST_BOX, 2 * CELL_MARGIN) / 2
            paragraph.paragraph_format.left_indent = paragraph.paragraph_format.right_indent = Pt(spare)
        if self._is_page_due:
            paragraph.paragraph_format.page_break_before = True
            self.after_page_one = self.after_page_one or paragraph
        for name in self._due_bookmarks:
            self._marked += 1
            add_bookmark(paragraph, name, self._marked)
        self._pen, self._is_page_due, self._due_bookmarks = None, False, []
        self._written.append(paragraph)
        return paragraph


def _is_on_cover(node: HtmlElement) -> bool:
    return any("cover" in outer.classes for outer in node.iterancestors())


def _style_of(node: HtmlElement) -> str | None:
    if node.tag == "h1" and _is_on_cover(node):
        return "Cover Title"
    if node.tag == "h3" and node.xpath("following-sibling::*[1][self::nav]"):
        return "TOC Heading"
    return first_fit(_PARAGRAPH_STYLES, node)
