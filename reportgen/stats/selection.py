"""Acting on some of the cases only: the likeliest classes, the surest answers, alert budgets and costs."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np

from . import Array, intervals, metrics
from .averages import skewed_bounds
from .counts import Counts, cell_of, ratio
from .curves import POINTS_ALONE, Curve
from .design import Design
from .estimate import Estimate, bounded, undefined
from .ranking import Ranking
from .spread import CellSpread
from .thresholds import ROUNDING, Merit, best_threshold, least_cost, round_above, roundest_up_to
from .two_by_two import TwoByTwo

GAINS_SHARES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class Gain:
    """What the highest scores hold. Ties can keep `share_flagged` under the `budget`, a share of all the cases."""

    budget: float
    threshold: float
    flagged: float
    share_flagged: float
    found: float
    share_found: float
    ppv: float
    lift: float


@dataclass(frozen=True)
class Costs:
    total: Estimate
    flagging_none: float
    flagging_all: float


def top_k_hits(truth: Array, scores: Array, k: int) -> Array:
    """Whether each row's true column is among its k highest. As in scikit-learn, the later of tied columns wins."""
    own = scores[np.arange(len(truth)), truth][:, None]
    is_later = np.arange(scores.shape[1]) > truth[:, None]
    return np.count_nonzero((scores > own) | (scores == own) & is_later, axis=1) < k


def share_of_hits(hit: Array, design: Design, among: Array | None = None) -> Estimate:
    """The proportion of the cases, or of those `among`, that are hits."""
    cell = cell_of(np.ones(len(hit), bool) if among is None else among, hit)
    counts = Counts(*np.bincount(cell, design.mass, 4)[:, None])
    if not counts.positives[0]:
        return undefined("no-case")
    spread = None if design.independent else CellSpread.of([(design, cell)])
    return TwoByTwo(counts, design.precision, spread).estimate(metrics.sensitivity)[0]


def accuracy_by_share_answered(confidence: Array, hit: Array, design: Design) -> Curve:
    """The surest cases are answered first, and tied ones together. The band is pointwise."""
    ranking = Ranking.of(confidence, hit, design.mass)
    counts = ranking.counts_at(ranking.landmarks(POINTS_ALONE)[::-1])
    right, answered, total = counts.tp, counts.predicted_positives, np.max(counts.total)
    right, answered = right[answered > 0], answered[answered > 0]  # the surest cases may weigh next to nothing
    effect = share_of_hits(hit, design).design_effect
    low, high = np.clip(intervals.wilson(right / effect, answered / effect, design.precision.z), 0, 1)
    return {"answered": answered / total, "accuracy": right / answered, "low": low, "high": high}


def budget_threshold(ranking: Ranking, budget: float) -> float:
    """A round threshold that flags as many cases as the budget allows. Tied cases that do not all fit are left out."""

    def fits(score: float) -> bool:
        return bool(ranking.counts_at(np.array(score)).predicted_positives <= budget + slack)

    slack = ROUNDING * (ranking.positives.total + ranking.negatives.total)
    lowest_flagged, highest_left = np.inf, -np.inf
    for scores in (ranking.positives.scores, ranking.negatives.scores):
        first = bisect_left(scores, True, key=fits)
        lowest_flagged = float(scores[first : first + 1].min(initial=lowest_flagged))
        highest_left = float(scores[:first][-1:].max(initial=highest_left))
    return round_above(highest_left) if lowest_flagged == np.inf else roundest_up_to(lowest_flagged, highest_left)


def gains(ranking: Ranking, budgets: tuple[float, ...] = GAINS_SHARES) -> list[Gain]:
    """A budget has no row if it flags no more than the one before it, as happens with ties or few cases."""
    positives = ranking.positives.total
    if not positives:
        return []
    total = positives + ranking.negatives.total
    rows: list[Gain] = []
    for budget in budgets:
        threshold = budget_threshold(ranking, budget * total)
        counts = ranking.counts_at(np.array(threshold))
        flagged, found = float(counts.predicted_positives), float(counts.tp)
        if flagged > (rows[-1].flagged if rows else 0):
            share_flagged, share_found = flagged / total, found / positives
            lift = share_found / share_flagged
            rows.append(Gain(budget, threshold, flagged, share_flagged, found, share_found, found / flagged, lift))
    return rows


def at_precision(required: float) -> Merit:
    """Flagging none counts as meeting the requirement, so that is the choice when no threshold reaches it."""
    return lambda counts: np.where(counts.tp >= (required - ROUNDING) * counts.predicted_positives, counts.tp, np.nan)


def costs(
    is_positive: Array, called: Array, miss_cost: Array | float, alarm_cost: Array | float, design: Design
) -> Costs:
    """No cost may be negative. The interval is for what as many cases of this kind cost on average."""
    stakes, mass = np.where(is_positive, miss_cost, alarm_cost).astype(float), design.mass
    paid = stakes * (is_positive != called)
    total = float(mass @ paid)
    influence = paid - total / mass.sum()
    effect = 1.0 if design.independent else design.effect(influence)
    # The error that each class may not have shown. Variance comes from the dearest cases, so it is sized as they are.
    sides = (is_positive, ~is_positive)
    unseen = np.nan_to_num([ratio((mass * side) @ stakes**3, (mass * side) @ stakes**2) for side in sides])
    imagined = design.typical_weight(None) / 2
    low, high = skewed_bounds(total, influence, mass, np.append(unseen, -unseen), imagined, effect, design.precision)
    estimate = Estimate(*bounded(total, low, high, metrics.RATIO), "linearised", design_effect=effect)
    return Costs(estimate, *(float((mass * side) @ stakes) for side in sides))


def cheapest_threshold(
    is_positive: Array, scores: Array, miss_cost: Array | float, alarm_cost: Array | float, design: Design
) -> tuple[float, float] | None:
    """A round threshold that costs least on these rows, and that cost. None unless both classes occur."""
    if is_positive.all() or not is_positive.any():
        return None
    # With each row weighed by what is at stake, the cost is just the mass of the errors.
    ranking = Ranking.of(scores, is_positive, design.mass * np.where(is_positive, miss_cost, alarm_cost))
    best = best_threshold(ranking, least_cost(1.0))
    counts = ranking.counts_at(np.array(best))
    return roundest_up_to(best, scores[scores < best].max(initial=-np.inf)), float(counts.fn + counts.fp)
