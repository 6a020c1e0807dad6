"""A series of evaluations, from earlier audits or from the periods of one file, and whether the last one differs."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..config.choices import Step
from ..config.settings import AnalysisSettings
from ..stats import significance
from ..stats.metrics import MetricKey
from .changes import Change, change_from, score_shift, share_change, with_the_usual_move
from .decision import Decision
from .evaluation import POPULATION, Detail
from .evaluator import all_evaluated
from .masking import merge_thin_periods, rows_by_group
from .points import COMPLETENESS, Alarm, Baseline, Point
from .sample import Sample
from .sweeps import sketch_of
from .usual import CutMove, Departure, cut_move, departures, since_last

FREE_OF_THRESHOLD = ("auc", "macro_auc", "prevalence", *COMPLETENESS)
# A year of monthly runs.
RECENT = 12
# Where no finding was kept, a point is a drop if one of these rates fell this far, with a two-sided p under this.
RATES, PLAIN_FALL, PLAIN_LEVEL = ("sensitivity", "specificity", "ppa", "npa", "accuracy"), 0.03, 0.01


@dataclass(frozen=True)
class Trend:
    """`other_*` count the earlier points kept out of the comparison, and `masked` the thin periods merged.

    `run` is the whole run's own point, which is the last of the `points` unless those are a file's periods.
    """

    unit: Step
    points: list[Point]
    changes: dict[MetricKey, Change] = field(default_factory=dict)
    score_shift: Change | None = None
    other_positive: int = 0
    other_threshold: int = 0
    masked: int = 0
    stale_since: str | None = None
    baseline: Point | None = None
    departures: dict[str, Departure] = field(default_factory=dict)
    cut_move: CutMove | None = None
    run: Point | None = None

    @property
    def previous(self) -> Point | None:
        return self.points[-2] if len(self.points) > 1 else None


def trend_of(unit: Step, earlier: list[Point], latest: Point, baseline: Baseline | None = None) -> Trend:
    alike = [point for point in earlier if point.positive == latest.positive]
    comparable = [_free_of_threshold(point) if _has_another_threshold(point, latest) else point for point in alike]
    apart = _without_overlaps(comparable, latest)
    sound = list(_without_drops(apart))
    # The population is held to the baseline only if that was drawn from it.
    fixed = [baseline.point] if baseline and not baseline.is_dossier else []
    changes = {}
    for key in latest.metrics.keys() - set(COMPLETENESS):
        if key.name in POPULATION:
            change = _of_population(fixed, apart, latest, key)
        else:
            change = _of_performance([baseline.point] if baseline else sound, latest, key)
        if change:
            is_fixed = fixed if key.name in POPULATION else baseline
            changes[key] = replace(change, runs=0) if is_fixed else change
    return Trend(
        unit,
        [*comparable, latest],
        {key: changes[key] for key in latest.metrics if key in changes},
        _of_scores(fixed, apart, latest),
        other_positive=len(earlier) - len(alike),
        other_threshold=sum(kept is not point for kept, point in zip(comparable, alike)),
        baseline=baseline.point if baseline else None,
    )


def trend_over_periods(
    decision: Decision, settings: AnalysisSettings, baseline: Baseline | None = None
) -> Trend | None:
    rows = decision.asked
    if rows.period is None or rows.awaits_truth:
        return None
    merged = merge_thin_periods(rows, rows.period, settings.min_group)
    masked = len(list(rows.period.members())) - len(merged.names)
    groups = rows_by_group(rows, merged)
    samples = all_evaluated((Sample.of(own, settings) for own in groups.values()), Detail.PERIOD)
    points = [Point.of(name, own.evaluation, decision.cut, sketch_of(own)) for name, own in zip(groups, samples)]
    unit = rows.period.step
    return replace(trend_of(unit, points[:-1], points[-1], baseline) if points else Trend(unit, []), masked=masked)


def trend_of_run(
    latest: Point, periods: Trend | None, baseline: Baseline | None, points: list[Point], runs: list[Point]
) -> Trend:
    """`points` are the earlier ones as they stand now, and `runs` as each run saw its own, before late outcomes."""
    trend = trend_of(Step.RUN, points, latest, baseline)
    has_earlier_data = any(not point.overlaps(latest) for point in points)
    # A file that holds its own past shows a recent change in its last period, and a lasting one as a whole.
    if periods and periods.previous and not has_earlier_data:
        whole = trend.changes if baseline else {}
        changes = {key: _worse(change, whole.get(key), key) for key, change in periods.changes.items()}
        trend = replace(periods, changes=changes)
    cuts = [point for point in runs if not point.has_a_set_threshold or not latest.has_a_set_threshold]
    if baseline and baseline.point.cut:
        cuts = [*(point for point in cuts if not point.has_raised(Alarm.CUT_OFF)), baseline.point]
    return replace(trend, departures=departures(runs, latest), cut_move=cut_move(cuts, latest), run=latest)


def _worse(change: Change, other: Change | None, key: MetricKey) -> Change:
    if other is None or (other.difference >= 0 and key.name not in POPULATION):
        return change
    return other if other.p < change.p or (change.difference >= 0 and key.name not in POPULATION) else change


def _has_another_threshold(point: Point, latest: Point) -> bool:
    """One that the user set. A cut-off that moved inside the file is the model's doing, and no excuse."""
    if latest.cut is None or not latest.has_a_set_threshold:
        return False
    if point.cut is None or point.has_a_set_threshold:
        return point.cut != latest.cut
    return not point.cut[0] < latest.cut[0] <= point.cut[1]


def _free_of_threshold(point: Point) -> Point:
    return replace(point, metrics={key: own for key, own in point.metrics.items() if key in FREE_OF_THRESHOLD})


def _without_overlaps(points: list[Point], latest: Point) -> list[Point]:
    """No case may count twice. While a moving window still overlaps them all, the oldest stands in."""
    kept = [latest]
    for point in reversed(points):
        if not point.overlaps(kept[-1]):
            kept.append(point)
    return kept[:0:-1] or points[:1]


def _without_drops(points: list[Point]) -> Iterator[Point]:
    totals: dict[MetricKey, tuple[float, float]] = {}
    for point in points:
        rates = {key: point.metrics[key].effective for key in map(MetricKey, RATES) if key in point.metrics}
        if point.raised is None:
            has_dropped = any(_fell(totals[key], rates[key]) for key in rates if key in totals)
        else:
            has_dropped = point.has_raised(Alarm.DROP)
        if not has_dropped:
            for key, (hits, trials) in rates.items():
                before = totals.get(key, (0, 0))
                totals[key] = before[0] + hits, before[1] + trials
            yield point


def _fell(before: tuple[float, float], now: tuple[float, float]) -> bool:
    fall = before[0] / before[1] - now[0] / now[1]
    return fall >= PLAIN_FALL and significance.two_proportions(before, now) < PLAIN_LEVEL


def _of_performance(reference: list[Point], latest: Point, key: MetricKey) -> Change | None:
    """Against the better of the recent and the whole past, which catches a slow decay."""
    before = [point.metrics[key] for point in reference if key in point.metrics]
    if not before:
        return None
    changes = (change_from(each, latest.metrics[key]) for each in (before[-RECENT:], before))
    return max(changes, key=lambda change: change.before)


def _states(earlier: list[Point]) -> list[list[Point]]:
    """A shift must set a run apart both from the present state and from the recent runs that raised none."""
    recent = earlier[-RECENT:]
    return [since_last(Alarm.SHIFT, recent), [point for point in recent if not point.has_raised(Alarm.SHIFT)]]


def _of_population(fixed: list[Point], earlier: list[Point], latest: Point, key: MetricKey) -> Change | None:
    references = [fixed] if fixed else _states(earlier)
    changes = (share_change(reference, latest, key, earlier[-2 * RECENT :]) for reference in references)
    return max(filter(None, changes), key=lambda change: change.p, default=None)


def _of_scores(fixed: list[Point], earlier: list[Point], latest: Point) -> Change | None:
    shifts = (score_shift(reference, latest) for reference in ([fixed] if fixed else _states(earlier)))
    shift = min(filter(None, shifts), key=lambda change: change.now, default=None)
    return shift and with_the_usual_move(replace(shift, runs=0) if fixed else shift, earlier[-RECENT:])
