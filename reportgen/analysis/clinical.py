"""What a clinical study asks beyond accuracy: its readers, its centres, its result bands and who took part."""

from dataclasses import dataclass, field, replace

import numpy as np

from ..config.choices import Direction
from ..config.settings import AnalysisSettings
from ..errors import InputError
from ..notes import Private
from ..predictions import Predictions, Unnamed
from ..stats import pooling
from ..stats.curves import Curve
from ..stats.estimate import Estimate
from ..stats.multireader import mean_roc
from ..stats.pooling import Pooled
from ..stats.symmetry import Lean
from .decision import Decision
from .evaluation import Evaluation
from .evaluator import evaluate
from .masking import rows_by_group
from .participants import Participants, participants_of
from .parts import Parts
from .sample import Sample


@dataclass(frozen=True)
class ReaderStudy:
    """`least` and `most` are the cases that one reader read. Only a crossed design has `curves`; None is the mean."""

    is_crossed: bool
    readers: int
    cases: int
    least: int
    most: int
    evaluations: dict[str, Evaluation]
    curves: dict[str | None, Curve]


@dataclass(frozen=True)
class Zone:
    """Its edges are in the file's units, and None at an end. `after` is the probability of the positive class."""

    low: float | None
    high: float | None
    cases: dict[str, int]
    share: Estimate
    likelihood_ratio: Estimate
    after: Estimate
    adjusted_after: Estimate | None


@dataclass(frozen=True, kw_only=True)
class Clinical:
    reader_study: ReaderStudy | None = None
    centre: str | None = None
    pooled: dict[str, Pooled] = field(default_factory=dict)
    zones: list[Zone] = field(default_factory=list)
    participants: Participants | None = None
    lean: Lean | None = None


def clinical_parts(decision: Decision, sample: Sample, parts: Parts, settings: AnalysisSettings) -> Clinical:
    rows = decision.headline
    return Clinical(
        reader_study=_reader_study(decision, sample, settings),
        centre=rows.centre,
        pooled=_pooled(decision, sample, parts, rows.centre) if rows.centre and rows.positive else {},
        zones=_zones(rows, settings) if settings.zones else [],
        participants=participants_of(rows, list(rows.described), settings.min_group) if rows.described else None,
        lean=_lean(sample) if decision.task.can_lean else None,
    )


def _reader_study(decision: Decision, sample: Sample, settings: AnalysisSettings) -> ReaderStudy | None:
    rows, panel = decision.headline, sample.panel
    if rows.reader is None or not (members := dict(rows.reader.members())):
        return None
    cases = len(np.unique(rows.reader.cases))
    # A column that only says who labelled each case makes no reader study.
    if len(members) < 2 or not (panel or rows.reader.named or cases < len(rows.truth)):
        return None
    if panel:
        _refuse_lone_subjects(sample.evaluation)
    evaluations = {}
    curves: dict[str | None, Curve] = {}
    if panel or rows.reader.named:
        assert decision.asked.reader
        for name, own in rows_by_group(decision.asked, decision.asked.reader).items():
            is_one_each = own.subject is None or len(np.unique(own.subject)) == len(own.truth)
            evaluations[name] = evaluate(
                replace(own, subject=None) if is_one_each else own, settings, decision.cut.threshold
            )
    if panel and rows.scores is not None and sample.evaluation.value("auc") is not None:
        scores = rows.scores[panel.places]
        curves = {name: mean_roc(own[None], panel.is_positive) for name, own in zip(members, scores)}
        curves[None] = mean_roc(scores, panel.is_positive)
    read = [len(own) for own in members.values()]
    return ReaderStudy(panel is not None, len(members), cases, min(read), max(read), evaluations, curves)


def _refuse_lone_subjects(evaluation: Evaluation) -> None:
    """The jackknife cannot leave out a class's only subject."""
    task = evaluation.task
    for label in evaluation.present:
        if None in (evaluation.per_class[label][task.recall].value, evaluation.value(task.overall)):
            raise InputError("readers-need-two-cases", label=Private(label))


def _pooled(decision: Decision, sample: Sample, parts: Parts, column: str) -> dict[str, Pooled]:
    centres = {
        name: own for name, own in parts.subgroups[column].items() if not isinstance(name, Unnamed) and own.rows.used
    }
    if len(centres) < pooling.FEWEST_CENTRES:
        return {}
    precision, known = sample.precision, sample.evaluation.metrics

    def each(key: str) -> list[Estimate]:
        return [own.metrics[key] for own in centres.values()]

    found = {}
    if "auc" in known:
        positives, negatives = np.transpose([list(own.cases.values()) for own in centres.values()])
        found["auc"] = pooling.pooled_auc(each("auc"), positives, negatives, precision)
    if "observed_expected" in known:
        members = rows_by_group(decision.asked, parts.masks[column].shown)
        totals = [_observed_and_expected(members[name].usable, own) for name, own in centres.items()]
        observed, expected, cases = np.transpose(totals)
        found["observed_expected"] = pooling.pooled_observed_expected(observed, expected, cases, precision)
        found["calibration_slope"] = pooling.pooled_slope(each("calibration_slope"), precision)
    found |= {key: pooling.pooled_proportion(each(key), precision) for key in decision.task.rates}
    return {key: pooled for key, pooled in found.items() if pooled}


def _observed_and_expected(rows: Predictions, evaluation: Evaluation) -> tuple[float, float, float]:
    """With the cases, all as the independent ones that they are worth."""
    observed, cases = evaluation.metrics["prevalence"].effective
    assert rows.scores is not None
    return observed, float(np.average(rows.scores, weights=rows.mass)) * cases, cases


def _zones(rows: Predictions, settings: AnalysisSettings) -> list[Zone]:
    """A band includes the edge on its negative side, as a cut-off does."""
    if rows.scores is None or rows.positive is None:
        raise InputError("zones-need-a-score")
    ruler, edges = rows.ruler, settings.zone_edges
    if edges[0] < ruler.floor or edges[-1] > ruler.ceiling:
        raise InputError("zones-past-limit")
    bands = np.searchsorted(
        edges, ruler.turned(rows.scores), "right" if ruler.direction is Direction.HIGHER else "left"
    )
    zones = []
    for band, (low, high) in enumerate(zip([None, *edges], [*edges, None])):
        own = evaluate(
            replace(rows, predicted=(bands != band).view(np.int8), scores=None, reader=None), settings
        ).metrics
        cases = {
            label: rows.cases_in((bands == band) & (rows.truth == place)) for place, label in enumerate(rows.classes)
        }
        zones.append(
            Zone(low, high, cases, own["positive_rate"], own["lr_positive"], own["ppv"], own.get("adjusted_ppv"))
        )
    return zones


def _lean(sample: Sample) -> Lean:
    """In independent cases. A subject whose rows all err one way counts for less than as many subjects."""
    rows, effect = sample.rows, 1.0
    if sample.design:
        direction = np.sign(rows.labels - rows.truth.astype(int)) / sample.matrix.totals[0]
        effect = sample.design.effect(direction - np.average(direction, weights=rows.mass))
    return Lean.of(sample.matrix.whole[0] / max(effect, 1e-9))
