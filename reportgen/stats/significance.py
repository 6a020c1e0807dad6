"""Tests of whether a difference is beyond chance. All p-values are two-sided."""

import math
from collections.abc import Sequence

import numpy as np

Fraction = tuple[float, float]


def normal_p(difference: float, variance: float) -> float:
    if variance <= 0:
        return 1.0
    return math.erfc(abs(difference) / math.sqrt(2 * variance))


def two_proportions(first: Fraction, second: Fraction) -> float:
    """The likelihood-ratio test with Yates' correction, which stays close to Fisher's exact test in small tables."""
    deviance = 0.0
    for observed, expected in _observed_and_expected([first, second]):
        corrected = observed - min(max(observed - expected, -0.5), 0.5)
        if corrected > 0 and expected > 0:
            deviance += 2 * corrected * math.log(corrected / expected)
    return normal_p(math.sqrt(max(deviance, 0)), 1)


def equal_proportions(fractions: Sequence[Fraction]) -> float:
    """Pearson's chi-squared test that several proportions are one."""
    from scipy.special import chdtrc

    cells = _observed_and_expected(fractions)
    statistic = sum((observed - expected) ** 2 / expected for observed, expected in cells if expected)
    return float(chdtrc(len(fractions) - 1, statistic))


def mcnemar(lost: float, gained: float) -> float:
    """The score test, with no continuity correction, on the pairs that disagree."""
    return normal_p(gained - lost, gained + lost)


def kolmogorov_smirnov(distance: float, first_cases: float, second_cases: float) -> float:
    """The leading term of the limiting distribution, which errs on the safe side."""
    return min(1.0, 2 * math.exp(-2 * distance**2 * first_cases * second_cases / (first_cases + second_cases)))


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _observed_and_expected(fractions: Sequence[Fraction]) -> list[tuple[float, float]]:
    """Of each cell of their table."""
    rows = [(hits, max(trials - hits, 0)) for hits, trials in fractions]
    columns = [sum(column) for column in zip(*rows)]
    total = sum(columns) or 1
    return [(cell, sum(row) * column / total) for row in rows for cell, column in zip(row, columns)]
