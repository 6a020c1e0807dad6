"""What a calibration plot shows beside the spline: groups of like risk, and how the risks are spread."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from . import Array, curves, intervals
from .design import Design
from .estimate import Precision
from .ranking import Ranking, Scored, SortedScores

# Tenths of risk, as is usual, or fewer groups in a small sample. A smaller group than the last would say little.
MOST_GROUPS, USUAL_GROUP, SMALLEST_GROUP = 10, 20, 10
# The scores of each class at which a group may start.
POSSIBLE_CUTS = 2000
# The spread of the risks has this many bins, which reach this quantile of both classes, and at least this risk.
SPREAD_BINS, SPREAD_QUANTILE, LEAST_SPREAD = 40, 0.99, 1e-6


def grouped_curves(scored: Scored, precision: Precision, smallest: int = SMALLEST_GROUP) -> dict[str, curves.Curve]:
    ranking, scores, is_positive, design = scored.ranking, scored.scores, scored.is_positive, scored.design
    spread = {"calibration_spread": curves.distribution(ranking, _spread_edges(ranking))}
    cases = ranking.positives.total + ranking.negatives.total
    if design:
        cases = design.subjects or float(np.rint(design.mass / design.weight).sum())
    smallest = max(smallest, SMALLEST_GROUP)
    if cases < smallest:
        return spread
    edges = _even_edges(ranking, int(np.clip(cases // USUAL_GROUP, 1, MOST_GROUPS)))
    edges = _merged(edges, _sizes(ranking, scores, edges, design), smallest)
    positives, negatives = (np.diff(side.below(edges)) for side in (ranking.positives, ranking.negatives))
    mass = positives + negatives
    observed = positives / mass
    counts, effects = mass.copy(), np.ones(len(mass))
    if design:
        for place, (least, most) in enumerate(pairwise(edges)):
            rows = np.flatnonzero((scores >= least) & (scores < most))
            own = design.of_rows(rows)
            counts[place] = np.rint(own.mass / own.weight).sum()
            effects[place] = _group_effect(own, is_positive[rows] - observed[place])
    low, high = intervals.proportion(positives / effects, mass / effects, precision)
    groups = {
        "predicted": (_risk_sums(ranking.positives, edges) + _risk_sums(ranking.negatives, edges)) / mass,
        "observed": observed,
        "low": np.clip(low, 0, observed),
        "high": np.clip(high, observed, 1),
        "cases": counts.astype(np.int64),
    }
    return {"calibration_groups": groups} | spread


def _group_effect(design: Design, influence: Array) -> float:
    """As `Design.effect`, but imagining a whole subject: in a group with one event, one imagined row is too little."""
    worst, plain = design.worst_effect(np.ones(len(influence), bool)), float(design.mass @ influence**2)
    imagined = worst * float(np.max(influence**2))
    return (design.variance(influence) + worst * imagined) / (plain + imagined) if plain > 0 else worst


def _spread_edges(ranking: Ranking) -> Array:
    """From 0 to a risk with one significant digit, so that a rare outcome's risks do not all share a bin."""
    sides = (ranking.positives, ranking.negatives)
    highest = np.concatenate([side.quantiles(np.array([SPREAD_QUANTILE])) for side in sides]).max(initial=LEAST_SPREAD)
    scale = 10 ** -math.floor(math.log10(highest))
    return np.arange(SPREAD_BINS + 1) * math.ceil(highest * scale) / (scale * SPREAD_BINS)


def _even_edges(ranking: Ranking, groups: int) -> Array:
    """Of groups of about equal mass. Equal risks stay together."""
    cuts = ranking.landmarks(POSSIBLE_CUTS)
    below = ranking.positives.below(cuts) + ranking.negatives.below(cuts)
    wanted = (ranking.positives.total + ranking.negatives.total) * np.arange(1, groups) / groups
    nearest = np.abs(below - wanted[:, None]).argmin(axis=1)
    return np.concatenate([[-np.inf], np.unique(cuts[nearest]), [np.inf]])


def _sizes(ranking: Ranking, scores: Array, edges: Array, design: Design | None) -> Callable[[int, int], float]:
    """Counts the subjects, or else the cases, between two edges. Weights play no part."""
    if design is None:
        cases = np.diff(ranking.positives.below(edges) + ranking.negatives.below(edges))
        return lambda start, stop: cases[start:stop].sum()
    group = np.searchsorted(edges, scores, "right") - 1
    if design.subject is None:
        cases = np.bincount(group, np.rint(design.mass / design.weight), len(edges) - 1)
        return lambda start, stop: cases[start:stop].sum()
    seen = np.zeros((len(edges) - 1, design.subjects), bool)
    seen[group, design.subject] = True
    return lambda start, stop: int(np.count_nonzero(seen[start:stop].any(axis=0)))


def _merged(edges: Array, size: Callable[[int, int], float], smallest: int) -> Array:
    """Without the edges that would leave too small a group on either side."""
    kept, last = [0], len(edges) - 1
    for place in range(1, last):
        if min(size(kept[-1], place), size(place, last)) >= smallest:
            kept.append(place)
    return edges[[*kept, last]]


def _risk_sums(side: SortedScores, edges: Array) -> Array:
    risks = side.scores if side.mass is None else side.scores * side.mass
    return np.array([piece.sum() for piece in np.split(risks, np.searchsorted(side.scores, edges[1:-1]))])
