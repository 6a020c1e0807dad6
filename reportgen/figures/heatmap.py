"""The confusion matrix. Cells are shaded by their share of the row, so that a rare class stays visible."""

from typing import NamedTuple

import numpy as np
from matplotlib.collections import QuadMesh
from matplotlib.colors import to_rgb

from ..analysis.model import Analysis
from ..notes import Note
from ..stats import Array
from ..wording.language import Language
from .canvas import GRID, INK, MUTED, Canvas, Drawing, breadth, wrapped
from .plot import FULL_WIDTH
from .totals import Totals

SMALL_WIDTH = 226
MOST_SHOWN = 30
# Up to this many classes, the matrix on page one has room for every figure.
MOST_ON_PAGE_ONE = 5
CORRECT, MISS, FALSE_ALARM = map(to_rgb, ("#15629b", "#b23c00", "#eda55d"))
# Rec. 601's weights of red, green and blue, and the lightness below which text is white.
LUMINANCE, DARK = (0.30, 0.59, 0.11), 0.52
# In points.
SMALLEST_LEGIBLE, ROOM_FOR_A_SHARE = 4.5, 24


class _CellLayout(NamedTuple):
    """In points."""

    count_size: float
    count_rise: float
    share_drop: float


_NAMED_CELL, _CELL_WITH_SHARE, _BARE_CELL = _CellLayout(13, 13, 0), _CellLayout(9, 4.5, 5.5), _CellLayout(7, 0, 0)


def is_large(analysis: Analysis) -> bool:
    """Too large for page one."""
    return len(analysis.classes) > MOST_ON_PAGE_ONE


def heatmap(analysis: Analysis, t: Language) -> Drawing:
    evaluation, binary = analysis.evaluation, analysis.positive is not None
    labels, large = _shown_classes(analysis), is_large(analysis)
    counts = np.array([[evaluation.cell(truth, predicted) for predicted in labels] for truth in labels], float)
    row_totals = [sum(evaluation.matrix[truth].values()) for truth in labels]
    shares = counts / np.array([[total or 1] for total in row_totals])
    size, width = len(labels), FULL_WIDTH if large else SMALL_WIDTH
    font = 8.0 if size <= 3 or (large and size <= 16) else 7.0
    longest = max(map(breadth, labels)) * font
    margin = min(longest + 1, 130 if large else 52)
    totals = Totals.of(analysis, labels, t)
    beside = totals.width(font)
    cell = min((width - margin - beside - 22) / size, 80)
    tall = min(cell, 62 if size <= 3 else 40)
    flat = longest <= cell - 3 or cell >= 45
    side = [wrapped(label, margin / font, max(int(tall / (font * 1.2)), 1)) for label in labels]
    top = [
        wrapped(label, (cell - 3) / font, 4)
        if flat
        else wrapped(label, margin / font, max(int(cell / (font * 1.2)), 1))
        for label in labels
    ]
    heading = max(map(len, top)) * font * 1.15 if flat else margin
    floor = 1 + totals.height(font, cell)
    left, roof = margin + 20, floor + tall * size
    canvas = Canvas(left + cell * size + beside + 2, roof + heading + 20)
    colours = _colours(shares, binary)
    corners = np.stack(
        np.meshgrid(left + cell * np.arange(size + 1), roof - tall * np.arange(size + 1)), axis=-1
    ).round(1)
    if size <= MOST_ON_PAGE_ONE:
        canvas.add(
            QuadMesh(
                corners,
                facecolors=colours.reshape(-1, 3),
                edgecolors="white",
                linewidths=1.5,
            )
        )
    else:
        _sparse_cells(canvas, corners, colours, counts)
    totals.draw(canvas, corners[0, :, 0], corners[:, 0, 1], font)
    canvas.text(left + cell * size / 2, roof + heading + 13, t("matrix.predicted"), bold=True)
    canvas.text(6, (floor + roof) / 2, t("matrix.truth"), bold=True, upright=False)
    for place in range(size):
        x, y = left + cell * (place + 0.5), roof - tall * (place + 0.5)
        canvas.text(left - 4, y, side[place], font, align="right")
        if flat:
            canvas.text(x, roof + 3 + len(top[place]) * font * 1.15 / 2, top[place], font)
        else:
            canvas.text(x, roof + 4, top[place], font, align="left", upright=False)
    for row, column in np.ndindex(counts.shape):
        if size <= MOST_ON_PAGE_ONE or counts[row, column]:
            lines = [t.count(float(counts[row, column]))]
            if tall >= ROOM_FOR_A_SHARE and counts[row].any():
                lines.append(t.percent(shares[row, column], 1 if binary else 0))
            name = t(f"matrix.{('tp', 'fn', 'fp', 'tn')[2 * row + column]}") if binary else ""
            _label_cell(
                canvas, left + cell * (column + 0.5), roof - tall * (row + 0.5), cell, lines, name, colours[row, column]
            )
    return canvas.finish(
        _figure_name(size, len(analysis.classes)),
        shown=size,
        classes=len(analysis.classes),
        unit=Note("figure.weighted" if analysis.unweighted else "figure.counted"),
    )


def _figure_name(shown: int, classes: int) -> str:
    if shown <= MOST_ON_PAGE_ONE:
        return "matrix"
    return "matrix-large" if shown == classes else "matrix-part"


def _shown_classes(analysis: Analysis) -> list[str]:
    """Of very many classes, those in the largest confusions."""
    if len(analysis.classes) <= MOST_SHOWN:
        return list(analysis.classes)
    confused = (label for truth, predicted, _ in analysis.evaluation.confusions for label in (truth, predicted))
    chosen = set(list(dict.fromkeys([*confused, *analysis.classes]))[:MOST_SHOWN])
    return [label for label in analysis.classes if label in chosen]


def _colours(shares: Array, binary: bool) -> Array:
    correct = np.eye(len(shares), dtype=bool)
    hues = np.where(correct[:, :, None], CORRECT, MISS)
    if binary:
        hues[1, 0] = FALSE_ALARM
    # Errors are usually the small shares, so the square root lets them show.
    depth = np.where(shares > 0, 0.08 + 0.92 * np.where(correct, shares, np.sqrt(shares)), 0)[:, :, None]
    return np.where(depth > 0, 1 - depth * (1 - hues), to_rgb("#f3f5f7"))


def _sparse_cells(canvas: Canvas, corners: Array, colours: Array, counts: Array) -> None:
    xs, ys = corners[0, :, 0], corners[:, 0, 1]
    for row, column in zip(*np.nonzero(counts)):
        canvas.fill(
            xs[[column, column + 1, column + 1, column]], ys[[row, row, row + 1, row + 1]], tuple(colours[row, column])
        )
    canvas.segments([*((x, ys[0], x, ys[-1]) for x in xs), *((xs[0], y, xs[-1], y) for y in ys)], GRID, 0.4)
    canvas.stroke(xs[[0, -1, -1, 0, 0]], ys[[0, 0, -1, -1, 0]], MUTED, 0.4)


def _label_cell(canvas: Canvas, x: float, y: float, room: float, lines: list[str], name: str, fill: Array) -> None:
    colour = "white" if fill @ LUMINANCE < DARK else INK
    count, *share = lines
    if name:
        layout = _NAMED_CELL
    else:
        layout = _CELL_WITH_SHARE if share else _BARE_CELL
    size = min(layout.count_size, (room - 2) / (breadth(count) * 1.15))
    if size < SMALLEST_LEGIBLE:
        return
    canvas.text(x, y + layout.count_rise, count, size, colour=colour, bold=bool(share))
    share_size = 8 if name else min(7, (room - 2) / breadth("".join(share) or " "))
    canvas.text(x, y - layout.share_drop, share, share_size, colour=colour)
    canvas.text(x, y - 16, name.split("\n") if name else [], 6.8, colour=colour)
