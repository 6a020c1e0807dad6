"""A metric summarised over centres: random effects by REML, with Hartung and Knapp's interval.

Each metric is pooled on the scale where centres are closest to normal (Debray et al. 2017). A centre in which it is
undefined is left out. There is no summary, and the result is None, with fewer than three centres, or when every centre
lies at the same end of the scale, such as a sensitivity of 100%: the corrections alone would then be pooled.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from . import Array, intervals
from .estimate import Estimate, Precision
from .logistic import expit, logit

FEWEST_CENTRES = 3
# DeLong's variance needs this many cases of each class.
FEWEST_OF_A_CLASS = 2
# The usual correction of an empty cell.
HALF = 0.5
# A smaller variance, or ratio of variances, is only what rounding left of zero.
DUST = 1e-12
# The variances between centres that are tried before the best is refined; the least is this share of a centre's own.
CANDIDATES, LEAST_CANDIDATE = 200, 1e-6
# e to this power is still a float.
LARGEST_LOG = 700


@dataclass(frozen=True)
class Pooled:
    """The mean of the centres, and the range in which to expect a new one. `tau2` stays on the scale of the pooling."""

    value: float
    low: float
    high: float
    prediction_low: float
    prediction_high: float
    tau2: float
    centres: int


def pool(
    values: Array, variances: Array, precision: Precision, back: Callable[[Array], Array] = np.asarray
) -> Pooled | None:
    """`back` undoes the scale of the values. Both intervals use Student's t on one less than the centres."""
    from scipy.special import stdtrit

    usable = np.isfinite(values) & np.isfinite(variances) & (variances > DUST)
    values, variances, centres = values[usable], variances[usable], int(usable.sum())
    if centres < FEWEST_CENTRES:
        return None
    tau2 = _between_centres(values, variances)
    weights = 1 / (variances + tau2)
    mean = weights @ values / weights.sum()
    scatter = weights @ (values - mean) ** 2 / (centres - 1)
    # Centres that agree exactly would give an interval of no width, so they keep the model's own variance.
    variance = (scatter if scatter > DUST else 1) / weights.sum()
    t = float(stdtrit(centres - 1, 1 - precision.tail))
    reach, new_reach = t * math.sqrt(variance), t * math.sqrt(variance + tau2)
    value, low, high, new_low, new_high = back(mean + np.array([0, -reach, reach, -new_reach, new_reach])).tolist()
    return Pooled(value, low, high, new_low, new_high, tau2, centres)


def pooled_auc(aucs: Sequence[Estimate], positives: Array, negatives: Array, precision: Precision) -> Pooled | None:
    """On the logit scale, with DeLong's variance. An AUC of 1 or 0 is taken as if one pair of cases had tied."""
    enough = np.minimum(positives, negatives) >= FEWEST_OF_A_CLASS
    values, variances = (column[enough] for column in _values_and_variances(aucs))
    if np.all(values > 1 - DUST) or np.all(values < DUST):
        return None
    one_tie = HALF / (positives * negatives)[enough]
    separated = np.minimum(values, 1 - values) < DUST
    values = np.where(separated, np.abs(values - one_tie), values)
    # The tie moves one placement in each class, and each adds its square to DeLong's variance.
    variances = np.where(separated, 2 * one_tie**2, variances)
    return pool(logit(values), variances / (values * (1 - values)) ** 2, precision, expit)


def pooled_proportion(shares: Sequence[Estimate], precision: Precision) -> Pooled | None:
    """On the logit scale, from the effective counts. A centre with an empty cell gets half a case in both cells."""
    hits, trials = np.reshape([share.effective for share in shares if share.denominator], (-1, 2)).T
    misses = trials - hits
    if np.all(hits < DUST) or np.all(misses < DUST):
        return None
    added = HALF * (np.minimum(hits, misses) < DUST)
    hits, misses = hits + added, misses + added
    return pool(np.log(hits / misses), 1 / hits + 1 / misses, precision, expit)


def pooled_observed_expected(observed: Array, expected: Array, cases: Array, precision: Precision) -> Pooled | None:
    """On the log scale, with variance (1 - O/N) / O. Under a design, divide all three counts by its effect.

    A centre with no events, or only events, gets one more case: half an event, at a risk of one half.
    """
    observed, expected, cases = (counts[expected > 0] for counts in (observed, expected, cases))
    if np.all(observed < DUST) or np.all(cases - observed < DUST):
        return None
    added = np.minimum(observed, cases - observed) < DUST
    observed, expected, cases = observed + HALF * added, expected + HALF * added, cases + added
    return pool(np.log(observed / expected), (1 - observed / cases) / observed, precision, _finite_exp)


def pooled_slope(slopes: Sequence[Estimate], precision: Precision) -> Pooled | None:
    """The calibration slope, as it is, with each centre's own standard error."""
    return pool(*_values_and_variances(slopes), precision)


def _values_and_variances(estimates: Sequence[Estimate]) -> tuple[Array, Array]:
    """NaN where an estimate is undefined."""
    return np.array([each.value for each in estimates], float), np.array([each.se for each in estimates], float) ** 2


def _finite_exp(logs: Array) -> Array:
    return np.exp(np.minimum(logs, LARGEST_LOG))


def _between_centres(values: Array, variances: Array) -> float:
    """The REML estimate of τ². The likelihood can have two peaks, so a search over its whole range comes first."""

    def fit(tau2: Array) -> tuple[Array, Array]:
        """Twice the restricted log likelihood at each τ², and its slope."""
        weights = 1 / (variances[:, None] + tau2)
        total = weights.sum(axis=0)
        misfit = weights * (values[:, None] - values @ weights / total) ** 2
        height = (np.log(weights) - misfit).sum(axis=0) - np.log(total)
        return height, (weights * (misfit - 1 + weights / total)).sum(axis=0)

    falling_by = variances.max() + np.ptp(values) ** 2
    candidates = np.append(0, np.geomspace(variances.min() * LEAST_CANDIDATE, falling_by, CANDIDATES))
    best = int(np.argmax(fit(candidates)[0]))
    if best == 0:
        return 0.0
    before, after = candidates[[best - 1]], candidates[[min(best + 1, CANDIDATES)]]
    return float(intervals.bisect(lambda tau2: fit(tau2)[1] > 0, before, after)[0])
