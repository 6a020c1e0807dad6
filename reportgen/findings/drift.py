"""Changes since earlier audits or periods.

A stable model may alarm on 2% of nights. That allowance is shared out here, as one-sided levels for drops and
two-sided ones for shifts; sensitivity gets the most, since a miss is what an audit exists to catch.
"""

from ..trend import POPULATION, Change
from .base import Evidence, Facts, rule

# For each metric, the level of its test and the smallest fall worth a message.
DROPS = {
    "sensitivity": (0.007, 0.03),
    "ppa": (0.007, 0.03),
    "specificity": (0.002, 0.02),
    "npa": (0.002, 0.02),
    "auc": (0.002, 0.02),
    "macro_auc": (0.002, 0.02),
}
MULTICLASS_DROPS = {"accuracy": (0.003, 0.02), "opa": (0.003, 0.02)}
SHIFT_LEVEL = 0.002
IDS = {"performance-drop", "population-shift", "stale-input"}


def _by_metric(facts: Facts, name: str) -> dict[str, Change]:
    """The change in a metric, or in each class's own."""
    changes = facts.trend.changes if facts.trend else {}
    return {key: change for key, change in changes.items() if key.partition("[")[0] == name}


def _evidence(key: str, change: Change) -> dict[str, object]:
    return {"metric": key, "before": change.before, "now": change.now, "runs": change.runs, "p": change.p}


@rule("performance-drop", agreement=True, urgency=2)
def performance_drop(facts: Facts) -> Evidence:
    drops = []
    for name, (level, notable) in (DROPS if facts.binary else DROPS | MULTICLASS_DROPS).items():
        changes = _by_metric(facts, name)
        drops += [(key, c) for key, c in changes.items() if c.difference <= -notable and c.p / 2 < level / len(changes)]
    drops.sort(key=lambda drop: drop[1].difference)
    return _evidence(*drops[0]) | {"metrics": [key for key, _ in drops]} if drops else None


@rule("population-shift", agreement=True)
def population_shift(facts: Facts) -> Evidence:
    for name in POPULATION:
        changes = _by_metric(facts, name)
        for key, change in changes.items():
            notable = min(0.05, 0.2 * min(change.before, 1 - change.before))
            if abs(change.difference) >= notable and change.p < SHIFT_LEVEL / len(changes):
                return _evidence(key, change)
    shift = facts.trend.score_shift if facts.trend else None
    if shift and shift.now >= 0.08 and shift.p < SHIFT_LEVEL:
        return {"variant": "scores", "distance": shift.now, "runs": shift.runs, "p": shift.p}
    return None


@rule("stale-input", agreement=True, urgency=3)
def stale_input(facts: Facts) -> Evidence:
    return {"since": facts.trend.stale_since} if facts.trend and facts.trend.stale_since else None
