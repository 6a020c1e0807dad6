"""The content of one paragraph: HTML's inline elements as Word's runs."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

from ..wording.direction import ISOLATED, has_right_to_left
from ..wording.language import Language
from .page_tree import NUMBERED, collapsed
from .word_markup import begin_field, element, end_field
from .word_pictures import add_image
from .word_styles import style_id

LEFT_TO_RIGHT_MARK, RIGHT_TO_LEFT_MARK, NO_BREAK_SPACE = "\u200e", "\u200f", "\u00a0"
# By the tag and classes that an element must have. The first that fits is taken.
_CHARACTER_STYLES = {
    "tag critical": "Tag Critical",
    "tag failed": "Tag Critical",
    "tag warning": "Tag Warning",
    "tag met": "Tag Met",
    "tag": "Tag",
    "p headline": "Headline",
    "small": "Small",
    "id": "Small",
    "a": "Hyperlink",
    "author": "To Complete",
    "muted": "Muted",
    "td meaning": "Muted",
}


def first_fit(styles: Mapping[str, str], node: HtmlElement) -> str | None:
    names = {node.tag, *node.classes}
    return next((style for needed, style in styles.items() if names.issuperset(needed.split())), None)


@dataclass(frozen=True)
class Marks:
    """What text inherits from the elements around it."""

    style: str | None = None
    bold: bool = False
    italic: bool = False
    shift: str | None = None
    link: str | None = None
    keeps_lines: bool = False

    def within(self, node: HtmlElement) -> "Marks":
        style = first_fit(_CHARACTER_STYLES, node)
        is_bold = self.bold or node.tag in ("b", "strong", "dt") or "leading" in node.classes
        return Marks(
            style or self.style,
            is_bold and node.tag != "small",
            self.italic or node.tag in ("i", "em", "cite"),
            node.tag if node.tag in ("sub", "sup") else self.shift,
            node.get("href") if node.tag == "a" else self.link,
            self.keeps_lines or node.tag == "pre" or "prose" in node.classes,
        )


class Pen:
    """Writes into a paragraph, dropping the white space that a browser would."""

    def __init__(self, paragraph: Paragraph, width: float, bookmarks: Mapping[str, str], t: Language) -> None:
        self.paragraph, self._width, self._bookmarks, self._t = paragraph, width, bookmarks, t
        self._is_line_empty, self._owed = True, ""

    def write(self, text: str, marks: Marks) -> None:
        for index, line in enumerate(text.split("\n") if marks.keeps_lines else [text]):
            if index:
                self.break_line()
            self._write_words(collapsed(line), marks)

    def write_caption(self, text: str, marks: Marks) -> None:
        """Its number is a field, which Word renumbers and offers for cross-references."""
        text = collapsed(text).lstrip()
        if self._is_line_empty and (numbered := NUMBERED.match(text)):
            self._run(text[: numbered.start("number")], marks)
            begin_field(self.paragraph, f"SEQ {numbered['kind']} \\* ARABIC")
            self._run(numbered["number"], marks)
            end_field(self.paragraph)
            text, self._is_line_empty = text[numbered.end() :], False
        self.write(text, marks)

    def start_line(self) -> None:
        if not self._is_line_empty:
            self.break_line()

    def break_line(self) -> None:
        self._is_line_empty, self._owed = True, self._owed.strip(" ") + "\n"

    def draw(self, image: HtmlElement) -> None:
        self._settle(Marks())
        add_image(self.paragraph, image, self._width, self._t)

    def _write_words(self, text: str, marks: Marks) -> None:
        if text.startswith(" ") and not self._is_line_empty:
            self._owed = " "
        if words := text.strip(" "):
            self._settle(marks)
            if marks.style and marks.style.startswith("Tag"):
                words = NO_BREAK_SPACE + words.replace(" ", NO_BREAK_SPACE) + NO_BREAK_SPACE
            for index, part in enumerate(ISOLATED.split(words)):
                (self._isolate if index % 2 else self._run)(part, marks)
            self._owed = " " if text.endswith(" ") else ""

    def _settle(self, marks: Marks) -> None:
        """A space or a break is written only once something follows it."""
        self._run(self._owed, Marks(style="Small") if marks.style == "Small" else Marks())
        self._is_line_empty, self._owed = False, ""

    def _isolate(self, label: str, marks: Marks) -> None:
        """Word draws Unicode's isolates as boxes. Its own way is a right-to-left run between direction marks."""
        first = next((char for char in label if unicodedata.bidirectional(char) in ("L", "R", "AL")), "")
        if has_right_to_left(first):
            self._run(LEFT_TO_RIGHT_MARK, marks)
            self._run(RIGHT_TO_LEFT_MARK + label + RIGHT_TO_LEFT_MARK, marks, right_to_left=True)
            self._run(LEFT_TO_RIGHT_MARK, marks)
        else:
            self._run(label + LEFT_TO_RIGHT_MARK, marks)

    def _run(self, text: str, marks: Marks, *, right_to_left: bool = False) -> None:
        if not text:
            return
        run = self.paragraph.add_run(text)
        if marks.style:
            run._r.style = style_id(marks.style)
        if marks.bold:
            run.font.bold = run.font.cs_bold = True
        if marks.italic:
            run.font.italic = True
        if marks.shift:
            run.font.superscript = marks.shift == "sup"
            run.font.subscript = marks.shift == "sub"
        if right_to_left:
            run.font.rtl = True
        if marks.link and marks.link in self._bookmarks:
            self.paragraph._p.append(element("hyperlink", run._r, anchor=self._bookmarks[marks.link]))
        elif marks.link and marks.link.startswith(("https:", "http:", "mailto:")):
            link = element("hyperlink", run._r)
            link.set(qn("r:id"), self.paragraph.part.relate_to(marks.link, RELATIONSHIP_TYPE.HYPERLINK, True))
            self.paragraph._p.append(link)
