"""Estimates from 2×2 tables, for many tables at once."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from . import Array, intervals, metrics
from .counts import Counts, ratio
from .design import CellSpread
from .estimate import Estimate, Precision, bounded, finite, seeded, undefined
from .metrics import REASONS, ClassMetric

# Draws for each table. With very many tables they share a budget, down to the fewest.
DRAWS, FEWEST_DRAWS, DRAWS_IN_ALL = 4000, 1000, 400_000
# Below this many cases of a class the log method covers poorly (tuned).
LOG_METHOD_CASES = 40
# A table with no empty cell and no symmetry, in which a metric's slope is zero only for the cells that it ignores.
_GENERIC_TABLE = np.array([[7.0], [2.0], [3.0], [11.0]])
# The step of a finite difference, as a share of the cell.
STEP = 1e-4


class TwoByTwo:
    """Several 2×2 tables, such as each class against the rest, with the spread of each under a design."""

    def __init__(self, counts: Counts, precision: Precision, spreads: Sequence[CellSpread] = ()) -> None:
        self.counts, self.precision, self.spreads = counts, precision, spreads

    def estimates(self, wanted: Iterable[ClassMetric]) -> list[dict[str, Estimate]]:
        columns = {metric.key: self.estimate(metric) for metric in wanted}
        return [dict(zip(columns, row)) for row in zip(*columns.values())]

    def estimate(self, metric: ClassMetric) -> list[Estimate]:
        effects = self._design_effects(metric)
        divisors = self._class_effects(metric) if self.spreads and metric.limits == metrics.RATIO else effects
        lows, highs, methods = self._bounds(metric, Counts(*self.counts.cells / divisors))
        fractions = np.transpose(metric.fraction(self.counts)).tolist() if metric.fraction else None
        estimates = []
        for index, value in enumerate(metric.formula(self.counts).tolist()):
            low, high, method, effect = lows[index], highs[index], str(methods[index]), float(effects[index])
            if np.isfinite(value):
                top, bottom = fractions[index] if fractions else (None, None)
                interval = bounded(value, low, high, metric.limits)
                estimates.append(Estimate(*interval, method, numerator=top, denominator=bottom, design_effect=effect))
                continue
            reason = next((need for need in metric.needs if REASONS[need](self.counts)[index] == 0), "one-class")
            if np.isinf(value):
                estimates.append(Estimate(None, finite(low), method=method, reason=reason))
            else:
                estimates.append(undefined(reason))
        return estimates

    def _bounds(self, metric: ClassMetric, c: Counts) -> tuple[Array, Array, Array]:
        if metric.fraction:
            low, high = intervals.proportion(*metric.fraction(c), self.precision)
            return low, high, np.full(len(c.tp), self.precision.proportion)
        if metric.limits == metrics.RATIO:
            return self._ratio_bounds(metric, c)
        draws, table_of = _dirichlet(c) if self.spreads else self._plain_draws
        values = np.sort(metric.formula(draws), axis=-1)
        edge = int(self.precision.tail * values.shape[-1])
        return values[table_of, edge], values[table_of, -1 - edge], np.full(len(c.tp), "dirichlet")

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

    @cached_property
    def _plain_draws(self) -> tuple[Counts, Array]:
        return _dirichlet(self.counts)

    def _class_effects(self, metric: ClassMetric) -> Array:
        """For each cell, its true class's effect. A ratio compares the classes, which may be sampled differently."""
        slopes = gradient(metric, self.counts.cells).T
        together = [spread.joint_effect(slope) for spread, slope in zip(self.spreads, slopes)]
        apart = [self._design_effects(rate) for rate in (metrics.sensitivity, metrics.specificity)]
        return np.repeat(apart, 2, axis=0) * together

    def _design_effects(self, metric: ClassMetric) -> Array:
        if not self.spreads:
            return np.ones(len(self.counts.tp))
        cells = self.counts.cells
        gradients = gradient(metric, cells).T
        used = gradient(metric, _GENERIC_TABLE)[:, 0] != 0
        return np.array(
            [spread.effect(own, slope, used) for spread, own, slope in zip(self.spreads, cells.T, gradients)]
        )


def gradient(metric: ClassMetric, cells: Array) -> Array:
    """How the metric moves with each cell. Empty cells are lifted a little, to where every ratio is defined."""
    smallest = np.where(cells > 0, cells, np.inf).min(axis=0)
    cells = np.where(cells > 0, cells, smallest / 100)
    steps = np.eye(4)[:, :, None] * cells[:, None] * STEP
    rise = metric.formula(Counts(*cells[:, None] + steps)) - metric.formula(Counts(*cells[:, None] - steps))
    return np.nan_to_num(rise / (cells * (2 * STEP)))


def _dirichlet(counts: Counts) -> tuple[Counts, Array]:
    """Draws from Dirichlet(counts + ½), once for each distinct table and in an order that ignores their names.

    Every metric is a ratio, so the gamma variates need no normalising.
    """
    distinct, table_of = np.unique(counts.cells, axis=1, return_inverse=True)
    draws = int(np.clip(DRAWS_IN_ALL // distinct.shape[1], FEWEST_DRAWS, DRAWS))
    shapes = distinct[:, :, None] + 0.5
    return Counts(*seeded().standard_gamma(shapes, (*distinct.shape, draws))), table_of.ravel()
