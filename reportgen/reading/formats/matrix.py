"""A confusion matrix as a paper prints it or a program saves it, turned into a count table."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from ...config.choices import MatrixLayout
from ...config.numerals import parse_count, parse_number
from ...config.settings import ReadSettings
from ...errors import InputError
from ...notes import Note, Private
from ...stats import Array
from .. import layouts
from ..limits import MOST_CASES
from ..table import Table, TypedTable
from ..text import Missing, is_fraction, is_number, is_total, slug, text_of
from .axes import MatrixAxis, axis_named, rows_named_by, without_affix
from .four_cells import four_cells, places_of_four
from .grid import Rows, filled
from .typed import column_reader

# The heading is looked for among this many rows.
HEADING_SEARCH = 10
# A list of metrics may be this long. Any longer table is a matrix only if it is about as wide, and holds counts.
SHORT_TABLE = 60


class MatrixTable(TypedTable):
    """The columns `truth`, `predicted` and `cases`, from `counts` that have the truth in their rows."""

    def __init__(self, truths: Sequence[str], predictions: Sequence[str], counts: Array, missing: Missing) -> None:
        columns = [np.repeat(truths, len(predictions)), np.tile(predictions, len(truths)), counts.ravel()]
        super().__init__(["truth", "predicted", "cases"], missing, column_reader(columns.__getitem__))


@dataclass(frozen=True)
class _Block:
    """Numbers with names along their top and down their side, which a bare block takes from its top.

    `corner` is the text beside the top. `hints` holds what the text around the block says that its rows are.
    """

    top: list[str]
    side: list[str]
    cells: list[list[str]]
    corner: str = ""
    hints: frozenset[MatrixAxis] = frozenset()
    is_bare: bool = False


def find_matrix(rows: Rows, settings: ReadSettings) -> MatrixTable | None:
    """The matrix that --matrix promises, or one that is plain to see. Naming a column says that there is none."""
    if _names_columns(settings) and not settings.matrix:
        return None
    texts = _texts(rows, whole=settings.matrix is not None)
    if texts and (counts := four_cells(texts)):
        return _two_by_two(counts, settings)
    block = _bare_block(texts) or _named_block(texts)
    if block and (settings.matrix or _is_matrix(block)):
        return _table(block, settings)
    _refuse_bad_cell(texts)
    if settings.matrix:
        raise InputError("matrix-shape")
    return None


def _refuse_bad_cell(texts: list[list[str]]) -> None:
    """With the same classes along the top and down the side, it is a matrix although a cell holds no number."""
    if len(texts) <= 2 or len(set(map(len, texts))) > 1:
        return
    (corner, *top), *body = texts
    side = [row[0] for row in body]
    if without_affix(top)[0] != without_affix(side)[0] or layouts.is_role(slug(corner)):
        return
    for name, *cells in body:
        for column, cell in zip(top, cells):
            if not is_number(cell):
                raise InputError("matrix-bad-cell", row=Private(name), column=Private(column), cell=Private(cell))


def find_four_cells(table: Table, settings: ReadSettings) -> MatrixTable | None:
    """TP, FP, FN and TN as columns of a typed table, such as a JSON object of metrics."""
    names = [column.name for column in table.columns]
    if _names_columns(settings) or places_of_four(names) is None:
        return None
    samples = [table.sample(column.index) for column in table.columns]
    counts = four_cells([names, *map(list, zip(*samples))])
    return _two_by_two(counts, settings) if counts else None


def _names_columns(settings: ReadSettings) -> bool:
    return bool(settings.truth or settings.prediction or settings.score or settings.count or settings.truth_file)


def _two_by_two(counts: list[int], settings: ReadSettings) -> MatrixTable:
    classes = ["positive", "negative"]
    table = MatrixTable(classes, classes, np.array(counts, float), Missing(settings.missing))
    table.note("four-cells")
    return table


def _texts(rows: Rows, *, whole: bool) -> list[list[str]]:
    """The rows with their empty margins trimmed. None at all once they are clearly too many for a matrix."""
    texts: list[list[str]] = []
    for _, cells in rows():
        if filled(cells):
            texts.append([text_of(cell).strip() for cell in cells])
        if whole or len(texts) <= SHORT_TABLE:
            continue
        if len(texts) > len(texts[-1]) + HEADING_SEARCH or any(map(is_fraction, {*texts[-1][1:]})):
            return []
    used = [index for row in texts for index, cell in enumerate(row) if cell]
    first, last = min(used, default=0), max(used, default=0)
    return [row[first : last + 1] for row in texts]


def _bare_block(texts: list[list[str]]) -> _Block | None:
    """A square of numbers with no names down its side."""
    rows = [row for row in texts if len(filled(row)) > 1]
    if not rows or any(len(filled(row)) != len(rows[0]) for row in rows):
        return None
    top, *body = rows
    if not all(is_number(cell) for row in body for cell in row):
        return None
    if len(body) == len(top) and not rows_named_by(top[0]):
        return _Block(top, without_affix(top)[0], body, is_bare=True)
    # With two unnamed classes nothing tells which is the positive one: papers put it first, programs last.
    if len(rows) == len(top) > 2 and all(map(is_number, top)):
        numbers = [str(place) for place in range(len(top))]
        return _Block(numbers, numbers, rows, is_bare=True)
    return None


def _named_block(texts: list[list[str]]) -> _Block | None:
    """The heading is the first row with a block of numbers below it. Rows are aligned at their right ends."""

    def trailing_numbers(row: list[str]) -> int:
        return sum(1 for _ in takewhile(is_number, reversed(row[1:])))

    # A row of one cell is a title or the name of an axis.
    rows = [row for row in texts if len(filled(row)) > 1]
    for place, heading in enumerate(rows[:-1][:HEADING_SEARCH]):
        body = rows[place + 1 :]
        width = min(len(heading), *map(trailing_numbers, body))
        if not width or len(set(map(len, body))) > 1:
            continue
        # A class name above a column outside the block means a bad cell, not a narrower matrix.
        beside = filled(heading[1:-width])
        if not all(map(rows_named_by, beside)) or any(trailing_numbers(row) > width for row in body):
            return None
        # Numbered classes down the side have nothing above them.
        width = min(width, len(heading) - heading.index(filled(heading)[0]))
        margins = [filled(row[:-width]) or [""] for row in body]
        corner = (filled(heading[:-width]) or [""])[-1]
        hints = _hints(texts, texts.index(heading), corner, margins[0][:-1])
        return _Block(heading[-width:], [each[-1] for each in margins], [row[-width:] for row in body], corner, hints)
    return None


def _hints(texts: list[list[str]], heading: int, corner: str, margin: list[str]) -> frozenset[MatrixAxis]:
    below = filled(texts[heading + 1])
    # pandas prints the name of the columns in the corner, and that of the rows on a line below it.
    if len(below) == 1 and (axis := axis_named(below[0])):
        return frozenset([axis])
    # Text in the first column is a title.
    above = map(axis_named, filled(texts[heading - 1][1:]) if heading else [])
    hints = [rows_named_by(corner), *map(axis_named, margin), *(axis.other for axis in above if axis)]
    return frozenset(filter(None, hints))


def _classes(block: _Block) -> tuple[list[str], list[str], set[MatrixAxis]]:
    """The top and the side without their affixes, and what those say that the rows are."""
    if block.top == block.side:
        return block.top, block.side, set()
    (top, top_axis), (side, side_axis) = _plain_names(block.top), _plain_names(block.side)
    return top, side, set(filter(None, [side_axis, top_axis.other if top_axis else None]))


def _plain_names(names: list[str]) -> tuple[list[str], MatrixAxis | None]:
    end = len(names) - _is_sum_name(names[-1])
    classes, axis = without_affix(names[:end])
    return [*classes, *names[end:]], axis


def _is_matrix(block: _Block) -> bool:
    """Whether both axes list the same classes, each once, as those of a file of cases do not."""
    top, side, affixes = _classes(block)
    across, down = ([_key(name) for name in names if not _is_sum_name(name)] for names in (top, side))
    if any(len(set(names)) < max(len(names), 2) for names in (across, down)):
        return False
    largest = max(parse_number(cell) or 0 for row in block.cells for cell in row)
    has_shares = any(parse_count(cell) is None for row in block.cells for cell in row)
    if block.is_bare:
        has_roles = any(layouts.is_role(slug(name)) for name in top)
        return largest > len(top) and not has_shares and not has_roles
    if layouts.is_role(slug(block.corner)) and (has_shares or largest <= 1):
        # One case of each class, with a score for each, unless it is laid out just as a cross-table is.
        return has_shares and block.top == block.side and axis_named(block.corner) is not None
    if set(across) == set(down):
        return True
    # A cross-table leaves out a class that is never predicted. Row numbers are no classes, though.
    one_holds_the_other = set(across) < set(down) or set(down) < set(across)
    has_named_axes = bool(affixes or block.hints) or not any(map(is_number, side))
    return one_holds_the_other and has_named_axes and not has_shares


def _table(block: _Block, settings: ReadSettings) -> MatrixTable:
    top, side, affixes = _classes(block)
    counts, top_kept = _without_totals(_counts(block.cells), top, side)
    counts, side_kept = _without_totals(counts.T, side, top_kept)
    if not all(top_kept + side_kept) or any(len(set(names)) < len(names) for names in (top_kept, side_kept)):
        raise InputError("matrix-names", shape=Note("matrix-shape"))
    layout = settings.matrix or _layout(affixes | block.hints)
    if layout is MatrixLayout.TRUTH_ROWS:
        table = MatrixTable(side_kept, top_kept, counts.T, Missing(settings.missing))
    else:
        table = MatrixTable(top_kept, side_kept, counts, Missing(settings.missing))
    table.note(f"matrix-{layout}")
    if len(top_kept + side_kept) < len(top + side):
        table.note("matrix-totals")
    return table


def _layout(rows_are: set[MatrixAxis]) -> MatrixLayout:
    if rows_are == {MatrixAxis.TRUTH}:
        return MatrixLayout.TRUTH_ROWS
    if rows_are == {MatrixAxis.PREDICTED}:
        return MatrixLayout.PREDICTED_ROWS
    raise (
        InputError("matrix-which-axis")
        .offer(Note("when-truth-rows"), matrix=MatrixLayout.TRUTH_ROWS)
        .offer(Note("when-predicted-rows"), matrix=MatrixLayout.PREDICTED_ROWS)
    )


def _counts(cells: list[list[str]]) -> Array:
    counts = np.array([[parse_count(cell) for cell in row] for row in cells], float)
    if any("-" in cell[:1] for row in cells for cell in row) or (counts >= MOST_CASES).any():
        raise InputError("matrix-shape")
    if np.isnan(counts).any():
        raise InputError("matrix-of-shares")
    return counts.astype(np.int64)


def _without_totals(counts: Array, names: list[str], others: list[str]) -> tuple[Array, list[str]]:
    """Drop a last column that sums the others. One that is called a total and does not is a typing mistake."""
    adds_up = len(names) > 1 and (counts[:, :-1].sum(axis=1) == counts[:, -1]).all()
    if is_total(names[-1]) and not adds_up:
        raise InputError("matrix-totals")
    is_sum = _is_sum_name(names[-1]) or (len(names) > 2 and names[-1] not in others)
    return (counts[:, :-1], names[:-1]) if adds_up and is_sum else (counts, names)


def _is_sum_name(name: str) -> bool:
    return is_total(name) or name.casefold() in ("", "all")


def _key(name: str) -> str | float:
    number = parse_number(name)
    if number is not None:
        return number
    return slug(name) or name
