"""Scores sorted once per class. ROC, precision-recall, DeLong, thresholds and calibration all read this sort."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, TypeVar

import numpy as np

from ..runtime.cores import map_over_rows
from . import Array
from .codes import PIECE
from .counts import Counts
from .design import Design

Found = TypeVar("Found")
# A ladder is built in sections of this many positives, which stay in the cache.
LADDER_STEPS = 1 << 15
# More than the arrays of one section take together.
SECTION_BYTES = 24 << 20


@dataclass(frozen=True)
class SortedScores:
    """One class's scores, ascending, with the mass of each when it is not one."""

    scores: Array
    mass: Array | None

    @classmethod
    def of(cls, scores: Array, rows: Array, mass: Array | None) -> "SortedScores":
        chosen = scores[rows]
        if mass is None:
            chosen.sort()
            return cls(chosen, None)
        order = np.argsort(chosen)
        return cls(chosen[order], mass[rows][order].astype(float))

    @cached_property
    def _running(self) -> Array | None:
        return None if self.mass is None else np.concatenate([[0.0], np.cumsum(self.mass)])

    @property
    def total(self) -> float:
        return float(len(self.scores) if self._running is None else self._running[-1])

    def below(self, thresholds: Array, side: Literal["left", "right"] = "left") -> Array:
        """The mass under each threshold; from the right, ties count too."""
        return self.before(self.scores.searchsorted(thresholds, side))

    def before(self, places: Array) -> Array:
        return places.astype(float) if self._running is None else self._running[places]

    def quantiles(self, shares: Array) -> Array:
        if self._running is None:
            places = (shares * len(self.scores)).astype(np.intp)
        else:
            places = np.searchsorted(self._running, shares * self.total, "right") - 1
        return self.scores[np.clip(places, 0, len(self.scores) - 1)] if len(self.scores) else self.scores

    def between(self, least: float, most: float) -> "SortedScores":
        """The scores strictly between two values."""
        if len(self.scores) and least < self.scores[0] and self.scores[-1] < most:
            return self
        inside = slice(self.scores.searchsorted(least, "right"), self.scores.searchsorted(most))
        return SortedScores(self.scores[inside], None if self.mass is None else self.mass[inside])

    def thinned(self, size: int, cuts: Array | None = None) -> "SortedScores":
        """Runs of neighbours replaced by their mean. They are short at both ends, and none spans one of the `cuts`."""
        scores = self.scores
        if len(scores) <= size:
            return self
        starts = (len(scores) * np.sin(np.linspace(0, np.pi / 2, size, endpoint=False)) ** 2).astype(np.intp)
        starts = np.sort(starts if cuts is None else np.append(starts, scores[:-1].searchsorted(cuts)))
        starts = starts[np.diff(starts, prepend=-1) > 0]
        if self.mass is None:
            sums, mass = np.add.reduceat(scores, starts), np.diff(starts, append=len(scores)).astype(float)
        else:
            sums, mass = np.add.reduceat(scores * self.mass, starts), np.add.reduceat(self.mass, starts)
        return SortedScores((sums / mass).clip(scores[0], scores[-1]), mass)

    def pieces(self) -> Iterator[tuple[Array, Array]]:
        ones = np.ones(min(PIECE, len(self.scores)))
        for start in range(0, len(self.scores), PIECE):
            scores = self.scores[start : start + PIECE]
            yield scores, ones[: len(scores)] if self.mass is None else self.mass[start : start + PIECE]


@dataclass(frozen=True)
class Ladder:
    """Rungs of ascending score: the mass of each class on the rung, and on it or above it (`tp`, `fp`)."""

    positives: Array
    negatives: Array
    tp: Array
    fp: Array

    @classmethod
    def of_rows(cls, rungs: Array, is_positive: Array, mass: Array) -> "Ladder":
        positives, negatives = np.bincount(rungs, mass * is_positive), np.bincount(rungs, mass * ~is_positive)
        return cls(positives, negatives, np.cumsum(positives[::-1])[::-1], np.cumsum(negatives[::-1])[::-1])

    def placements(self, positives: float, negatives: float) -> tuple[Array, Array]:
        """For a positive on each rung, the share of negatives it beats; for a negative, the positives that beat it."""
        return 1 - (self.fp - self.negatives / 2) / negatives, (self.tp - self.positives / 2) / positives


def rungs_of(scores: Array, is_positive: Array) -> Array:
    """Each row's rung. Neighbours of one class with no other class's score among them share a rung."""
    order = np.argsort(scores)
    ordered, positive = scores[order], is_positive[order]
    distinct = np.concatenate([[0], np.cumsum(ordered[1:] != ordered[:-1])])
    has_positive = np.zeros(distinct[-1] + 1, bool)
    has_positive[distinct[positive]] = True
    rung_of_distinct = np.concatenate([[0], np.cumsum(has_positive[1:] | has_positive[:-1])])
    rungs = np.empty(len(scores), np.intp)
    rungs[order] = rung_of_distinct[distinct]
    return rungs


@dataclass(frozen=True)
class Ranking:
    positives: SortedScores
    negatives: SortedScores

    @classmethod
    def of(cls, scores: Array, is_positive: Array, mass: Array | None) -> "Ranking":
        return cls(SortedScores.of(scores, is_positive, mass), SortedScores.of(scores, ~is_positive, mass))

    @property
    def missing_class(self) -> str | None:
        if not self.positives.total:
            return "no-positives"
        return None if self.negatives.total else "no-negatives"

    def counts_at(self, thresholds: Array) -> Counts:
        fn, tn = self.positives.below(thresholds), self.negatives.below(thresholds)
        return Counts(self.positives.total - fn, fn, self.negatives.total - tn, tn)

    def landmarks(self, per_class: int) -> Array:
        """Enough thresholds, ascending, to draw any curve as well as the eye can see."""
        shares = np.sin(np.linspace(0, np.pi / 2, per_class)) ** 2
        samples = (self.positives, self.negatives)
        return np.unique(
            np.concatenate([s.scores if len(s.scores) <= per_class else s.quantiles(shares) for s in samples])
        )

    @property
    def section_edges(self) -> list[float]:
        return [-np.inf, *dict.fromkeys(self.positives.scores[LADDER_STEPS::LADDER_STEPS].tolist()), np.inf]

    def over_ladders(self, work: Callable[[Array, Ladder], Found], chosen: Array | None = None) -> list[Found]:
        """Gives `work` the positives' distinct scores and their ladder, in each section or in those of a mask.

        Odd rungs are those scores; even rungs are the gaps around them, which hold negatives only.
        """
        sections = [ends for place, ends in enumerate(pairwise(self.section_edges)) if chosen is None or chosen[place]]
        # glibc returns freed memory to the system unless it has seen a block this large come and go (mallopt(3), on
        # the dynamic threshold). Fetching it back for each section would triple the time.
        np.empty(SECTION_BYTES, np.uint8)
        return list(map_over_rows(lambda ends: work(*self._ladder(ends)), sections, len(self.positives.scores)))

    def _ladder(self, ends: tuple[float, float]) -> tuple[Array, Ladder]:
        (start, stop), (first, last) = (side.scores.searchsorted(ends) for side in (self.positives, self.negatives))
        own, others = self.positives.scores[start:stop], self.negatives.scores[first:last]
        is_new = np.ones(len(own), bool)
        is_new[1:] = own[1:] != own[:-1]
        scores, starts = own[is_new], np.flatnonzero(is_new)
        below = others.searchsorted(scores)
        # Where each rung begins among the positives and among the negatives, and where the last one ends.
        places = np.zeros((2, 2 * len(scores) + 2), np.intp)
        places[0, -2:], places[1, -1] = len(own), len(others)
        places[0, 0:-2:2] = places[0, 1:-1:2] = starts
        places[1, 1:-1:2] = places[1, 2:-1:2] = below
        if len(others):
            tied = np.flatnonzero(others.take(below, mode="clip") == scores)
            places[1, 2 * tied + 2] = others.searchsorted(scores[tied], "right")
        positives, negatives = self.positives.before(start + places[0]), self.negatives.before(first + places[1])
        tp, fp = self.positives.total - positives[:-1], self.negatives.total - negatives[:-1]
        return scores, Ladder(positives[1:] - positives[:-1], negatives[1:] - negatives[:-1], tp, fp)


@dataclass(frozen=True)
class Scored:
    """One class against the rest: the rows, their ranking, and their design unless they are independent."""

    ranking: Ranking
    scores: Array
    is_positive: Array
    design: Design | None = None
