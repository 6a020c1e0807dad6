"""Estimates over whole multiclass tables, for several at once.

Resampling such a table is either biased or slow when it has many small classes. These metrics are functions of sums
over the classes, so the effect of adding or removing one case is known for every cell at the cost of one pass. That
gives the jackknife's variance, the bias, and the skewness.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from . import Array, intervals
from .counts import Counts, or_zero, ratio
from .estimate import Estimate, Precision, bounded, undefined
from .matrices import Matrices
from .metrics import SIGNED, TableMetric, sum_of_classes

# The influence of each of some cases, from their true and their predicted classes.
Influence = Callable[[Array, Array], Array]
# The design effect in one of the matrices.
Effect = Callable[[int, Influence], float]
# The steps of a finite difference, as shares of its cell and of the table, below which rounding would swamp it.
CELL_STEP, TABLE_STEP = 1e-4, 1e-9


def table_estimates(
    metric: TableMetric, matrices: Matrices, cases: Array, precision: Precision, effect_of: Effect
) -> list[Estimate]:
    counts, unit = matrices.counts, ratio(matrices.totals, cases)
    values = metric.formula(counts, sum_of_classes)
    removed, added, curvature = _differences(metric, counts, unit)
    effects = _effects(values, partial(_of_cells, removed), effect_of)
    centres = values - effects * (counts.cells[:3] * curvature).sum(axis=(0, 2)) / 2
    # Half a case of each kind for every class: the events that a small class has not had the chance to show.
    # A miss for one class is a false alarm for another, taken in proportion to size.
    hit, miss, false_alarm = added
    shares = ratio(counts.positives, matrices.totals[:, None])
    typical_miss, typical_alarm = np.vecdot(shares, added[1:])[..., None]
    unseen = np.hstack(np.array([hit, miss + typical_alarm, false_alarm + typical_miss]) * (counts.positives > 0))
    influence = _of_cells(removed, matrices.owner, matrices.truth, matrices.predicted)
    bounds = _bounds(centres, _moments(matrices, influence), unseen, unit / 2, effects, precision)
    reason = "one-class" if metric.limits == SIGNED else "no-predicted-positives"
    return _estimates(values, bounds, metric.limits, "jackknife", effects, reason)


def influence_on(metric: TableMetric, matrix: Matrices, cases: int) -> Influence:
    return partial(_of_cells, _differences(metric, matrix.counts, matrix.totals / cases)[0], 0)


def weighted_kappas(
    matrices: Matrices, cases: Array, precision: Precision, effect_of: Effect, power: int = 2
) -> list[Estimate]:
    """Cohen's kappa for classes in their natural order, with quadratic weights or, with a `power` of 1, linear ones."""
    grades, total = np.arange(matrices.shape[1]), matrices.totals
    distance = abs(grades[:, None] - grades) ** power
    truth, predicted = ratio(np.array([matrices.counts.positives, matrices.counts.predicted_positives]), total[:, None])
    observed = ratio(matrices.sums(matrices.mass * distance[matrices.truth, matrices.predicted]), total)
    expected = np.vecdot(truth @ distance, predicted)
    values = 1 - ratio(observed, expected)
    by_chance = (predicted @ distance)[:, :, None] + (truth @ distance - 2 * expected[:, None])[:, None]
    disagreement, observed, scale = (each[:, None, None] for each in (1 - values, observed, expected * total))
    whole = ratio(disagreement * by_chance - (distance - observed), scale)
    whole[~np.isfinite(values)] = 0
    effects = _effects(values, lambda *cells: whole[cells], effect_of)
    moments = _moments(matrices, whole[matrices.owner, matrices.truth, matrices.predicted])
    imagined = ratio(total, cases * distance.size)
    bounds = _bounds(values, moments, whole.reshape(len(whole), -1), imagined, effects, precision)
    return _estimates(values, bounds, SIGNED, "linearised", effects, "one-class")


def skewed_bounds(
    centre: float, influence: Array, mass: Array, unseen: Array, imagined: float, effect: float, precision: Precision
) -> tuple[float, float]:
    """From each row's influence and mass. Each of the `unseen` influences is given the `imagined` mass."""
    seen = influence - mass @ influence / mass.sum()
    moments = np.array([[mass @ seen**2], [mass @ seen**3]])
    return _bounds(np.array([centre]), moments, unseen[None], np.array([imagined]), np.array([effect]), precision)[0]


def _differences(metric: TableMetric, counts: Counts, unit: Array) -> tuple[Array, Array, Array]:
    """Slopes on removing and on adding a hit, a miss or a false alarm of each class, and the curvature between."""
    cells = counts.cells
    # In a huge table one case would vanish in rounding, so the step grows with the cell.
    up = np.maximum(unit[:, None], np.maximum(cells[:3] * CELL_STEP, counts.total * TABLE_STEP))
    down = np.minimum(up, cells[:3])
    # Seven tables: as it is, then with less of each of the three kinds, then with more.
    variants = np.repeat(cells[:, None], 7, axis=1)
    for kind in range(3):
        variants[kind, 1 + kind] -= down[kind]
        variants[kind, 4 + kind] += up[kind]
    values = metric.formula(Counts(*variants), lambda terms: terms[0].sum(axis=-1, keepdims=True) - terms[0] + terms)
    added = or_zero((values[4:] - values[0]) / up)
    removed = ratio(values[0] - values[1:4], down)
    removed = np.where(np.isfinite(removed), removed, added)
    return removed, added, 2 * (added - removed) / (up + down)


def _of_cells(slopes: Array, owner: Array | int, truth: Array, predicted: Array) -> Array:
    """An error is a miss for its row's class and a false alarm for its column's."""
    hit, miss, false_alarm = slopes
    return np.where(truth == predicted, hit[owner, truth], miss[owner, truth] + false_alarm[owner, predicted])


def _effects(values: Array, influence: Callable[[int, Array, Array], Array], effect_of: Effect) -> Array:
    effects = np.ones(len(values))
    for owner in np.flatnonzero(np.isfinite(values)).tolist():
        effects[owner] = effect_of(owner, partial(influence, owner))
    return effects


def _moments(matrices: Matrices, influence: Array) -> Array:
    """The second and third of each matrix, about its mean."""
    seen = influence - ratio(matrices.sums(matrices.mass * influence), matrices.totals)[matrices.owner]
    squares = matrices.mass * seen**2
    return np.array([matrices.sums(squares), matrices.sums(squares * seen)])


def _bounds(
    centres: Array, moments: Array, unseen: Array, imagined: Array, effects: Array, precision: Precision
) -> list[tuple[float, float]]:
    second, third = moments

    def skew(events: Array) -> Array:
        squares = events * events
        cubes = np.vecdot(squares, events)
        return effects * or_zero(ratio(third + imagined * cubes, second + imagined * squares.sum(axis=-1)))

    shapes = np.array([centres, effects * second, -skew(np.minimum(unseen, 0)), skew(np.maximum(unseen, 0))])
    z = precision.z
    return [intervals.skewed(centre, variance, down, up, z) for centre, variance, down, up in shapes.T.tolist()]


def _estimates(
    values: Array,
    bounds: list[tuple[float, float]],
    limits: tuple[float, float],
    method: str,
    effects: Array,
    reason: str,
) -> list[Estimate]:
    return [
        Estimate(*bounded(value, *own, limits), method, design_effect=effect)
        if math.isfinite(value)
        else undefined(reason)
        for value, own, effect in zip(values.tolist(), bounds, effects.tolist())
    ]
