"""The points behind each figure, thinned to what the eye can see. They hold shares and round thresholds, no scores."""

import math
from dataclasses import dataclass

import numpy as np

from . import Array, intervals, metrics
from .counts import ratio
from .ranking import Ranking

Curve = dict[str, Array]
# Thresholds from each class, for a curve drawn alone and for one among several.
POINTS_ALONE, POINTS_OVERLAID = 120, 50
# The ROC band follows a quarter of each oval in steps of 5°, and its edges have at least half this many points.
OVAL_ANGLES, EDGE_POINTS = np.linspace(0, np.pi / 2, 19), 60
# A decision curve runs to even odds, or further by these margins past the prevalence and the threshold.
LEAST_REACH, PAST_PREVALENCE, PAST_THRESHOLD, MOST_REACH = 0.5, 1.5, 1.2, 0.95
# Histogram bins leave out this share at each end, and number at most this many.
OUTLYING, MOST_BINS = 0.005, 24
# A sketch has at least ten cases to a step, so that no one's score can be read back.
CASES_PER_STEP, MOST_SKETCH_STEPS, SKETCH_CANDIDATES = 10, 50, 200


def roc(ranking: Ranking, effects: tuple[float, float], z: float, points: int = POINTS_ALONE) -> Curve:
    """The pointwise band holds every pair of rates that a score test accepts at some threshold.

    The test adds the squares of the two rates' Wilson statistics, so each threshold accepts an oval. Straight lines
    join the ovals, as they do the curve's points. The upper edge is (`fpr_low`, `tpr_high`), the lower the other two.
    """
    counts = ranking.counts_at(np.append(ranking.landmarks(points), np.inf)[::-1])

    def limits(hits: Array, total: Array, effect: float, shares_of_z: Array) -> Array:
        return np.clip(intervals.wilson(hits / effect, total / effect, z * shares_of_z[:, None]), 0, 1)

    tpr_low, tpr_high = limits(counts.tp, counts.positives, effects[0], np.cos(OVAL_ANGLES))
    fpr_low, fpr_high = limits(counts.fp, counts.negatives, effects[1], np.sin(OVAL_ANGLES))
    # Few thresholds would cut the ovals' corners, so each is then repeated, and gives the edges several points.
    repeats = max(EDGE_POINTS // len(counts.tp), 1)
    angles = (np.arange(repeats) + 0.5) / repeats * np.pi / 2
    left, right = np.sort(limits(counts.fp, counts.negatives, effects[1], np.sin(angles)).reshape(2, -1))
    return {
        "tpr": np.repeat(counts.tp / counts.positives, repeats),
        "tpr_low": -_highest(-right, -fpr_high[:, ::-1], -tpr_low[:, ::-1]),
        "tpr_high": _highest(left, fpr_low, tpr_high),
        "fpr": np.repeat(counts.fp / counts.negatives, repeats),
        "fpr_low": left,
        "fpr_high": right,
    }


def _highest(at: Array, xs: Array, ys: Array) -> Array:
    """Of several rising lines, one to a row."""
    return np.max([np.interp(at, x, y) for x, y in zip(xs, ys)], axis=0)


def precision_recall(ranking: Ranking, points: int = POINTS_ALONE) -> Curve:
    counts = ranking.counts_at(ranking.landmarks(points)[::-1])
    return {"recall": metrics.sensitivity.formula(counts), "precision": metrics.ppv.formula(counts)}


def distribution(ranking: Ranking, edges: Array) -> Curve:
    """The share of each class in each bin; the outer bins take in whatever lies beyond them."""
    shares = {"edges": edges}
    for name, sample in (("positives", ranking.positives), ("negatives", ranking.negatives)):
        shares[name] = np.diff(sample.below(edges[1:-1]), prepend=0, append=sample.total) / sample.total
    return shares


def against_threshold(ranking: Ranking, edges: Array) -> Curve:
    thresholds = edges[0] + (edges[-1] - edges[0]) * np.arange(101) / 100
    counts = ranking.counts_at(thresholds)
    shown = (metrics.sensitivity, metrics.specificity, metrics.ppv, metrics.f1)
    return {"threshold": thresholds} | {metric.key: metric.formula(counts) for metric in shown}


def decision(ranking: Ranking, effect: float, z: float, threshold: float | None) -> Curve:
    """Net benefit against treating all, at the sample's own prevalence."""
    total = ranking.positives.total + ranking.negatives.total
    prevalence = ranking.positives.total / total
    thresholds = _risks(prevalence, threshold)
    counts, odds = ranking.counts_at(thresholds), thresholds / (1 - thresholds)
    benefit = metrics.net_benefit(thresholds).formula(counts)
    # One imagined case of each kind keeps the band open where nobody is treated.
    variance = ((counts.tp + effect + odds**2 * (counts.fp + effect)) / total - benefit**2) * effect / total
    spread = z * np.sqrt(np.maximum(variance, 0))
    return _decision_curve(thresholds, benefit, (spread, spread), prevalence)


def decision_at(
    ranking: Ranking, prevalence: float, effects: tuple[float, float], z: float, threshold: float | None
) -> Curve:
    """At a stated prevalence. The band combines the two rates' Wilson intervals (Zou and Donner 2008)."""
    thresholds = _risks(prevalence, threshold)
    counts, odds = ranking.counts_at(thresholds), thresholds / (1 - thresholds)

    def reaches(hits: Array, total: Array, effect: float) -> Array:
        return np.abs(np.array(intervals.wilson(hits / effect, total / effect, z)) - hits / total)

    of_hits = prevalence * reaches(counts.tp, counts.positives, effects[0])
    of_alarms = (1 - prevalence) * odds * reaches(counts.fp, counts.negatives, effects[1])
    down, up = np.hypot(of_hits, of_alarms[::-1])
    benefit = metrics.adjusted_net_benefit(thresholds, prevalence).formula(counts)
    return _decision_curve(thresholds, benefit, (down, up), prevalence)


def _risks(prevalence: float, threshold: float | None) -> Array:
    """Up to a risk at which few would still hesitate to act."""
    reach = min(max(LEAST_REACH, prevalence * PAST_PREVALENCE, (threshold or 0) * PAST_THRESHOLD), MOST_REACH)
    return np.arange(1, round(reach * 100) + 1) / 100


def _decision_curve(thresholds: Array, benefit: Array, reaches: tuple[Array, Array], prevalence: float) -> Curve:
    return {
        "threshold": thresholds,
        "model": benefit,
        "low": benefit - reaches[0],
        "high": benefit + reaches[1],
        "treat_all": metrics.treat_all(thresholds, prevalence),
    }


def after_test(before: Array | float, likelihood_ratio: Array | float) -> Array:
    """The probability of the condition after a result with this likelihood ratio."""
    return 1 - ratio(1 - before, 1 - before + before * np.asarray(likelihood_ratio))


def round_edges(ranking: Ranking, probabilities: bool) -> Array:
    """About twenty bins between round numbers. A few outliers are not allowed to squeeze the rest."""
    if probabilities:
        return np.arange(21) / 20  # division gives 0.15 exactly, where stepping lands just above it
    ends = np.concatenate(
        [sample.quantiles(np.array([OUTLYING, 1 - OUTLYING])) for sample in (ranking.positives, ranking.negatives)]
    )
    least, most = ends.min(), ends.max()
    wanted = max((most - least) / MOST_BINS, abs(most) * 1e-12, 1e-100) if most > least else max(abs(most), 1) / 10
    power = 10.0 ** math.floor(math.log10(wanted))
    step = next(power * multiple for multiple in (1, 2, 5, 10, 20) if power * multiple >= wanted)
    return np.arange(math.floor(least / step), math.floor(most / step) + 2) * step


@dataclass(frozen=True)
class Sketch:
    """A score distribution in a few numbers: the share of cases below each of some rounded values."""

    edges: tuple[float, ...]
    below: tuple[float, ...]

    @classmethod
    def of(cls, ranking: Ranking, cases: int) -> "Sketch":
        samples = (ranking.positives, ranking.negatives)
        total = sum(sample.total for sample in samples)
        candidates = np.unique([float(f"{score:.3g}") for score in ranking.landmarks(SKETCH_CANDIDATES)])
        below = sum(sample.below(candidates) for sample in samples) / total
        steps = np.linspace(0, 1, min(cases // CASES_PER_STEP, MOST_SKETCH_STEPS) + 1)[1:-1]
        kept = np.unique(np.minimum(np.searchsorted(below, steps), len(candidates) - 1))
        return cls(tuple(candidates[kept].tolist()), tuple(np.asarray(below)[kept].tolist()))

    def share_below(self, score: float) -> float:
        return float(np.interp(score, self.edges, self.below)) if self.edges else 0.0

    def bounds_at(self, edges: Array) -> Array:
        """The least and the most that can lie below other edges."""
        below = np.array([0, *self.below, 1])
        return np.stack(
            [below[np.searchsorted(self.edges, edges, "right")], below[np.searchsorted(self.edges, edges) + 1]]
        )
