"""The four cells of a 2×2 table, as arrays: one formula then serves every class, threshold and draw."""

from dataclasses import dataclass

import numpy as np

from . import Array


@dataclass(frozen=True)
class Counts:
    tp: Array
    fn: Array
    fp: Array
    tn: Array

    @property
    def cells(self) -> Array:
        return np.array([self.tp, self.fn, self.fp, self.tn])

    @property
    def positives(self) -> Array:
        return self.tp + self.fn

    @property
    def negatives(self) -> Array:
        return self.fp + self.tn

    @property
    def predicted_positives(self) -> Array:
        return self.tp + self.fp

    @property
    def predicted_negatives(self) -> Array:
        return self.fn + self.tn

    @property
    def total(self) -> Array:
        return self.positives + self.negatives

    def both_classes(self) -> "Counts":
        """The table as seen from each of its two classes, along a new first axis."""
        hits, errors = np.array([self.tp, self.tn]), np.array([self.fn, self.fp])
        return Counts(hits, errors, errors[::-1], hits[::-1])


def cell_of(is_positive: Array, called_positive: Array) -> Array:
    """Each row's place in `Counts.cells`."""
    return 2 * ~is_positive + ~called_positive


def ratio(numerator: Array | float, denominator: Array | float) -> Array:
    """Division in which 0/0 is NaN and x/0 is infinite; `Estimate` turns both into a reason."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        return np.divide(numerator, denominator)


def or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0.0, values)
