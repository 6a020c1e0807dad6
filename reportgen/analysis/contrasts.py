"""Differences between models. A difference is the second model's value minus the first's.

Its interval and its p come from one method, so that p is under 0.05 exactly when the 95% interval leaves out 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..predictions import Predictions
from ..stats import Array, averages, discrimination, intervals, losses, significance
from ..stats.counts import cell_of
from ..stats.design import Design
from ..stats.estimate import Estimate, Precision
from ..stats.metrics import METRICS, SHARE, SIGNED, ClassMetric, TableMetric, net_benefit
from ..stats.multireader import difference_over_readers
from ..stats.ranking import rungs_of
from ..stats.relative import paired_ratio, unpaired_ratio
from ..stats.two_by_two import gradient
from .evaluation import Evaluation
from .panel import Panel
from .sample import Sample

# The proportions whose cases the truth alone decides: the true class that each counts, if one, and its successes.
_PAIRED_PROPORTIONS: dict[str, tuple[int | None, Callable[[Predictions], Array]]] = {
    **dict.fromkeys(("accuracy", "opa"), (None, lambda rows: rows.labels == rows.truth)),
    **dict.fromkeys(("sensitivity", "ppa"), (0, lambda rows: rows.labels == 0)),
    **dict.fromkeys(("specificity", "npa"), (1, lambda rows: rows.labels != 0)),
    "error_rate": (None, lambda rows: rows.labels != rows.truth),
    "positive_rate": (None, lambda rows: rows.labels == 0),
    "fnr": (0, lambda rows: rows.labels != 0),
    "fpr": (1, lambda rows: rows.labels == 0),
}
COMPARABLE = (
    *("auc", "macro_auc", "average_precision", "brier", "net_benefit", "accuracy", "opa", "error_rate"),
    *("micro_f1", "exact_match", "hamming_loss", "macro_average_precision"),
    *(
        key
        for key, metric in METRICS.items()
        if isinstance(metric, ClassMetric | TableMetric) and metric.limits in (SHARE, SIGNED) and key != "prevalence"
    ),
)
# Simulated, DeLong's interval for a difference covers from this many cases of each class, or from the smaller number
# while both AUCs are under the last value.
AMPLE_CASES, ENOUGH_CASES, HIGH_AUC = 100, 30, 0.95
# Tuned: average precision's largest influence is at the top rank, where models rarely disagree, so this share counts.
TOP_RANK_SHARE = 0.25


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float
    p_holm: float
    method: str
    test: str


class PairedCounts(NamedTuple):
    both: int
    only_first: int
    only_second: int
    neither: int


@dataclass(frozen=True)
class Contrast:
    """`ratios` are the second's rates over the first's. `tables` has each class's cases, by who calls them positive.

    `subgroups` has differences by column, group and metric.
    """

    first: str
    second: str
    paired: bool
    differences: dict[str, Difference]
    ratios: dict[str, Estimate] = field(default_factory=dict)
    tables: dict[str, PairedCounts] = field(default_factory=dict)
    subgroups: dict[str, dict[str, dict[str, Estimate]]] = field(default_factory=dict)


@dataclass
class Rival:
    """A model's usable rows, in the same order as its rivals' if they are paired, evaluated at the standard level."""

    name: str
    sample: Sample
    _influences: dict[str, Array] = field(default_factory=dict)

    @property
    def rows(self) -> Predictions:
        return self.sample.rows

    @property
    def evaluation(self) -> Evaluation:
        return self.sample.evaluation

    @property
    def design(self) -> Design:
        return self.sample.full_design

    def influence(self, key: str) -> Array:
        if key not in self._influences:
            self._influences[key] = self._influence(key)
        return self._influences[key]

    def _influence(self, key: str) -> Array:
        rows, metric, mass = self.rows, METRICS[key], self.design.mass
        if rows.outcomes:
            return self.sample.outcome_averages[key].influence
        if key == "net_benefit" and self.sample.threshold:
            metric = net_benefit(self.sample.threshold)
        if isinstance(metric, ClassMetric):
            cells = self.sample.matrix.counts.cells[:, 0, :1]
            return gradient(metric, cells)[:, 0][cell_of(rows.truth == 0, rows.labels == 0)]
        if isinstance(metric, TableMetric):
            return averages.influence_on(metric, self.sample.matrix, rows.cases)(rows.truth, rows.labels)
        if key in _PAIRED_PROPORTIONS:
            return (_PAIRED_PROPORTIONS[key][1](rows) - self.evaluation.metrics[key].value) / mass.sum()
        assert rows.scores is not None
        if key == "macro_auc":
            return self.sample.class_areas.macro
        if key == "brier":
            return (losses.row_penalties(key, rows.truth, rows.scores) - self.evaluation.value(key)) / mass.sum()
        if key == "auc":
            return discrimination.auc_influence(self._rungs, rows.truth == 0, mass)[1]
        return discrimination.precision_influence(self._rungs, rows.truth == 0, mass)

    @cached_property
    def _rungs(self) -> Array:
        assert self.rows.scores is not None
        return rungs_of(self.rows.scores.reshape(len(self.rows.truth), -1)[:, 0], self.rows.truth == 0)


def contrasts(pairs: list[tuple[Rival, Rival]], paired: bool, confidence: float) -> list[Contrast]:
    """Holm's correction runs over the pairs, one metric at a time."""
    found = []
    for first, second in pairs:
        keys = first.evaluation.task.compared
        differences = {key: each for key in keys if (each := difference(key, first, second, paired, confidence))}
        tables = _tables(first.rows, second.rows) if paired else {}
        ratios = _ratios(first, second, tables, Precision(confidence))
        found.append(Contrast(first.name, second.name, paired, differences, ratios, tables))
    for key in {key for contrast in found for key in contrast.differences}:
        tested = [contrast.differences for contrast in found if key in contrast.differences]
        for differences, adjusted in zip(tested, significance.holm([each[key].p for each in tested])):
            differences[key] = replace(differences[key], p_holm=adjusted)
    return found


def difference(key: str, first: Rival, second: Rival, paired: bool, confidence: float) -> Difference | None:
    """None if either model lacks the metric."""
    before, after = first.evaluation.value(key), second.evaluation.value(key)
    if before is None or after is None:
        return None
    # At different thresholds, net benefit weighs a false alarm differently.
    if key == "net_benefit" and first.sample.threshold != second.sample.threshold:
        return None
    if paired and first.sample.panel:
        return _over_readers(key, first.sample.panel, second.rows, Precision(confidence))
    value, z = after - before, Precision(confidence).z
    if paired and key in _PAIRED_PROPORTIONS and first.rows.independent and second.rows.independent:
        return _tango(key, value, first.rows, second.rows, z)
    apart = [_variance(key, rival, rival.influence(key)) for rival in (first, second)]
    variance = _variance(key, first, second.influence(key) - first.influence(key)) if paired else sum(apart)
    # With no variance in either AUC, as when the classes do not overlap, DeLong's interval would claim certainty.
    if key == "auc" and max(apart) > 0 and _delong_covers(first, second, paired):
        method, test = "delong", "delong"
        below = above = math.sqrt(variance)
    else:
        method, test = "mover", "inverted"
        correlation = _correlation(key, first, second, apart, variance) if paired else 0.0
        one, other = first.evaluation.metrics[key], second.evaluation.metrics[key]
        below, above = (
            _combined(*ends, correlation) / first.sample.precision.z for ends in ((other, one), (one, other))
        )
    # `below` and `above` act as standard errors, each on its own side, so the side towards zero gives the p.
    p = significance.normal_p(value, max(below if value > 0 else above, 1e-150) ** 2)
    span = METRICS[key].limits[1] - METRICS[key].limits[0]
    return Difference(value, max(value - z * below, -span), min(value + z * above, span), p, p, method, test)


def _over_readers(key: str, panel: Panel, second: Predictions, precision: Precision) -> Difference | None:
    before, after = panel.readings(key), panel.for_rival(second).readings(key)
    if before is None or after is None:
        return None
    found, p = difference_over_readers(before, after, precision)
    if found.value is None or found.low is None or found.high is None:
        return None
    return Difference(found.value, found.low, found.high, p, p, found.method or "", found.method or "")


def _tables(first: Predictions, second: Predictions) -> dict[str, PairedCounts]:
    if first.positive is None:
        return {}
    cells = cell_of(first.labels == 0, second.labels == 0) + 4 * first.truth.astype(np.intp)
    counts = np.bincount(cells, first.count, 8).astype(np.int64).reshape(2, 4).tolist()
    return {label: PairedCounts(*own) for label, own in zip(first.classes, counts)}


def _ratios(first: Rival, second: Rival, tables: dict[str, PairedCounts], precision: Precision) -> dict[str, Estimate]:
    """Under subjects, the counts are divided by the larger design effect. Weights and readers have no such interval."""
    task = first.evaluation.task
    if task.positive is None or first.rows.weight is not None or first.rows.reader:
        return {}
    found = {}
    for key, label in zip(task.rates, task.classes):
        rates = first.evaluation.metrics[key], second.evaluation.metrics[key]
        if not tables:
            found[key] = unpaired_ratio(rates[0].effective, rates[1].effective, precision)
            continue
        own = tables[label] if label == task.positive else PairedCounts(*reversed(tables[label]))
        effect = max(rate.design_effect for rate in rates)
        found[key] = paired_ratio(own.both / effect, own.only_first / effect, own.only_second / effect, precision)
    return found


def _tango(key: str, value: float, first: Predictions, second: Predictions, z: float) -> Difference:
    label, succeeds = _PAIRED_PROPORTIONS[key]
    counted = np.ones(len(first.truth), bool) if label is None else first.truth == label
    before, after = counted & succeeds(first), counted & succeeds(second)
    lost, gained = first.cases_in(before & ~after), first.cases_in(after & ~before)
    low, high = intervals.tango(lost, gained, float(first.cases_in(counted)), z)
    p = significance.mcnemar(lost, gained)
    return Difference(value, min(low, value), max(high, value), p, p, "tango", "mcnemar")


def _fewest_cases(*rivals: Rival) -> int:
    return min(min(rival.evaluation.cases.values()) for rival in rivals)


def _delong_covers(first: Rival, second: Rival, paired: bool) -> bool:
    fewest = _fewest_cases(first, second)
    if fewest >= AMPLE_CASES or first.sample.precision.auc == "delong":
        return True
    moderate = all((rival.evaluation.value("auc") or 0) < HIGH_AUC for rival in (first, second))
    return paired and fewest >= ENOUGH_CASES and moderate


def _variance(key: str, rival: Rival, influence: Array) -> float:
    if key == "auc":
        # DeLong's variances are those of each class's sample, so they divide by one case fewer.
        cases = np.array(list(rival.evaluation.cases.values()), float)
        influence = influence * np.sqrt(cases / np.maximum(cases - 1, 1))[rival.rows.truth]
    return rival.design.variance(influence)


def _correlation(key: str, first: Rival, second: Rival, apart: list[float], together: float) -> float:
    """Lowered by one more case on which the models disagree: Newcombe's (1998) correction, for any metric."""
    if min(apart) <= 0:
        return 0.0
    one_case = max(np.ptp(rival.influence(key) * rival.design.weight) for rival in (first, second)) ** 2
    if key == "average_precision" and _fewest_cases(first, second) >= AMPLE_CASES:
        one_case *= TOP_RANK_SHARE
    scale = 2 * math.sqrt(apart[0] * apart[1])
    plain = (sum(apart) - together) / scale
    corrected = max(plain - one_case / scale, min(plain, 0))
    return float(np.clip(corrected, -1, 1))


def _combined(falling: Estimate, rising: Estimate, correlation: float) -> float:
    """The reach of a difference, recovered from each estimate's own interval (Zou and Donner 2008)."""
    down = (falling.value or 0) - (falling.low or 0)
    up = (rising.high or 0) - (rising.value or 0)
    return math.sqrt(max(down**2 + up**2 - 2 * correlation * down * up, 0))
