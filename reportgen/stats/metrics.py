"""The registry of metrics: each one's formula, range and direction, and the way to its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from . import Array
from .counts import Counts, ratio

Formula = Callable[[Counts], Array]
Total = Callable[[Array], Array]
SHARE, SIGNED, RATIO, ANY = (0.0, 1.0), (-1.0, 1.0), (0.0, math.inf), (-math.inf, math.inf)

# What a formula may need to be above zero, under the reason that is given when it is not.
REASONS: dict[str, Formula] = {
    "no-positives": lambda c: c.positives,
    "no-negatives": lambda c: c.negatives,
    "no-predicted-positives": lambda c: c.predicted_positives,
    "no-predicted-negatives": lambda c: c.predicted_negatives,
    "no-false-positives": lambda c: c.fp,
    "no-false-negatives": lambda c: c.fn,
    "no-true-negatives": lambda c: c.tn,
}
BOTH = ("no-positives", "no-negatives")


@dataclass(frozen=True)
class Metric:
    """`better` is +1 when higher is better, -1 when lower is, and 0 when neither is."""

    key: str
    limits: tuple[float, float] = SHARE
    better: int = 1
    percent: bool = False


@dataclass(frozen=True, kw_only=True)
class ClassMetric(Metric):
    """A function of one 2×2 table. Its interval comes from Dirichlet draws unless it has a `fraction`."""

    formula: Formula
    needs: tuple[str, ...]
    fraction: Callable[[Counts], tuple[Array, Array]] | None = None


@dataclass(frozen=True, kw_only=True)
class TableMetric(Metric):
    """A function of sums over the classes. The caller supplies the sum, so a jackknife can vary one term at a time."""

    formula: Callable[[Counts, Total], Array]

    def for_two_classes(self) -> ClassMetric:
        def formula(counts: Counts) -> Array:
            return self.formula(counts.both_classes(), lambda terms: terms[0] + terms[1])

        needs = (*BOTH, "no-predicted-positives", "no-predicted-negatives")
        return ClassMetric(self.key, self.limits, formula=formula, needs=needs)


def sum_of_classes(terms: Array) -> Array:
    return terms.sum(axis=-1)


def proportion(
    key: str, fraction: Callable[[Counts], tuple[Array, Array]], *needs: str, better: int = 1
) -> ClassMetric:
    return ClassMetric(key, SHARE, better, True, formula=lambda c: ratio(*fraction(c)), needs=needs, fraction=fraction)


prevalence = proportion("prevalence", lambda c: (c.positives, c.total), better=0)
sensitivity = proportion("sensitivity", lambda c: (c.tp, c.positives), "no-positives")
specificity = proportion("specificity", lambda c: (c.tn, c.negatives), "no-negatives")
ppv = proportion("ppv", lambda c: (c.tp, c.predicted_positives), "no-predicted-positives")
npv = proportion("npv", lambda c: (c.tn, c.predicted_negatives), "no-predicted-negatives")
fpr = proportion("fpr", lambda c: (c.fp, c.negatives), "no-negatives", better=-1)
fnr = proportion("fnr", lambda c: (c.fn, c.positives), "no-positives", better=-1)
positive_rate = proportion("positive_rate", lambda c: (c.predicted_positives, c.total), better=0)
f1 = ClassMetric("f1", formula=lambda c: ratio(2 * c.tp, 2 * c.tp + c.fp + c.fn), needs=("no-positives",))
jaccard = ClassMetric("jaccard", formula=lambda c: ratio(c.tp, c.tp + c.fp + c.fn), needs=("no-positives",))
youden = ClassMetric("youden", SIGNED, formula=lambda c: sensitivity.formula(c) - fpr.formula(c), needs=BOTH)
lr_positive = ClassMetric(
    "lr_positive",
    RATIO,
    formula=lambda c: ratio(sensitivity.formula(c), fpr.formula(c)),
    needs=(*BOTH, "no-false-positives"),
)
lr_negative = ClassMetric(
    "lr_negative",
    RATIO,
    -1,
    formula=lambda c: ratio(fnr.formula(c), specificity.formula(c)),
    needs=(*BOTH, "no-true-negatives"),
)
odds_ratio = ClassMetric(
    "diagnostic_odds_ratio",
    RATIO,
    formula=lambda c: ratio(c.tp * c.tn, c.fp * c.fn),
    needs=(*BOTH, "no-false-positives", "no-false-negatives"),
)
CLASS_METRICS = (
    *(prevalence, sensitivity, specificity, ppv, npv, fpr, fnr, positive_rate),
    *(f1, jaccard, youden, lr_positive, lr_negative, odds_ratio),
)

AGREEMENT_METRICS = (
    proportion("ppa", lambda c: (c.tp, c.positives), "no-positives"),
    proportion("npa", lambda c: (c.tn, c.negatives), "no-negatives"),
    positive_rate,
)


def net_benefit(threshold: float | Array) -> ClassMetric:
    """True positives per case, less the false ones weighed at the threshold's odds (Vickers and Elkin 2006)."""
    odds = threshold / (1 - threshold)
    return ClassMetric("net_benefit", (-math.inf, 1.0), formula=lambda c: ratio(c.tp - odds * c.fp, c.total), needs=())


def adjusted_net_benefit(threshold: float | Array, prevalence: float) -> ClassMetric:
    def formula(counts: Counts) -> Array:
        odds = threshold / (1 - threshold)
        return sensitivity.formula(counts) * prevalence - fpr.formula(counts) * (1 - prevalence) * odds

    return ClassMetric("adjusted_net_benefit", (-math.inf, 1.0), formula=formula, needs=BOTH)


def treat_all(threshold: float | Array, prevalence: float) -> Array:
    """The net benefit of calling every case positive."""
    return np.asarray(prevalence - (1 - prevalence) * (threshold / (1 - threshold)))


def _macro(metric: ClassMetric) -> Callable[[Counts, Total], Array]:
    def average(counts: Counts, total: Total) -> Array:
        values = metric.formula(counts)
        counted = (counts.positives > 0) & ~np.isnan(values)
        return ratio(total(np.where(counted, values, 0.0)), total(counted * 1.0))

    return average


def _weighted_f1(c: Counts, total: Total) -> Array:
    return ratio(total(np.where(c.positives > 0, f1.formula(c) * c.positives, 0.0)), total(c.positives))


def _beyond_chance(c: Counts, total: Total) -> Array:
    return total(c.tp) * total(c.positives) - total(c.positives * c.predicted_positives)


def _unlike_pairs(first: Array, second: Array, total: Total) -> Array:
    pairs = total(first) * total(second)
    unlike = pairs - total(first * second)
    return np.where(unlike > 1e-15 * pairs, unlike, np.nan)


def _kappa(c: Counts, total: Total) -> Array:
    return _beyond_chance(c, total) / _unlike_pairs(c.positives, c.predicted_positives, total)


def _mcc(c: Counts, total: Total) -> Array:
    """Gorodkin's form, which is Matthews' for two classes."""
    spread = _unlike_pairs(c.positives, c.positives, total)
    return _beyond_chance(c, total) / np.sqrt(
        spread * _unlike_pairs(c.predicted_positives, c.predicted_positives, total)
    )


balanced_accuracy = TableMetric("balanced_accuracy", percent=True, formula=_macro(sensitivity))
kappa = TableMetric("kappa", SIGNED, formula=_kappa)
mcc = TableMetric("mcc", SIGNED, formula=_mcc)
TABLE_METRICS = (balanced_accuracy, kappa, mcc)
AVERAGES = (
    TableMetric("macro_ppv", percent=True, formula=_macro(ppv)),
    TableMetric("macro_f1", formula=_macro(f1)),
    TableMetric("weighted_f1", formula=_weighted_f1),
)

# In the order in which reports list them. Those without a formula here have one in their own module.
METRICS: dict[str, Metric] = {
    metric.key: metric
    for metric in (
        *AGREEMENT_METRICS[:2],
        Metric("opa", percent=True),
        *CLASS_METRICS,
        Metric("accuracy", percent=True),
        Metric("error_rate", better=-1, percent=True),
        Metric("no_information_rate", better=0, percent=True),
        *TABLE_METRICS,
        *AVERAGES,
        Metric("micro_f1"),
        Metric("exact_match", percent=True),
        Metric("hamming_loss", better=-1, percent=True),
        Metric("top3_accuracy", percent=True),
        Metric("top5_accuracy", percent=True),
        Metric("weighted_kappa", SIGNED),
        Metric("linear_kappa", SIGNED),
        Metric("within_one_grade", percent=True),
        Metric("over_graded", better=-1, percent=True),
        Metric("under_graded", better=-1, percent=True),
        Metric("auc"),
        Metric("average_precision"),
        Metric("macro_auc"),
        Metric("macro_average_precision"),
        Metric("hand_till_auc"),
        Metric("brier", (0.0, 2.0), -1),
        Metric("log_loss", RATIO, -1),
        Metric("calibration_slope", ANY, 0),
        Metric("calibration_intercept", ANY, 0),
        Metric("observed_expected", RATIO, 0),
        net_benefit(0.5),
        Metric("adjusted_ppv", percent=True),
        Metric("adjusted_npv", percent=True),
        adjusted_net_benefit(0.5, 0.5),
        Metric("cost", RATIO, -1),
        Metric("answered", percent=True),
        Metric("labelled", percent=True),
    )
}


# The other names that users know.
ALIASES = {"recall": "sensitivity", "precision": "ppv"}


class MetricKey(str):
    """A metric, or one class's own. As text it is what gates and stored trends call it: `sensitivity[critical]`."""

    name: str
    label: str | None

    def __new__(cls, name: str, label: str | None = None) -> "MetricKey":
        key = super().__new__(cls, name if label is None else f"{name}[{label}]")
        key.name, key.label = name, label
        return key

    @classmethod
    def of(cls, key: str) -> "MetricKey":
        """From a key as it was stored or typed."""
        if isinstance(key, cls):
            return key
        name, bracket, rest = key.partition("[")
        return cls(name, rest.removesuffix("]") if bracket else None)

    @property
    def metric(self) -> Metric:
        return METRICS[self.name]
