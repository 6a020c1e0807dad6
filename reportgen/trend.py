"""A series of evaluations, from earlier audits or from the periods of one file, and whether the last one differs."""

from dataclasses import dataclass, field, replace

import numpy as np

from .decision import Cut, Decision
from .evaluation import Estimates, Evaluation, Evaluator
from .parts import shown_groups
from .settings import Settings
from .stats import significance
from .stats.curves import Sketch
from .stats.estimate import Estimate

TRACKED = (
    "sensitivity",
    "specificity",
    "ppv",
    "ppa",
    "npa",
    "accuracy",
    "opa",
    "balanced_accuracy",
    "auc",
    "macro_auc",
)
POPULATION = ("prevalence", "positive_rate")
FREE_OF_THRESHOLD = ("auc", "macro_auc", "prevalence")
RECENT = 12
MOST_CLASSES = 30


@dataclass(frozen=True)
class Point:
    """Aggregates alone. A class's own figure is keyed as in a gate: `sensitivity[critical]`."""

    label: str
    cases: int
    metrics: Estimates
    positive: str | None
    cut: tuple[float, float] | None = None
    sketch: Sketch | None = None

    @classmethod
    def of(cls, label: str, evaluation: Evaluation, positive: str | None, cut: Cut, sketch: Sketch | None) -> "Point":
        found = {key: evaluation.metrics[key] for key in (*TRACKED, *POPULATION) if key in evaluation.metrics}
        if positive is None and len(evaluation.present) <= MOST_CLASSES:
            for name in evaluation.present:
                own = evaluation.per_class[name]
                found |= {f"{key}[{name}]": own[key] for key in ("sensitivity", "ppa", *POPULATION) if key in own}
        span = cut.implied if cut.threshold is None else (cut.threshold, cut.threshold)
        defined = {key: estimate for key, estimate in found.items() if estimate.value is not None}
        return cls(label, evaluation.rows.used, defined, positive, span, sketch)

    def same_threshold(self, other: "Point") -> bool:
        """Labels whose cut-off is unknown are taken as they come; two known cut-offs must be able to be one."""
        if self.cut is None or other.cut is None:
            return all(cut is None or cut[0] != cut[1] for cut in (self.cut, other.cut))
        low, high = max(self.cut[0], other.cut[0]), min(self.cut[1], other.cut[1])
        return low < high or (low == high and all(cut[0] == cut[1] or cut[0] < low for cut in (self.cut, other.cut)))


@dataclass(frozen=True)
class Change:
    """The latest value against the pooled earlier ones. `p` is two-sided."""

    before: float
    now: float
    p: float
    runs: int

    @property
    def difference(self) -> float:
        return self.now - self.before


@dataclass(frozen=True)
class Trend:
    """`unit` is `run`, `day`, `week` or `month`. `other_*` count the earlier points kept out of the comparison."""

    unit: str
    points: list[Point]
    changes: dict[str, Change] = field(default_factory=dict)
    score_shift: Change | None = None
    other_positive: int = 0
    other_threshold: int = 0
    masked: int = 0
    stale_since: str | None = None


def trend_of(unit: str, earlier: list[Point], latest: Point) -> Trend:
    alike = [point for point in earlier if point.positive == latest.positive]
    comparable = [point if point.same_threshold(latest) else _free_of_threshold(point) for point in alike]
    changes = {}
    for key, estimate in latest.metrics.items():
        before = [point.metrics[key] for point in comparable if key in point.metrics]
        if before:
            recent = _change(before[-RECENT:], estimate)
            # A population may move on for good. Performance is also held to its whole past, to catch a slow decay.
            moves_on = key.partition("[")[0] in POPULATION
            changes[key] = (
                recent if moves_on else max(recent, _change(before, estimate), key=lambda change: change.before)
            )
    return Trend(
        unit,
        [*comparable, latest],
        changes,
        _score_shift(comparable[-RECENT:], latest),
        other_positive=len(earlier) - len(alike),
        other_threshold=sum(kept is not point for kept, point in zip(comparable, alike)),
    )


def trend_over_periods(decision: Decision, settings: Settings) -> Trend | None:
    rows = decision.headline
    if rows.period is None:
        return None
    groups, masked = shown_groups(rows, rows.period, settings.min_group)
    points = []
    for name, group in groups.items():
        evaluator = Evaluator(replace(group, scale="other"), settings)  # a trend needs no calibration
        sketch = (
            Sketch.of(evaluator.ranking(), group.cases) if evaluator.scored and group.positive is not None else None
        )
        points.append(Point.of(name, evaluator.evaluation, rows.positive, decision.cut, sketch))
    unit = "week" if "W" in rows.period.names[0] else "month" if len(rows.period.names[0]) == len("2026-01") else "day"
    return replace(trend_of(unit, points[:-1], points[-1]) if points else Trend(unit, []), masked=masked)


def _free_of_threshold(point: Point) -> Point:
    return replace(point, metrics={key: point.metrics[key] for key in FREE_OF_THRESHOLD if key in point.metrics})


def _change(before: list[Estimate], now: Estimate) -> Change:
    assert now.value is not None
    if now.denominator:
        hits, trials = map(sum, zip(*(estimate.effective for estimate in before)))
        return Change(
            hits / trials, now.value, significance.two_proportions((hits, trials), now.effective), len(before)
        )
    # The report's interval is the safer measure of spread: DeLong's error collapses with few cases.
    values, lows, highs = np.array([(estimate.value, estimate.low, estimate.high) for estimate in before]).T
    mean = float(values.mean())
    reach_now = ((now.high or 0) - now.value) if now.value < mean else (now.value - (now.low or 0))
    reach_before = values - lows if now.value < mean else highs - values
    variance = (reach_now**2 + (reach_before**2).sum() / len(before) ** 2) / 1.96**2
    return Change(mean, now.value, significance.normal_p(now.value - mean, float(variance)), len(before))


def _score_shift(earlier: list[Point], latest: Point) -> Change | None:
    """The least that the Kolmogorov-Smirnov distance can be, given only sketches."""
    sketched = [(point.sketch, _independent_cases(point)) for point in earlier if point.sketch]
    if not (sketched and latest.sketch and latest.sketch.edges):
        return None
    edges, below = np.array(latest.sketch.edges), np.array(latest.sketch.below)
    cases = sum(weight for _, weight in sketched)
    least, most = sum(sketch.bounds_at(edges) * weight for sketch, weight in sketched) / cases  # type: ignore[misc]
    distance = float(np.maximum(below - most, least - below).max(initial=0))
    return Change(
        0.0, distance, significance.kolmogorov_smirnov(distance, cases, _independent_cases(latest)), len(sketched)
    )


def _independent_cases(point: Point) -> float:
    shares = [point.metrics[key].effective[1] for key in POPULATION if key in point.metrics]
    return min([point.cases, *shares])
