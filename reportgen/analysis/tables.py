"""What the labels show, for several samples together: each formula runs once, on all their confusion matrices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..stats import Array, averages, intervals, metrics
from ..stats.averages import Influence
from ..stats.counts import Counts, cell_of, ratio
from ..stats.estimate import Estimate, Precision, all_bounded, undefined
from ..stats.matrices import Matrices
from ..stats.spread import CellSpread
from ..stats.two_by_two import TwoByTwo
from .evaluation import Detail, Estimates
from .sample import Sample

# Which cells of a matrix count, by their true and their predicted class.
_OF_GRADES: dict[str, Influence] = {
    "within_one_grade": lambda truth, predicted: abs(predicted - truth.astype(int)) <= 1,
    "over_graded": np.less,
    "under_graded": np.greater,
}
_KAPPA_POWERS = {"weighted_kappa": 2, "linear_kappa": 1}


@dataclass
class Tables:
    """The samples have one kind of task and as many classes each. Either all have a design, or none has."""

    samples: Sequence[Sample]
    detail: Detail = Detail.WHOLE

    def __post_init__(self) -> None:
        self.task, self.precision = self.samples[0].task, self.samples[0].precision
        self.matrices = Matrices.joined([sample.matrix for sample in self.samples])
        self.cases = np.array([sample.rows.cases for sample in self.samples], float)
        responses = [sample.response for sample in self.samples]
        self.asked, self.unanswered = np.array([(own.asked, own.unanswered) for own in responses]).swapaxes(0, 1)

    def per_class(self) -> list[dict[int, Estimates]]:
        """Classes with the same counts share their estimates, of which 1,000 groups could otherwise have millions."""
        is_held = (self.asked > 0) | (self.matrices.counts.fp > 0) | self.detail.has_every_class(self.task)
        owners, labels = np.nonzero(is_held)
        distinct = like = np.arange(len(owners))
        if not self.samples[0].design:
            distinct, like = _distinct(np.array([*self.matrices.counts.cells, self.asked, self.unanswered])[:, is_held])
        estimates = self._class_estimates(owners[distinct], labels[distinct])
        found: list[dict[int, Estimates]] = [{} for _ in self.samples]
        for owner, label, place in zip(owners.tolist(), labels.tolist(), like.tolist()):
            found[owner][label] = estimates[place]
        return found

    def overall(self) -> list[Estimates]:
        task, has = self.task, self.detail.has
        columns = {task.overall: self._share_of_cells(np.equal)}
        if task.has_reference and has("error_rate"):
            columns["error_rate"] = self._share_of_cells(np.not_equal)
            columns["no_information_rate"] = self._largest_classes()
        columns |= {metric.key: self._table_estimates(metric) for metric in task.table_metrics if has(metric.key)}
        if task.is_graded and task.positive is None and has("weighted_kappa"):
            columns |= {key: self._share_of_cells(is_chosen) for key, is_chosen in _OF_GRADES.items()}
            for key, power in _KAPPA_POWERS.items():
                columns[key] = averages.weighted_kappas(self.matrices, self.cases, self.precision, self._effect, power)
        return [dict(zip(columns, row)) for row in zip(*columns.values())]

    @cached_property
    def first_tables(self) -> TwoByTwo:
        return self._tables_of(np.arange(len(self.samples)), np.zeros(len(self.samples), int))

    def _class_estimates(self, owners: Array, labels: Array) -> list[Estimates]:
        wanted = [metric for metric in self.task.class_metrics if self.detail.has(metric.key)]
        with_intervals = self.detail.has_class_intervals(self.task)
        tables = self._tables_of(owners, labels, for_intervals=with_intervals)
        estimates = tables.estimates(wanted, with_intervals=with_intervals)
        asked, effects = self.asked[owners, labels], np.array([sample.rows_per_subject for sample in self.samples])
        answered = shares(asked - self.unanswered[owners, labels], asked, effects[owners], self.precision)
        for own, share, cases in zip(estimates, answered, self.cases[owners].tolist()):
            if not cases:
                own |= dict.fromkeys(own, undefined("no-usable-case"))
            own["answered"] = share if with_intervals else share.without_interval
        return estimates

    def _tables_of(self, owners: Array, labels: Array, *, for_intervals: bool = True) -> TwoByTwo:
        """Each of these samples' class against the rest."""
        pairs = ((self.samples[owner], label) for owner, label in zip(owners, labels))
        cells = ((own.full_design, cell_of(own.rows.truth == label, own.rows.labels == label)) for own, label in pairs)
        spread = CellSpread.of(cells) if for_intervals and self.samples[0].design else None
        return TwoByTwo(Counts(*self.matrices.counts.cells[:, owners, labels]), self.precision, spread)

    def _share_of_cells(self, is_chosen: Influence) -> list[Estimate]:
        return _shares_of_cells(self.samples, self.matrices, is_chosen, self.precision)

    def _effect(self, owner: int, influence: Influence) -> float:
        rows, design = self.samples[owner].rows, self.samples[owner].design
        return design.effect(influence(rows.truth, rows.labels)) if design else 1.0

    def _table_estimates(self, metric: metrics.TableMetric) -> list[Estimate]:
        def by_jackknife() -> list[Estimate]:
            return averages.table_estimates(metric, self.matrices, self.cases, self.precision, self._effect)

        # The macro PPV skips a class that is never predicted, which draws from a full table cannot do.
        if len(self.task.classes) != 2 or metric.key == "macro_ppv":
            return by_jackknife()
        drawn = self.first_tables.estimate(metric.for_two_classes())
        has_both = self.matrices.counts.positives.min(axis=1) > 0
        of_one_class = [undefined("one-class")] * len(drawn) if metric in metrics.TABLE_METRICS else by_jackknife()
        return [own if both else other for own, other, both in zip(drawn, of_one_class, has_both)]

    def _largest_classes(self) -> list[Estimate]:
        """The largest of several near-equal classes is partly luck, so the interval widens with their number."""
        sizes, totals = self.matrices.counts.positives, self.matrices.totals[:, None]
        largest = sizes.argmax(axis=1)
        found = self._tables_of(np.arange(len(sizes)), largest).estimate(metrics.prevalence)
        effects = np.array([[share.design_effect] for share in found])
        highs = intervals.proportion(sizes / effects, np.where(totals > 0, totals, 1) / effects, self.precision)[1]
        for owner, share in enumerate(found):
            if share.low is not None and (rivals := int(np.count_nonzero(highs[owner] >= share.low))) > 2:
                found[owner] = replace(share, low=_least_share(self.samples[owner], largest[owner], rivals))
        return found


def shares(hits: Array, trials: Array, rows_per_subject: Array, precision: Precision) -> list[Estimate]:
    """Of plain counts. Lacking rows have no influence to measure, so a subject's rows are taken to fare alike."""
    bounds = intervals.proportion(hits / rows_per_subject, np.maximum(trials, 1) / rows_per_subject, precision)
    fractions = np.array([hits, trials, rows_per_subject], float).tolist()
    return [
        Estimate(value, low, high, precision.proportion, numerator=top, denominator=bottom, design_effect=effect)
        if bottom
        else undefined("no-case")
        for value, low, high, top, bottom, effect in zip(
            *all_bounded(ratio(hits, trials), *bounds, metrics.SHARE), *fractions
        )
    ]


def _shares_of_cells(
    samples: Sequence[Sample], matrices: Matrices, is_chosen: Influence, precision: Precision
) -> list[Estimate]:
    """The proportion of each sample's cases that are in the chosen cells of its matrix."""
    chosen, none = is_chosen(matrices.truth, matrices.predicted), np.zeros(len(samples))
    counts = Counts(matrices.sums(matrices.mass * chosen), matrices.sums(matrices.mass * ~chosen), none, none)
    cells = ((own.design, 1 - is_chosen(own.rows.truth, own.rows.labels)) for own in samples if own.design)
    return TwoByTwo(counts, precision, CellSpread.of(cells)).estimate(metrics.sensitivity)


def _least_share(sample: Sample, label: int, rivals: int) -> float | None:
    stricter = replace(sample.precision, confidence=1 - 4 * sample.precision.tail / rivals)
    return _shares_of_cells([sample], sample.matrix, lambda truth, _: truth == label, stricter)[0].low


def _distinct(columns: Array) -> tuple[Array, Array]:
    """The place of one of each kind of column, and for every column which of those it equals."""
    order = np.lexsort(columns)
    is_new = np.diff(columns[:, order], prepend=np.nan).any(axis=0)
    like = np.empty(len(order), np.intp)
    like[order] = is_new.cumsum() - 1
    return order[is_new], like
