"""How far a proportion differs between groups: the highest less the lowest, and the lowest over the highest.

Every pair of groups gets an interval, recovered from the two groups' own (Newcombe 1998; Donner and Zou 2012). The
extremes of many noisy groups exaggerate, so the bound that claims a disparity holds for all pairs at once. The bound
that limits a disparity needs no such allowance: it can fail only if that of the one truly widest pair does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np

from . import Array, intervals
from .counts import ratio
from .estimate import Estimate, Precision, bounded, undefined
from .metrics import SHARE

# The normal distribution is integrated this many standard deviations each way, at this many points.
NORMAL_REACH, NORMAL_POINTS = 9.0, 361


@dataclass(frozen=True)
class Disparity:
    """`lowest` and `highest` are indices of groups, or None if fewer than two groups have the proportion."""

    gap: Estimate
    ratio: Estimate
    lowest: int | None = None
    highest: int | None = None


def disparity(groups: Sequence[Estimate], precision: Precision) -> Disparity:
    """Groups in which the proportion is undefined are passed over. The groups are taken to be independent."""
    present = [index for index, group in enumerate(groups) if group.denominator]
    if len(present) < 2:
        return Disparity(undefined("one-group"), undefined("one-group"))
    hits, trials = np.transpose([groups[index].effective for index in present])
    rates = np.array([groups[index].value for index in present])
    alone = jointly = np.clip(intervals.proportion(hits, trials, precision), 0, 1)
    if len(present) > 2:
        # So far into the tails, Wilson's bounds are too short for small groups.
        tail = NormalDist().cdf(-_tukey_z(len(present), precision.confidence))
        jointly = np.array(intervals.clopper_pearson(hits, trials, tail))
    lowest, highest = (present[place] for place in np.argsort(rates, kind="stable")[[0, -1]])
    # Of groups with the same counts, two make every pair that more of them would.
    _, first, alike = np.unique([hits, trials], axis=1, return_index=True, return_counts=True)
    kept = np.repeat(first, np.minimum(alike, 2))
    rates, alone, jointly = rates[kept], alone[:, kept], jointly[:, kept]

    least, most = _least_differences(rates, *jointly).max(), -_least_differences(rates, *alone).min()
    gap = Estimate(*bounded(np.ptp(rates), least, most, SHARE), "all-pairs")
    if not rates.any():
        return Disparity(gap, undefined("zero-in-every-group"), lowest, highest)
    least, most = _least_ratios(rates, *alone).min(), ratio(1, _least_ratios(rates, *jointly).max())
    quotient = Estimate(*bounded(rates.min() / rates.max(), least, float(most), SHARE), "all-pairs")
    return Disparity(gap, quotient, lowest, highest)


def _least_differences(rates: Array, low: Array, high: Array) -> Array:
    """The lower bound of each group's rate less each other's."""
    return _of_pairs(rates[:, None] - rates - np.sqrt((rates - low)[:, None] ** 2 + (high - rates) ** 2))


def _least_ratios(rates: Array, low: Array, high: Array) -> Array:
    """The lower bound of each group's rate over each other's: the θ at which that of first − θ × second is zero."""
    product = np.outer(rates, rates)
    first, second = (low * (2 * rates - low))[:, None], high * (2 * rates - high)
    root = np.sqrt(np.maximum(product**2 - first * second, 0))
    return _of_pairs(np.where(first > 0, ratio(first, product + root), 0.0))


def _of_pairs(matrix: Array) -> Array:
    """All but the diagonal, which after the first cell comes last in each run of one more than a row."""
    return matrix.ravel()[1:].reshape(-1, len(matrix) + 1)[:, :-1]


@cache
def _tukey_z(groups: int, confidence: float) -> float:
    """The standard errors within which the differences of all pairs lie: the studentised range's quantile over √2."""
    from scipy.special import ndtr

    least, step = np.linspace(-NORMAL_REACH, NORMAL_REACH, NORMAL_POINTS, retstep=True)
    density = np.exp(-(least**2) / 2) / math.sqrt(2 * math.pi)

    def is_short(width: Array) -> Array:
        return groups * step * density @ (ndtr(least + width) - ndtr(least)) ** (groups - 1) < confidence

    return float(intervals.bisect(is_short, np.array(0.0), np.array(2 * NORMAL_REACH))) / math.sqrt(2)
