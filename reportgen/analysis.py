"""Everything computed from one model's predictions: the headline evaluation, and whatever else the data call for."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import parts, score_analysis
from .decision import Cut, Decision
from .errors import InputError
from .evaluation import Evaluation, Evaluator, evaluate
from .score_analysis import OperatingPoint
from .settings import Settings
from .stats import intervals, metrics, thresholds
from .stats.counts import Counts
from .stats.curves import Curve, Sketch
from .stats.multiclass_auc import Pair

DEFAULT_WIDTH = 0.1


@dataclass(frozen=True)
class Need:
    """The cases for an interval of some width: of the class that the metric is about, and in all."""

    label: str
    metric: str
    width: float
    have: int
    need: int
    in_all: int


@dataclass(frozen=True)
class Analysis:
    """`baseline` is what always answering `majority` scores. `masked` counts the groups too small to show.

    With sampling weights, `unweighted` evaluates the labels as plain counts.
    """

    classes: tuple[str, ...]
    positive: str | None
    cut: Cut
    evaluation: Evaluation
    majority: str
    baseline: dict[str, float | None]
    unweighted: Evaluation | None = None
    subjects: int | None = None
    leaked_subjects: int = 0
    curves: dict[str, Curve] = field(default_factory=dict)
    class_curves: dict[str, dict[str, Curve]] = field(default_factory=dict)
    pairs: list[Pair] = field(default_factory=list)
    operating_points: list[OperatingPoint] = field(default_factory=list)
    sketch: Sketch | None = None
    subgroups: dict[str, dict[str, Evaluation]] = field(default_factory=dict)
    subgroup_tests: list[parts.Gap] = field(default_factory=list)
    splits: dict[str, Evaluation] = field(default_factory=dict)
    folds: dict[str, Evaluation] = field(default_factory=dict)
    fold_summary: dict[str, dict[str, float]] = field(default_factory=dict)
    indeterminate: dict[str, Evaluation] = field(default_factory=dict)
    masked: dict[str, int] = field(default_factory=dict)
    sample_size: list[Need] = field(default_factory=list)


def analyse(decision: Decision, settings: Settings) -> Analysis:
    rows, cut = decision.headline, decision.cut
    if settings.prevalence and rows.positive is None:
        raise InputError("--prevalence needs two classes, one of them --positive.")
    evaluator = Evaluator(rows, settings, cut.threshold, decision.rankings)
    evaluation = evaluator.evaluation
    if cut.source == "tuned":
        assert cut.rule
        effects = score_analysis.class_effects(evaluation.metrics)
        cut = replace(cut, optimism=thresholds.optimism(evaluator.ranking(), cut.rule, effects))
    majority = int(evaluator.matrix.sum(axis=1).argmax())
    width = settings.interval_width or (DEFAULT_WIDTH if settings.study else None)
    return Analysis(
        rows.classes,
        rows.positive,
        cut,
        evaluation,
        rows.classes[majority],
        _baseline(evaluator, majority),
        unweighted=None
        if rows.weight is None
        else evaluate(replace(rows, weight=None, subject=None, scores=None), settings),
        subjects=evaluator.design.subjects or None if evaluator.design else None,
        sample_size=cases_needed(evaluation, rows.positive, width, evaluator.precision.z) if width else [],
        **_of_scores(evaluator, cut),
        **parts.evaluate_parts(decision, settings, evaluation),
    )


def cases_needed(evaluation: Evaluation, positive: str | None, width: float, z: float) -> list[Need]:
    needs = []
    for label in evaluation.present:
        own = evaluation.per_class[label]
        names = ("ppa", "npa") if "ppa" in own else ("sensitivity", "specificity")
        hits, trials = own[names[0]].effective
        have = evaluation.cases[label]
        # Plan on the centre of Wilson's interval: an observed 0% or 100% would promise too much.
        independent = intervals.cases_for_width((hits + z * z / 2) / (trials + z * z), width, z)
        need = math.ceil(independent * have / trials - 1e-9)
        name = names[positive not in (None, label)]
        needs.append(Need(label, name, width, have, need, math.ceil(need * evaluation.rows.used / have)))
    return needs


def _of_scores(evaluator: Evaluator, cut: Cut) -> dict[str, Any]:
    if not evaluator.scored:
        return {}
    if evaluator.rows.positive is None:
        return {"class_curves": score_analysis.class_curves(evaluator), "pairs": evaluator.class_areas.hardest_pairs()}
    if evaluator.ranking().missing_class:
        return {}
    in_question = evaluator.settings.threshold or evaluator.settings.study or cut.rule
    return {
        "curves": score_analysis.binary_curves(evaluator),
        "operating_points": score_analysis.operating_points(
            evaluator, score_analysis.USUAL_RULES if in_question else (score_analysis.YOUDEN,)
        ),
        "sketch": Sketch.of(evaluator.ranking(), evaluator.rows.cases),
    }


def _baseline(evaluator: Evaluator, majority: int) -> dict[str, float | None]:
    matrix = np.zeros_like(evaluator.matrix)
    matrix[:, majority] = evaluator.matrix.sum(axis=1)
    counts, share = Counts.per_class(matrix), matrix[:, majority] / matrix.sum()
    values = {metric.key: metric.formula(counts)[0] for metric in (*metrics.CLASS_METRICS, *metrics.AGREEMENT_METRICS)}
    values |= {
        metric.key: metric.formula(counts, metrics.sum_of_classes)
        for metric in (*metrics.TABLE_METRICS, *metrics.AVERAGES)
    }
    values |= dict.fromkeys(("accuracy", "opa"), share[majority]) | dict.fromkeys(
        ("auc", "macro_auc", "hand_till_auc"), 0.5
    )
    values |= {"average_precision": share[0], "weighted_kappa": 0.0}
    shown = evaluator.evaluation.metrics
    return {key: float(value) if math.isfinite(value) else None for key, value in values.items() if key in shown}
