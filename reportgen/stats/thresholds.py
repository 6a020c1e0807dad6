"""Choosing a threshold, and how much the choice flatters the rows it was made on."""

from collections.abc import Callable

import numpy as np

from . import Array, metrics
from .counts import Counts
from .estimate import seeded
from .ranking import Ladder, Ranking

# What a choice of threshold maximises. It is NaN where a requirement is not met.
Merit = Callable[[Counts], Array]
# The threshold at which not even a probability of 1 is positive.
ABOVE_ONE = 1.001
RESAMPLES = 200
# The thresholds of each class among which a resample chooses.
CANDIDATES = 200
# A rate that meets a requirement exactly can fall short of it in its last bit.
ROUNDING = 1e-12


def least_cost(miss_cost: float) -> Merit:
    return lambda counts: -(miss_cost * counts.fn + counts.fp)


def at_sensitivity(required: float) -> Merit:
    return lambda counts: np.where(metrics.sensitivity.formula(counts) >= required - ROUNDING, counts.tn, np.nan)


def at_specificity(required: float) -> Merit:
    return lambda counts: np.where(metrics.specificity.formula(counts) >= required - ROUNDING, counts.tp, np.nan)


def _merits(merit: Merit, counts: Counts) -> Array:
    values = merit(counts)
    return np.where(np.isnan(values), -np.inf, values)


def best_threshold(ranking: Ranking, merit: Merit) -> float:
    """Only a positive's score can be best, or a value above every score. The lowest of equals is taken."""
    positives, negatives = ranking.positives.total, ranking.negatives.total

    def best_of(scores: Array, ladder: Ladder) -> Array:
        tp, fp = ladder.tp[1::2], ladder.fp[1::2]
        if not len(scores):
            return scores
        return scores[[_first_best(_merits(merit, Counts(tp, positives - tp, fp, negatives - fp)))]]

    highest = max(ranking.positives.scores[-1], ranking.negatives.scores[-1])
    finalists = np.concatenate(
        [*ranking.over_ladders(best_of, _hopeful_sections(ranking, merit)), [round_above(float(highest))]]
    )
    return float(finalists[_first_best(_merits(merit, ranking.counts_at(finalists)))])


def _hopeful_sections(ranking: Ranking, merit: Merit) -> Array:
    """No threshold in a section beats the hits at its lower edge with the false alarms at its upper one."""
    edges = ranking.counts_at(np.array(ranking.section_edges))
    at_best = merit(Counts(edges.tp[:-1], edges.fn[:-1], edges.fp[1:], edges.tn[1:]))
    reached = _merits(merit, edges)[1:-1].max(initial=-np.inf)
    return ~(at_best < reached - ROUNDING * abs(reached))


def optimism(ranking: Ranking, merit: Merit, effects: tuple[float, float]) -> dict[str, float]:
    """Efron's bootstrap: choose again on each resample, and see how much worse that choice does on the original."""
    original = ranking.counts_at(np.append(ranking.landmarks(CANDIDATES), np.inf))
    random = seeded()

    def resample(reaching: Array, effect: float) -> Array:
        cases = max(round(reaching[0] / effect), 1)
        drawn = random.multinomial(cases, -np.diff(reaching, append=0) / reaching[0], RESAMPLES)
        return np.cumsum(drawn[:, ::-1], axis=1)[:, ::-1] * (reaching[0] / cases)

    tp, fp = resample(original.tp, effects[0]), resample(original.fp, effects[1])
    resampled = Counts(tp, tp[:, :1] - tp, fp, fp[:, :1] - fp)
    # As on the real rows, a threshold sits on a positive's score or above every score.
    on_a_positive = np.diff(tp, append=-1) < 0
    chosen = np.where(on_a_positive, _merits(merit, resampled), -np.inf).argmax(axis=1)
    return {
        metric.key: float(
            np.mean(metric.formula(resampled)[np.arange(RESAMPLES), chosen] - metric.formula(original)[chosen])
        )
        for metric in (metrics.sensitivity, metrics.specificity, metrics.youden)
    }


def roundest_between(above: float, at_most: float) -> float:
    """The number with the fewest digits that cuts the scores in the same place."""
    for digits in range(-12, 16):
        for candidate in (round((above + at_most) / 2, digits), round(at_most, digits)):
            if above < candidate <= at_most:
                return candidate + 0.0
    return at_most


def roundest_up_to(threshold: float, next_lower_score: float) -> float:
    """With no lower score, which is minus infinity, the threshold may come down by about a tenth."""
    floor = threshold - abs(threshold) / 10 - 1e-3
    return roundest_between(max(float(next_lower_score), floor), threshold)


def round_above(highest: float) -> float:
    """A round threshold that no score reaches, and that is a probability if the scores may be."""
    if 0 <= highest < 1:
        return roundest_between(highest, (highest + 1) / 2)
    return ABOVE_ONE if highest == 1 else roundest_between(highest, highest + max(abs(highest) / 10, 1e-3))


def _first_best(values: Array) -> int:
    """Equal merits can differ in their last bit, which must not decide between them."""
    best = values.max()
    return int(np.argmax(values >= best - 1e-13 * abs(best))) if np.isfinite(best) else 0
