"""Whether predicted probabilities come true: logistic recalibration on their log odds."""

import math
from collections.abc import Callable, Sequence
from itertools import chain, pairwise

import numpy as np

from . import Array, curves, intervals, logistic
from .design import Design
from .estimate import Estimate, Precision, bounded, undefined
from .logistic import Fit, Regression, expit, logit
from .metrics import ANY, RATIO
from .ranking import Ranking, Scored, SortedScores

FITTED = {"calibration_slope": logistic.LINE, "calibration_intercept": logistic.SHIFT}
# Harrell's quantiles for the knots of a restricted cubic spline; four knots from this many events.
THREE_KNOTS, FOUR_KNOTS, EVENTS_FOR_FOUR_KNOTS = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95), 100
CURVE_POINTS = 60
FURTHEST_MOVE, CLOSEST_TO_CERTAINTY = 0.01, 1e-12
# Tuned, for the skew of observed/expected: the share of unexpected cases at which the lower reach is symmetric, the
# least share assumed for the upper reach, and the ratio beyond which the lower reach stops growing.
SYMMETRIC_AT, LEAST_UNEXPECTED, LARGEST_SCALING = 0.6, 0.5, 5
# Half a case against the odds, as in Jeffreys' prior, keeps that ratio's variance above zero.
IMAGINED_SURPRISE = 0.5
# Tenths of risk, as is usual, or fewer groups in a small sample. A smaller group than the last would say little.
MOST_GROUPS, USUAL_GROUP, SMALLEST_GROUP = 10, 20, 10
# The scores of each class at which a group may start.
POSSIBLE_CUTS = 2000
# The spread of the risks has this many bins, which reach this quantile of both classes, and at least this risk.
SPREAD_BINS, SPREAD_QUANTILE, LEAST_SPREAD = 40, 0.99, 1e-6


def calibration_estimates(each: Sequence[Scored], precision: Precision) -> list[dict[str, Estimate]]:
    found = [{"observed_expected": _observed_expected(scored, precision)} for scored in each]
    inner = [logistic.fine(_without_certainties(scored.ranking)) for scored in each]
    for key, model in FITTED.items():
        reasons = [_why_no_fit(model, scored.ranking) for scored in each]
        fits = iter(logistic.fits(model, [own for own, reason in zip(inner, reasons) if not reason]))
        for estimates, scored, own, reason in zip(found, each, inner, reasons):
            fit = None if reason else next(fits)
            estimates[key] = _coefficient(fit, model, own, scored, precision) if fit else undefined(reason or "no-fit")
    return found


def _coefficient(fit: Fit, model: Regression, inner: Ranking, scored: Scored, precision: Precision) -> Estimate:
    """The last of the fit."""
    design, is_positive = scored.design, scored.is_positive
    variance, effect = max(fit.covariance[-1, -1], fit.robust[-1, -1]), 1.0
    if design:
        influence = _influence(fit, model, scored.scores, is_positive)
        weights = design.weight_behind(influence * is_positive), design.weight_behind(influence * ~is_positive)
        expected = _expected_sandwich(fit, model, inner, weights)
        effect = max(design.effect(influence, is_positive), float(expected[-1, -1] / variance))
    value, se = fit.coefficients[-1], math.sqrt(effect * variance)
    # With few cases of a class, the standard error is itself uncertain.
    reach = precision.z * se * (1 + effect / max(min(inner.positives.total, inner.negatives.total), effect))
    return Estimate(*bounded(value, value - reach, value + reach, ANY), "logistic", se=se, design_effect=effect)


def smooth_curve(
    ranking: Ranking, effect: float, z: float, class_effects: tuple[float, float] = (1.0, 1.0)
) -> dict[str, Array] | None:
    """Observed against predicted risk by a natural cubic spline in the log odds, with a pointwise band.

    `effect` is the design effect of a fit, and `class_effects` are those of the positives and the negatives.
    """
    inner = logistic.rough(_with_certainties_moved_in(ranking))
    if inner.missing_class or _separated(inner):
        return None
    samples = (inner.positives, inner.negatives)
    # Knots follow both classes alike, so that a rare class's range is not left to a single straight piece.
    pooled = logit(np.concatenate([sample.quantiles(np.linspace(0.01, 0.99, 99)) for sample in samples]))
    events = min(sample.total for sample in samples) / effect
    knots = np.unique(np.quantile(pooled, FOUR_KNOTS if events >= EVENTS_FOR_FOUR_KNOTS else THREE_KNOTS))

    def spline(x: Array) -> Array:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        return np.vstack([logistic.LINE.basis(x), slopes[:-1] - slopes[-1:]])

    for model in (Regression(spline), logistic.LINE):
        if fit := logistic.fits(model, [inner])[0]:
            predicted = np.linspace(expit(pooled.min()), expit(pooled.max()), CURVE_POINTS)
            columns = model.basis(logit(predicted))
            centre = fit.coefficients @ columns
            spreads = [effect * fit.covariance, effect * fit.robust]
            if class_effects[0] != class_effects[1]:
                spreads.append(_expected_sandwich(fit, model, inner, class_effects))
            variance = np.max([np.einsum("ij,ik,kj->j", columns, spread, columns) for spread in spreads], axis=0)
            reach = z * np.sqrt(np.maximum(variance, 0))
            return {
                "predicted": predicted,
                "observed": expit(centre),
                "low": expit(centre - reach),
                "high": expit(centre + reach),
            }
    return None


def grouped_curves(
    ranking: Ranking,
    scores: Array,
    is_positive: Array,
    precision: Precision,
    design: Design | None,
    smallest: int = SMALLEST_GROUP,
) -> dict[str, curves.Curve]:
    """What a calibration plot shows beside the spline: groups of like risk, and how the risks are spread."""
    spread = {"calibration_spread": curves.distribution(ranking, _spread_edges(ranking))}
    cases = ranking.positives.total + ranking.negatives.total
    if design:
        cases = design.subjects or float(np.rint(design.mass / design.weight).sum())
    smallest = max(smallest, SMALLEST_GROUP)
    if cases < smallest:
        return spread
    edges = _even_edges(ranking, int(np.clip(cases // USUAL_GROUP, 1, MOST_GROUPS)))
    edges = _merged(edges, _sizes(ranking, scores, edges, design), smallest)
    positives, negatives = (np.diff(side.below(edges)) for side in (ranking.positives, ranking.negatives))
    mass = positives + negatives
    observed = positives / mass
    counts, effects = mass.copy(), np.ones(len(mass))
    if design:
        for place, (least, most) in enumerate(pairwise(edges)):
            rows = np.flatnonzero((scores >= least) & (scores < most))
            own = design.of_rows(rows)
            counts[place] = np.rint(own.mass / own.weight).sum()
            effects[place] = _group_effect(own, is_positive[rows] - observed[place])
    low, high = intervals.proportion(positives / effects, mass / effects, precision)
    groups = {
        "predicted": (_risk_sums(ranking.positives, edges) + _risk_sums(ranking.negatives, edges)) / mass,
        "observed": observed,
        "low": np.clip(low, 0, observed),
        "high": np.clip(high, observed, 1),
        "cases": counts.astype(np.int64),
    }
    return {"calibration_groups": groups} | spread


def _group_effect(design: Design, influence: Array) -> float:
    """As `Design.effect`, but imagining a whole subject: in a group with one event, one imagined row is too little."""
    worst, plain = design.worst_effect(np.ones(len(influence), bool)), float(design.mass @ influence**2)
    imagined = worst * float(np.max(influence**2))
    return (design.variance(influence) + worst * imagined) / (plain + imagined) if plain > 0 else worst


def _spread_edges(ranking: Ranking) -> Array:
    """From 0 to a risk with one significant digit, so that a rare outcome's risks do not all share a bin."""
    sides = (ranking.positives, ranking.negatives)
    highest = np.concatenate([side.quantiles(np.array([SPREAD_QUANTILE])) for side in sides]).max(initial=LEAST_SPREAD)
    scale = 10 ** -math.floor(math.log10(highest))
    return np.arange(SPREAD_BINS + 1) * math.ceil(highest * scale) / (scale * SPREAD_BINS)


def _even_edges(ranking: Ranking, groups: int) -> Array:
    """Of groups of about equal mass. Equal risks stay together."""
    cuts = ranking.landmarks(POSSIBLE_CUTS)
    below = ranking.positives.below(cuts) + ranking.negatives.below(cuts)
    wanted = (ranking.positives.total + ranking.negatives.total) * np.arange(1, groups) / groups
    nearest = np.abs(below - wanted[:, None]).argmin(axis=1)
    return np.concatenate([[-np.inf], np.unique(cuts[nearest]), [np.inf]])


def _sizes(ranking: Ranking, scores: Array, edges: Array, design: Design | None) -> Callable[[int, int], float]:
    """Counts the subjects, or else the cases, between two edges. Weights play no part."""
    if design is None:
        cases = np.diff(ranking.positives.below(edges) + ranking.negatives.below(edges))
        return lambda start, stop: cases[start:stop].sum()
    group = np.searchsorted(edges, scores, "right") - 1
    if design.subject is None:
        cases = np.bincount(group, np.rint(design.mass / design.weight), len(edges) - 1)
        return lambda start, stop: cases[start:stop].sum()
    seen = np.zeros((len(edges) - 1, design.subjects), bool)
    seen[group, design.subject] = True
    return lambda start, stop: int(np.count_nonzero(seen[start:stop].any(axis=0)))


def _merged(edges: Array, size: Callable[[int, int], float], smallest: int) -> Array:
    """Without the edges that would leave too small a group on either side."""
    kept, last = [0], len(edges) - 1
    for place in range(1, last):
        if min(size(kept[-1], place), size(place, last)) >= smallest:
            kept.append(place)
    return edges[[*kept, last]]


def _risk_sums(side: SortedScores, edges: Array) -> Array:
    risks = side.scores if side.mass is None else side.scores * side.mass
    return np.array([piece.sum() for piece in np.split(risks, np.searchsorted(side.scores, edges[1:-1]))])


def _observed_expected(scored: Scored, precision: Precision) -> Estimate:
    ranking, design, is_positive = scored.ranking, scored.design, scored.is_positive
    sums = np.zeros((2, 2))
    for side, sample in enumerate((ranking.positives, ranking.negatives)):
        for piece, mass in sample.pieces():
            sums[side] += mass @ piece, (mass * piece) @ piece
    observed, (expected, squares) = ranking.positives.total, sums.sum(axis=0)
    if expected < 1e-100:
        return undefined("no-expected-positives")
    value = observed / expected
    residual_squares = max(observed - 2 * value * sums[0, 0] + value**2 * squares, 0)
    effect = design.effect(is_positive - value * scored.scores, is_positive) if design else 1.0
    one_case = effect / expected
    # A few high risks can make up much of the expected count, so one unseen case may move the ratio either way.
    unexpected = 1 - min(value * sums[0, 0] / observed, 1) if observed else 1
    downward = one_case * (SYMMETRIC_AT - unexpected) * min(max(value, 1), LARGEST_SCALING)
    upward = one_case * max(unexpected, LEAST_UNEXPECTED) * max(value, 1)
    variance = (residual_squares + effect * IMAGINED_SURPRISE) * one_case / expected
    low, high = intervals.skewed(value, variance, downward, upward, precision.z)
    return Estimate(*bounded(value, low, high, RATIO), "linearised", design_effect=effect)


def _without_certainties(ranking: Ranking) -> Ranking:
    """Probabilities of exactly 0 or 1 have no log odds."""
    return Ranking(ranking.positives.between(0, 1), ranking.negatives.between(0, 1))


def _ends(ranking: Ranking) -> Array:
    """Each class's lowest and highest score."""
    sides = (ranking.positives.scores, ranking.negatives.scores)
    return np.concatenate([end for scores in sides for end in (scores[:1], scores[-1:])])


def _with_certainties_moved_in(ranking: Ranking) -> Ranking:
    """For a curve, which must show every case: 0 and 1 move halfway to the nearest other probability."""
    ends = _ends(_without_certainties(ranking))
    least = max(ends.min(initial=FURTHEST_MOVE), CLOSEST_TO_CERTAINTY) / 2
    most = 1 - max((1 - ends).min(initial=FURTHEST_MOVE), CLOSEST_TO_CERTAINTY) / 2
    if ((_ends(ranking) >= least) & (_ends(ranking) <= most)).all():
        return ranking
    sides = (ranking.positives, ranking.negatives)
    return Ranking(*(SortedScores(np.clip(side.scores, least, most), side.mass) for side in sides))


def _why_no_fit(model: Regression, whole: Ranking) -> str | None:
    inner = _without_certainties(whole)
    if inner.missing_class:
        return whole.missing_class or "only-certainties"
    if model.offset or not _separated(inner):
        return None
    if np.ptp(_ends(whole)) == 0:
        return "constant-score"
    return "no-overlap" if _separated(whole) else "overlap-needs-certainties"


def _separated(ranking: Ranking) -> bool:
    positives, negatives = ranking.positives.scores, ranking.negatives.scores
    return bool(positives[0] >= negatives[-1] or negatives[0] >= positives[-1])


def _expected_sandwich(fit: Fit, model: Regression, ranking: Ranking, weights: tuple[float, float]) -> Array:
    """The covariance that the model expects when positives and negatives have these weights.

    The observed sandwich is too small whenever the few heavy cases that go against the model were not sampled.
    """
    meat = np.zeros_like(fit.covariance)
    for scores, mass in chain(ranking.positives.pieces(), ranking.negatives.pieces()):
        log_odds = logit(scores)
        columns, risk = model.basis(log_odds), model.risk(fit.coefficients, log_odds)
        squared_residual = risk * (1 - risk) * (weights[0] * (1 - risk) + weights[1] * risk)
        meat += (columns * (mass * squared_residual)) @ columns.T
    return fit.covariance @ meat @ fit.covariance


def _influence(fit: Fit, model: Regression, scores: Array, is_positive: Array) -> Array:
    inner = (scores > 0) & (scores < 1)
    log_odds = logit(np.where(inner, scores, 0.5))
    residuals = is_positive - model.risk(fit.coefficients, log_odds)
    return inner * residuals * (fit.covariance[-1] @ model.basis(log_odds))
