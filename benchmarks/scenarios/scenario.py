"""What a scenario is: a simulation that yields checks, and a range for each of its arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reportgen.stats.estimate import Precision

PRECISION = Precision()
# Settings are rounded, so that the results state them exactly.
DIGITS = 3


class Check(NamedTuple):
    """One sample's interval for one metric, or None if it has none."""

    metric: str
    truth: float
    interval: tuple[float, float] | None
    textbook: tuple[float, float] | None = None


@dataclass(frozen=True)
class Scenario:
    """`simulate` takes a generator, a number of samples and a setting. A range turns a quantile into a value."""

    simulate: Callable
    settings: int
    ranges: dict[str, Callable]

    @property
    def name(self):
        return self.simulate.__name__

    def draw(self, random):
        """A Latin hypercube, so that even a few settings reach both ends of every range."""
        columns = {}
        for name, value_at in self.ranges.items():
            quantiles = (random.permutation(self.settings) + random.random(self.settings)) / self.settings
            columns[name] = [value_at(quantile) for quantile in quantiles]
        return [dict(zip(columns, values)) for values in zip(*columns.values())]


def scenario(settings, **ranges):
    """Slow scenarios have fewer `settings`."""
    return lambda simulate: Scenario(simulate, settings, ranges)


def uniform(least, most):
    return lambda quantile: _rounded(least + quantile * (most - least))


def log_uniform(least, most):
    return lambda quantile: _rounded(least * (most / least) ** quantile)


def whole(least, most):
    """Log-uniform, so that small numbers are as well tried as large ones."""
    return lambda quantile: int(least * ((most + 1) / least) ** quantile)


def one_of(*choices):
    return lambda quantile: choices[int(quantile * len(choices))]


def _rounded(value):
    return float(f"{value:.{DIGITS}g}")


def bounds(estimate):
    if estimate.low is None:
        return None
    return estimate.low, np.inf if estimate.high is None else estimate.high


def wald(value, variance):
    reach = PRECISION.z * np.sqrt(variance)
    return value - reach, value + reach


def correlated(shared, own, likeness):
    """Standard normal noise, of whose variance `likeness` is shared."""
    return np.sqrt(likeness) * shared + np.sqrt(1 - likeness) * own
