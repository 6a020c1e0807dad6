"""Any one figure on request: a model's or a difference, of a class or a group, as answered or at its worst."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from ..config.settings import AnalysisSettings
from ..predictions import COMPLETE, NO_LABEL, UNANSWERED, Cause, Predictions
from ..stats import Array
from ..stats.estimate import Estimate, undefined
from .contrasts import Rival, difference
from .decision import Decision
from .evaluation import Detail, Evaluation
from .evaluator import evaluate, evaluated
from .model import Analysis
from .sample import Sample
from .worst_case import against_the_rest, answered_best, answered_worst

CASES = "cases"
MOST_GROUPS_COMPARED = 40
# Among several wrong labels, these do not care which is given.
_BLIND_TO_THE_WRONG_LABEL = ("sensitivity", "fnr", "ppa", "auc", "average_precision")
_LOSSES = ("brier", "log_loss")


class Scope(NamedTuple):
    """`as_shown` takes a group with the small ones that it is shown with."""

    column: str | None = None
    group: str | None = None
    label: str | None = None
    as_shown: bool = False


class Measures(Protocol):
    @property
    def analysis(self) -> Analysis:
        """Whose classes and groups there are to ask about."""

    def answered(self, metric: str, scope: Scope) -> Estimate: ...

    def at_worst(self, metric: str, scope: Scope) -> Estimate | None:
        """None if the scope has no case that the answered figure leaves out."""


@dataclass
class ModelMeasures:
    decision: Decision
    analysis: Analysis
    settings: AnalysisSettings
    _worst: dict[tuple[Scope, int | None, bool], Evaluation] = field(default_factory=dict)
    _latest: dict[Scope, Evaluation] = field(default_factory=dict)

    def answered(self, metric: str, scope: Scope) -> Estimate:
        return _estimate(self.evaluation(scope), metric, scope.label)

    def at_worst(self, metric: str, scope: Scope) -> Estimate | None:
        if not self.evaluation(scope).rows.left_out((*UNANSWERED, Cause.NOT_IN_EVERY_MODEL)):
            return None
        blamed, one_hot = _blamed(metric, scope.label, self.analysis.classes), metric in _LOSSES
        key = (scope._replace(label=None), blamed, one_hot)
        if key not in self._worst:
            rows = answered_worst(self.decision.asked.take(self.members(scope)), blamed=blamed, one_hot=one_hot)
            self._worst[key] = evaluate(rows, self.settings, self.decision.cut.threshold)
        return _estimate(self._worst[key], metric, scope.label)

    def evaluation(self, scope: Scope) -> Evaluation:
        if scope.column is None or scope.group is None:
            return self.analysis.evaluation
        if scope.label is not None and not Detail.GROUP.has_class_intervals(self.analysis.task):
            return self._in_full(scope._replace(label=None))
        groups = self.analysis.subgroups if scope.as_shown else self.analysis.subgroups_apart
        return groups[scope.column][scope.group]

    def _in_full(self, scope: Scope) -> Evaluation:
        """Gates go through the groups in turn, so only the latest is kept."""
        if scope not in self._latest:
            rows = self.decision.asked.take(self.members(scope))
            self._latest = {scope: evaluate(rows, self.settings, self.decision.cut.threshold)}
        return self._latest[scope]

    def members(self, scope: Scope) -> Array:
        masked = self.analysis.masks.get(scope.column or "")
        if masked is None or scope.group not in masked.apart.names:
            return np.full(len(self.decision.asked.truth), scope.column is None)
        grouping = masked.shown if scope.as_shown else masked.apart
        return grouping.codes == grouping.names.index(scope.group)


@dataclass
class DifferenceMeasures:
    """At its worst, the first model gets the best answers and the later one the worst."""

    first: ModelMeasures
    later: ModelMeasures
    paired: bool

    @property
    def analysis(self) -> Analysis:
        return self.first.analysis

    def answered(self, metric: str, scope: Scope) -> Estimate:
        rows = self._rows(scope)
        return self._difference(metric, scope, on_shared_answers(rows) if self.paired else rows)

    def at_worst(self, metric: str, scope: Scope) -> Estimate | None:
        first, later = self._rows(scope)
        if not any(rows.lacking(*UNANSWERED, Cause.NOT_IN_EVERY_MODEL).any() for rows in (first, later)):
            return None
        if self.paired:
            labelled = (first.truth != NO_LABEL) & (later.truth != NO_LABEL)
            first, later = first.take(labelled), later.take(labelled)
        blamed = _blamed(metric, scope.label, self.analysis.classes)
        filled = [answered_best(first), answered_worst(later, blamed=blamed, one_hot=metric in _LOSSES)]
        return self._difference(metric, scope, filled)

    def by_group(self, metrics: list[str]) -> dict[str, dict[str, dict[str, Estimate]]]:
        """In the groups as they are shown, for the columns that have only a few."""
        found: dict[str, dict[str, dict[str, Estimate]]] = {}
        for column, groups in self.analysis.subgroups.items():
            for name in groups if len(groups) <= MOST_GROUPS_COMPARED else ():
                rows = self._rows(Scope(column, name, as_shown=True))
                rivals = self._rivals(on_shared_answers(rows) if self.paired else rows, self.first.settings)
                found.setdefault(column, {})[name] = {metric: self._between(metric, *rivals) for metric in metrics}
        return found

    def _rows(self, scope: Scope) -> list[Predictions]:
        members = self.first.members(scope)
        later = members if self.paired else self.later.members(scope)
        return [self.first.decision.asked.take(members), self.later.decision.asked.take(later)]

    def _difference(self, metric: str, scope: Scope, both: list[Predictions]) -> Estimate:
        settings = self.first.settings
        if scope.label is not None:
            label, settings = self.analysis.classes.index(scope.label), replace(settings, prevalence=None)
            both = [against_the_rest(rows, label) for rows in both]
        return self._between(metric, *self._rivals(both, settings))

    def _rivals(self, both: list[Predictions], settings: AnalysisSettings) -> list[Rival]:
        thresholds = (own.decision.cut.threshold for own in (self.first, self.later))
        return [rival_of("", rows, settings, threshold) for rows, threshold in zip(both, thresholds)]

    def _between(self, metric: str, first: Rival, later: Rival) -> Estimate:
        found = difference(metric, first, later, self.paired, self.first.settings.confidence)
        if found:
            return Estimate(found.value, found.low, found.high, found.method)
        reasons = (_estimate(rival.evaluation, metric, None).reason for rival in (first, later))
        return undefined(next(filter(None, reasons), "not-available"))


def rival_of(
    name: str, rows: Predictions, settings: AnalysisSettings, threshold: float | None, known: Evaluation | None = None
) -> Rival:
    """`known` spares evaluating the rows again, if it is of these very rows at the standard level."""
    standard = settings.at_standard_level()
    sample = Sample.of(rows, standard, threshold)
    if known is None or standard is not settings or known.rows.used != sample.rows.cases:
        return Rival(name, evaluated(sample))
    sample.evaluation = known
    return Rival(name, sample)


def on_shared_answers(paired: list[Predictions]) -> list[Predictions]:
    complete = [rows.lack == COMPLETE for rows in paired if rows.lack is not None]
    return [rows.take(np.all(complete, axis=0)) for rows in paired] if complete else paired


def _blamed(metric: str, label: str | None, classes: tuple[str, ...]) -> int | None:
    """The wrong label that is worst for this figure."""
    if label is not None and len(classes) > 2 and metric not in _BLIND_TO_THE_WRONG_LABEL:
        return classes.index(label)
    return {"over_graded": len(classes) - 1, "under_graded": 0}.get(metric)


def _estimate(evaluation: Evaluation, metric: str, label: str | None) -> Estimate:
    if metric == CASES:
        cases = evaluation.rows.used if label is None else evaluation.cases[label]
        return Estimate(cases, cases, cases)
    estimates = evaluation.metrics if label is None else evaluation.per_class[label]
    return estimates.get(metric) or undefined("not-available" if evaluation.rows.used else "no-usable-case")
