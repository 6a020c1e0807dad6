"""A reader study in which every reader read every case. Its figures are means over readers, who are a sample too."""

from dataclasses import dataclass, replace

import numpy as np

from ..predictions import Predictions, occurrences
from ..stats import Array, metrics
from ..stats.estimate import Estimate, Precision, undefined
from ..stats.metrics import METRICS
from ..stats.multireader import Readings, mean_over_readers

# These belong to the cases, not to the readers.
OF_THE_CASES = ("prevalence", "no_information_rate", "answered", "labelled")
NOT_OVER_READERS = "not-over-readers"
_COMPLEMENTS = {"fnr": "sensitivity", "fpr": "specificity", "error_rate": "accuracy"}
_OF_A_TABLE = {
    metric.key: metric.formula
    for metric in (
        *(metrics.ppv, metrics.npv, metrics.f1, metrics.youden, metrics.positive_rate),
        *(each.for_two_classes() for each in metrics.TABLE_METRICS),
    )
}


@dataclass(frozen=True)
class Panel:
    """`places` has a row for each reader and a column for each case, and holds indices into the rows."""

    rows: Predictions
    places: Array

    @classmethod
    def of(cls, rows: Predictions) -> "Panel | None":
        """None unless there are several readers, and the design is fully crossed."""
        if rows.reader is None or rows.weight is not None or (rows.reader.codes < 0).any():
            return None
        readers = np.unique(rows.reader.codes, return_inverse=True)[1]
        count, cases = readers.max(initial=0) + 1, rows.reader.cases.astype(np.int64)
        if count < 2 or np.ptp(np.bincount(readers)):
            return None
        places = np.lexsort((occurrences(cases * count + readers), cases, readers)).reshape(count, -1)
        is_crossed = all((values[places] == values[places[0]]).all() for values in (cases, rows.truth))
        return cls(rows, places) if is_crossed else None

    @property
    def is_positive(self) -> Array:
        return np.asarray(self.rows.truth[self.places[0]] == 0)

    def for_rival(self, rows: Predictions) -> "Panel":
        """Paired rows are in the same order."""
        return replace(self, rows=replace(rows, subject=self.rows.subject))

    def readings(self, key: str) -> Readings | None:
        rows, places = self.rows, self.places
        subject = None if rows.subject is None else rows.subject[places[0]]
        if key in ("accuracy", "opa"):
            return Readings.of_accuracy(rows.labels[places] == rows.truth[places], subject)
        if rows.positive is None:
            return None
        given = (rows.labels[places] == 0, self.is_positive, subject)
        if key in ("sensitivity", "ppa"):
            return Readings.of_sensitivity(*given)
        if key in ("specificity", "npa"):
            return Readings.of_specificity(*given)
        if key == "auc" and rows.scores is not None:
            return Readings.of_auc(rows.scores[places], *given[1:])
        return Readings.of_table(_OF_A_TABLE[key], *given) if key in _OF_A_TABLE else None

    def means(self, pooled: dict[str, Estimate], precision: Precision) -> dict[str, Estimate]:
        """In place of the figures of all readings together, whose intervals would take these readers as fixed."""
        found = {key: self._mean(key, estimate, precision) for key, estimate in pooled.items()}
        return found | {
            key: found[other].complement for key, other in _COMPLEMENTS.items() if key in found and other in found
        }

    def _mean(self, key: str, pooled: Estimate, precision: Precision) -> Estimate:
        if key in OF_THE_CASES or pooled.value is None:
            return pooled
        if (readings := self.readings(key)) is None:
            # With several classes the pooled figure still describes the readings, but has no honest interval.
            return undefined(NOT_OVER_READERS) if self.rows.positive else pooled.without_interval
        mean = mean_over_readers(readings, precision, METRICS[key].limits)
        if mean.value is None or not pooled.denominator:
            return mean
        # The design effect that this interval implies, for the checks that count cases.
        variance, binomial = (mean.width / 2 / precision.z) ** 2, mean.value * (1 - mean.value) / pooled.denominator
        effect = max(variance / binomial if binomial else len(self.places), 1)
        return replace(mean, numerator=pooled.numerator, denominator=pooled.denominator, design_effect=effect)
