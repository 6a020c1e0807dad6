"""Changes since earlier audits or periods.

A stable model may alarm on 2% of nights. That allowance is shared out here, as one-sided levels for drops and
two-sided ones for shifts; sensitivity gets the most, since a miss is what an audit exists to catch.
"""

from typing import NamedTuple

from ...analysis.changes import Change
from ...analysis.evaluation import FEW_CLASSES, POPULATION
from ...analysis.points import Alarm
from ...analysis.usual import CASES
from ...stats.thresholds import roundest_between
from .registry import Evidence, Facts, Variant, rule


class Trigger(NamedTuple):
    level: float
    smallest_fall: float


RECALL, SECONDARY, OVERALL = Trigger(0.007, 0.03), Trigger(0.002, 0.02), Trigger(0.003, 0.02)
# Among many classes, one alarms only if it collapses.
COLLAPSE = 0.2
SHIFT_LEVEL = 0.002
# A share has shifted by this many points or by this part of itself, and the scores by this distance.
SHIFT_POINTS, SHIFT_PART, SHIFT_DISTANCE = 0.05, 0.2, 0.08


def _by_metric(facts: Facts, name: str) -> dict[str, Change]:
    """The change in a metric, or in each class's own."""
    changes = facts.trend.changes if facts.trend else {}
    return {key: change for key, change in changes.items() if key.name == name}


def _evidence(key: str, change: Change, **more: object) -> Variant:
    evidence = {"metric": key, "before": change.before, "now": change.now, "runs": change.runs, "p": change.p}
    return Variant("" if change.runs else "baseline", evidence | more)


@rule(Alarm.DROP, agreement=True, urgency=2, of_all_outcomes=True)
def performance_drop(facts: Facts) -> Evidence:
    task = facts.task
    alarms = {task.recall: RECALL} | dict.fromkeys((task.clearance, "auc", "macro_auc"), SECONDARY)
    if task.overall in task.rates:
        alarms[task.overall] = OVERALL
    drops = []
    for name, alarm in alarms.items():
        changes = _by_metric(facts, name)
        least = COLLAPSE if len(changes) > FEW_CLASSES else alarm.smallest_fall
        for key, change in changes.items():
            if change.difference <= -least and change.p / 2 < alarm.level / len(changes):
                drops.append((key, change))
    drops.sort(key=lambda drop: drop[1].difference)
    return _evidence(*drops[0], metrics=[key for key, _ in drops]) if drops else None


@rule(Alarm.SHIFT, agreement=True, early=True, of_all_outcomes=True)
def population_shift(facts: Facts) -> Evidence:
    # With another cut-off, the positive rate moves though the population does not.
    for name in POPULATION[:1] if facts.trend and facts.trend.cut_move else POPULATION:
        changes = _by_metric(facts, name)
        for key, change in changes.items():
            notable = min(SHIFT_POINTS, SHIFT_PART * min(change.before, 1 - change.before))
            if abs(change.difference) >= notable and change.p < SHIFT_LEVEL / len(changes):
                return _evidence(key, change)
    shift = facts.trend.score_shift if facts.trend else None
    if shift and shift.now >= max(SHIFT_DISTANCE, shift.before) and shift.p < SHIFT_LEVEL:
        return Variant(
            "scores" if shift.runs else "scores-baseline", {"distance": shift.now, "runs": shift.runs, "p": shift.p}
        )
    return None


@rule(Alarm.STALE, agreement=True, urgency=3, early=True, of_all_outcomes=True)
def stale_input(facts: Facts) -> Evidence:
    return {"since": facts.trend.stale_since} if facts.trend and facts.trend.stale_since else None


@rule(Alarm.VOLUME, agreement=True, urgency=3, early=True, of_all_outcomes=True)
def volume_change(facts: Facts) -> Evidence:
    for key, departure in facts.trend.departures.items() if facts.trend else ():
        figures = {name: round(value) if key == CASES else value for name, value in vars(departure).items()}
        return Variant(key, {"metric": key} | figures)
    return None


@rule(Alarm.CUT_OFF, agreement=True, urgency=1, early=True, of_all_outcomes=True)
def cut_off_changed(facts: Facts) -> Evidence:
    move = facts.trend.cut_move if facts.trend else None
    if move is None:
        return None
    before, now = (facts.analysis.cut.ruler.turned(roundest_between(*cut)) for cut in (move.before, move.now))
    return {"before": before, "now": now, "relabelled": move.relabelled}
