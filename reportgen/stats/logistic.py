"""Logistic regression of the outcome on the log odds of a predicted risk, for several rankings at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from . import Array
from .ranking import Ranking, SortedScores

# The scores of each class that a first, rough fit is made on.
ROUGH_SIZE = 1000
# A larger class is cut at this many ranks, and at as many even steps of log odds. Fitting the mean of each run is
# within about 1e-7 of fitting every case.
FINE_SIZE = 1 << 14
# Newton's method: its limit, the step that ends it, and a cap on steps in log odds that shrinks to stop any cycle.
MOST_STEPS, LAST_STEP, FIRST_CAP, CAP_SHRINKS = 100, 1e-6, 4, 0.95
LEAST_INFORMATION, WORST_CONDITION = 1e-100, 1e13


@dataclass(frozen=True)
class Regression:
    """`basis` turns log odds into a row for each coefficient. With an `offset`, they are also added as they are."""

    basis: Callable[[Array], Array]
    offset: bool = False

    def risk(self, coefficients: Array, log_odds: Array) -> Array:
        return expit(coefficients @ self.basis(log_odds) + self.offset * log_odds)


LINE = Regression(lambda log_odds: np.array([np.ones_like(log_odds), log_odds]))
SHIFT = Regression(lambda log_odds: np.ones((1, len(log_odds))), offset=True)


@dataclass(frozen=True)
class Fit:
    """`covariance` is the model's own; `robust` is the sandwich, which also holds when the model's shape is wrong."""

    coefficients: Array
    covariance: Array
    robust: Array


def logit(probability: Array) -> Array:
    return np.log(probability / (1 - probability))


def expit(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-np.maximum(log_odds, -700)))


def rough(ranking: Ranking) -> Ranking:
    return Ranking(ranking.positives.thinned(ROUGH_SIZE), ranking.negatives.thinned(ROUGH_SIZE))


def fine(ranking: Ranking) -> Ranking:
    """No score may be 0 or 1."""

    def thinned(side: SortedScores) -> SortedScores:
        if len(side.scores) <= 2 * FINE_SIZE:
            return side
        least, most = logit(side.scores[[0, -1]])
        return side.thinned(FINE_SIZE, expit(np.linspace(least, most, FINE_SIZE)))

    return Ranking(thinned(ranking.positives), thinned(ranking.negatives))


def fits(model: Regression, rankings: Sequence[Ranking]) -> list[Fit | None]:
    """None where there is no best fit. A rough fit lands so near that the full one takes a step or two."""
    start = np.zeros((len(rankings), len(model.basis(np.zeros(1)))))
    long = [place for place, ranking in enumerate(rankings) if _size(ranking) > 2 * ROUGH_SIZE]
    for place, fit in zip(long, _newton(model, [rough(rankings[place]) for place in long], start[long])):
        start[place] = 0 if fit is None else fit.coefficients
    return _newton(model, rankings, start)


def _size(ranking: Ranking) -> int:
    return len(ranking.positives.scores) + len(ranking.negatives.scores)


def _newton(model: Regression, rankings: Sequence[Ranking], coefficients: Array) -> list[Fit | None]:
    """Its error after a step is about the square of that step. The rankings' cases stand in one run of columns."""
    found: list[Fit | None] = [None] * len(rankings)
    if not rankings:
        return found
    sides = [side for ranking in rankings for side in (ranking.positives, ranking.negatives)]
    log_odds = logit(np.concatenate([side.scores for side in sides]))
    masses = np.concatenate([np.ones(len(side.scores)) if side.mass is None else side.mass for side in sides])
    outcomes = np.repeat([1.0, 0.0] * len(rankings), [len(side.scores) for side in sides])
    cases = np.array([masses, outcomes, model.offset * log_odds, *model.basis(log_odds)])
    places, sizes = np.arange(len(rankings)), np.array(list(map(_size, rankings)))
    for iteration in range(MOST_STEPS):
        gradient, information, meat = _derivatives(cases, sizes, coefficients)
        solvable = information.diagonal(0, 1, 2).min(axis=1) > LEAST_INFORMATION
        solvable[solvable] = np.linalg.cond(information[solvable]) <= WORST_CONDITION if solvable.any() else False
        covariance = np.zeros_like(information)
        covariance[solvable] = np.linalg.inv(information[solvable])
        steps = np.vecdot(covariance, gradient[:, None])
        if model.offset:
            # Far from the answer the likelihood is nearly flat, and a full step would overshoot.
            cap = FIRST_CAP * CAP_SHRINKS**iteration
            steps = steps.clip(-cap, cap)
        coefficients = coefficients + steps
        settled, robust = solvable & (np.abs(steps).max(axis=1) < LAST_STEP), covariance @ meat @ covariance
        for own in np.flatnonzero(settled):
            found[places[own]] = Fit(coefficients[own], covariance[own], robust[own])
        going = solvable & ~settled
        if not going.any():
            break
        if not going.all():
            cases = cases.compress(np.repeat(going, sizes), axis=1)
            places, sizes, coefficients = places[going], sizes[going], coefficients[going]
    return found


def _derivatives(cases: Array, sizes: Array, coefficients: Array) -> tuple[Array, Array, Array]:
    """Each fit's gradient, its information, and the middle of its sandwich."""
    (mass, outcome, offset), columns, starts = cases[:3], cases[3:], np.cumsum(sizes) - sizes

    def sums(terms: Array) -> Array:
        return np.add.reduceat(terms, starts, axis=-1).T

    risk = expit((np.repeat(coefficients.T, sizes, axis=1) * columns).sum(axis=0) + offset)
    scores = columns * (outcome - risk)
    weighted = scores * mass
    information = sums(columns[:, None] * (columns * (mass * risk * (1 - risk))))
    return sums(weighted), information, sums(weighted[:, None] * scores)
