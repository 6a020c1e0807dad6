"""One run or period as aggregates alone: all that a trend and a history know of it."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum

from ..config.days import Span
from ..config.settings import AnalysisSettings
from ..predictions import NOT_HELD_OUT, UNLABELLED, Cause, Predictions
from ..stats.curves import Sketch
from ..stats.estimate import Estimate
from ..stats.metrics import MetricKey
from .decision import Cut, as_answered
from .evaluation import FEW_CLASSES, POPULATION, Detail, Evaluation
from .evaluator import evaluated
from .sample import Sample
from .sweeps import sketch_of

COMPLETENESS = ("answered", "labelled")
# Up to this many classes have their recall followed over time. Only a few have their shares followed too.
MOST_CLASSES = 1000


class Alarm(StrEnum):
    """The findings about change. Each is spelt as its id."""

    DROP = "performance-drop"
    SHIFT = "population-shift"
    VOLUME = "volume-change"
    CUT_OFF = "cut-off-changed"
    STALE = "stale-input"


@dataclass(frozen=True)
class Point:
    """`cases` have a truth and an answer, of `volume` predictions. `raised` is None where that is not known.

    `span` is the data's period, and `asked` the one that the run asked for. `day` is when it ran, or was run for.
    """

    label: str
    cases: int
    metrics: dict[MetricKey, Estimate]
    positive: str | None
    cut: tuple[float, float] | None = None
    sketch: Sketch | None = None
    volume: int | None = None
    span: Span | None = None
    asked: Span | None = None
    day: date | None = None
    raised: frozenset[str] | None = None

    @classmethod
    def of(cls, label: str, evaluation: Evaluation, cut: Cut, sketch: Sketch | None) -> "Point":
        rows = evaluation.rows
        span = cut.implied if cut.threshold is None else (cut.threshold, cut.threshold)
        volume = rows.read - rows.left_out((*NOT_HELD_OUT, Cause.NO_PREDICTION))
        return cls(label, rows.used, _followed(evaluation), evaluation.task.positive, span, sketch, volume)

    def with_every_answer(self, rows: Predictions, settings: AnalysisSettings) -> "Point":
        """The scores and the positive rate need no truth, so they are those of the unlabelled rows too."""
        if rows.outcomes or not rows.lacking(*UNLABELLED).any():
            return self
        answers = evaluated(Sample.of(as_answered(rows), settings), Detail.PERIOD)
        rates = {key: own for key, own in _followed(answers.evaluation).items() if key.name == "positive_rate"}
        return replace(self, metrics=self.metrics | rates, sketch=sketch_of(answers))

    @property
    def has_a_set_threshold(self) -> bool:
        """And not one that the file's labels imply."""
        return self.cut is not None and self.cut[0] == self.cut[1]

    @property
    def latest_day(self) -> date | None:
        return self.span.last if self.span else self.day

    def has_raised(self, alarm: Alarm) -> bool:
        return alarm in (self.raised or ())

    def overlaps(self, other: "Point") -> bool:
        return bool(
            self.span and other.span and self.span.first <= other.span.last and other.span.first <= self.span.last
        )

    def value(self, key: str) -> float | None:
        estimate = self.metrics.get(MetricKey.of(key))
        return estimate.value if estimate else None


@dataclass(frozen=True)
class Baseline:
    """A stored report to judge change against. A dossier's sample may be enriched, so it is no guide to the mix."""

    point: Point
    classes: tuple[str, ...]
    is_dossier: bool


def _followed(evaluation: Evaluation) -> dict[MetricKey, Estimate]:
    task, overall = evaluation.task, evaluation.metrics
    found = {MetricKey(key): overall[key] for key in (*task.tracked, *POPULATION, *COMPLETENESS) if key in overall}
    classes = len(evaluation.present)
    if task.positive is None and classes <= MOST_CLASSES:
        keys = (task.recall, *POPULATION) if classes <= FEW_CLASSES else (task.recall,)
        for name in evaluation.per_class if classes <= FEW_CLASSES else evaluation.present:
            own = evaluation.per_class[name]
            found |= {MetricKey(key, name): own[key] for key in keys if key in own}
    return {key: estimate for key, estimate in found.items() if estimate.value is not None}
