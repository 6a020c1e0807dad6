"""Confusion matrices as their occupied cells: with many classes, nearly all are empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import Array
from .codes import combined, tally
from .counts import Counts

# A matrix with no more cells than this, or than rows, is counted whole.
FEW_CELLS = 4096


@dataclass(frozen=True)
class Matrices:
    """`shape` is the number of matrices and of classes. Each cell has the matrix that is its `owner`.

    The masses are floats, since products of counts overflow int64 by 200,000 rows.
    """

    shape: tuple[int, int]
    owner: Array
    truth: Array
    predicted: Array
    mass: Array

    @classmethod
    def of_rows(cls, truth: Array, predicted: Array, classes: int, mass: Array | None) -> "Matrices":
        """One matrix."""
        codes = combined((truth, predicted), (classes, classes))
        if classes**2 <= max(FEW_CELLS, len(codes)):
            totals = tally(codes, classes**2, mass)
            cells = np.arange(classes**2)
        else:
            cells, cell_of_row = np.unique(codes, return_inverse=True)
            totals = np.bincount(cell_of_row, mass)
        cells, totals = cells[totals > 0].astype(np.intp), totals[totals > 0].astype(float)
        return cls((1, classes), np.zeros(len(cells), np.intp), cells // classes, cells % classes, totals)

    @classmethod
    def of(cls, whole: Array) -> "Matrices":
        """From an array of matrices with every cell."""
        owner, truth, predicted = np.nonzero(whole)
        return cls((len(whole), whole.shape[-1]), owner, truth, predicted, whole[owner, truth, predicted].astype(float))

    @classmethod
    def joined(cls, each: Sequence["Matrices"]) -> "Matrices":
        """From single ones."""
        owner = np.repeat(np.arange(len(each)), [len(own.mass) for own in each])
        columns = zip(*((own.truth, own.predicted, own.mass) for own in each))
        return cls((len(each), each[0].shape[1]), owner, *map(np.concatenate, columns))

    def sums(self, of_cells: Array) -> Array:
        """For each matrix."""
        return np.bincount(self.owner, of_cells, self.shape[0]).astype(float)

    @cached_property
    def totals(self) -> Array:
        return self.sums(self.mass)

    @cached_property
    def counts(self) -> Counts:
        """Each class against the rest, with a row for each matrix."""
        tp, fn, fp, tn = self._against_the_rest(self.mass)
        # Whether a cell is empty is counted, not subtracted: with weights, a subtraction leaves dust.
        is_occupied = self._against_the_rest(np.ones(len(self.mass)))[-1] > 0
        return Counts(tp, fn, fp, is_occupied * np.maximum(tn, self.mass.min(initial=1)))

    @cached_property
    def whole(self) -> Array:
        """With every cell, so only for a few classes."""
        whole = np.zeros((*self.shape, self.shape[1]))
        whole[self.owner, self.truth, self.predicted] = self.mass
        return whole

    def _against_the_rest(self, mass: Array) -> tuple[Array, Array, Array, Array]:
        def by_class(labels: Array, chosen: Array) -> Array:
            places = self.owner * self.shape[1] + labels
            return np.bincount(places, mass * chosen, self.shape[0] * self.shape[1]).astype(float).reshape(self.shape)

        right = self.truth == self.predicted
        tp, fn, fp = by_class(self.truth, right), by_class(self.truth, ~right), by_class(self.predicted, ~right)
        return tp, fn, fp, self.sums(mass)[:, None] - tp - fn - fp
