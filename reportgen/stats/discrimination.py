"""How well scores rank the cases: the AUC and average precision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import Array, intervals
from .design import Design
from .estimate import Estimate, Precision, bounded, undefined
from .metrics import SHARE
from .ranking import Ladder, Ranking, Scored, rungs_of

# Tuned: the cases of the rarer class, and the cases that carry the variance, from which the data are half believed.
HALF_TRUSTED_CASES, TRUSTED_CARRIERS = 90, 4
# Tuned: an observed variance is padded by about one carrier's worth, which fades from this many cases.
PADDING_FADES = 150
# Tuned: the hits taken off average precision's lower bound, and the hits over which that allowance fades.
LONE_HIT_ALLOWANCE, LONE_HIT_FADES = 0.4, 4
# Stands in for a total of zero, so that nothing over it is nothing.
TINY = 1e-300
# A standard error under this is rounding.
NO_WIDTH = 1e-12


@dataclass(frozen=True)
class Area:
    """An AUC with DeLong's variance. `carriers` is the effective number of cases that this variance rests on."""

    value: float
    variance: float
    carriers: float
    positives: float
    negatives: float

    @classmethod
    def of(cls, ranking: Ranking) -> "Area":
        return _Climb.of(ranking).area((1.0, 1.0))


@dataclass(frozen=True)
class _Climb:
    """What one pass up the ladder shows. `doubted` is the average precision had some negatives been unseen.

    `second` and `fourth` are sums of powers of the influences, before those are divided by their class's total: on the
    AUC and then on average precision, each of the positives and then of the negatives.
    """

    totals: Array
    auc: float
    average_precision: float
    doubted: float
    second: Array
    fourth: Array

    @classmethod
    def of(cls, ranking: Ranking, unseen: float = 0.0) -> "_Climb":
        positives, negatives = ranking.positives.total, ranking.negatives.total

        def of_section(_: Array, ladder: Ladder) -> tuple[Array, Array, Array]:
            precisions = _precision_of(ladder)
            slopes = _precision_slopes(ladder, precisions)
            values = np.array([ladder.placements(positives, negatives), (slopes[0] + precisions, slopes[1])])
            doubted = _precision_of(ladder, unseen) if unseen else precisions
            sums = np.array([ladder.positives @ precisions, ladder.positives @ doubted])
            return _moments(values, np.array([ladder.positives, ladder.negatives])), slopes[:, -1].copy(), sums

        moments, gains, sums = map(np.array, zip(*ranking.over_ladders(of_section)))
        mass, means, second, third, fourth = moments.swapaxes(0, 1)
        auc = mass[:, 0, 0] @ means[:, 0, 0] / positives
        precision, doubted = (sums.sum(axis=0) / positives).tolist()
        # Within a section, each influence is known up to a shift: the overall value, and what lower sections add.
        shift = means - np.array([[auc, auc], [precision, 0]])
        shift[1:, 1] += gains[:-1].cumsum(axis=0)
        fourth = fourth + shift * (4 * third + shift * (6 * second + shift * shift * mass))
        second = second + shift * shift * mass
        totals = np.array([positives, negatives])
        return cls(totals, min(float(auc), 1.0), precision, doubted, second.sum(axis=0), fourth.sum(axis=0))

    def area(self, effects: tuple[float, float]) -> Area:
        cases = self.totals / effects
        scale = 1 / (self.totals * np.maximum(cases - 1, cases / 2))
        variance = float(scale @ self.second[0])
        carriers = _carriers(variance, (scale**2 * effects) @ self.fourth[0])
        return Area(self.auc, variance, carriers, *cases.tolist())


def ranking_estimates(each: Sequence[Scored], precision: Precision) -> list[dict[str, Estimate]]:
    found: list[dict[str, Estimate]] = []
    areas, effects = {}, []
    for place, scored in enumerate(each):
        if reason := scored.ranking.missing_class:
            found.append({"auc": undefined(reason), "average_precision": undefined(reason)})
            continue
        of_classes, precision_effect, unseen = _design_effects(scored)
        climb = _Climb.of(scored.ranking, unseen)
        areas[place] = climb.area(of_classes)
        effects.append(of_classes[0])
        found.append({"average_precision": _average_precision(climb, precision_effect, precision.z)})
    for place, estimate in zip(areas, _area_estimates(list(areas.values()), precision, effects)):
        found[place] = {"auc": estimate} | found[place]
    return found


def _area_estimates(areas: Sequence[Area], precision: Precision, effects: Sequence[float]) -> list[Estimate]:
    found = []
    for area, (low, high), effect in zip(areas, _score_intervals(areas, precision.z) if areas else (), effects):
        se = math.sqrt(area.variance)
        # DeLong's interval has no width when the classes do not overlap, which would claim certainty.
        method = precision.auc if se > NO_WIDTH else "score"
        if method == "delong":
            low, high = area.value - precision.z * se, area.value + precision.z * se
        found.append(Estimate(*bounded(area.value, low, high, SHARE), method, se=se, design_effect=effect))
    return found


def _score_intervals(areas: Sequence[Area], z: float) -> list[list[float]]:
    """Every θ within z standard errors of the AUC, with Newcombe's (2006) variance at θ, rescaled to DeLong's."""
    value, m, n = np.transpose([(area.value, area.positives, area.negatives) for area in areas])
    pairs, others = m * n, np.maximum((m + n) / 2 - 1, 0)

    def variance_at(theta: Array) -> Array:
        shape = (1 - theta) / (2 - theta) + theta / (1 + theta)
        return theta * (1 - theta) / pairs * (1 + others * shape)

    scale = [
        _trusted(area.variance / modelled if modelled > 0 else 1.0, min(area.positives, area.negatives), area.carriers)
        for area, modelled in zip(areas, variance_at(value).tolist())
    ]
    reach = np.array([[z], [-z]]) * np.sqrt(scale)
    bounds = intervals.bisect(
        lambda theta: value - theta > reach * np.sqrt(variance_at(theta)),
        np.array([np.zeros_like(value), value]),
        np.array([value, np.ones_like(value)]),
    )
    return list(bounds.T.tolist())


def _design_effects(scored: Scored) -> tuple[tuple[float, float], float, float]:
    """Each class's on the AUC, that on average precision, and the mass of the negatives that may have gone unseen."""
    design, is_positive = scored.design, scored.is_positive
    if design is None:
        return (1.0, 1.0), 1.0, 0.0
    rungs = rungs_of(scored.scores, is_positive)
    return (
        class_effects(auc_influence(rungs, is_positive, design.mass)[1], is_positive, design),
        design.effect(precision_influence(rungs, is_positive, design.mass), is_positive),
        max(design.typical_weight(~is_positive) - design.typical_weight(is_positive), 0) / 2,
    )


def _moments(values: Array, mass: Array) -> Array:
    """Along the last axis: the mass, the mean, and the sums of the second, third and fourth powers about it."""
    total = mass.sum(axis=-1)
    mean = np.vecdot(mass, values) / np.maximum(total, TINY)
    distances = values - mean[..., None]
    weighted, squares = mass * distances, distances * distances
    second, third = np.vecdot(weighted, distances), np.vecdot(weighted, squares)
    weighted *= distances
    return np.array([[total] * len(values), mean, second, third, np.vecdot(weighted, squares)])


def _carriers(second: float, fourth: float) -> float:
    """The effective number of cases that a variance rests on."""
    return float(second**2 / fourth) if fourth > 0 else 0.0


def _trusted(observed: float, cases: float, carriers: float) -> float:
    """The factor on a modelled variance, given the observed one as a multiple of it.

    The data may always widen an interval. They narrow it only as the cases, and those that carry the variance, grow.
    """
    evidence = (cases / HALF_TRUSTED_CASES) ** 2 * min(carriers / TRUSTED_CARRIERS, 1)
    doubt = 1 / (1 + evidence)
    padding = 1 / ((1 + (cases / PADDING_FADES) ** 2) * max(carriers, 2))
    padded = observed * (1 + padding)
    return max(padded, doubt + (1 - doubt) * padded)


def _average_precision(climb: _Climb, effect: float, z: float) -> Estimate:
    """Wilson's formula with the positives as trials, rescaled to the linearised variance.

    When few negatives were sampled, the top scores look purer than they are. The lower bound therefore imagines
    some unseen negatives above them all.
    """
    positives, value = float(climb.totals[0]), climb.average_precision
    second, fourth = float(climb.second[1].sum()) / positives**2, float(climb.fourth[1].sum()) / positives**4
    modelled, carriers = value * (1 - value) / positives, _carriers(second, fourth)
    trials = positives / effect
    trials /= _trusted(second / modelled if modelled > 1e-15 else 1.0, trials, carriers / effect)
    hits = value * trials
    # Wilson's lower bound is too high when about one positive accounts for the whole value.
    allowance = LONE_HIT_ALLOWANCE * math.exp(-hits / LONE_HIT_FADES)
    low = intervals.wilson(max(climb.doubted * trials - allowance, 0), trials, z)[0]
    high = intervals.wilson(hits, trials, z)[1]
    return Estimate(*bounded(value, float(low), float(high), SHARE), "scaled-wilson", design_effect=effect)


def class_effects(influence: Array, is_positive: Array, design: Design) -> tuple[float, float]:
    """A design effect for each class, raised alike where a subject's positives and negatives move together."""
    parts = [influence * side for side in (is_positive, ~is_positive)]
    apart = sum(design.variance(part) for part in parts)
    together = max(design.variance(influence) / apart, 1.0) if apart > 0 else 1.0
    return together * design.effect(parts[0], is_positive), together * design.effect(parts[1], ~is_positive)


def auc_influence(rungs: Array, is_positive: Array, mass: Array) -> tuple[Array, Array]:
    """Each row's placement among the other class, and its influence on the AUC (DeLong et al. 1988)."""
    ladder = Ladder.of_rows(rungs, is_positive, mass)
    positives, negatives = ladder.tp[0], ladder.fp[0]
    as_positive, as_negative = ladder.placements(positives, negatives)
    area = ladder.positives @ as_positive / positives
    place = 2 * rungs + is_positive
    placements = np.column_stack([as_negative, as_positive])
    return placements.ravel()[place], ((placements - area) / [negatives, positives]).ravel()[place]


def precision_influence(rungs: Array, is_positive: Array, mass: Array) -> Array:
    ladder = Ladder.of_rows(rungs, is_positive, mass)
    precisions = _precision_of(ladder)
    slopes = _precision_slopes(ladder, precisions)
    slopes[0] += precisions - ladder.positives @ precisions / ladder.tp[0]
    return np.where(is_positive, slopes[0, rungs], slopes[1, rungs]) / ladder.tp[0]


def _precision_slopes(ladder: Ladder, precisions: Array) -> Array:
    """What a positive and a negative on each rung do to the precisions from there down."""
    pull = ladder.positives / np.maximum(ladder.tp + ladder.fp, TINY)
    return np.array([pull * (1 - precisions), -pull * precisions]).cumsum(axis=1)


def _precision_of(ladder: Ladder, more_negatives: float = 0.0) -> Array:
    return ladder.tp / np.maximum(ladder.tp + ladder.fp + more_negatives, TINY)
