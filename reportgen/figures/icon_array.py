"""The result as a picture of 1,000 cases. Blocks of colour under one white grid cost far less than 1,000 shapes."""

import numpy as np

from ..results import Report
from ..wording.language import Language
from ..wording.narrative import natural_frequencies
from .canvas import Canvas, Drawing
from .plot import HALF_WIDTH

COLUMNS, ROWS = 40, 25
SQUARES = COLUMNS * ROWS
# In the order drawn. Each is a clear step of lightness from the others, which keeps them apart in greyscale.
SHADES = {"tp": "#2f83c2", "fn": "#4d1600", "fp": "#f0a860", "tn": "#e1e5ea", "right": "#a9cbe6", "wrong": "#8f3000"}
# In points.
PITCH, GAP, KEY_LINE, SWATCH = HALF_WIDTH / COLUMNS, 1.0, 12, 7
KEY_COLUMNS = 2
# The least share of a square that still shows beside the grid.
THINNEST = 0.25


def icon_array(report: Report, t: Language) -> Drawing | None:
    """The counts of `natural_frequencies`. Where their base is larger, a square stands for several cases."""
    if not report.analysis.evaluation.rows.used:
        return None
    values = natural_frequencies(report).values
    counts = {kind: values[kind] for kind in SHADES if kind in values}
    each = values["base"] // SQUARES
    key_height = KEY_LINE * len(counts) / KEY_COLUMNS + KEY_LINE / 2
    canvas = Canvas(HALF_WIDTH, ROWS * PITCH + key_height)
    start = 0.0
    for kind, squares in squares_of(counts, each).items():
        if squares:
            _block(canvas, start, start + squares, SHADES[kind])
        start += squares
    upright = [(x, key_height, x, canvas.height) for x in PITCH * np.arange(COLUMNS + 1)]
    level = [(0, y, canvas.width, y) for y in key_height + PITCH * np.arange(ROWS + 1)]
    canvas.segments([*upright, *level], "white", GAP)
    labels = {kind: t(f"icons.{kind}", count=count) for kind, count in counts.items()}
    _key(canvas, labels, key_height)
    return canvas.finish("icons" if each == 1 else "icons-scaled", **values, each=each)


def squares_of(counts: dict[str, int], each: int) -> dict[str, float]:
    """Areas follow the counts, except that whatever happened at all stays wide enough to see."""
    squares = {kind: max(count / each, THINNEST) if count else 0.0 for kind, count in counts.items()}
    squares[max(counts, key=counts.__getitem__)] += SQUARES - sum(squares.values())
    return squares


def _block(canvas: Canvas, start: float, stop: float, colour: str) -> None:
    """The squares from `start` to `stop` in reading order, as one shape."""
    (first, left), (last, right) = divmod(start, COLUMNS), divmod(stop, COLUMNS)
    if first == last:
        corners = [(left, first), (right, first), (right, first + 1), (left, first + 1)]
    else:
        corners = [(left, first), (COLUMNS, first), (COLUMNS, last), (right, last)]
        corners += [(right, last + 1), (0, last + 1)] if right else [(0, last)]
        corners += [(0, first + 1), (left, first + 1)]
    columns, rows = np.transpose(corners)
    canvas.fill(PITCH * columns, canvas.height - PITCH * rows, colour)


def _key(canvas: Canvas, labels: dict[str, str], top: float) -> None:
    """Drawn here, since the page's legends show areas only as pale tints."""
    for place, (kind, label) in enumerate(labels.items()):
        column, line = divmod(place, len(labels) // KEY_COLUMNS)
        x, y = GAP + column * canvas.width / KEY_COLUMNS, top - KEY_LINE * (line + 1)
        canvas.dots(x + SWATCH / 2, y, SHADES[kind], SWATCH, "s")
        canvas.text(x + 1.5 * SWATCH, y, label, align="left")
