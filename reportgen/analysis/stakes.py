"""Where a model fails, for whom and at what cost. Each is there only if the data or an option calls for it."""

from dataclasses import dataclass, field

import numpy as np

from ..config.settings import AnalysisSettings
from ..config.threshold_rule import Objective
from ..stats import selection
from ..stats.disparity import disparity
from ..stats.estimate import Estimate
from ..stats.selection import Gain
from .parts import Parts
from .sample import Sample
from .segments import Segment, segments_of
from .tasks import Binary

FAIRNESS = ("positive_rate", "sensitivity", "fpr", "ppv")


@dataclass(frozen=True)
class Inequality:
    """A rate over the groups as they are shown: the highest minus the lowest, and the lowest over the highest."""

    gap: Estimate
    ratio: Estimate
    lowest: str | None
    highest: str | None

    @property
    def is_clear(self) -> bool:
        return bool(self.gap.low and self.gap.low > 0)


@dataclass(frozen=True)
class Bill:
    """What other choices would cost. `cheapest` is a threshold in the file's units, with its cost on these rows."""

    flagging_none: float
    flagging_all: float
    cheapest: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True)
class Stakes:
    """`fairness` is by column and metric, prevalence included. `explored` names the columns that were searched."""

    fairness: dict[str, dict[str, Inequality]] = field(default_factory=dict)
    explored: tuple[str, ...] = ()
    segments: list[Segment] = field(default_factory=list)
    gains: list[Gain] = field(default_factory=list)
    bill: Bill | None = None


def stakes_of(sample: Sample, parts: Parts, settings: AnalysisSettings) -> Stakes:
    rows, rule = sample.rows, settings.rule
    is_binary = isinstance(sample.task, Binary) and sample.task.has_reference
    is_rationed = rows.stakes is not None or (rule is not None and (rule.is_budget or rule.name is Objective.PPV))
    return Stakes(
        fairness=_fairness(sample, parts) if is_binary else {},
        explored=rows.explored,
        segments=segments_of(sample, settings) if rows.explored else [],
        gains=selection.gains(sample.ranking()) if is_binary and is_rationed and sample.is_scored else [],
        bill=_bill(sample) if isinstance(sample.task, Binary) and rows.stakes is not None else None,
    )


def _fairness(sample: Sample, parts: Parts) -> dict[str, dict[str, Inequality]]:
    found: dict[str, dict[str, Inequality]] = {}
    for column, groups in parts.subgroups.items():
        names = list(groups)
        for key in (*FAIRNESS, "prevalence"):
            own = disparity([group.metrics[key] for group in groups.values()], sample.precision)
            lowest, highest = (None if place is None else names[place] for place in (own.lowest, own.highest))
            found.setdefault(column, {})[key] = Inequality(own.gap, own.ratio, lowest, highest)
    return found


def _bill(sample: Sample) -> Bill:
    rows, cheapest = sample.rows, None
    if rows.scores is not None:
        stakes = np.asarray(rows.stakes)
        cheapest = selection.cheapest_threshold(rows.truth == 0, rows.scores, stakes, stakes, sample.full_design)
    costs = sample.costs
    return Bill(costs.flagging_none, costs.flagging_all, cheapest and (rows.ruler.turned(cheapest[0]), cheapest[1]))
