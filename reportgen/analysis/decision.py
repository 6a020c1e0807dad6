"""Which rows make the headline figures, and which label each of them gets."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from ..config.choices import Scale
from ..config.settings import AnalysisSettings
from ..config.threshold_rule import Objective, ThresholdRule
from ..errors import InputError, concerning, unknown
from ..notes import Note, Private
from ..predictions import COMPLETE, NO_LABEL, Cause, Predictions, Ruler, Stage, nothing_to_evaluate
from ..stats import Array, metrics, thresholds
from ..stats.ranking import Ranking
from ..stats.selection import at_precision, budget_threshold
from ..stats.thresholds import best_threshold, roundest_between
from .tasks import Binary, Task, task_of

DEFAULT_CUTS = {Scale.PROBABILITY: 0.5, Scale.MARGIN: 0.0}
SHORT_DIGITS = 6
_LEFT_OUT_AS = {Stage.TRAINING: Cause.TRAINING, Stage.VALIDATION: Cause.VALIDATION}


class CutSource(StrEnum):
    LABELS = "labels"  # the file's own stand
    HIGHEST_SCORE = "highest-score"
    DEFAULT = "default"
    GIVEN = "given"
    BUDGET = "budget"
    EACH_OUTCOME = "each-outcome"
    TUNED = "tuned"  # chosen on the headline rows
    TRAINING = "training"  # chosen on those rows
    VALIDATION = "validation"


@dataclass(frozen=True)
class Cut:
    """How scores became labels. `implied` brackets a cut-off that gives the file's labels.

    The fields are on the inner scale, where high is positive. `ruler` turns them into the file's units.
    """

    source: CutSource
    threshold: float | None = None
    rule: ThresholdRule | None = None
    implied: tuple[float, float] | None = None
    shortest: float | None = None
    optimism: dict[str, float] = field(default_factory=dict)
    scale: Scale = Scale.PROBABILITY
    ruler: Ruler = field(default_factory=Ruler)

    @property
    def position(self) -> float | None:
        """The threshold as it is printed. Typed back in, it gives the same labels."""
        inner = self.threshold if self.shortest is None else self.shortest
        own: float | None = self.ruler.turned(roundest_between(*self.implied) if self.implied else inner)
        return own


@dataclass(frozen=True)
class Decision:
    """`asked` has the rows that did not shape the model, answered or not. `every_stage` has the others too."""

    task: Task
    cut: Cut
    every_stage: Predictions
    asked: Predictions
    rankings: dict[int, Ranking]
    outcomes: dict[str, "Decision"] = field(default_factory=dict)

    @property
    def headline(self) -> Predictions:
        return self.asked.usable


def decide(rows: Predictions, settings: AnalysisSettings) -> Decision:
    stages, task = stages_of(rows), task_of(rows, settings)
    present = [Stage.TEST]
    if stages is not None and not rows.awaits_truth:
        present = [Stage(stage) for stage in np.unique(stages[rows.truth != NO_LABEL])]
    if present[-1] == Stage.TRAINING:
        raise InputError("only-training-rows")
    if rows.outcomes:
        return _of_outcomes(rows, task, present[-1], settings)
    if settings.outcome_threshold:
        raise InputError("needs-several-outcomes")
    cut, rankings = _choose_cut(rows, task, present, settings.rule)
    if cut.source is not CutSource.LABELS:
        rows = replace(rows, predicted=_labels(rows, cut))
    asked = _latest(rows, present[-1])
    if not (asked.usable.cases or rows.awaits_truth):
        raise nothing_to_evaluate(asked.usable.excluded)
    if cut.source is CutSource.LABELS and isinstance(task, Binary):
        cut = replace(cut, implied=_implied_cut(as_answered(asked)))
    if cut.rule and cut.rule.is_tuned:
        cut = replace(cut, shortest=_shortest(cut, asked))
    cut = replace(cut, scale=rows.scale, ruler=rows.ruler)
    return Decision(task, _within_limits(cut) if rows.ruler.has_limits else cut, rows, asked, rankings)


def _of_outcomes(rows: Predictions, task: Task, last: Stage, settings: AnalysisSettings) -> Decision:
    """Each outcome has its own threshold, and all are judged on the rows that every one answers."""
    thresholds = {}
    for pair in settings.outcome_threshold:
        name = next((name for name in rows.classes if pair.startswith(f"{name}=")), None)
        if name is None:
            raise unknown(Note("what.class"), pair.partition("=")[0], rows.classes)
        thresholds[name] = pair.removeprefix(f"{name}=")
    answered = np.ones(len(rows.truth), bool) if rows.lack is None else rows.lack == COMPLETE
    decisions, labelled = {}, {}
    for name, own in rows.outcomes.items():
        chosen = replace(settings, outcome_threshold=(), threshold=thresholds.get(name, settings.threshold))
        with concerning(Note("the-outcome", {"name": Private(name)})):
            decisions[name] = decide(own.take(answered), chosen)
            if decisions[name].asked.awaits_truth and not rows.awaits_truth:
                raise nothing_to_evaluate(decisions[name].headline.excluded)
        cut = decisions[name].cut
        labelled[name] = own if cut.source is CutSource.LABELS else replace(own, predicted=_labels(own, cut))
    rows, (first, *others) = replace(rows, outcomes=labelled), (each.cut for each in decisions.values())
    is_shared = all((cut.source, cut.threshold) == (first.source, first.threshold) for cut in others)
    cut = (
        Cut(first.source, first.threshold, scale=first.scale)
        if is_shared and not first.rule
        else Cut(CutSource.EACH_OUTCOME)
    )
    return Decision(task, cut, rows, _latest(rows, last), {}, decisions)


def as_answered(rows: Predictions) -> Predictions:
    """Every answered row, with or without a truth. Its answer stands in as the truth, so only their mix may be used."""
    if rows.lack is None:
        return rows
    is_answered = rows.labels != NO_LABEL if rows.scores is None else (rows.labels != NO_LABEL) & ~rows.unscored
    answered = replace(
        rows, groups={}, features={}, reader=None, split=None, fold=None, period=None, ids=None, lack=None
    ).take(is_answered)
    return replace(answered, truth=answered.labels)


def stages_of(rows: Predictions) -> Array | None:
    """Beside known names, one of its own, such as a hospital's, is taken to be held out."""
    if rows.split is None:
        return None
    stages = [Stage.named(name) for name in rows.split.names]
    if all(stage is None for stage in stages):
        raise InputError("unknown-splits", names=Private(rows.split.names))
    known = [Stage.TEST if stage is None else stage for stage in stages]
    # A case that only the truth file has is in no split, and counts among the latest.
    return np.array([*known, max(known)], np.int8)[rows.split.codes]


def _latest(rows: Predictions, last: Stage) -> Predictions:
    """Those of earlier stages are counted as left out."""
    for stage, cause in _LEFT_OUT_AS.items():
        if (stages := stages_of(rows)) is not None and stage < last:
            rows = rows.without(stages == stage, cause)
    return rows


def merit_of(rule: ThresholdRule) -> thresholds.Merit:
    return {
        Objective.YOUDEN: metrics.youden.formula,
        Objective.F1: metrics.f1.formula,
        Objective.MCC: metrics.mcc.for_two_classes().formula,
        Objective.PPV: at_precision(rule.value),
        Objective.COST: thresholds.least_cost(rule.value),
        Objective.SENSITIVITY: thresholds.at_sensitivity(rule.value),
        Objective.SPECIFICITY: thresholds.at_specificity(rule.value),
    }[rule.name]


def _choose_cut(
    rows: Predictions, task: Task, stages: list[Stage], rule: ThresholdRule | None
) -> tuple[Cut, dict[int, Ranking]]:
    if rule is None and rows.predicted is not None:
        return Cut(CutSource.LABELS), {}
    if rows.scores is None:
        raise InputError("threshold-needs-scores")
    if not isinstance(task, Binary):
        if rule:
            raise InputError("threshold-needs-two-classes")
        return Cut(CutSource.HIGHEST_SCORE), {}
    if rule and rule.is_budget:
        return Cut(CutSource.BUDGET, _within_budget(_latest(rows, stages[-1]), rule), rule), {}
    if rule and not rule.is_tuned:
        outside = rows.scale is Scale.PROBABILITY and not 0 <= rule.value <= thresholds.ABOVE_ONE
        if outside and np.nanmax(rows.scores) - np.nanmin(rows.scores) not in (0, 1):
            raise InputError("threshold-outside", threshold=f"{rule.value:g}")
        return Cut(CutSource.GIVEN, rows.ruler.turned(rule.value)), {}
    if rule is None and rows.scale in DEFAULT_CUTS:
        return Cut(CutSource.DEFAULT, DEFAULT_CUTS[rows.scale]), {}
    if not task.has_reference:
        raise InputError("agreement-needs-labels")
    return _tune(rows, stages, rule or ThresholdRule(Objective.YOUDEN))


def _within_budget(rows: Predictions, rule: ThresholdRule) -> float:
    """An alert takes its place in the budget whether or not its truth is known."""
    assert rows.scores is not None
    scored = ~rows.unscored
    mass = None if rows.mass is None else rows.mass[scored]
    ranking = Ranking.of(rows.scores[scored], rows.truth[scored] == 0, mass)
    total = ranking.positives.total + ranking.negatives.total
    return budget_threshold(ranking, rule.value * total if rule.name is Objective.TOP_SHARE else rule.value)


def _tune(rows: Predictions, stages: list[Stage], rule: ThresholdRule) -> tuple[Cut, dict[int, Ranking]]:
    """On the latest rows before the headline ones, if there are any."""
    source = CutSource.TUNED
    if len(stages) > 1:
        source, rows = CutSource[stages[-2].name], rows.take(np.asarray(stages_of(rows)) == stages[-2])
    chosen_on = rows.usable
    assert chosen_on.scores is not None
    ranking = Ranking.of(chosen_on.scores, chosen_on.truth == 0, chosen_on.mass)
    if ranking.missing_class:
        raise InputError("tuning-lacks-a-class")
    cut = Cut(source, best_threshold(ranking, merit_of(rule)), rule)
    if rule.name is Objective.PPV and not ranking.counts_at(np.array(cut.threshold)).tp:
        raise InputError("precision-out-of-reach", share=rule.value)
    return cut, {0: ranking} if source is CutSource.TUNED else {}


def _labels(rows: Predictions, cut: Cut) -> Array:
    assert rows.scores is not None
    labels = rows.scores.argmax(axis=1) if cut.threshold is None else (rows.scores < cut.threshold).view(np.int8)
    if rows.lack is not None:
        labels[rows.unscored] = NO_LABEL
        if rows.predicted is not None:
            labels[rows.predicted == NO_LABEL] = NO_LABEL
    return labels


def _shortest(cut: Cut, rows: Predictions) -> float:
    """A tuned threshold is some case's score. A long one is printed as a shorter number that cuts in the same place."""
    assert cut.threshold is not None and rows.scores is not None
    if float(f"{cut.threshold:.{SHORT_DIGITS}g}") == cut.threshold:
        return cut.threshold
    return thresholds.roundest_up_to(cut.threshold, rows.scores.max(where=rows.scores < cut.threshold, initial=-np.inf))


def _within_limits(cut: Cut) -> Cut:
    """A result of <0.27 may lie on either side of 0.1."""
    ruler, position = cut.ruler, cut.position
    if cut.threshold is None or position is None:
        return cut
    if position < ruler.floor:
        raise InputError("threshold-past-limit", threshold=f"{position:g}", cell=f"<{ruler.floor:g}")
    if position > ruler.ceiling:
        raise InputError("threshold-past-limit", threshold=f"{position:g}", cell=f">{ruler.ceiling:g}")
    return replace(cut, threshold=ruler.turned(position))


def _implied_cut(rows: Predictions) -> tuple[float, float] | None:
    if rows.scores is None:
        return None
    called = rows.labels == 0
    above, at_most = rows.scores.max(where=~called, initial=-np.inf), rows.scores.min(where=called, initial=np.inf)
    return (float(above), float(at_most)) if -np.inf < above < at_most < np.inf else None
