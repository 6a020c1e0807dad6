"""Parts of the data, each evaluated like the whole: subgroups, splits, folds, and indeterminate results both ways."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..config.settings import AnalysisSettings
from ..predictions import COMPLETE, Cause, Grouping, Predictions, Stage, Unnamed
from ..stats import significance
from .decision import Decision, stages_of
from .evaluation import Detail, Estimates, Evaluation
from .evaluator import all_evaluated, evaluate
from .masking import Masked, mask, rows_by_group
from .sample import Sample

FOLD = "fold"
Groups = dict[str, Evaluation]


@dataclass(frozen=True)
class Gap:
    """One group's rate against that of the other groups in its column. `cases` is what its rate rests on.

    A `withheld` gap's own figures would reveal a small group.
    """

    column: str
    group: str
    metric: str
    value: float
    others: float
    cases: float
    p: float
    p_holm: float
    withheld: bool


@dataclass(frozen=True)
class FoldSpread:
    mean: float
    sd: float
    folds: int


@dataclass(frozen=True, kw_only=True)
class Parts:
    """`subgroups` are as shown, and `subgroups_apart` as tested. `masks` has each column's, and the folds'."""

    subgroups: dict[str, Groups] = field(default_factory=dict)
    subgroups_apart: dict[str, Groups] = field(default_factory=dict)
    subgroup_tests: list[Gap] = field(default_factory=list)
    masks: dict[str, Masked] = field(default_factory=dict)
    leaked_subjects: int = 0
    splits: Groups = field(default_factory=dict)
    folds: Groups = field(default_factory=dict)
    fold_summary: dict[str, FoldSpread] = field(default_factory=dict)
    indeterminate: Groups = field(default_factory=dict)

    @property
    def masked(self) -> dict[str, int]:
        return {column: each.small_groups for column, each in self.masks.items() if each.small_groups}


def evaluate_parts(decision: Decision, settings: AnalysisSettings, headline: Evaluation) -> Parts:
    rows, least = decision.asked, settings.min_group

    def each(source: Predictions, grouping: Grouping, only: list[str] | None = None) -> Groups:
        groups = {} if only == [] else rows_by_group(source, grouping)
        names = [name for name in groups if only is None or name in only]
        samples = (Sample.of(groups[name], settings, decision.cut.threshold) for name in names)
        return {name: own.evaluation for name, own in zip(names, all_evaluated(samples, Detail.GROUP))}

    folded = _folded(decision)
    folds = {FOLD: folded.fold} if folded.fold and FOLD not in rows.groups else {}
    if folded is rows:
        masks = mask(rows, rows.groups | folds, least)
    else:
        masks = mask(rows, rows.groups, least) | mask(folded, folds, least)
    shown = {column: each(rows, masks[column].shown) for column in rows.groups}
    apart = {column: shown[column] | each(rows, masks[column].apart, masks[column].altered) for column in shown}
    by_fold = (shown.get(FOLD) or each(folded, masks[FOLD].shown)) if folded.fold else {}
    by_fold = {name: fold for name, fold in by_fold.items() if not isinstance(name, Unnamed)}
    splits = _splits(decision.every_stage, least)
    return Parts(
        subgroups=shown,
        subgroups_apart=apart,
        subgroup_tests=_gaps(apart, masks, headline.task.rates),
        masks=masks,
        leaked_subjects=_leaked_subjects(decision.every_stage),
        splits=each(decision.every_stage, splits) if splits else {},
        folds=by_fold,
        fold_summary=_fold_summary(list(by_fold.values()), headline),
        indeterminate=_both_ways(decision, settings),
    )


def _folded(decision: Decision) -> Predictions:
    """Test rows are in no fold, so the folds come from the validation rows when those are not the headline."""
    rows, stages = decision.asked, stages_of(decision.every_stage)
    if rows.fold is not None and stages is not None and (rows.fold.codes < 0).all():
        return decision.every_stage.take(stages == Stage.VALIDATION)
    return rows


def _splits(rows: Predictions, least: int) -> Grouping | None:
    """Several splits of one stage may be hospitals, and are masked among themselves like any groups."""
    stages = stages_of(rows)
    if stages is None or rows.split is None:
        return None
    names, codes = (*rows.split.names, Unnamed.POOL), rows.split.codes.copy()
    for stage in np.unique(stages):
        own = (stages == stage) & (codes >= 0)
        if len(np.unique(codes[own])) > 1:
            shown = mask(rows.take(own), {"": rows.split.take(own)}, least)[""].shown
            codes[own] = np.array([names.index(name) for name in shown.names])[shown.codes]
    return Grouping(names, codes)


def _fold_summary(folds: list[Evaluation], headline: Evaluation) -> dict[str, FoldSpread]:
    summary = {}
    for key in headline.metrics:
        values = [value for fold in folds if (value := fold.value(key)) is not None]
        if len(values) > 1:
            summary[key] = FoldSpread(float(np.mean(values)), float(np.std(values, ddof=1)), len(values))
    return summary


def _both_ways(decision: Decision, settings: AnalysisSettings) -> Groups:
    rows = decision.asked
    if decision.task.positive is None or Cause.INDETERMINATE not in decision.headline.excluded:
        return {}
    assert rows.lack is not None
    unclear = rows.lacking(Cause.INDETERMINATE)
    rows = replace(rows, scores=None, lack=np.where(unclear, COMPLETE, rows.lack))
    return {
        name: evaluate(replace(rows, predicted=np.where(unclear, label, rows.labels)), settings)
        for label, name in enumerate(("as_positive", "as_negative"))
    }


def _gaps(subgroups: dict[str, Groups], masks: dict[str, Masked], keys: tuple[str, ...]) -> list[Gap]:
    gaps = []
    for column, groups in subgroups.items():
        for key in keys:
            rates = {name: group.metrics[key] for name, group in groups.items() if group.metrics[key].denominator}
            totals = {name: np.array([own.numerator, own.denominator, own.effective[1]]) for name, own in rates.items()}
            whole = sum(totals.values())
            for name in _groups_to_test(rates):
                hits, trials, independent = (whole - totals[name]).tolist()
                rate, others = rates[name], hits / trials if trials > 0 else 0.0
                p = significance.two_proportions(rate.effective, (others * independent, independent))
                withheld = name in masks[column].altered
                gaps.append(Gap(column, name, key, rate.value or 0.0, others, rate.denominator or 0, p, p, withheld))
    return [replace(gap, p_holm=p) for gap, p in zip(gaps, significance.holm([gap.p for gap in gaps]))]


def _groups_to_test(rates: Estimates) -> list[str]:
    weakest_first = sorted(rates, key=lambda name: rates[name].value or 0)
    # One group makes no comparison, and two make one, seen from the weaker.
    return weakest_first if len(rates) > 2 else weakest_first[:-1]


def _leaked_subjects(rows: Predictions) -> int:
    if rows.split is None or rows.subject is None:
        return 0
    rows = rows.usable
    stages, subjects = np.asarray(stages_of(rows)), np.asarray(rows.subject)
    latest = stages == stages.max()
    if stages.max() == Stage.VALIDATION and rows.fold is not None:
        # Cross-validation uses every subject on both sides. There a leak is a subject in two folds.
        pairs = np.unique(np.stack([subjects[latest], rows.fold.codes[latest]]), axis=1)
        return int(np.count_nonzero(np.bincount(pairs[0]) > 1))
    return len(np.intersect1d(subjects[latest], subjects[~latest]))
