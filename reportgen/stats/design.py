"""Repeated subjects and sampling weights.

Both change how much the data are worth, not the formulas. Each metric's design effect compares its linearised
variance under the design with the variance that plain counts would have. Dividing the totals by it gives the
independent cases that the usual interval then works with (Korn and Graubard 1998).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import Array
from .estimate import Precision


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

    def of_rows(self, rows: Array) -> "Design":
        subject = None if self.subject is None else self.subject[rows]
        return replace(self, mass=self.mass[rows], weight=self.weight[rows], subject=subject)

    @cached_property
    def subjects(self) -> int:
        return 0 if self.subject is None else int(self.subject.max()) + 1

    def variance(self, influence: Array) -> float:
        independent = float((self.mass * self.weight) @ influence**2)
        if self.subject is None:
            return independent
        totals = np.bincount(self.subject, self.mass * influence)
        # Repeated rows are never allowed to look better than independent ones.
        return max(float(totals @ totals) * float(allowance(np.count_nonzero(totals), self.precision)), independent)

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

    def weight_behind(self, influence: Array) -> float:
        """The typical weight of the rows that carry a metric's variance."""
        carried = self.mass * influence**2
        return float(carried @ self.weight / carried.sum()) if carried.any() else 0.0

    def typical_weight(self, among: Array | None) -> float:
        mass, weight = (self.mass, self.weight) if among is None else (self.mass[among], self.weight[among])
        return float(mass @ weight / mass.sum()) if len(mass) else 1.0


def allowance(subjects: Any, precision: Precision) -> Array:
    """Widens an interval from normal to Student's t, since few subjects estimate their own variance poorly."""
    from scipy.special import stdtrit

    freedom = np.maximum(subjects - 1, 2)
    return (1 + 1 / freedom) * (stdtrit(freedom, 1 - precision.tail) / precision.z) ** 2
