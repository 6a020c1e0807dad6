"""Whether predicted probabilities come true: logistic recalibration on their log odds."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from . import Array, intervals, logistic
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
