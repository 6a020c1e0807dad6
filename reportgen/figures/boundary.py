"""A classifier of two features: its regions, an SVM's margins, and what a resampler did."""

import contourpy
import numpy as np

from ..analysis.trials import Boundary
from ..stats import Array
from ..wording.language import Language
from .canvas import COLOURS, INK, MUTED, Drawing, Key, wrapped
from .plot import Axis, Plot

MOST_POINTS = 300
# The positive class is orange, as in other figures. Green is kept for the points that a resampler added.
_CLASS_COLOURS = (COLOURS[1], COLOURS[0], *COLOURS[3:])
_MARKERS = {"o": "●", "^": "▲", "s": "■", "v": "▼", "D": "◆"}


def boundary(drawn: Boundary, t: Language) -> Drawing:
    across, up = (
        Axis.over(wrapped(name, 18, 1)[0], grid[0], grid[-1], t.ticks, 4)
        for name, grid in zip(drawn.features, (drawn.xs, drawn.ys))
    )
    plot = Plot(across, up, height=200)

    def contour(heights: Array, level: float, key: Key) -> None:
        for line in contourpy.contour_generator(drawn.xs, drawn.ys, heights).lines(level):
            x, y = np.asarray(line).T
            plot.line(x, y, key, 0.9)

    def scatter(points: Array, key: Key, size: float, marker: str, *, hollow: bool = False) -> None:
        if len(points):
            x, y = points[:: -(-len(points) // MOST_POINTS)].T
            plot.points(x, y, key, size, marker, hollow=hollow)

    scatter(drawn.added, Key(f"+ {t('legend.added')}", COLOURS[2], "text"), 3, "+")
    for label, name in enumerate(drawn.classes):
        colour = _CLASS_COLOURS[label % len(_CLASS_COLOURS)]
        marker = list(_MARKERS)[label % len(_MARKERS)]
        scatter(drawn.points[drawn.labels == label], Key(f"{_MARKERS[marker]} {name}", colour, "text"), 2, marker)
    scatter(drawn.removed, Key(f"× {t('legend.removed')}", INK, "text"), 3.5, "x")
    scatter(drawn.support, Key(f"○ {t('legend.support-vectors')}", MUTED, "text"), 5, "o", hollow=True)
    for label in range(len(drawn.classes) - 1):
        contour((drawn.regions == label) * 1.0, 0.5, Key(t("legend.boundary"), INK))
    for level in () if drawn.margin is None else (-1, 1):
        contour(drawn.margin, level, Key(t("legend.margin"), MUTED, "dashed"))  # type: ignore[arg-type]
    return plot.finish("boundary", model=drawn.model)
