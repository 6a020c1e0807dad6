"""What scores show beyond single metrics: curves, other thresholds, and the classes that are hard to tell apart."""

from dataclasses import dataclass

import numpy as np

from .evaluation import Estimates, Evaluator
from .settings import ThresholdRule
from .stats import calibration, curves, metrics
from .stats.counts import cell_of
from .stats.curves import Curve
from .stats.ranking import Ranking
from .stats.tables import Tables
from .stats.thresholds import best_threshold, roundest_between

MOST_CLASS_CURVES = 8
YOUDEN = ThresholdRule("youden")
USUAL_RULES = (
    *(ThresholdRule("sensitivity", share) for share in (0.95, 0.9)),
    *(ThresholdRule(name) for name in ("youden", "f1", "mcc")),
    *(ThresholdRule("specificity", share) for share in (0.9, 0.95)),
)


@dataclass(frozen=True)
class OperatingPoint:
    rule: ThresholdRule
    threshold: float
    metrics: Estimates


def class_effects(own: Estimates) -> tuple[float, float]:
    return own["sensitivity"].design_effect, own["specificity"].design_effect


def binary_curves(evaluator: Evaluator) -> dict[str, Curve]:
    ranking, found, z = evaluator.ranking(), evaluator.evaluation.metrics, evaluator.precision.z
    probabilities = evaluator.rows.scale == "probability"
    edges = curves.round_edges(ranking, probabilities)
    drawn = _class_curves(ranking, found, evaluator) | {
        "distribution": curves.distribution(ranking, edges),
        "thresholds": curves.against_threshold(ranking, edges),
    }
    if probabilities:
        drawn["decision"] = curves.decision(ranking, found["prevalence"].design_effect, z, evaluator.threshold)
    return drawn


def class_curves(evaluator: Evaluator) -> dict[str, dict[str, Curve]]:
    """Each class against the rest; of many classes, those with the lowest AUC."""
    per_class = evaluator.evaluation.per_class
    areas = {label: area for label, own in per_class.items() if (area := own["auc"].value) is not None}
    shown = sorted(areas, key=areas.__getitem__)[:MOST_CLASS_CURVES]
    return {
        label: _class_curves(evaluator.ranking(index), per_class[label], evaluator)
        for index, label in enumerate(per_class)
        if label in shown
    }


def operating_points(evaluator: Evaluator, rules: tuple[ThresholdRule, ...]) -> list[OperatingPoint]:
    ranking, design = evaluator.ranking(), evaluator.design
    best = [best_threshold(ranking, rule) for rule in rules]
    thresholds = [each if each == evaluator.threshold else _rounded(ranking, each) for each in best]
    cells = (cell_of(evaluator.rows.truth == 0, evaluator.scores_of(0) >= threshold) for threshold in thresholds)
    spreads = [design.cell_spread(cell) for cell in cells] if design else []
    tables = Tables(ranking.counts_at(np.array(thresholds)), evaluator.precision, spreads)
    shown = (metrics.sensitivity, metrics.specificity, metrics.ppv, metrics.npv, metrics.youden)
    return [OperatingPoint(*point) for point in zip(rules, thresholds, tables.estimates(shown))]


def _class_curves(ranking: Ranking, own: Estimates, evaluator: Evaluator) -> dict[str, Curve]:
    z, points = evaluator.precision.z, 120 if evaluator.rows.positive is not None else 50
    drawn = {
        "roc": curves.roc(ranking, class_effects(own), z, points),
        "precision_recall": curves.precision_recall(ranking, points),
    }
    slope = own.get("calibration_slope")
    if slope and slope.value is not None:
        effect = max(slope.design_effect, own["calibration_intercept"].design_effect)
        if smooth := calibration.smooth_curve(ranking, effect, z):
            drawn["calibration"] = smooth
    return drawn


def _rounded(ranking: Ranking, threshold: float) -> float:
    """Someone will type this number in, so it should give these very figures."""
    lower = [sample.between(-np.inf, threshold).scores[-1:] for sample in (ranking.positives, ranking.negatives)]
    return roundest_between(float(np.concatenate(lower).max(initial=threshold - abs(threshold) / 10 - 1e-3)), threshold)
