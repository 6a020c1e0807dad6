"""Everything computed from one model's predictions: the headline evaluation, and whatever else the data call for."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from . import score_analysis
from .decision import Cut, Decision, stages_of
from .errors import InputError
from .evaluation import Evaluation, Evaluator, evaluate
from .predictions import INDETERMINATE, Grouping, Predictions, Stage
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
        unweighted=None if rows.weight is None else evaluate(replace(rows, weight=None, subject=None, scores=None), settings),
        subjects=evaluator.design.subjects or None if evaluator.design else None,
        leaked_subjects=_leaked_subjects(decision.labelled),
        sample_size=cases_needed(evaluation, rows.positive, width, evaluator.precision.z) if width else [],
        **_of_scores(evaluator, cut),
        **_of_parts(decision, settings, evaluation),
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


def shown_groups(rows: Predictions, grouping: Grouping, least: int) -> tuple[dict[str, Predictions], int]:
    """The groups large enough to show, and the number masked. A masked group's name could identify, so it goes too."""
    bare = replace(rows, groups={}, split=None, fold=None, period=None, ids=None)
    members = dict(grouping.members())
    large = {name: bare.take(own) for name, own in members.items() if (len(own) if rows.count is None else rows.count[own].sum()) >= least}
    return large, len(members) - len(large)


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
        "operating_points": score_analysis.operating_points(evaluator, score_analysis.USUAL_RULES if in_question else (score_analysis.YOUDEN,)),
        "sketch": Sketch.of(evaluator.ranking(), evaluator.rows.cases),
    }


def _of_parts(decision: Decision, settings: Settings, headline: Evaluation) -> dict[str, Any]:
    rows, threshold = decision.headline, decision.cut.threshold
    masked = {}

    def each(source: Predictions, grouping: Grouping | None, column: str | None = None) -> dict[str, Evaluation]:
        if grouping is None:
            return {}
        groups, hidden = shown_groups(source, grouping, 1 if column is None else settings.min_group)
        masked.update({column: hidden} if hidden else {})
        return {name: evaluate(group, settings, threshold) for name, group in groups.items()}

    # Test rows are in no fold, so the folds come from the validation rows when those are not the headline.
    folded, stages = rows, stages_of(decision.labelled)
    if rows.fold is not None and stages is not None and (rows.fold.codes < 0).all():
        folded = decision.labelled.take(stages == Stage.VALIDATION)
    folds = each(folded, folded.fold if folded.fold is None or folded.fold.codes.max(initial=-1) >= 0 else None)
    return {
        "subgroups": {column: each(rows, grouping, column) for column, grouping in rows.groups.items()},
        "splits": each(decision.labelled, decision.labelled.split),
        "folds": folds,
        "fold_summary": _fold_summary(list(folds.values()), headline),
        "indeterminate": _both_ways(decision.with_indeterminate, settings),
        "masked": masked,
    }


def _fold_summary(folds: list[Evaluation], headline: Evaluation) -> dict[str, dict[str, float]]:
    summary = {}
    for key in headline.metrics:
        values = [value for fold in folds if (value := fold.value(key)) is not None]
        if len(values) > 1:
            summary[key] = {"mean": float(np.mean(values)), "sd": float(np.std(values, ddof=1)), "folds": len(values)}
    return summary


def _both_ways(rows: Predictions | None, settings: Settings) -> dict[str, Evaluation]:
    if rows is None or rows.positive is None:
        return {}
    return {
        name: evaluate(replace(rows, predicted=np.where(rows.labels == INDETERMINATE, label, rows.labels), scores=None), settings)
        for label, name in enumerate(("as_positive", "as_negative"))
    }


def _baseline(evaluator: Evaluator, majority: int) -> dict[str, float | None]:
    matrix = np.zeros_like(evaluator.matrix)
    matrix[:, majority] = evaluator.matrix.sum(axis=1)
    counts, share = Counts.per_class(matrix), matrix[:, majority] / matrix.sum()
    values = {metric.key: metric.formula(counts)[0] for metric in (*metrics.CLASS_METRICS, *metrics.AGREEMENT_METRICS)}
    values |= {metric.key: metric.formula(counts, metrics.sum_of_classes) for metric in (*metrics.TABLE_METRICS, *metrics.AVERAGES)}
    values |= dict.fromkeys(("accuracy", "opa"), share[majority]) | dict.fromkeys(("auc", "macro_auc", "hand_till_auc"), 0.5)
    values |= {"average_precision": share[0], "weighted_kappa": 0.0}
    shown = evaluator.evaluation.metrics
    return {key: float(value) if math.isfinite(value) else None for key, value in values.items() if key in shown}


def _leaked_subjects(rows: Predictions) -> int:
    stages = stages_of(rows)
    if stages is None or rows.subject is None:
        return 0
    latest = stages == stages.max()
    if stages.max() == Stage.VALIDATION and rows.fold is not None:
        # Cross-validation uses every subject on both sides. There a leak is a subject in two folds.
        pairs = np.unique(np.stack([rows.subject[latest], rows.fold.codes[latest]]), axis=1)
        return int(np.count_nonzero(np.bincount(pairs[0]) > 1))
    return len(np.intersect1d(rows.subject[latest], rows.subject[~latest]))
