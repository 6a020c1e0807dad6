"""What an experiment found: the ranking, the tuning and the recommendation."""

from dataclasses import dataclass

import numpy as np

from ..comparison import Rival
from ..decision import Decision
from ..evaluation import Evaluation, precision_of
from ..figures.boundary import Boundary
from ..predictions import Array, Note
from ..results import Report
from ..settings import Settings
from . import advice
from .advice import LEAD
from .candidates import Setting
from .features import Features
from .jobs import Done
from .plan import Plan
from .validation import Trial

MOST_BOUNDARIES = 8


@dataclass(frozen=True)
class Tuned:
    setting: Setting
    tuning: list[Trial]
    threshold: float | None
    support_vectors: int | None


@dataclass(frozen=True)
class Summary:
    winner: str
    recommended: str
    ranking: list[str]
    candidates: dict[str, Tuned]
    skipped: dict[str, str]
    multiclass: str
    folds: int
    seed: int
    features: int
    dropped: list[str]
    unlabelled: int


@dataclass(frozen=True)
class Experiment:
    """`effects` and `calibration` are the metrics that the page tabulates."""

    summary: Summary
    ranking: dict[str, Evaluation]
    recommendation: list[Note]
    boundaries: list[Boundary]
    effects: list[str]
    calibration: list[str]


@dataclass(frozen=True)
class Work:
    """`done` has, for each candidate, its final model's job and then each fold's."""

    plan: Plan
    features: Features
    folds: Array
    done: dict[str, list[Done]]
    skipped: dict[str, str]

    def tuned(self, name: str) -> Tuned:
        """With one setting there was nothing to tune, and its error is that of the outer folds."""
        final, *validated = self.done[name]
        rows = np.concatenate([job.rows for job in validated])
        labels = np.concatenate([job.labels for job in validated])
        trials = final.trials or [Trial.of(final.setting, self.features.labels[rows], labels, self.folds[rows])]
        return Tuned(final.setting, trials, final.threshold, final.support_vectors)


def cross_validated(decision: Decision, report: Report) -> Rival:
    """Candidates compete on these rows alone, whatever test rows there are."""
    rows = decision.labelled
    assert rows.split
    validated = rows.take(rows.split.codes == rows.split.names.index("cv"))
    return Rival(report.name, validated, report.analysis.splits["cv"], precision_of(report.settings))


def sum_up(work: Work, rivals: dict[str, Rival], reports: dict[str, Report], settings: Settings) -> Experiment:
    plan, features = work.plan, work.features
    ranked = dict(sorted(rivals.items(), key=lambda entry: -(entry[1].evaluation.value(LEAD) or 0)))
    recommended, notes = advice.recommend(ranked, settings)
    if plan.test:
        on_test = reports[recommended].analysis.evaluation.value(LEAD)
        notes.append(Note("test-result", {"metric": LEAD, "value": on_test}))
    summary = Summary(
        winner=next(iter(ranked)),
        recommended=recommended,
        ranking=list(ranked),
        candidates={name: work.tuned(name) for name in ranked},
        skipped=work.skipped,
        multiclass=plan.multiclass,
        folds=int(work.folds.max()) + 1,
        seed=plan.seed,
        features=len(features.names),
        dropped=features.dropped,
        unlabelled=features.unlabelled,
    )
    family_first = sorted(work.done, key=lambda name: name.partition("+")[0] != recommended.partition("+")[0])
    boundaries = [boundary for name in family_first if (boundary := work.done[name][0].boundary)]
    if features.positive is None:
        effects, calibration = [LEAD, "macro_ppv", "mcc", "macro_auc", "brier"], ["log_loss"]
    else:
        effects, calibration = ["sensitivity", "ppv", "mcc", "auc", "brier"], ["observed_expected", "calibration_slope"]
    ranking = {name: rival.evaluation for name, rival in ranked.items()}
    return Experiment(summary, ranking, notes, boundaries[:MOST_BOUNDARIES], effects, calibration)
