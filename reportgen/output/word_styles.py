"""Word's styles, after report.css. All formatting is here, so that an editor can restyle the document in one place."""

from dataclasses import dataclass, replace
from typing import Any

from docx.document import Document as WordDocument
from docx.enum.text import WD_TAB_ALIGNMENT, WD_TAB_LEADER
from docx.shared import Pt

from .word_markup import element, rule, shading

FONT = "Arial"
INK, MUTED, GRID, PALE, BLUE, WHITE = "1B2430", "5D6875", "DFE3E8", "AAB2BC", "15629B", "FFFFFF"
RED, AMBER, BROWN, GREEN, PALE_BLUE, PALE_GREY = "A3261C", "B87900", "8A5A00", "1D6B45", "EEF4F9", "F3F5F7"
# In points.
BODY_SIZE, TABLE_SIZE, SMALL_SIZE, CELL_PADDING, BOX_PADDING, BAR_GAP = 9.5, 8.5, 7.5, 3.5, 3, 7
HAIRLINE, HEADER_RULE = 0.5, 1.0
TABLE_STYLE = "Report Table"
# Word's own styles. It knows them by these names in every language.
_BUILT_IN = ("Normal", "Title", "Subtitle", "heading", "caption", "footer", "toc", "TOC", "Hyperlink", "Strong")


@dataclass(frozen=True)
class Look:
    """Lengths are in points. What is not given is inherited."""

    base: str = "Normal"
    size: float | None = None
    bold: bool = False
    colour: str | None = None
    fill: str | None = None
    before: float | None = None
    after: float | None = None
    indent: float = 0
    align: str | None = None
    keeps_with_next: bool = False
    level: int | None = None
    underline: float = 0
    bar: tuple[float, str] | None = None
    frame: str | None = None


_HEADING = Look(bold=True, keeps_with_next=True)
_VERDICT = Look(size=10.5, after=7, indent=BAR_GAP + 4)
_FINDING = Look(after=3, indent=BAR_GAP + 3)
PARAGRAPH_STYLES = {
    "Normal": Look(base="", size=BODY_SIZE, colour=INK, after=5),
    "Title": replace(_HEADING, size=19, after=3),
    "Subtitle": Look(size=12, colour=BLUE, before=6),
    "Cover Title": Look("Title", size=26, after=10, underline=1.5),
    "heading 1": replace(_HEADING, size=13, before=14, after=6, level=0, underline=1),
    "heading 2": replace(_HEADING, size=10.5, before=9, after=4, level=1),
    "heading 3": replace(_HEADING, before=6, after=3, level=2),
    "TOC Heading": replace(_HEADING, size=13, before=14, after=6),
    "toc 1": Look(after=3),
    "caption": replace(_HEADING, size=9, before=6, after=3),
    "footer": Look(size=SMALL_SIZE, colour=MUTED, after=0),
    "Subject": Look(colour=MUTED, after=8, underline=1.5),
    "Note": Look(size=8, colour=MUTED, before=2),
    "Picture": Look(after=2),
    "Logo": Look(before=36, after=30),
    "Gap": Look(size=2, after=3),
    "Aside": Look(fill=PALE_GREY),
    "Related": Look(indent=14),
    "Verdict": replace(_VERDICT, fill=PALE_BLUE, frame=PALE_BLUE, bar=(4, BLUE)),
    "Verdict Critical": replace(_VERDICT, fill="FBEEEC", frame="FBEEEC", bar=(4, RED)),
    "Verdict Warning": replace(_VERDICT, fill="FDF5E2", frame="FDF5E2", bar=(4, AMBER)),
    "Verdict Approved": replace(_VERDICT, fill="EBF5EF", frame="EBF5EF", bar=(4, GREEN)),
    "Finding": replace(_FINDING, bar=(2.5, PALE)),
    "Finding Critical": replace(_FINDING, bar=(2.5, RED)),
    "Finding Warning": replace(_FINDING, bar=(2.5, AMBER)),
    "Flow Step": Look(after=2, align="center", keeps_with_next=True),
    "Flow Box": Look("Flow Step", frame=INK),
    "Flow Exit": Look("Flow Step", indent=BOX_PADDING, fill=PALE_GREY, frame=PALE),
    "Table Text": Look(size=TABLE_SIZE, before=2, after=2),
    "Table Number": Look("Table Text", align="right"),
    "Table Remark": Look("Table Text", size=8, indent=5),
}
CHARACTER_STYLES = {
    "Strong": Look(bold=True),
    "Hyperlink": Look(colour=BLUE),
    "Muted": Look(colour=MUTED),
    "Small": Look(size=SMALL_SIZE, colour=MUTED),
    "Headline": Look(size=13, bold=True),
    "To Complete": Look(colour=BROWN),
    "Tag": Look(size=8, bold=True, colour=WHITE, fill=MUTED),
    "Tag Critical": Look(size=8, bold=True, colour=WHITE, fill=RED),
    "Tag Warning": Look(size=8, bold=True, colour=WHITE, fill=BROWN),
    "Tag Met": Look(size=8, bold=True, colour=WHITE, fill=INK),
}


def style_id(name: str) -> str:
    """Setting a style by its id saves python-docx a search through all of them for each paragraph."""
    return (name[0].upper() + name[1:]).replace(" ", "")


def define_styles(document: WordDocument, language: str, width: float) -> None:
    styles = document.styles.element
    ours = [_paragraph_style(name, look) for name, look in PARAGRAPH_STYLES.items()]
    ours += [_style("character", name, _type(look)) for name, look in CHARACTER_STYLES.items()]
    for style in [*ours, _table_style()]:
        if (namesake := styles.get_by_id(style.styleId)) is not None:
            styles.remove(namesake)
        styles.append(style)
    (defaults,) = styles.xpath("w:docDefaults/w:rPrDefault/w:rPr")
    defaults[:] = [element("rFonts", ascii=FONT, hAnsi=FONT, cs=FONT), element("lang", val=language)]
    (spacing,) = styles.xpath("w:docDefaults/w:pPrDefault/w:pPr")
    spacing[:] = [element("widowControl")]
    for name, leader in (("toc 1", WD_TAB_LEADER.DOTS), ("footer", WD_TAB_LEADER.SPACES)):
        document.styles[name].paragraph_format.tab_stops.add_tab_stop(Pt(width), WD_TAB_ALIGNMENT.RIGHT, leader)
    for name in ("List Bullet", "List Number"):
        styles.get_by_id(style_id(name)).pPr.remove_all("w:contextualSpacing")
        document.styles[name].paragraph_format.space_after = Pt(BOX_PADDING)


def _style(kind: str, name: str, *content: Any) -> Any:
    custom = int(not name.startswith(_BUILT_IN))
    return element("style", element("name", val=name), *content, type=kind, styleId=style_id(name), customStyle=custom)


def _paragraph_style(name: str, look: Look) -> Any:
    links = [element("basedOn", val=style_id(look.base))] if look.base else []
    if look.bold:
        links.append(element("next", val="Normal"))
    style = _style("paragraph", name, *links, element("qFormat"), _layout(look), _type(replace(look, fill=None)))
    style.default = not look.base
    return style


def _layout(look: Look) -> Any:
    """Word accepts these only in the order of its schema."""
    layout = element("pPr")
    if look.keeps_with_next:
        layout.append(element("keepNext"))
    if borders := _borders(look):
        layout.append(element("pBdr", *borders))
    if look.fill:
        layout.append(shading(look.fill))
    gaps = {side: Pt(gap).twips for side, gap in (("before", look.before), ("after", look.after)) if gap is not None}
    layout.append(element("spacing", **gaps))
    if look.indent:
        layout.append(element("ind", left=Pt(look.indent).twips, right=Pt(BOX_PADDING).twips))
    if look.align:
        layout.append(element("jc", val=look.align))
    if look.level is not None:
        layout.append(element("outlineLvl", val=look.level))
    return layout


def _borders(look: Look) -> list[Any]:
    sides = dict.fromkeys(("top", "left", "bottom", "right"))
    if look.frame:
        sides = {side: rule(side, HAIRLINE, look.frame, BOX_PADDING) for side in sides}
    if look.bar:
        sides["left"] = rule("left", *look.bar, BAR_GAP)
    if look.underline:
        sides["bottom"] = rule("bottom", look.underline, INK, BOX_PADDING)
    return [border for border in sides.values() if border is not None]


def _type(look: Look) -> Any:
    """Hebrew and Arabic take their weight and size from the twins that end in Cs. Sizes are in half points."""
    properties = element("rPr")
    if look.bold:
        properties.extend([element("b"), element("bCs")])
    if look.colour:
        properties.append(element("color", val=look.colour))
    if look.size:
        properties.extend(element(tag, val=round(2 * look.size)) for tag in ("sz", "szCs"))
    if look.fill:
        properties.append(shading(look.fill))
    return properties


def _table_style() -> Any:
    borders = element("tblBorders", rule("bottom", HAIRLINE, GRID), rule("insideH", HAIRLINE, GRID))
    padding = (element(side, w=Pt(CELL_PADDING).twips, type="dxa") for side in ("left", "right"))
    header = element("tcPr", element("tcBorders", rule("bottom", HEADER_RULE, INK)), element("vAlign", val="bottom"))
    return _style(
        "table",
        TABLE_STYLE,
        element("basedOn", val="TableNormal"),
        element("tblPr", borders, element("tblCellMar", *padding)),
        element("tblStylePr", _type(Look(bold=True)), header, type="firstRow"),
    )
