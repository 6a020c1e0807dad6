"""Everything computed from one model's predictions: the headline evaluation, and whatever else the data call for."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from ..config.choices import Scale
from ..config.settings import AnalysisSettings
from ..errors import InputError
from ..predictions import Predictions
from ..stats import intervals, losses, metrics, thresholds
from ..stats.counts import Counts
from .clinical import Clinical, clinical_parts
from .decision import Cut, CutSource, Decision, as_answered, merit_of
from .evaluation import Detail, Evaluation
from .evaluator import all_evaluated, evaluate, evaluated, over_outcomes
from .parts import Parts, evaluate_parts
from .sample import Sample
from .stakes import Stakes, stakes_of
from .sweeps import Sweeps, class_effects, sketch_of, sweep, sweep_of_outcome
from .tasks import Task

# A dossier gives the cases needed for intervals this wide, unless another width is asked for.
DOSSIER_WIDTH = 0.1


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
class Certainties:
    """The cases given a probability of exactly 0 or 1, and those of them whose true class was given none."""

    given: int
    wrong: int


@dataclass(frozen=True, kw_only=True)
class Analysis(Sweeps, Parts, Clinical, Stakes):
    """`baseline` is what always answering `majority` scores. With weights, `unweighted` evaluates the plain counts."""

    cut: Cut
    evaluation: Evaluation
    confidence: float
    majority: str
    stated_prevalence: float | None = None
    baseline: dict[str, float | None] = field(default_factory=dict)
    unweighted: Evaluation | None = None
    subjects: int | None = None
    sample_size: list[Need] = field(default_factory=list)
    certainties: Certainties | None = None
    outcomes: dict[str, "Analysis"] = field(default_factory=dict)
    never_scored: tuple[str, ...] = ()

    @property
    def has_fixed_readers(self) -> bool:
        """The design is not crossed, so the intervals cannot allow for other readers."""
        return bool(self.reader_study and not self.reader_study.is_crossed)

    @property
    def is_early(self) -> bool:
        """No case has a truth yet, so nothing is known about accuracy."""
        return not self.evaluation.rows.used

    @property
    def task(self) -> Task:
        return self.evaluation.task

    @property
    def counted(self) -> Evaluation:
        """The evaluation whose matrix holds real counts."""
        return self.unweighted or self.evaluation

    @property
    def classes(self) -> tuple[str, ...]:
        return self.task.classes

    @property
    def positive(self) -> str | None:
        return self.task.positive


def analyse(decision: Decision, settings: AnalysisSettings, *, for_dossier: bool = False) -> Analysis:
    if settings.prevalence and decision.task.positive is None:
        raise InputError("prevalence-needs-two-classes")
    if decision.outcomes:
        return _of_outcomes(decision, settings)
    sample, in_question = evaluated(_sample_of(decision, settings)), settings.rule or decision.cut.rule or for_dossier
    sweeps = sweep(sample, settings.min_group, threshold_in_question=bool(in_question))
    width = settings.interval_width or (DOSSIER_WIDTH if for_dossier else None)
    return _of_sample(decision, sample, settings, sweeps, width)


def _sample_of(decision: Decision, settings: AnalysisSettings) -> Sample:
    return Sample.of(decision.headline, settings, decision.cut.threshold, decision.rankings)


def _of_sample(
    decision: Decision, sample: Sample, settings: AnalysisSettings, sweeps: Sweeps, width: float | None = None
) -> Analysis:
    if decision.asked.awaits_truth:
        return _early(decision, sample.evaluation, settings)
    rows, cut, evaluation = decision.headline, decision.cut, sample.evaluation
    if cut.source is CutSource.TUNED:
        assert cut.rule
        effects = class_effects(evaluation.metrics)
        cut = replace(cut, optimism=thresholds.optimism(sample.ranking(), merit_of(cut.rule), effects))
    majority = int(sample.matrix.counts.positives.argmax())
    parts, unweighted = evaluate_parts(decision, settings, evaluation), None
    if rows.weight is not None:
        unweighted = evaluate(_unweighted(rows), settings)
    clinical = clinical_parts(decision, sample, parts, settings)
    return Analysis(
        cut=cut,
        evaluation=evaluation,
        confidence=settings.confidence,
        stated_prevalence=settings.prevalence,
        majority=rows.classes[majority],
        baseline=_baseline(sample, majority),
        unweighted=unweighted,
        subjects=sample.design.subjects or None if sample.design else None,
        sample_size=cases_needed(evaluation, width, sample.precision.z) if width else [],
        certainties=_certainties(rows) if sample.has_risks else None,
        **vars(sweeps),
        **vars(parts),
        **vars(stakes_of(sample, parts, settings)),
        **vars(clinical),
    )


def _of_outcomes(decision: Decision, settings: AnalysisSettings) -> Analysis:
    if settings.prevalence or settings.zones:
        raise InputError("needs-one-outcome")
    samples = all_evaluated((_sample_of(own, settings) for own in decision.outcomes.values()), Detail.WHOLE)
    each = {
        name: _of_sample(own, sample, settings, sweep_of_outcome(sample))
        for (name, own), sample in zip(decision.outcomes.items(), samples)
    }
    sample = _sample_of(decision, settings)
    evaluation = sample.evaluation = over_outcomes(sample, {name: own.evaluation for name, own in each.items()})
    parts = evaluate_parts(decision, settings, evaluation)
    return Analysis(
        cut=decision.cut,
        evaluation=evaluation,
        confidence=settings.confidence,
        majority=max(evaluation.cases, key=evaluation.cases.__getitem__),
        subjects=sample.full_design.subjects or None,
        unweighted=None if decision.headline.weight is None else evaluate(_unweighted(decision.headline), settings),
        outcomes=each,
        never_scored=decision.asked.never_scored,
        **vars(parts),
        **vars(stakes_of(sample, parts, settings)),
        **vars(clinical_parts(decision, sample, parts, settings)),
    )


def _unweighted(rows: Predictions) -> Predictions:
    outcomes = {name: _unweighted(own) for name, own in rows.outcomes.items()}
    return replace(rows, weight=None, subject=None, scores=None, outcomes=outcomes)


def _early(decision: Decision, blank: Evaluation, settings: AnalysisSettings) -> Analysis:
    """With no truth yet, only what the answers themselves show."""
    answers = evaluated(Sample.of(replace(as_answered(decision.asked), scale=Scale.MARKER), settings))
    rate = "positive_rate"
    overall = {key: own for key, own in (blank.metrics | answers.evaluation.metrics).items() if key == rate}
    evaluation = replace(
        blank,
        metrics=overall | {"labelled": blank.metrics["labelled"]},
        per_class={
            label: {rate: own[rate]} | {"answered": blank.per_class[label]["answered"]} if rate in own else {}
            for label, own in answers.evaluation.per_class.items()
        },
    )
    return Analysis(
        cut=decision.cut,
        evaluation=evaluation,
        confidence=settings.confidence,
        majority=decision.task.classes[-1],
        sketch=sketch_of(answers),
    )


def cases_needed(evaluation: Evaluation, width: float, z: float) -> list[Need]:
    needs = []
    for label in evaluation.present:
        hits, trials = evaluation.per_class[label][evaluation.task.recall].effective
        have = evaluation.cases[label]
        # Plan on the centre of Wilson's interval: an observed 0% or 100% would promise too much.
        independent = intervals.cases_for_width((hits + z * z / 2) / (trials + z * z), width, z)
        need = math.ceil(independent * have / trials - 1e-9)
        name = evaluation.task.rate_of(label)
        needs.append(Need(label, name, width, have, need, math.ceil(need * evaluation.rows.used / have)))
    return needs


def _certainties(rows: Predictions) -> Certainties | None:
    scores = rows.scores
    assert scores is not None
    if scores.min() > 0 and scores.max() < 1:
        return None
    certain = ((scores == 0) | (scores == 1)).reshape(len(scores), -1).any(axis=1)
    return Certainties(rows.cases_in(certain), rows.cases_in(certain & (losses.of_true_class(rows.truth, scores) == 0)))


def _baseline(sample: Sample, majority: int) -> dict[str, float | None]:
    matrix = replace(sample.matrix, predicted=np.full_like(sample.matrix.truth, majority))
    counts = Counts(*matrix.counts.cells[:, 0])
    share = counts.positives / matrix.totals
    values = {metric.key: metric.formula(counts)[0] for metric in (*metrics.CLASS_METRICS, *metrics.AGREEMENT_METRICS)}
    values |= {
        metric.key: metric.formula(counts, metrics.sum_of_classes)
        for metric in (*metrics.TABLE_METRICS, *metrics.AVERAGES)
    }
    values |= dict.fromkeys(("accuracy", "opa"), share[majority])
    values |= dict.fromkeys(("auc", "macro_auc", "hand_till_auc"), 0.5)
    values |= {"average_precision": share[0], "weighted_kappa": 0.0}
    shown = sample.evaluation.metrics
    return {key: float(value) if math.isfinite(value) else None for key, value in values.items() if key in shown}
