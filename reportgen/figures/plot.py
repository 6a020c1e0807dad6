"""A pair of axes on a canvas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from ..stats import Array
from .canvas import GRID, MUTED, Canvas, Key, breadth

HALF_WIDTH, FULL_WIDTH = 240, 496
# The height of most plots, and of those whose two axes are alike.
USUAL_HEIGHT, SQUARE_HEIGHT = 172, 204


@dataclass(frozen=True)
class Axis:
    title: str
    least: float
    most: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def over(
        cls, title: str, least: float, most: float, labels: Callable[[list[float]], list[str]], steps: int = 5
    ) -> "Axis":
        if most - least <= 1e-12 * max(abs(least), abs(most), 1e-200):
            least, most = least - 0.05 * max(abs(least), 1), most + 0.05 * max(abs(most), 1)
        slack = (most - least) * 1e-6
        values = MaxNLocator(steps, steps=[1, 2, 5, 10]).tick_values(least, most)
        inside = [float(f"{value:.12g}") for value in values if least - slack <= value <= most + slack]
        return cls(title, least, most, list(zip(inside, labels(inside))))

    def share(self, values: Any) -> Array:
        return np.clip((np.asarray(values, float) - self.least) / (self.most - self.least), 0, 1)


class Plot(Canvas):
    """`square` makes both axes as long as the shorter. `foot` keeps a strip free between the plot and its x labels."""

    def __init__(
        self,
        x: Axis,
        y: Axis,
        width: float = HALF_WIDTH,
        height: float = USUAL_HEIGHT,
        *,
        square: bool = False,
        foot: float = 0,
    ) -> None:
        super().__init__(width, height)
        self.x, self.y = x, y
        self.left = 7.5 * max((breadth(label) for _, label in y.ticks), default=0) + (20 if y.title else 8)
        self.right, self.bottom, self.top = width - 16, 30.0 + foot, height - 6
        indent = 0.0
        if square:
            side = min(self.right - self.left, self.top - self.bottom)
            indent = (self.right - self.left - side) / 2
            self.left += indent
            self.right, self.top = self.left + side, self.bottom + side
        across, up = self.across([value for value, _ in x.ticks]), self.up([value for value, _ in y.ticks])
        self.segments(
            [*((at, self.bottom, at, self.top) for at in across), *((self.left, at, self.right, at) for at in up)],
            GRID,
            0.5,
        )
        self.stroke([self.left, self.left, self.right], [self.top, self.bottom, self.bottom], MUTED)
        for at, (_, label) in zip(across, x.ticks):
            self.text(at, self.bottom - foot - 8, label, 7.5, colour=MUTED)
        for at, (_, label) in zip(up, y.ticks):
            self.text(self.left - 4, at, label, 7.5, align="right", colour=MUTED)
        self.text((self.left + self.right) / 2, 8, x.title)
        self.text(indent + 6, (self.bottom + self.top) / 2, y.title, upright=False)

    def across(self, values: Any) -> Array:
        return self.left + self.x.share(values) * (self.right - self.left)

    def up(self, values: Any) -> Array:
        return self.bottom + self.y.share(values) * (self.top - self.bottom)

    def line(self, x: Any, y: Any, key: Key, width: float = 1.4) -> None:
        self.stroke(self.across(x), self.up(y), key.colour, width, key.style)
        self.explain(key)

    def leaving_line(self, x: Array, y: Array, key: Key, width: float = 1.4) -> None:
        """For rising `x`. It stops where it crosses the lower edge, where `line` would run along that."""
        above = y - self.y.least
        before = np.flatnonzero(above[:-1] * above[1:] < 0)
        crossings = x[before] + np.diff(x)[before] * above[before] / (above[before] - above[before + 1])
        inside = np.where(above < 0, np.nan, y)
        self.line(np.insert(x, before + 1, crossings), np.insert(inside, before + 1, self.y.least), key, width)

    def band(self, upper: tuple[Any, Any], lower: tuple[Any, Any], key: Key) -> None:
        x, y = (np.concatenate([top, np.asarray(bottom)[::-1]]) for top, bottom in zip(upper, lower))
        self.fill(self.across(x), self.up(y), key.colour, 0.17)
        self.explain(key)

    def points(self, x: Any, y: Any, key: Key, size: float = 5, marker: str = "o", *, hollow: bool = False) -> None:
        self.dots(self.across(x), self.up(y), key.colour, size, marker, hollow=hollow)
        self.explain(key)

    def explain(self, key: Key) -> None:
        if key.label and key not in self.legend:
            self.legend.append(key)
