"""What an experiment found: the ranking, the tuning and the recommendation."""

from dataclasses import dataclass

import numpy as np

from ..analysis.contrasts import Rival
from ..analysis.decision import Decision
from ..analysis.measures import rival_of
from ..analysis.trials import Experiment, Summary, Tuned
from ..config.settings import Settings
from ..notes import Note
from ..results import Report
from ..stats import Array
from . import advice
from .advice import LEAD
from .cross_validation import trial_of
from .features import Features
from .jobs import Done
from .plan import Plan, Recipe

MOST_BOUNDARIES = 8


@dataclass(frozen=True)
class Work:
    """`done` has, for each candidate, its final model's job and then each fold's."""

    plan: Plan
    features: Features
    folds: Array
    recipes: dict[str, Recipe]
    done: dict[str, list[Done]]
    skipped: dict[str, str]

    def tuned(self, name: str) -> Tuned:
        """With one setting there was nothing to tune, and its error is that of the outer folds."""
        final, *validated = self.done[name]
        rows = np.concatenate([job.rows for job in validated])
        labels = np.concatenate([job.labels for job in validated])
        trials = final.trials or [trial_of(final.setting, self.features.labels[rows], labels, self.folds[rows])]
        return Tuned(final.setting, trials, final.threshold, final.support_vectors)


def cross_validated(decision: Decision, report: Report) -> Rival:
    """Candidates compete on these rows alone, whatever test rows there are."""
    rows = decision.every_stage
    assert rows.split
    validated = rows.take(rows.split.codes == rows.split.names.index("cv"))
    return rival_of(report.name, validated, report.settings, None, report.analysis.splits["cv"])


def sum_up(work: Work, rivals: dict[str, Rival], reports: dict[str, Report], settings: Settings) -> Experiment:
    plan, features, recipes = work.plan, work.features, work.recipes
    ranked = dict(sorted(rivals.items(), key=lambda entry: -(entry[1].evaluation.value(LEAD) or 0)))
    thresholds = {name: jobs[0].threshold for name, jobs in work.done.items()}
    recommended, notes = advice.recommend(ranked, recipes, thresholds, settings.confidence)
    if plan.test:
        on_test = reports[recommended].analysis.evaluation.value(LEAD)
        notes.append(Note("test-result", {"metric": LEAD, "value": on_test}))
    summary = Summary(
        options=plan.as_typed(stored=True),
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
    family_first = sorted(work.done, key=lambda name: recipes[name].model != recipes[recommended].model)
    boundaries = [boundary for name in family_first if (boundary := work.done[name][0].boundary)]

    ranking = {name: reports[name].analysis.splits["cv"] for name in ranked}
    return Experiment(summary, ranking, notes, boundaries[:MOST_BOUNDARIES])
