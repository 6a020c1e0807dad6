"""Decided predictions in, every metric with its interval out. Pure and seeded.

A subgroup, split, fold, period or rival model is another `Evaluation`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .cores import map_over_rows
from .predictions import Array, Predictions
from .settings import Settings
from .stats import averages, calibration, curves, discrimination, losses, metrics
from .stats.counts import Counts, cell_of, cross_tabulate
from .stats.design import Design
from .stats.estimate import Estimate, Precision, normal_quantile, undefined
from .stats.metrics import METRICS, ClassMetric
from .stats.multiclass_auc import ClassAreas
from .stats.ranking import Ranking
from .stats.tables import Tables

Estimates = dict[str, Estimate]


@dataclass(frozen=True)
class Rows:
    read: int
    used: int
    excluded: dict[str, int]


@dataclass(frozen=True)
class Evaluation:
    """`matrix[truth][predicted]` sums the weights, if any; `cases` is each true class's plain count."""

    rows: Rows
    matrix: dict[str, dict[str, float]]
    cases: dict[str, int]
    metrics: Estimates
    per_class: dict[str, Estimates]

    def cell(self, truth: str, predicted: str) -> float:
        return self.matrix[truth].get(predicted, 0)

    def value(self, key: str) -> float | None:
        return self.metrics[key].value if key in self.metrics else None

    @cached_property
    def present(self) -> list[str]:
        return [label for label, cases in self.cases.items() if cases]

    @cached_property
    def confusions(self) -> list[tuple[str, str, float]]:
        """The errors as (truth, predicted, cases), commonest first."""
        errors = [
            (truth, said, cases)
            for truth, row in self.matrix.items()
            for said, cases in row.items()
            if cases and said != truth
        ]
        return sorted(errors, key=lambda error: -error[2])


def precision_of(settings: Settings) -> Precision:
    return Precision(settings.confidence, settings.proportion_interval, settings.auc_interval)


def evaluate(rows: Predictions, settings: Settings, threshold: float | None = None) -> Evaluation:
    return Evaluator(rows, settings, threshold).evaluation


@dataclass
class Evaluator:
    """Holds what several metrics share, such as the sorted scores, so that each is computed once."""

    rows: Predictions
    settings: Settings
    threshold: float | None = None
    rankings: dict[int, Ranking] = field(default_factory=dict)

    @cached_property
    def precision(self) -> Precision:
        return precision_of(self.settings)

    @cached_property
    def design(self) -> Design | None:
        return Design.if_needed(self.rows, self.precision)

    @cached_property
    def matrix(self) -> Array:
        return cross_tabulate(self.rows.truth, self.rows.labels, len(self.rows.classes), self.rows.mass)

    @cached_property
    def class_areas(self) -> ClassAreas:
        return ClassAreas(self.rows, self.precision)

    @property
    def scored(self) -> bool:
        return self.rows.scores is not None and not self.settings.agreement

    def scores_of(self, label: int) -> Array:
        assert self.rows.scores is not None
        return self.rows.scores if self.rows.scores.ndim == 1 else np.ascontiguousarray(self.rows.scores[:, label])

    def ranking(self, label: int = 0) -> Ranking:
        """Kept for the curves, unless there are so many classes that most will get none."""
        ranking = self.rankings.get(label) or Ranking.of(
            self.scores_of(label), self.rows.truth == label, self.rows.mass
        )
        if len(self.rows.classes) <= 12:
            self.rankings[label] = ranking
        return ranking

    @cached_property
    def evaluation(self) -> Evaluation:
        rows = self.rows
        per_class = self._class_tables.estimates(
            metrics.AGREEMENT_METRICS if self.settings.agreement else metrics.CLASS_METRICS
        )
        if self.scored:
            labels = range(1 if rows.positive is not None else len(rows.classes))
            for own, found in zip(per_class, map_over_rows(self._score_estimates, labels, len(rows.truth))):
                own |= found
        overall = self._whole_table(per_class) | (per_class[0] if rows.positive is not None else {})
        if self.scored:
            overall |= self._whole_scores(per_class)
        if rows.positive is not None:
            overall |= self._at_prevalence(overall)
            per_class[1] |= {"auc": overall["auc"]} if self.scored else {}
        cases = (
            self.matrix.sum(axis=1) if rows.weight is None else np.bincount(rows.truth, rows.count, len(rows.classes))
        )
        return Evaluation(
            Rows(rows.cases + sum(rows.excluded.values()), rows.cases, rows.excluded),
            self._named_matrix(),
            dict(zip(rows.classes, map(int, cases))),
            {key: overall[key] for key in METRICS if key in overall},
            dict(zip(rows.classes, per_class)),
        )

    @cached_property
    def _class_tables(self) -> Tables:
        rows, design = self.rows, self.design
        labels = range(len(rows.classes))
        spreads = [design.cell_spread(cell_of(rows.truth == k, rows.labels == k)) for k in labels] if design else []
        return Tables(Counts.per_class(self.matrix), self.precision, spreads)

    def _of_first_class(self, metric: ClassMetric) -> Estimate:
        return self._first_table.estimate(metric)[0]

    @cached_property
    def _first_table(self) -> Tables:
        tables = self._class_tables
        return Tables(Counts(*tables.counts.cells[:, :1]), self.precision, tables.spreads[:1])

    def _share_of_cells(self, chosen: Array, precision: Precision | None = None) -> Estimate:
        """The proportion of cases in the chosen cells of the matrix."""
        cells = np.array([[self.matrix[chosen].sum()], [self.matrix[~chosen].sum()], [0], [0]])
        spreads = [self.design.cell_spread(1 - chosen[self.rows.truth, self.rows.labels])] if self.design else []
        return Tables(Counts(*cells), precision or self.precision, spreads).estimate(metrics.sensitivity)[0]

    def _whole_table(self, per_class: list[Estimates]) -> Estimates:
        truth, predicted = np.ogrid[: len(self.matrix), : len(self.matrix)]
        correct = self._share_of_cells(truth == predicted)
        if self.settings.agreement:
            found = {"opa": correct, "kappa": self._table_estimate(metrics.kappa)}
        else:
            found = {"accuracy": correct, "error_rate": self._share_of_cells(truth != predicted)}
            found["no_information_rate"] = self._largest_class(per_class)
            found |= {metric.key: self._table_estimate(metric) for metric in metrics.TABLE_METRICS}
        if self.rows.positive is None and not self.settings.agreement:
            found |= {metric.key: self._table_estimate(metric) for metric in metrics.AVERAGES}
            known = zip(self.rows.classes, per_class, self.matrix.sum(axis=1))
            unpredicted = tuple(label for label, own, mass in known if mass and own["ppv"].value is None)
            found["macro_ppv"] = replace(found["macro_ppv"], without=unpredicted)
        if self.settings.ordinal and self.rows.positive is None:
            found["weighted_kappa"] = averages.weighted_kappa(self.matrix, self.rows, self.precision, self.design)
            found["over_graded"] = self._share_of_cells(predicted > truth)
            found["under_graded"] = self._share_of_cells(predicted < truth)
        return found

    def _table_estimate(self, metric: metrics.TableMetric) -> Estimate:
        if len(self.matrix) == 2 and self.matrix.sum(axis=1).all() and metric not in metrics.AVERAGES[:1]:
            return self._of_first_class(metric.for_two_classes())
        if len(self.matrix) == 2 and metric in metrics.TABLE_METRICS:
            return undefined("one-class")
        return averages.table_estimate(metric, self.matrix, self.rows, self.precision, self.design)

    def _largest_class(self, per_class: list[Estimates]) -> Estimate:
        """The largest of several near-equal classes is partly luck, so the interval widens with their number."""
        largest = int(self.matrix.sum(axis=1).argmax())
        share = per_class[largest]["prevalence"]
        rivals = sum((own["prevalence"].high or 0) >= (share.low or 0) for own in per_class)
        if rivals <= 2:
            return share
        stricter = replace(self.precision, confidence=1 - 4 * self.precision.tail / rivals)
        chosen = np.zeros(self.matrix.shape, bool)
        chosen[largest] = True
        return replace(share, low=self._share_of_cells(chosen, stricter).low)

    def _score_estimates(self, label: int) -> Estimates:
        given = (self.ranking(label), self.scores_of(label), self.rows.truth == label, self.precision, self.design)
        found = discrimination.ranking_estimates(*given)
        return found | calibration.calibration_estimates(*given) if self.rows.scale == "probability" else found

    def _whole_scores(self, per_class: list[Estimates]) -> Estimates:
        binary = self.rows.positive is not None
        found = {} if binary else self.class_areas.estimates()
        areas = [area for own in per_class if "auc" in own and (area := own["auc"].value) is not None]
        if len(per_class) == len(areas) == 2 and abs(areas[0] - areas[1]) < 1e-9:
            found["auc"] = per_class[0]["auc"]
        if self.rows.scale == "probability":
            found |= losses.loss_estimates(self.rows, self.ranking() if binary else None, self.precision, self.design)
            if binary and self.threshold is not None and 0 < self.threshold < 1:
                found["net_benefit"] = self._of_first_class(metrics.net_benefit(self.threshold))
        return found

    def _at_prevalence(self, found: Estimates) -> Estimates:
        """Predictive values are monotone in the likelihood ratios, so the ratios' intervals carry over."""
        before = self.settings.prevalence
        if before is None:
            return {}
        adjusted = {}
        for key, source, plain in (("adjusted_ppv", "lr_positive", "ppv"), ("adjusted_npv", "lr_negative", "npv")):
            likelihood = found[source]
            if likelihood.low is None:
                adjusted[key] = undefined(found[plain].reason or likelihood.reason or "one-class")
                continue
            ratios = np.nan_to_num(np.array([likelihood.value, likelihood.low, likelihood.high], float), nan=np.inf)
            after = curves.after_test(before, ratios)
            value, low, high = (after if plain == "ppv" else 1 - after[[0, 2, 1]]).tolist()
            adjusted[key] = Estimate(value, low, high, likelihood.method)
        return adjusted

    def _named_matrix(self) -> dict[str, dict[str, float]]:
        classes = self.rows.classes
        matrix = self.matrix if self.rows.weight is not None else self.matrix.astype(np.int64)
        # Small matrices are easier to use whole; large ones are nearly all empty cells.
        shown = [np.flatnonzero(row) if len(classes) > 30 else np.arange(len(classes)) for row in matrix]
        return {
            label: dict(zip((classes[k] for k in kept), row[kept].tolist()))
            for label, row, kept in zip(classes, matrix, shown)
        }


def bounds_at(estimate: Estimate, level: float, stated: float) -> tuple[float, float]:
    """Roughly the interval at another level, for findings that need more or less certainty than the report shows."""
    assert estimate.value is not None
    stretch = normal_quantile((1 + level) / 2) / normal_quantile((1 + stated) / 2)
    low = -np.inf if estimate.low is None else estimate.value - (estimate.value - estimate.low) * stretch
    return low, np.inf if estimate.high is None else estimate.value + (estimate.high - estimate.value) * stretch
