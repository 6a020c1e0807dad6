"""Estimates from 2×2 tables, for many tables at once."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np

from . import Array, dirichlet, intervals, metrics
from .counts import Counts, ratio
from .estimate import Estimate, Precision, all_bounded, finite, undefined
from .metrics import REASONS, ClassMetric
from .spread import CellSpread

# Below this many cases of a class the log method covers poorly (tuned).
LOG_METHOD_CASES = 40
# A table with no empty cell and no symmetry, in which a metric's slope is zero only for the cells that it ignores.
_GENERIC_TABLE = np.array([[7.0], [2.0], [3.0], [11.0]])
# The step of a finite difference, as a share of the cell.
STEP = 1e-4


class TwoByTwo:
    """Several 2×2 tables, such as each class against the rest, with the spread of each under a design."""

    def __init__(self, counts: Counts, precision: Precision, spread: CellSpread | None = None) -> None:
        self.counts, self.precision, self.spread = counts, precision, spread

    def take(self, places: Array) -> "TwoByTwo":
        return TwoByTwo(Counts(*self.counts.cells[:, places]), self.precision, self.spread and self.spread.take(places))

    def estimates(self, wanted: Iterable[ClassMetric], *, with_intervals: bool = True) -> list[dict[str, Estimate]]:
        columns = {metric.key: self.estimate(metric, with_interval=with_intervals) for metric in wanted}
        return [dict(zip(columns, row)) for row in zip(*columns.values())]

    def estimate(self, metric: ClassMetric, *, with_interval: bool = True) -> list[Estimate]:
        values = metric.formula(self.counts)
        lows = highs = np.full(len(values), np.nan)
        methods, effects = np.full(len(values), None), np.ones(len(values))
        if with_interval:
            lows, highs, methods, effects = self._interval(metric)
        fractions = np.array(metric.fraction(self.counts)) if metric.fraction else np.full((2, len(values)), None)
        columns = zip(
            *all_bounded(values, lows, highs, metric.limits), methods.tolist(), *fractions.tolist(), effects.tolist()
        )
        estimates = [
            Estimate(value, low, high, method, None, None, top, bottom, effect)
            for value, low, high, method, top, bottom, effect in columns
        ]
        lacking = {need: REASONS[need](self.counts) == 0 for need in metric.needs}
        for place in np.flatnonzero(~np.isfinite(values)).tolist():
            reason = next((need for need in lacking if lacking[need][place]), "one-class")
            estimates[place] = undefined(reason)
            if math.isinf(values[place]):
                estimates[place] = Estimate(None, finite(lows[place]), method=methods.item(place), reason=reason)
        return estimates

    def _interval(self, metric: ClassMetric) -> tuple[Array, Array, Array, Array]:
        """Each table's lower and upper bound, its method and its design effect."""
        effects = self._design_effects(metric)
        divisors = self._class_effects(metric) if self.spread and metric.limits == metrics.RATIO else effects
        return *self._bounds(metric, Counts(*self.counts.cells / divisors)), effects

    def _bounds(self, metric: ClassMetric, c: Counts) -> tuple[Array, Array, Array]:
        if metric.fraction:
            low, high = intervals.proportion(*metric.fraction(c), self.precision)
            return low, high, np.full(len(c.tp), self.precision.proportion)
        if metric.limits == metrics.RATIO:
            return self._ratio_bounds(metric, c)
        return *dirichlet.bounds(metric.formula, c, self.precision.tail), np.full(len(c.tp), "dirichlet")

    def _ratio_bounds(self, metric: ClassMetric, c: Counts) -> tuple[Array, Array, Array]:
        z = self.precision.z
        if metric is metrics.odds_ratio:
            variance = ratio(1, c.cells).sum(axis=0)
            name, score_interval = "cornfield", partial(intervals.cornfield, c.tp, c.fn, c.fp, c.tn, z)
        else:
            x, y = (c.tp, c.fp) if metric is metrics.lr_positive else (c.fn, c.tn)
            variance = ratio(c.positives - x, x * c.positives) + ratio(c.negatives - y, y * c.negatives)
            name, score_interval = "koopman", partial(intervals.koopman, x, c.positives, y, c.negatives, z)
        ample = (c.cells.min(axis=0) > 0) & (np.minimum(c.positives, c.negatives) >= LOG_METHOD_CASES)
        bounds = intervals.log_method(metric.formula(c), variance, z)
        low, high = bounds if ample.all() else np.where(ample, bounds, score_interval())
        return low, high, np.where(ample, "log", name)

    def _class_effects(self, metric: ClassMetric) -> Array:
        """For each cell, its true class's effect. A ratio compares the classes, which may be sampled differently."""
        assert self.spread
        together = self.spread.joint_effect(gradient(metric, self.counts.cells).T)
        apart = [self._design_effects(rate) for rate in (metrics.sensitivity, metrics.specificity)]
        return np.repeat(apart, 2, axis=0) * together

    def _design_effects(self, metric: ClassMetric) -> Array:
        if not self.spread:
            return np.ones(len(self.counts.tp))
        cells = self.counts.cells
        used = gradient(metric, _GENERIC_TABLE)[:, 0] != 0
        return self.spread.effect(cells.T, gradient(metric, cells).T, used, self.precision)


def gradient(metric: ClassMetric, cells: Array) -> Array:
    """How the metric moves with each cell. Empty cells are lifted a little, to where every ratio is defined."""
    smallest = np.where(cells > 0, cells, np.inf).min(axis=0)
    cells = np.where(cells > 0, cells, smallest / 100)
    steps = np.eye(4)[:, :, None] * cells[:, None] * STEP
    rise = metric.formula(Counts(*cells[:, None] + steps)) - metric.formula(Counts(*cells[:, None] - steps))
    return np.nan_to_num(rise / (cells * (2 * STEP)))
