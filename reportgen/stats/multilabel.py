"""Averages over several outcomes of the same cases.

A row's influences on all the outcomes are added before they are squared, so the intervals allow for outcomes that go
right and wrong together. Averaging shrinks the noise of rare outcomes but not their bias, which is therefore taken off
the interval's bounds.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..runtime.cores import map_over_rows
from . import Array
from .averages import skewed_bounds
from .counts import ratio
from .design import Design, allowance
from .discrimination import auc_influence, precision_influence
from .estimate import Estimate, bounded, undefined
from .metrics import SHARE
from .ranking import Ladder, rungs_of
from .selection import share_of_hits
from .thresholds import ROUNDING

# Tuned: the interval allows for the true bias being as little as this share of the estimated one.
LEAST_BIAS = 0.5


@dataclass(frozen=True)
class OutcomeAverage:
    """`influence` is each row's, as `Design` takes it. `without` holds the indices of the outcomes left out."""

    estimate: Estimate
    influence: Array
    without: tuple[int, ...] = ()


@dataclass(frozen=True)
class _Linearised:
    """`unseen` holds the influence of each kind of case that a small sample may have had no chance to show."""

    value: float
    influence: Array
    unseen: Array
    bias: float = 0.0


class _Mean:
    """A running mean over outcomes, since all their influences together would be as large as the scores."""

    def __init__(self, rows: int) -> None:
        self.influence = np.zeros(rows)
        self.values: list[float] = []
        self.unseen: list[Array] = []
        self.without: list[int] = []
        self.bias = 0.0

    def add(self, outcome: int, own: _Linearised | None) -> None:
        if own is None:
            self.without.append(outcome)
            return
        self.values.append(own.value)
        self.unseen.append(own.unseen)
        self.influence += own.influence
        self.bias += own.bias

    def average(self, design: Design, reason: str) -> OutcomeAverage:
        count, without = len(self.values), tuple(self.without)
        if not count:
            return OutcomeAverage(undefined(reason), self.influence, without)
        unseen = np.concatenate(self.unseen) / count
        mean = _Linearised(sum(self.values) / count, self.influence / count, unseen, self.bias / count)
        return replace(_with_interval(mean, design), without=without)


def outcome_averages(
    truth: Array, called: Array, scores: Array | None, design: Design, usable: Array | None = None
) -> dict[str, OutcomeAverage]:
    """From arrays of cases × outcomes. Cells that are not `usable` count for nothing, whatever they hold.

    An outcome with no positives is left out of the macro averages, and one with no negatives out of those of scores.
    Both still count in the rest. A case is an exact match if all of its usable cells are right.
    """
    usable = np.ones(truth.shape, bool) if usable is None else usable
    found = _of_calls(truth & usable, called & usable, usable, design)
    return found if scores is None else found | _of_scores(truth, scores, usable, design)


def _of_calls(truth: Array, called: Array, usable: Array, design: Design) -> dict[str, OutcomeAverage]:
    hit, wrong, rows = truth & called, truth != called, len(truth)
    macro = _Mean(rows)
    for outcome, (own_truth, own_hit, own_wrong) in enumerate(zip(*map(_by_outcome, (truth, hit, wrong)))):
        macro.add(outcome, _f1(own_hit, own_wrong, design) if design.mass @ own_truth else None)
    hits, errors, cells = (np.count_nonzero(each, axis=1) for each in (hit, wrong, usable))
    micro = _with_interval(_f1(hits, errors, design), design) if truth.any() else _absent("no-positives", design)
    return {
        "macro_f1": macro.average(design, "no-positives"),
        "micro_f1": micro,
        "exact_match": _exact_match(errors == 0, cells > 0, design),
        "hamming_loss": _hamming_loss(errors, cells, design),
    }


def _of_scores(truth: Array, scores: Array, usable: Array, design: Design) -> dict[str, OutcomeAverage]:
    rows, outcomes = truth.shape
    truths, usables = _by_outcome(truth), _by_outcome(usable)

    def of_outcome(outcome: int) -> tuple[_Linearised | None, _Linearised | None]:
        is_positive, mass = truths[outcome], design.mass * usables[outcome]
        if not (mass @ is_positive and mass @ ~is_positive):
            return None, None
        # With no mass, the other cells can sit on any rung.
        rungs = rungs_of(np.where(usables[outcome], scores[:, outcome], -np.inf), is_positive)
        stretch = _stretch(is_positive, mass, design.weight)
        return _auc(rungs, is_positive, mass, stretch), _precision(rungs, is_positive, mass, design.weight, stretch)

    auc, precision = _Mean(rows), _Mean(rows)
    for outcome, (own_auc, own_precision) in enumerate(map_over_rows(of_outcome, range(outcomes), rows)):
        auc.add(outcome, own_auc)
        precision.add(outcome, own_precision)
    return {
        "macro_auc": auc.average(design, "one-class"),
        "macro_average_precision": precision.average(design, "one-class"),
    }


def _by_outcome(cells: Array) -> Array:
    return np.ascontiguousarray(cells.T)


def _ratio_of_sums(top: Array, bottom: Array, events: Array, design: Design) -> _Linearised:
    """Each row of `events` is what one kind of case adds to the top and to the bottom."""
    total = design.mass @ bottom
    value = float(design.mass @ top / total)
    influence = (top - value * bottom) / total
    bias = -float((design.mass * design.weight * influence) @ bottom / total)
    return _Linearised(value, influence, events @ [1, -value] / total, bias)


def _f1(hits: Array, errors: Array, design: Design) -> _Linearised:
    hit, miss, false_alarm = (2, 2), (0, 1), (0, 1)
    return _ratio_of_sums(2.0 * hits, 2.0 * hits + errors, np.array([hit, miss, false_alarm]), design)


def _hamming_loss(errors: Array, cells: Array, design: Design) -> OutcomeAverage:
    if not cells.any():
        return _absent("no-case", design)
    wrong, right = (1, 1), (0, 1)
    return _with_interval(_ratio_of_sums(errors, cells, np.array([wrong, right]), design), design)


def _exact_match(all_right: Array, counted: Array, design: Design) -> OutcomeAverage:
    estimate = share_of_hits(all_right, design, counted)
    if estimate.value is None:
        return _absent("no-case", design)
    return OutcomeAverage(estimate, counted * (all_right - estimate.value) / (design.mass @ counted))


def _absent(reason: str, design: Design) -> OutcomeAverage:
    return OutcomeAverage(undefined(reason), np.zeros(len(design.mass)))


def _stretch(is_positive: Array, mass: Array, weight: Array) -> Array:
    """Turns a row's influence into the jackknife's: leaving a case out of a small class moves its mean further."""
    of_class = np.where(is_positive, mass @ is_positive, mass @ ~is_positive)
    return (mass > 0) * of_class / np.maximum(of_class - weight, of_class / 2)


def _auc(rungs: Array, is_positive: Array, mass: Array, stretch: Array) -> _Linearised:
    placements, influence = auc_influence(rungs, is_positive, mass)
    totals = np.array([mass @ is_positive, mass @ ~is_positive])
    value = float((mass * is_positive) @ placements / totals[0])
    # One more case of each class, ranked no better than by chance.
    return _Linearised(value, influence * stretch, (0.5 - value) / totals)


def _precision(rungs: Array, is_positive: Array, mass: Array, weight: Array, stretch: Array) -> _Linearised:
    """The precision at a positive's own score counts that positive, and is too high by as much as that adds."""
    ladder = Ladder.of_rows(rungs, is_positive, mass)
    members = np.flatnonzero(is_positive & (mass > 0))
    rung, own, shares = rungs[members], weight[members], mass[members] / ladder.tp[0]
    tp, fp = ladder.tp[rung], ladder.fp[rung]
    precisions = tp / (tp + fp)
    value = float(shares @ precisions)
    influence = precision_influence(rungs, is_positive, mass) * stretch
    # The top case has no others above it, so the runner-up stands in for them.
    runner_up = np.flatnonzero(ladder.positives + ladder.negatives)[-2:][0]
    at_top = ladder.positives[runner_up] / (ladder.positives[runner_up] + ladder.negatives[runner_up])
    others = tp + fp - own
    of_others = np.where(others > ROUNDING * own, ratio(tp - own, others), at_top)
    # One more positive ranked last, and one ranked first.
    unseen = np.array([-value, 1 - value]) / ladder.tp[0]
    return _Linearised(value, influence, unseen, value - float(shares @ of_others))


def _with_interval(metric: _Linearised, design: Design) -> OutcomeAverage:
    influence, unit = metric.influence, design.typical_weight(None)
    effect = 1.0 if design.independent else design.effect(influence)
    bias, widened = metric.bias, effect
    squares = design.weight * influence**2
    if apart := float(design.mass @ squares):
        # The bias has allowed for weights already. Repeated subjects raise it as they raise the variance.
        bias *= design.variance(influence) / apart
        # A few cases that are hard on many outcomes can carry most of the variance, which is then poorly known.
        widened *= float(allowance(apart**2 / float((design.mass * design.weight) @ squares**2), design.precision))
    low, high = skewed_bounds(metric.value, influence, design.mass, metric.unseen, unit / 2, widened, design.precision)
    shifts = bias, bias * LEAST_BIAS
    interval = bounded(metric.value, low - max(shifts), high - min(shifts), SHARE)
    return OutcomeAverage(Estimate(*interval, "shared-cases", design_effect=effect), influence)
