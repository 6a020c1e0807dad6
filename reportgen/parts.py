"""Parts of the data, each evaluated like the whole: subgroups, splits, folds, and indeterminate results both ways."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .decision import Decision, stages_of
from .evaluation import Evaluation, evaluate
from .predictions import INDETERMINATE, Grouping, Predictions, Stage
from .settings import Settings
from .stats import significance


@dataclass(frozen=True)
class Gap:
    """One group's rate against that of the other groups in its column."""

    column: str
    group: str
    metric: str
    value: float
    others: float
    p: float
    p_holm: float


def rates_of(evaluation: Evaluation) -> list[str]:
    """The proportions on which parts are tested against each other."""
    by_class = ["sensitivity", "specificity", "ppa", "npa"]
    keys = by_class if evaluation.metrics.keys() & by_class else ["accuracy", "opa"]
    return [key for key in keys if key in evaluation.metrics]


def shown_groups(rows: Predictions, grouping: Grouping, least: int) -> tuple[dict[str, Predictions], int]:
    """The groups large enough to show, and the number masked. A masked group's name could identify, so it goes too."""
    bare = replace(rows, groups={}, split=None, fold=None, period=None, ids=None)
    members = dict(grouping.members())
    large = {
        name: bare.take(own)
        for name, own in members.items()
        if (len(own) if rows.count is None else rows.count[own].sum()) >= least
    }
    return large, len(members) - len(large)


def evaluate_parts(decision: Decision, settings: Settings, headline: Evaluation) -> dict[str, Any]:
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
    folds = each(folded, folded.fold, "fold")
    subgroups = {column: each(rows, grouping, column) for column, grouping in rows.groups.items()}
    return {
        "subgroups": subgroups,
        "subgroup_tests": _gaps(subgroups, rates_of(headline)),
        "leaked_subjects": _leaked_subjects(decision.labelled),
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
        name: evaluate(
            replace(rows, predicted=np.where(rows.labels == INDETERMINATE, label, rows.labels), scores=None), settings
        )
        for label, name in enumerate(("as_positive", "as_negative"))
    }


def _gaps(subgroups: dict[str, dict[str, Evaluation]], keys: list[str]) -> list[Gap]:
    gaps = []
    for column, groups, key in ((column, groups, key) for column, groups in subgroups.items() for key in keys):
        rates = {name: group.metrics[key] for name, group in groups.items() if group.metrics[key].denominator}
        totals = {name: np.array([rate.numerator, rate.denominator, rate.effective[1]]) for name, rate in rates.items()}
        whole = sum(totals.values())
        # Two groups make one comparison, seen from the weaker.
        for name in sorted(rates, key=lambda name: rates[name].value or 0)[: {1: 0, 2: 1}.get(len(rates))]:
            hits, trials, independent = (whole - totals[name]).tolist()
            others = hits / trials if trials > 0 else 0.0
            p = significance.two_proportions(rates[name].effective, (others * independent, independent))
            gaps.append(Gap(column, name, key, rates[name].value or 0.0, others, p, p))
    return [replace(gap, p_holm=p) for gap, p in zip(gaps, significance.holm([gap.p for gap in gaps]))]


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
