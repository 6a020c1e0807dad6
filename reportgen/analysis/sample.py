"""Some decided rows, with what several of their metrics share, such as the sorted scores. Each is computed once."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..config.choices import Scale
from ..config.settings import AnalysisSettings
from ..predictions import NO_LABEL, Predictions, Response
from ..stats import Array, selection
from ..stats.design import Design
from ..stats.estimate import Precision
from ..stats.matrices import Matrices
from ..stats.multiclass_auc import ClassAreas
from ..stats.multilabel import OutcomeAverage, outcome_averages
from ..stats.ranking import Ranking, Scored
from ..stats.selection import Costs
from .evaluation import Evaluation, RowCounts
from .panel import Panel
from .tasks import Binary, Task, task_of

# With more classes than this most get no curve, so their sorted scores are not kept.
MOST_RANKINGS_KEPT = 12


def precision_of(settings: AnalysisSettings) -> Precision:
    return Precision(settings.confidence, settings.proportion_interval, settings.auc_interval)


@dataclass(eq=False)
class Sample:
    """`rows` are the usable ones. The evaluator fills in the `evaluation`, for many samples at once."""

    rows: Predictions
    task: Task
    precision: Precision
    stated_prevalence: float | None = None
    threshold: float | None = None
    rankings: dict[int, Ranking] = field(default_factory=dict)
    evaluation: Evaluation = field(init=False, repr=False)

    @classmethod
    def of(
        cls,
        rows: Predictions,
        settings: AnalysisSettings,
        threshold: float | None = None,
        rankings: dict[int, Ranking] | None = None,
    ) -> "Sample":
        task = task_of(rows, settings)
        return cls(_usable(rows), task, precision_of(settings), settings.prevalence, threshold, rankings or {})

    def of_outcome(self, rows: Predictions) -> "Sample":
        task = Binary(rows.classes, self.task.goal, is_clinical=self.task.is_clinical)
        return Sample(_usable(rows), task, self.precision)

    @property
    def design(self) -> Design | None:
        return None if self.rows.independent else self.full_design

    @cached_property
    def full_design(self) -> Design:
        """Also where the rows are independent."""
        rows = self.rows
        return Design.of(len(rows.truth), rows.mass, rows.weight, rows.subject, self.precision)

    @property
    def rows_per_subject(self) -> float:
        return 1.0 if self.rows.subject is None else self.rows.cases / self.full_design.subjects

    @cached_property
    def matrix(self) -> Matrices:
        return Matrices.of_rows(self.rows.truth, self.rows.labels, len(self.rows.classes), self.rows.mass)

    @cached_property
    def cases(self) -> Array:
        """Each true class's plain count."""
        rows, matrix = self.rows, self.matrix
        labels, count = (matrix.truth, matrix.mass) if rows.weight is None else (rows.truth, rows.count)
        return np.bincount(labels, count, len(rows.classes)).astype(np.int64)

    @property
    def response(self) -> Response:
        return self.rows.response or Response(self.cases, np.zeros_like(self.cases))

    @property
    def row_counts(self) -> RowCounts:
        return RowCounts(self.rows.cases + sum(self.rows.excluded.values()), self.rows.cases, self.rows.excluded)

    @property
    def is_scored(self) -> bool:
        return self.rows.scores is not None and self.task.has_reference

    @property
    def has_risks(self) -> bool:
        return self.is_scored and self.rows.scale is Scale.PROBABILITY

    def scored(self, label: int = 0) -> Scored:
        scores, is_positive = self.rows.scores, self.rows.truth == label
        assert scores is not None
        scores = scores if scores.ndim == 1 else np.ascontiguousarray(scores[:, label])
        ranking = self.rankings.get(label) or Ranking.of(scores, is_positive, self.rows.mass)
        if len(self.rows.classes) <= MOST_RANKINGS_KEPT:
            self.rankings[label] = ranking
        return Scored(ranking, scores, is_positive, self.design)

    def ranking(self, label: int = 0) -> Ranking:
        return self.rankings.get(label) or self.scored(label).ranking

    @cached_property
    def panel(self) -> Panel | None:
        return Panel.of(self.rows)

    @cached_property
    def costs(self) -> Costs:
        rows = self.rows
        assert rows.stakes is not None
        return selection.costs(rows.truth == 0, rows.labels == 0, rows.stakes, rows.stakes, self.full_design)

    @cached_property
    def class_areas(self) -> ClassAreas:
        assert self.rows.scores is not None
        return ClassAreas(self.rows.truth, self.rows.scores, self.full_design)

    @cached_property
    def outcome_averages(self) -> dict[str, OutcomeAverage]:
        each = list(self.rows.outcomes.values())
        truth, called = (np.column_stack([getattr(own, name) for own in each]) for name in ("truth", "labels"))
        has_scores = all(own.scores is not None for own in each)
        scores = np.column_stack([np.asarray(own.scores) for own in each]) if has_scores else None
        return outcome_averages(truth == 0, called == 0, scores, self.full_design, truth != NO_LABEL)


def _usable(rows: Predictions) -> Predictions:
    rows = rows.usable
    return rows if rows.cases else replace(rows, scores=None, weight=None, subject=None, reader=None)
