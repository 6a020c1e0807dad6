"""Where a run stands in its history: which point it makes or replaces, and whether its rows are stale."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise

import numpy as np

from ..analysis.decision import Decision
from ..analysis.evaluation import FEW_CLASSES
from ..analysis.model import Analysis
from ..analysis.points import Point
from ..analysis.trend import RECENT, Trend, trend_of_run, trend_over_periods
from ..config.settings import Settings
from ..pipeline import Watch
from ..predictions import Predictions
from ..reading.reader import Purpose
from ..sources import Input
from .history import Kept
from .locating import Located

MOST_POINTS_SHOWN = 90
# Labels alone tell one night's rows from another's only if this many differ from the commonest.
TELLING_LABELS = 10
# Scores with this many values are told apart whatever their order, which a database does not keep.
TELLING_SCORES = 20
# Of many classes, the report keeps the past of those whose change has a p under this.
WORTH_SHOWING = 0.001


@dataclass(kw_only=True)
class Series(Watch):
    """`label` names a point that has no period. After `trend`, the other fields say what the history should keep."""

    kept: list[Kept]
    located: Located
    label: str
    input_sha256: str | None = field(default=None, init=False)
    answers_sha256: str | None = field(default=None, init=False)
    to_keep: Point | None = field(default=None, init=False)
    replaces: int | None = field(default=None, init=False)

    @property
    def purpose(self) -> Purpose:
        return Purpose(audit=True, awaited=self.baseline.classes if self.baseline else ())

    def trend(self, decision: Decision, analysis: Analysis, settings: Settings, inputs: list[Input]) -> Trend:
        self.input_sha256 = "+".join(each.sha256 for each in inputs)
        self.answers_sha256 = _fingerprint(decision.asked)
        latest = self.point(decision, analysis, settings)
        span = latest.span or self.located.span
        latest = replace(latest, label=str(span or self.label), span=span, asked=self.located.asked)
        standing = list({each.slot: each for each in self.kept}.values())
        same = next((each for each in standing if self._has_the_same_answers(each, latest)), None)
        replaced = same or next((each for each in standing if _is_the_same_period(each.point, latest)), None)
        stale_since = self._stale_since(latest, same, decision.asked)
        if same:
            latest = replace(
                latest, label=same.point.label, span=same.point.span, asked=same.point.asked, day=same.point.day
            )
        self.replaces = replaced.slot if replaced else None
        self.to_keep = None if same and latest.cases <= same.point.cases else latest
        earlier = [each for each in standing if each is not replaced and _when(each.point) <= _when(latest)]
        earlier.sort(key=lambda each: _when(each.point))
        points = [each.point for each in earlier[:-RECENT]] + [each.with_sketch for each in earlier[-RECENT:]]
        runs = [each.point for each in self.kept if (each.point.day or date.min) <= settings.today]
        periods = trend_over_periods(decision, settings, self.baseline)
        trend = trend_of_run(latest, periods, self.baseline, points, runs)
        return replace(trend, points=_as_shown(trend), stale_since=stale_since)

    def _has_the_same_answers(self, other: Kept, latest: Point) -> bool:
        """Judged by the rows where they can tell, and otherwise by the file."""
        assert self.input_sha256
        if self.answers_sha256 and other.answers_sha256:
            return self.answers_sha256 == other.answers_sha256
        is_the_same_file = other.input_sha256.partition("+")[0] == self.input_sha256.partition("+")[0]
        return is_the_same_file and not (self.located.settings.date and other.point.span not in (None, latest.span))

    def _stale_since(self, latest: Point, same: Kept | None, rows: Predictions) -> str | None:
        if same:
            is_asked_again = latest.asked == same.point.asked if latest.asked else self._is_rerun(same.point)
            return None if is_asked_again else str(same.point.day)
        # A moving window loses its oldest rows, so they differ even when no new ones come.
        if not (rows.period and latest.span and latest.day):
            return None
        ends_alike = (each.point for each in self.kept if each.point.span and each.point.span.last == latest.span.last)
        first = next((point for point in ends_alike if not (latest.asked and point.asked == latest.asked)), None)
        longest_pause = max(((later - day).days for day, later in pairwise(rows.period.days)), default=1)
        is_overdue = first and first.day and (latest.day - first.day).days >= longest_pause
        return str(first.day) if first and is_overdue else None

    def _is_rerun(self, point: Point) -> bool:
        settings = self.located.settings
        return bool(settings.as_of) and point.day == settings.today


def _is_the_same_period(point: Point, latest: Point) -> bool:
    if latest.span is None:
        return False
    return point.span == latest.span or (
        latest.asked is not None and point.asked == latest.asked and point.overlaps(latest)
    )


def _when(point: Point) -> date:
    return point.latest_day or date.min


def _as_shown(trend: Trend) -> list[Point]:
    points = trend.points[-MOST_POINTS_SHOWN:]
    if (
        not points
        or sum(key.label is not None for key in points[-1].metrics if key.name == "sensitivity") <= FEW_CLASSES
    ):
        return points
    moved = {key for key, change in trend.changes.items() if change.p < WORTH_SHOWING}
    return [
        replace(point, metrics={key: own for key, own in point.metrics.items() if key.label is None or key in moved})
        for point in points
    ]


def _fingerprint(rows: Predictions) -> str | None:
    """Of the answers alone, which stay the same as outcomes arrive. None where they could be alike by chance."""
    if rows.outcomes:
        prints = list(filter(None, map(_fingerprint, rows.outcomes.values())))
        return hashlib.sha256("".join(prints).encode()).hexdigest() if prints else None
    answers = rows.labels
    if rows.scores is not None:
        answers = rows.scores
        if len(np.unique(answers[: TELLING_SCORES**2])) >= TELLING_SCORES:
            answers = np.sort(answers, axis=0)
    elif rows.count is not None or len(answers) - np.bincount(answers + 1).max() < TELLING_LABELS:
        return None
    digest = hashlib.sha256(np.ascontiguousarray(answers, float).data)
    digest.update(b"" if rows.count is None else rows.count.tobytes())
    return digest.hexdigest()
