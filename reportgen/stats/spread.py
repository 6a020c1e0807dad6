"""How the four cells of a 2×2 table vary under a design: enough for the design effect on any function of them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from . import Array
from .counts import or_zero, ratio
from .design import Design, allowance
from .estimate import Precision

# Which of a table's four cells belong to the same true class.
SAME_TRUTH = np.kron(np.eye(2), np.ones((2, 2)))
# Tuned: in judging a cell's weights, its class counts as this many more rows.
BORROWED_ROWS = 30


@dataclass(frozen=True)
class CellSpread:
    """Of several tables, one to a row. So are the `cells` and `gradient` that its methods take.

    `rows` counts each cell's cases without their weights, and `squares` sums their squared weights.
    """

    rows: Array
    squares: Array
    covariance: Array
    has_subjects: Array

    @classmethod
    def of(cls, tables: Iterable[tuple[Design, Array]]) -> "CellSpread | None":
        """From each table's design and each of its rows' cell. None if there is no table."""
        each = [_of_one(design, cell) for design, cell in tables]
        return cls(*map(np.array, zip(*each))) if each else None

    def take(self, places: Array) -> "CellSpread":
        return CellSpread(self.rows[places], self.squares[places], self.covariance[places], self.has_subjects[places])

    def effect(self, cells: Array, gradient: Array, used: Array, precision: Precision) -> Array:
        """An imagined case in each cell keeps the ratio defined when a cell is empty. `used` marks those that count."""
        class_mass, squared = cells @ SAME_TRUTH, gradient**2
        overall = self.squares.sum(axis=1, keepdims=True) / cells.sum(axis=1, keepdims=True)
        weight = np.where(class_mass > 0, ratio(self.squares @ SAME_TRUTH, class_mass), overall)
        class_squares = (self.covariance * SAME_TRUTH).sum(axis=2) @ SAME_TRUTH
        worst = np.where(class_mass > 0, ratio(class_squares, class_mass), weight)
        heavier = np.maximum(self._weight_if_empty(cells) / weight, 1)
        imagined = weight * squared
        independent = np.vecdot([self.squares, self._steadied_squares(cells, weight)], squared).max(axis=0)
        variance = np.maximum(_variance(gradient, self.covariance), independent) + np.vecdot(worst * heavier, imagined)
        effect = ratio(variance, np.vecdot(cells, squared) + imagined.sum(axis=1))
        if self.has_subjects.any():
            # Subjects of uneven size are worth fewer than their number.
            subjects = or_zero(ratio((cells @ used) ** 2, used @ self.covariance @ used))
            effect *= np.where(self.has_subjects, allowance(subjects, precision), 1)
        return np.where(np.isfinite(effect) & (effect > 0), effect, worst.max(axis=1))

    def joint_effect(self, gradient: Array) -> Array:
        """What the variance gains where a subject's positives and negatives move a metric the same way."""
        apart = _variance(gradient, self.covariance * SAME_TRUTH)
        return np.where(apart > 0, np.maximum(ratio(_variance(gradient, self.covariance), apart), 1), 1)

    def _weight_if_empty(self, cells: Array) -> Array:
        """For a lone empty cell, the weight that the other three imply; otherwise zero.

        Where cases were sampled by the test's result, an unseen miss would weigh as much as the other negative results.
        """
        tp, fn, fp, tn = ratio(self.squares * (cells > 0), cells).T
        implied = np.transpose([fn * fp / tn, tp * tn / fp, tp * tn / fn, fn * fp / tp])
        return or_zero(implied) * (cells == 0)

    def _steadied_squares(self, cells: Array, class_weight: Array) -> Array:
        """A small cell whose rows happen to be light looks both rare and precise, so it borrows its class's weight.

        It borrows only as far as weights vary within cells: where the cell decides the weight, chance plays no part.
        """
        within = (self.squares - or_zero(ratio(cells**2, self.rows))) @ SAME_TRUTH
        in_all = self.squares @ SAME_TRUTH - or_zero(ratio((cells @ SAME_TRUTH) ** 2, self.rows @ SAME_TRUTH))
        borrowed = BORROWED_ROWS * or_zero(ratio(within, in_all)).clip(0, 1)
        share = or_zero(ratio(borrowed, borrowed + self.rows))
        return (1 - share) * self.squares + share * class_weight * cells


def _of_one(design: Design, cell: Array) -> tuple[Array, Array, Array, bool]:
    squares = np.bincount(cell, design.mass * design.weight, 4)
    rows = np.bincount(cell, design.mass / design.weight, 4)
    if design.subject is None:
        return rows, squares, np.diag(squares), False
    totals = np.bincount(design.subject * 4 + cell, design.mass, design.subjects * 4).reshape(-1, 4)
    return rows, squares, totals.T @ totals, True


def _variance(gradient: Array, covariance: Array) -> Array:
    return np.asarray(np.einsum("ti,tij,tj->t", gradient, covariance, gradient))
