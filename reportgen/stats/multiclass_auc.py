"""AUCs over several classes: the mean of each against the rest, and Hand and Till's (2001) mean over pairs."""

import numpy as np

from ..runtime.cores import map_over_rows
from . import Array, intervals
from .design import Design
from .discrimination import auc_influence
from .estimate import Estimate, bounded, undefined
from .metrics import SHARE
from .ranking import rungs_of

MOST_PAIRS = 28


class ClassAreas:
    """`between[i, j]` is the AUC of class i's score on the cases of classes i and j."""

    def __init__(self, truth: Array, scores: Array, design: Design) -> None:
        self.truth, self.scores, self.design, self.precision = truth, scores, design, design.precision
        mass, classes = design.mass, scores.shape[1]
        truth = truth.astype(np.intp)
        self.totals = np.bincount(truth, mass, classes)
        self.present = np.flatnonzero(self.totals)
        self.between = np.zeros((classes, classes))
        self.macro, self.paired = np.zeros(len(truth)), np.zeros(len(truth))
        if len(self.present) < 2:
            return
        # With every class given the same mass, an AUC against the rest is the mean of the AUCs against each.
        levelled = mass / self.totals[truth]

        def against_rest(label: int) -> tuple[Array, Array, Array]:
            is_positive = truth == label
            rungs = rungs_of(self.scores[:, label], is_positive)
            placements, influence = auc_influence(rungs, is_positive, mass)
            by_class = np.bincount(truth, levelled * placements, classes)
            return by_class, influence, auc_influence(rungs, is_positive, levelled)[1]

        labels = self.present.tolist()
        for label, (by_class, macro, paired) in zip(labels, map_over_rows(against_rest, labels, len(truth))):
            self.between[label] = by_class
            self.macro += macro
            self.paired += paired
        self.between[self.present, self.present] = 0
        self.macro /= len(self.present)
        self.paired -= np.bincount(truth, levelled * self.paired, classes)[truth]
        self.paired /= self.totals[truth] * len(self.present)

    def estimates(self) -> dict[str, Estimate]:
        classes = len(self.present)
        if classes < 2:
            return dict.fromkeys(("macro_auc", "hand_till_auc"), undefined("one-class"))
        between, totals = self.between[np.ix_(self.present, self.present)], self.totals[self.present]
        against_rest = between @ totals / ((1 - np.eye(classes)) @ totals)
        whole = (self.truth, self.design, self.present)
        return {
            "macro_auc": self._estimate(against_rest.mean(), self.macro, *whole),
            "hand_till_auc": self._estimate(between.sum() / (classes * (classes - 1)), self.paired, *whole),
        }

    def hardest_pairs(self) -> list[tuple[int, int, Estimate]]:
        pairs = self.present[np.transpose(np.triu_indices(len(self.present), 1))]
        both_ways = self.between[pairs[:, 0], pairs[:, 1]] + self.between[pairs[:, 1], pairs[:, 0]]
        hardest = pairs[np.argsort(both_ways, kind="stable")[:MOST_PAIRS]].tolist()
        found = map_over_rows(lambda pair: self.pair(*pair), hardest, len(self.truth) // len(self.totals))
        return [(first, second, auc) for (first, second), auc in zip(hardest, found)]

    def pair(self, first: int, second: int) -> Estimate:
        """The mean of the two directions. They share their cases, so a case's influences are added, then squared."""
        rows = np.flatnonzero((self.truth == first) | (self.truth == second))
        truth, design = self.truth[rows], self.design.of_rows(rows)
        influence = np.zeros(len(rows))
        for label in (first, second):
            is_positive = truth == label
            influence += auc_influence(rungs_of(self.scores[rows, label], is_positive), is_positive, design.mass)[1] / 2
        value = (self.between[first, second] + self.between[second, first]) / 2
        return self._estimate(value, influence, truth, design, np.array([first, second]))

    def _estimate(self, value: float, influence: Array, truth: Array, design: Design, labels: Array) -> Estimate:
        """A mean of the AUCs of the classes in `labels`, whose rows the other arguments describe."""
        effect = 1.0 if design.independent else design.effect(influence)
        cases = self.totals / effect
        # Placements are centred on their class's own mean, which costs each class one degree of freedom.
        influence = influence * np.sqrt(1 + 1 / np.maximum(cases - 1, 1))[truth]
        squares = design.mass * influence**2
        second, third = effect * squares.sum(), effect**2 * (squares @ influence)
        # One more case of each class, ranked no better than by chance, is the event that may not have been seen.
        unseen = 0.5 / (cases[labels] * len(labels))
        skew = third / second if second > 0 else 0.0
        unseen_third, unseen_second = (unseen**3).sum() / 2, (unseen**2).sum() / 2
        downward = max((unseen_third - third) / (unseen_second + second), -skew)
        upward = (unseen_third + third) / (unseen_second + second) if value < 0.5 else skew
        low, high = intervals.skewed(value, second, downward, upward, self.precision.z)
        return Estimate(*bounded(value, low, high, SHARE), "linearised", se=float(second**0.5), design_effect=effect)
