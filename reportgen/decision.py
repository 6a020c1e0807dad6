"""Which rows make the headline figures, and which label each of them gets."""

from dataclasses import dataclass, field, replace

import numpy as np

from .errors import InputError, listing
from .predictions import INDETERMINATE, Array, Predictions, Stage
from .settings import Settings, ThresholdRule
from .stats.ranking import Ranking
from .stats.thresholds import best_threshold, roundest_between

DEFAULT_CUTS = {"probability": 0.5, "margin": 0.0}


@dataclass(frozen=True)
class Cut:
    """How scores became labels.

    `source` is `labels` (the file's stand), `highest-score`, `default`, `given`, `tuned` (chosen on the headline
    rows), or `training` or `validation` (chosen on those rows). `implied` brackets a cut-off that gives the file's
    labels.
    """

    source: str
    threshold: float | None = None
    rule: ThresholdRule | None = None
    implied: tuple[float, float] | None = None
    optimism: dict[str, float] = field(default_factory=dict)

    @property
    def position(self) -> float | None:
        return roundest_between(*self.implied) if self.implied else self.threshold


@dataclass(frozen=True)
class Decision:
    """`labelled` has every row with a result; `headline` leaves out those that shaped the model."""

    cut: Cut
    labelled: Predictions
    headline: Predictions
    with_indeterminate: Predictions | None
    rankings: dict[int, Ranking]


def decide(rows: Predictions, settings: Settings) -> Decision:
    stages = stages_of(rows)
    present = [Stage.TEST] if stages is None else [Stage(stage) for stage in np.unique(stages)]
    if present[-1] == Stage.TRAINING:
        raise InputError(
            "every row is a training row, and those flatter a model. Pass --split none to use them anyway."
        )
    cut, rankings = _choose_cut(rows, present, settings)
    if cut.source != "labels":
        labels = _labels(rows, cut)
        if rows.predicted is not None:
            labels[rows.predicted == INDETERMINATE] = INDETERMINATE
        rows = replace(rows, predicted=labels)
    latest = _only(rows, present[-1])
    headline = _determinate(latest)
    if not headline.cases:
        raise InputError("every result is indeterminate, so there is nothing to evaluate.")
    if cut.source == "labels":
        cut = replace(cut, implied=_implied_cut(headline))
    labelled = headline if stages is None else _determinate(rows)
    return Decision(cut, labelled, headline, None if headline is latest else latest, rankings)


def stages_of(rows: Predictions) -> Array | None:
    """Beside known names, one of its own, such as a hospital's, is taken to be held out."""
    if rows.split is None:
        return None
    stages = [Stage.named(name) for name in rows.split.names]
    if all(stage is None for stage in stages):
        raise InputError(
            f"the splits {listing(rows.split.names)} do not say which rows trained the model. "
            "Call them train, validation and test, or use --by to report them as subgroups."
        )
    return np.array([Stage.TEST if stage is None else stage for stage in stages], np.int8)[rows.split.codes]


def _only(rows: Predictions, kept: Stage) -> Predictions:
    for stage in Stage:
        if rows.split is not None and stage != kept:
            rows = rows.without(np.equal(stages_of(rows), stage), stage.name.lower())  # type: ignore[arg-type]
    return rows


def _determinate(rows: Predictions) -> Predictions:
    return rows if rows.predicted is None else rows.without(rows.predicted == INDETERMINATE, "indeterminate")


def _choose_cut(rows: Predictions, stages: list[Stage], settings: Settings) -> tuple[Cut, dict[int, Ranking]]:
    rule = settings.rule
    if rule and (rows.scores is None or rows.positive is None):
        lacking = (
            "a score column; name it with --score" if rows.scores is None else "two classes, one of them --positive"
        )
        raise InputError(f"--threshold needs {lacking}.")
    if rule is None and rows.predicted is not None:
        return Cut("labels"), {}
    if rows.positive is None:
        return Cut("highest-score"), {}
    if rule and rule.name == "fixed":
        if rows.scale == "probability" and not 0 <= rule.value <= 1 and np.ptp(rows.scores) not in (0, 1):  # type: ignore[arg-type]
            raise InputError(
                f"--threshold {rule.value:g} is outside 0 to 1, where the scores lie. For a percentage, add %."
            )
        return Cut("given", rule.value), {}
    if rule is None and rows.scale in DEFAULT_CUTS:
        return Cut("default", DEFAULT_CUTS[rows.scale]), {}
    if settings.agreement:
        raise InputError("--agreement needs predicted labels or a numeric --threshold.")
    return _tune(rows, stages, rule or ThresholdRule("youden"))


def _tune(rows: Predictions, stages: list[Stage], rule: ThresholdRule) -> tuple[Cut, dict[int, Ranking]]:
    """On the latest rows before the headline ones, if there are any."""
    source, stage = (stages[-2].name.lower(), stages[-2]) if len(stages) > 1 else ("tuned", stages[0])
    chosen_on = _determinate(_only(rows, stage))
    assert chosen_on.scores is not None
    ranking = Ranking.of(chosen_on.scores, chosen_on.truth == 0, chosen_on.mass)
    if ranking.missing_class:
        raise InputError(
            "a threshold cannot be chosen on rows that lack one of the classes. Give --threshold a number."
        )
    return Cut(source, best_threshold(ranking, rule), rule), {0: ranking} if source == "tuned" else {}


def _labels(rows: Predictions, cut: Cut) -> Array:
    assert rows.scores is not None
    return rows.scores.argmax(axis=1) if cut.threshold is None else (rows.scores < cut.threshold).view(np.int8)


def _implied_cut(rows: Predictions) -> tuple[float, float] | None:
    if rows.scores is None or rows.positive is None:
        return None
    called = rows.labels == 0
    above, at_most = rows.scores.max(where=~called, initial=-np.inf), rows.scores.min(where=called, initial=np.inf)
    return (float(above), float(at_most)) if -np.inf < above < at_most < np.inf else None
