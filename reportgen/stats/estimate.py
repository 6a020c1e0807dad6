"""A number with its interval, or the reason why there is none."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from . import Array


def seeded(stream: int = 0) -> np.random.RandomState:
    """NumPy freezes only this generator's stream across versions, and a stored report must verify years later."""
    return np.random.RandomState(20070313 + stream)


@dataclass(frozen=True)
class Precision:
    """How intervals are to be made."""

    confidence: float = 0.95
    proportion: str = "wilson"
    auc: str = "score"

    @property
    def tail(self) -> float:
        return (1 - self.confidence) / 2

    @cached_property
    def z(self) -> float:
        return normal_quantile(1 - self.tail)


# Not frozen, which would triple the time to load a long history. Nothing changes one once it is made.
@dataclass(slots=True)
class Estimate:
    """`design_effect` divides the totals into the number of independent cases that they are worth.

    `without` names the classes that an average had to leave out, and `rests_on` the cases that a fit could use,
    if that is not all of them.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    method: str | None = None
    reason: str | None = None
    se: float | None = None
    numerator: float | None = None
    denominator: float | None = None
    design_effect: float = 1.0
    without: tuple[str, ...] = ()
    rests_on: int | None = None

    @property
    def width(self) -> float:
        return math.inf if self.low is None or self.high is None else self.high - self.low

    @property
    def complement(self) -> "Estimate":
        """One minus a share."""
        value, low, high = (None if share is None else 1 - share for share in (self.value, self.high, self.low))
        return Estimate(value, low, high, self.method, self.reason)

    @property
    def without_interval(self) -> "Estimate":
        return replace(self, low=None, high=None, method=None)

    @property
    def effective(self) -> tuple[float, float]:
        """A proportion as independent successes and trials."""
        return (self.numerator or 0) / self.design_effect, (self.denominator or 0) / self.design_effect


def undefined(reason: str) -> Estimate:
    return Estimate(None, reason=reason)


def bounded(
    value: float, low: float, high: float, limits: tuple[float, float]
) -> tuple[float, float | None, float | None]:
    """An interval that holds its estimate and stays within the metric's range."""
    value = min(max(float(value), limits[0]), limits[1])
    return value, finite(max(min(low, value), limits[0])), finite(min(max(high, value), limits[1]))


def all_bounded(values: Array, lows: Array, highs: Array, limits: tuple[float, float]) -> list[list[float | None]]:
    """`bounded` for many estimates: their values, their lower bounds and their upper ones."""
    values = values.clip(*limits)
    found = np.array([values, np.minimum(lows, values), np.maximum(highs, values)]).clip(*limits)
    return list(np.where(np.isfinite(found), found, np.array(None)).tolist())


def finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def normal_quantile(probability: float) -> float:
    return NormalDist().inv_cdf(probability)


def bounds_at(estimate: Estimate, level: float, stated: float) -> tuple[float, float]:
    """Roughly the interval at another level, for findings that need more or less certainty than the report shows."""
    assert estimate.value is not None
    stretch = normal_quantile((1 + level) / 2) / normal_quantile((1 + stated) / 2)
    low = -np.inf if estimate.low is None else estimate.value - (estimate.value - estimate.low) * stretch
    return low, np.inf if estimate.high is None else estimate.value + (estimate.high - estimate.value) * stretch
