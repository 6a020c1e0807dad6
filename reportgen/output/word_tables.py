"""The frame of a table in Word: its grid, its widths and where it may break. The caller fills the cells."""

from collections.abc import Iterator, Sequence
from itertools import count, product
from typing import Any, NamedTuple

from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.shared import Mm, Pt
from docx.table import Table, _Cell
from lxml.html import HtmlElement

from ..figures.canvas import breadth
from .page_tree import collapsed
from .word_markup import element, shading
from .word_styles import CELL_PADDING, PALE_BLUE, PALE_GREY, SMALL_SIZE, TABLE_SIZE, TABLE_STYLE, style_id

# A table of up to this many rows stays on one page. A longer one leaves at least a few rows on each side of a break.
MOST_UNBROKEN, FEWEST_STRANDED = 8, 3
# Word's flags for which parts of a table style apply.
WITH_HEADER, WITHOUT_HEADER = "0020", "0000"
SIGNATURE_HEIGHT = Mm(11)
# In points. A longer word, such as a checksum, breaks instead of starving the other columns.
LONGEST_WORD, IMAGE_WIDTH = 110, 90
# The marks within a figure, and how much less room each takes than a digit.
NARROW, NARROWER_EMS = ".,/ \u00a0", 0.3


class Slot(NamedTuple):
    """An HTML cell's place in the grid."""

    node: HtmlElement
    rows: range
    columns: range


class Opening(NamedTuple):
    """A Word cell that awaits the content of an HTML one."""

    node: HtmlElement
    cell: _Cell
    width: float
    is_heading: bool
    keeps_with_next: bool


def rows_of(table: HtmlElement) -> list[HtmlElement]:
    return table.xpath("tr | thead/tr | tbody/tr | tfoot/tr")


def add_grid(container: Any, rows: int, widths: Sequence[float]) -> Table:
    """`container` is the document or a cell."""
    table = container.add_table(rows, len(widths))
    table.autofit = False
    table._tbl.tblPr.find("{*}tblW").attrib.update(element("tblW", type="dxa", w=Pt(sum(widths)).twips).attrib)
    for column, width in zip(table.columns, widths):
        column.width = Pt(width)
    for row in table._tbl.tr_lst:
        row.get_or_add_trPr().append(element("cantSplit"))
        for cell, width in zip(row.tc_lst, widths):
            cell.width = Pt(width)
    return table


def frame(container: Any, source: HtmlElement, width: float) -> Iterator[Opening]:
    rows = rows_of(source)
    slots = _slots(rows)
    widths = _widths(slots, width, evenly="signatures" in source.classes)
    table = add_grid(container, len(rows), widths)
    table._tbl.tblStyle_val = style_id(TABLE_STYLE)
    headings = len(source.xpath("thead/tr"))
    look = element("tblLook", val=WITH_HEADER if headings else WITHOUT_HEADER, firstRow=int(headings > 0))
    table._tbl.tblPr.replace(table._tbl.tblPr.find("{*}tblLook"), look)
    for index, row in enumerate(table.rows):
        if index < headings:
            row._tr.get_or_add_trPr().append(element("tblHeader"))
        elif "signatures" in source.classes:
            row.height = SIGNATURE_HEIGHT
    grid = [[_Cell(cell, table) for cell in row.tc_lst] for row in table._tbl.tr_lst]
    for node, down, across in slots:
        cell, is_heading = grid[down[0]][across[0]], down[0] < headings
        if len(down) * len(across) > 1:
            cell = cell.merge(grid[down[-1]][across[-1]])
        is_group = node.tag == "th" and len(across) == len(widths) > 1 and not is_heading
        if is_group or "leading" in node.getparent().classes:
            cell._tc.get_or_add_tcPr().append(shading(PALE_GREY if is_group else PALE_BLUE))
        if is_heading or "signatures" in source.classes:
            cell.vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
        room = sum(widths[column] for column in across) - 2 * CELL_PADDING
        yield Opening(node, cell, room, is_heading or is_group, is_group or _holds_on(down[0], len(rows)))


def _holds_on(row: int, rows: int) -> bool:
    """Whether the row stays with the next."""
    is_near_an_end = row < FEWEST_STRANDED or row >= rows - FEWEST_STRANDED
    return row < rows - 1 and (rows <= MOST_UNBROKEN or is_near_an_end)


def _slots(rows: list[HtmlElement]) -> list[Slot]:
    slots, taken = [], set[tuple[int, int]]()
    for top, row in enumerate(rows):
        for node in row.xpath("th | td"):
            left = next(column for column in count() if (top, column) not in taken)
            bottom = min(top + _span(node, "rowspan"), len(rows))
            slots.append(Slot(node, range(top, bottom), range(left, left + _span(node, "colspan"))))
            taken.update(product(slots[-1].rows, slots[-1].columns))
    return slots


def _span(node: HtmlElement, name: str) -> int:
    given = node.get(name, "")
    return max(int(given), 1) if given.isdecimal() else 1


def _widths(slots: list[Slot], width: float, *, evenly: bool) -> list[float]:
    """As a browser does: each column gets its longest word, and the rest goes where lines would wrap."""
    columns = max(slot.columns.stop for slot in slots)
    if evenly:
        return [width / columns] * columns
    least, most = [2 * CELL_PADDING] * columns, [2 * CELL_PADDING] * columns
    for slot in slots:
        if len(slot.columns) == 1:
            column = slot.columns[0]
            word, line = _needs(slot.node)
            least[column], most[column] = max(least[column], word), max(most[column], word, min(line, width / 2))
    if sum(most) <= width:
        return [each + (width - sum(most)) / columns for each in most]
    if sum(least) >= width:
        return [each * width / sum(least) for each in least]
    share = (width - sum(least)) / (sum(most) - sum(least))
    return [low + (high - low) * share for low, high in zip(least, most)]


def _needs(cell: HtmlElement) -> tuple[float, float]:
    """The width of what must not be broken, and of the longest line. A figure or an interval counts as one word."""
    if cell.find(".//img") is not None:
        return IMAGE_WIDTH, IMAGE_WIDTH
    is_number, word, line = cell.tag == "td" and "n" in cell.classes, 0.0, 0.0
    for piece in cell.xpath(".//text()"):
        text = collapsed(piece).strip()
        size = SMALL_SIZE if piece.is_text and piece.getparent().tag == "small" else TABLE_SIZE
        if is_number and _is_figure(text):
            whole = unbroken = size * (breadth(text) - NARROWER_EMS * sum(map(text.count, NARROW)))
        else:
            whole, unbroken = size * breadth(text), size * max(map(breadth, text.split(" ")))
        word, line = max(word, unbroken), max(line, whole)
    return min(word + 2 * CELL_PADDING, LONGEST_WORD), line + 2 * CELL_PADDING


def _is_figure(text: str) -> bool:
    return sum(map(str.isdigit, text)) > sum(map(str.isalpha, text))
