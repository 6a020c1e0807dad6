"""Repeated subjects and sampling weights.

Both change how much the data are worth, not the formulas. Each metric's design effect compares its linearised
variance under the design with the variance that plain counts would have. Dividing the totals by it gives the
independent cases that the usual interval then works with (Korn and Graubard 1998).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import Array
from .counts import ratio
from .estimate import Precision

# Which of a table's four cells belong to the same true class.
SAME_TRUTH = np.kron(np.eye(2), np.ones((2, 2)))


@dataclass(frozen=True)
class Design:
    """An `influence` says, for each row, how far a unit of its mass moves the metric."""

    mass: Array
    weight: Array
    subject: Array | None
    precision: Precision
    independent: bool

    @classmethod
    def of(
        cls, rows: int, mass: Array | None, weight: Array | None, subject: Array | None, precision: Precision
    ) -> "Design":
        ones = np.broadcast_to(1.0, rows)
        numbered = None if subject is None else np.unique(subject, return_inverse=True)[1]
        independent = weight is None and subject is None
        return cls(ones if mass is None else mass, ones if weight is None else weight, numbered, precision, independent)

    @cached_property
    def subjects(self) -> int:
        return 0 if self.subject is None else int(self.subject.max()) + 1

    def variance(self, influence: Array) -> float:
        independent = float((self.mass * self.weight) @ influence**2)
        if self.subject is None:
            return independent
        totals = np.bincount(self.subject, self.mass * influence)
        # Repeated rows are never allowed to look better than independent ones.
        return max(float(totals @ totals) * self.allowance(int(np.count_nonzero(totals))), independent)

    def effect(self, influence: Array, among: Array | None = None) -> float:
        """One imagined case at the worst-case effect steadies the ratio when few rows have any influence."""
        worst = self.worst_effect(np.ones(len(influence), bool) if among is None else among)
        plain = float(self.mass @ influence**2)
        imagined = self.typical_weight(among) * float(np.max(influence**2))
        return (self.variance(influence) + worst * imagined) / (plain + imagined) if plain > 0 else worst

    def worst_effect(self, among: Array) -> float:
        """The effect if all of a subject's rows were copies of one."""
        mass = float(self.mass @ among)
        return self.variance(among * 1.0) / mass if mass > 0 else 1.0

    def allowance(self, subjects: float) -> float:
        """Widens an interval from normal to Student's t, since few subjects estimate their own variance poorly."""
        from scipy.special import stdtrit

        freedom = max(subjects - 1, 2)
        return (1 + 1 / freedom) * (float(stdtrit(freedom, 1 - self.precision.tail)) / self.precision.z) ** 2

    def cell_spread(self, cell: Array) -> "CellSpread":
        squares = np.bincount(cell, self.mass * self.weight, 4)
        if self.subject is None:
            return CellSpread(self, squares, np.diag(squares))
        totals = np.bincount(self.subject * 4 + cell, self.mass, self.subjects * 4).reshape(-1, 4)
        return CellSpread(self, squares, totals.T @ totals)

    def typical_weight(self, among: Array | None) -> float:
        mass, weight = (self.mass, self.weight) if among is None else (self.mass[among], self.weight[among])
        return float(mass @ weight / mass.sum()) if len(mass) else 1.0


@dataclass(frozen=True)
class CellSpread:
    """How the four cells of one table vary under a design: enough for the effect on any function of them."""

    design: Design
    squares: Array
    covariance: Array

    def effect(self, cells: Array, gradient: Array, used: Array) -> float:
        """An imagined case in each cell keeps the ratio defined when a cell is empty. `used` marks those that count."""
        class_mass = SAME_TRUTH @ cells
        weight = np.nan_to_num(ratio(SAME_TRUTH @ self.squares, class_mass), nan=self.squares.sum() / cells.sum())
        class_squares = SAME_TRUTH @ (self.covariance * SAME_TRUTH).sum(axis=1)
        worst = np.where(class_mass > 0, ratio(class_squares, class_mass), weight)
        imagined = weight * gradient**2
        variance = max(gradient @ self.covariance @ gradient, self.squares @ gradient**2) + worst @ imagined
        effect = float(ratio(variance, cells @ gradient**2 + imagined.sum()))
        if not np.isfinite(effect) or effect <= 0:
            return float(worst.max())
        if self.design.subject is None:
            return effect
        # Subjects of uneven size are worth fewer than their number.
        subjects = np.nan_to_num(ratio((cells @ used) ** 2, used @ self.covariance @ used))
        return effect * self.design.allowance(float(subjects))

    def joint_effect(self, gradient: Array) -> float:
        """What the variance gains where a subject's positives and negatives move a metric the same way."""
        apart = float(gradient @ (self.covariance * SAME_TRUTH) @ gradient)
        return max(float(gradient @ self.covariance @ gradient) / apart, 1.0) if apart > 0 else 1.0
