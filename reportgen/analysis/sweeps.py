"""What scores show beyond single metrics: curves, other thresholds, and the classes that are hard to tell apart."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..config.choices import Direction
from ..config.threshold_rule import Objective, ThresholdRule
from ..stats import calibration, curves, metrics
from ..stats.counts import cell_of
from ..stats.curves import Curve, Sketch
from ..stats.estimate import Estimate
from ..stats.ranking import Ranking
from ..stats.risk_groups import grouped_curves
from ..stats.selection import accuracy_by_share_answered
from ..stats.spread import CellSpread
from ..stats.thresholds import best_threshold, roundest_up_to
from ..stats.two_by_two import TwoByTwo
from .decision import merit_of
from .evaluation import Estimates
from .sample import Sample
from .tasks import Binary

MOST_CLASS_CURVES = 8
YOUDEN = ThresholdRule(Objective.YOUDEN)
USUAL_RULES = (
    *(ThresholdRule(Objective.SENSITIVITY, share) for share in (0.95, 0.9)),
    *(ThresholdRule(name) for name in (Objective.YOUDEN, Objective.F1, Objective.MCC)),
    *(ThresholdRule(Objective.SPECIFICITY, share) for share in (0.9, 0.95)),
)


@dataclass(frozen=True)
class OperatingPoint:
    rule: ThresholdRule
    threshold: float
    metrics: Estimates


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    auc: Estimate


@dataclass(frozen=True, kw_only=True)
class Sweeps:
    curves: dict[str, Curve] = field(default_factory=dict)
    class_curves: dict[str, dict[str, Curve]] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    operating_points: list[OperatingPoint] = field(default_factory=list)
    sketch: Sketch | None = None
    by_share_answered: Curve | None = None


def sweep_of_outcome(sample: Sample) -> Sweeps:
    """One of several outcomes gets no curves. Its findings still ask whether another threshold would do better."""
    has_both_classes = sample.is_scored and not sample.ranking().missing_class
    return Sweeps(operating_points=operating_points(sample, (YOUDEN,)) if has_both_classes else [])


def sweep(sample: Sample, min_group: int, *, threshold_in_question: bool) -> Sweeps:
    return replace(_of_scores(sample, min_group, threshold_in_question), by_share_answered=_by_share_answered(sample))


def _by_share_answered(sample: Sample) -> Curve | None:
    """Wherever there is a confidence: a column of it, or the probability of the predicted one of several classes."""
    rows, confidence = sample.rows, sample.rows.confidence
    if confidence is None and sample.has_risks and rows.scores is not None and rows.scores.ndim == 2:
        confidence = rows.scores[np.arange(len(rows.labels)), rows.labels]
    if confidence is None or not sample.task.has_reference or sample.panel or np.ptp(confidence) == 0:
        return None
    return accuracy_by_share_answered(confidence, rows.labels == rows.truth, sample.full_design)


def _of_scores(sample: Sample, min_group: int, threshold_in_question: bool) -> Sweeps:
    if not sample.is_scored:
        return Sweeps()
    if sample.panel:
        return Sweeps(sketch=sketch_of(sample))  # curves of all readings together would be no reader's
    if not isinstance(sample.task, Binary):
        classes, hardest = sample.rows.classes, sample.class_areas.hardest_pairs()
        pairs = [Pair(classes[first], classes[second], auc) for first, second, auc in hardest]
        return Sweeps(class_curves=class_curves(sample), pairs=pairs)
    if sample.ranking().missing_class:
        return Sweeps()
    return Sweeps(
        curves=binary_curves(sample, min_group),
        operating_points=operating_points(sample, USUAL_RULES if threshold_in_question else (YOUDEN,)),
        sketch=sketch_of(sample),
    )


def sketch_of(sample: Sample) -> Sketch | None:
    """Of the one score that a binary task has."""
    if not sample.is_scored or not isinstance(sample.task, Binary):
        return None
    return Sketch.of(sample.ranking(), sample.rows.cases)


def class_effects(own: Estimates) -> tuple[float, float]:
    return own["sensitivity"].design_effect, own["specificity"].design_effect


def binary_curves(sample: Sample, min_group: int) -> dict[str, Curve]:
    ranking, found, z = sample.ranking(), sample.evaluation.metrics, sample.precision.z
    edges = curves.round_edges(ranking, sample.has_risks)
    along_score = {
        "distribution": curves.distribution(ranking, edges),
        "thresholds": curves.against_threshold(ranking, edges),
    }
    if sample.rows.ruler.direction is Direction.LOWER:
        along_score = {name: _mirrored(curve) for name, curve in along_score.items()}
    drawn = _class_curves(ranking, found, z, curves.POINTS_ALONE) | along_score
    if sample.has_risks:
        drawn |= grouped_curves(sample.scored(), sample.precision, min_group)
        stated, threshold = sample.stated_prevalence, sample.threshold
        if stated:
            drawn["decision"] = curves.decision_at(ranking, stated, class_effects(found), z, threshold)
        else:
            drawn["decision"] = curves.decision(ranking, found["prevalence"].design_effect, z, threshold)
    return drawn


def class_curves(sample: Sample) -> dict[str, dict[str, Curve]]:
    """Each class against the rest; of many classes, those with the lowest AUC."""
    per_class = sample.evaluation.per_class
    areas = {label: area for label, own in per_class.items() if (area := own["auc"].value) is not None}
    shown = sorted(areas, key=areas.__getitem__)[:MOST_CLASS_CURVES]
    return {
        label: _class_curves(sample.ranking(index), per_class[label], sample.precision.z, curves.POINTS_OVERLAID)
        for index, label in enumerate(per_class)
        if label in shown
    }


def operating_points(sample: Sample, rules: tuple[ThresholdRule, ...]) -> list[OperatingPoint]:
    ranking, design = sample.ranking(), sample.design
    best = [best_threshold(ranking, merit_of(rule)) for rule in rules]
    thresholds = [each if each == sample.threshold else _rounded(ranking, each) for each in best]
    cells = (cell_of(sample.rows.truth == 0, sample.scored().scores >= threshold) for threshold in thresholds)
    spread = CellSpread.of((design, cell) for cell in cells) if design else None
    tables = TwoByTwo(ranking.counts_at(np.array(thresholds)), sample.precision, spread)
    shown = (metrics.sensitivity, metrics.specificity, metrics.ppv, metrics.npv, metrics.youden)
    in_own_units = map(sample.rows.ruler.turned, thresholds)
    return [OperatingPoint(*point) for point in zip(rules, in_own_units, tables.estimates(shown))]


def _class_curves(ranking: Ranking, own: Estimates, z: float, points: int) -> dict[str, Curve]:
    drawn = {
        "roc": curves.roc(ranking, class_effects(own), z, points),
        "precision_recall": curves.precision_recall(ranking, points),
    }
    slope = own.get("calibration_slope")
    if slope and slope.value is not None:
        effect = max(slope.design_effect, own["calibration_intercept"].design_effect)
        if smooth := calibration.smooth_curve(ranking, effect, z, class_effects(own)):
            drawn["calibration"] = smooth
    return drawn


def _mirrored(curve: Curve) -> Curve:
    return {key: 0.0 - values[::-1] if key in ("edges", "threshold") else values[::-1] for key, values in curve.items()}


def _rounded(ranking: Ranking, threshold: float) -> float:
    """Someone will type this number in, so it should give these very figures."""
    lower = [sample.between(-np.inf, threshold).scores[-1:] for sample in (ranking.positives, ranking.negatives)]
    return roundest_up_to(threshold, np.concatenate(lower).max(initial=-np.inf))
