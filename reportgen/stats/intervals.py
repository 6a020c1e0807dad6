"""Interval formulas. Each takes arrays of counts and returns arrays of lower and upper bounds."""

import math
from collections.abc import Callable

import numpy as np

from . import Array
from .counts import ratio
from .estimate import Precision

Bounds = tuple[Array, Array]
Numbers = Array | float
# Enough halvings to pin a bound to about thirteen digits.
HALVINGS = 44
# No ratio of counts lies beyond e to this power.
LOG_RATIO_REACH = 50.0


def wilson(successes: Numbers, trials: Numbers, z: Numbers) -> Bounds:
    half_width = z * np.sqrt(ratio(successes * np.maximum(trials - successes, 0), trials) + z * z / 4)
    centre = successes + z * z / 2
    return (centre - half_width) / (trials + z * z), (centre + half_width) / (trials + z * z)


def clopper_pearson(successes: Array, trials: Array, tail: float) -> Bounds:
    from scipy.special import betaincinv

    failures = trials - successes
    low = np.where(successes > 0, betaincinv(successes, failures + 1, tail), 0.0)
    return low, np.where(failures > 0, betaincinv(successes + 1, failures, 1 - tail), 1.0)


def proportion(successes: Array, trials: Array, precision: Precision) -> Bounds:
    if precision.proportion == "exact":
        return clopper_pearson(successes, trials, precision.tail)
    return wilson(successes, trials, precision.z)


def log_method(value: Array, log_variance: Array, z: float) -> Bounds:
    with np.errstate(all="ignore"):
        factor = np.exp(z * np.sqrt(log_variance))
        return value / factor, value * factor


def koopman(x: Array, m: Array, y: Array, n: Array, z: float) -> Bounds:
    """The score interval for the ratio of x/m to y/n (Koopman 1984)."""

    def statistic(log_ratio: Array) -> Array:
        theta = np.exp(log_ratio)
        linear = theta * (m + y) + x + n
        # The smaller root of the likelihood equation, in the form that does not cancel.
        second = 2 * (x + y) / (linear + np.sqrt(np.maximum(linear**2 - 4 * theta * (m + n) * (x + y), 0)))
        first = theta * second
        variance = first * (1 - first) / m + theta**2 * second * (1 - second) / n
        return (x / m - theta * y / n) / np.sqrt(np.maximum(variance, 1e-300))

    reach = np.full(np.shape(x), LOG_RATIO_REACH)
    low, high = np.exp(_invert(statistic, -reach, reach, z))
    return np.where(x > 0, low, 0.0), np.where(y > 0, high, np.inf)


def cornfield(tp: Array, fn: Array, fp: Array, tn: Array, z: float) -> Bounds:
    """The score interval for an odds ratio: move cases along the diagonals until the fit is rejected."""

    def statistic(shift: Array) -> Array:
        return -shift * np.sqrt(1 / (tp + shift) + 1 / (fn - shift) + 1 / (fp - shift) + 1 / (tn + shift))

    shift = _invert(statistic, -np.minimum(tp, tn), np.minimum(fn, fp), z)
    low, high = ratio((tp + shift) * (tn + shift), (fn - shift) * (fp - shift))
    return np.where(tp * tn > 0, low, 0.0), np.where(fn * fp > 0, high, np.inf)


def tango(lost: float, gained: float, pairs: float, z: float) -> tuple[float, float]:
    """The score interval for a difference of paired proportions (Tango 1998). At zero its statistic is McNemar's."""

    def statistic(difference: Array) -> Array:
        linear = (2 * pairs - gained + lost) * difference - gained - lost
        constant = -lost * difference * (1 - difference)
        share_lost = (np.sqrt(np.maximum(linear**2 - 8 * pairs * constant, 0)) - linear) / (4 * pairs)
        variance = pairs * (2 * share_lost + difference * (1 - difference))
        return (gained - lost - pairs * difference) / np.sqrt(np.maximum(variance, 1e-300))

    low, high = _invert(statistic, np.array(-1.0), np.array(1.0), z)
    return float(low), float(high)


def _invert(statistic: Callable[[Array], Array], least: Array, most: Array, z: float) -> Array:
    """Where a falling statistic equals z, and where it equals -z."""
    target = np.array([z, -z]).reshape(2, *[1] * np.ndim(least))
    return bisect(lambda point: statistic(point) > target, np.stack([least, least]), np.stack([most, most]))


def bisect(is_short: Callable[[Array], Array], least: Array, most: Array) -> Array:
    with np.errstate(all="ignore"):
        for _ in range(HALVINGS):
            middle = (least + most) / 2
            short = is_short(middle)
            least, most = np.where(short, middle, least), np.where(short, most, middle)
    return (least + most) / 2


def skewed(centre: float, variance: float, downward: float, upward: float, z: float) -> tuple[float, float]:
    """A score interval for an estimate whose variance changes in step with its true value.

    `downward` and `upward` are the variance gained per unit of distance in each direction. For a Poisson count they
    are -1 and 1 and the result is the usual score interval; at zero it is Wald's. The size of one event that could
    have been seen but was not keeps the interval honest when a sample has few errors.
    """

    def reach(slope: float) -> float:
        shift = z * z * slope / 2
        return shift + math.sqrt(shift * shift + z * z * variance)

    return centre - reach(downward), centre + reach(upward)


def cases_for_width(share: float, width: float, z: float) -> int:
    """The trials at which Wilson's interval around this share is no wider than `width`."""
    spread = 4 * share * (1 - share)
    linear = spread - 2 * width**2
    return math.ceil(z * z * (linear + math.sqrt(linear**2 + 4 * width**2 * (1 - width**2))) / (2 * width**2))
