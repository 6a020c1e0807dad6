"""Samples in, an `Evaluation` for each out. Pure and seeded.

Groups, periods and outcomes are evaluated together, since NumPy takes nearly as long over one small table as over a
thousand.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import TypeVar

import numpy as np

from ..config.choices import Scale
from ..config.settings import AnalysisSettings
from ..predictions import NOT_HELD_OUT, UNANSWERED, UNLABELLED, Cause, Predictions
from ..runtime.cores import map_over_rows
from ..stats import calibration, curves, discrimination, losses, metrics, selection
from ..stats.estimate import Estimate, undefined
from ..stats.metrics import METRICS
from ..stats.ranking import Scored
from .evaluation import FEW_CLASSES, Detail, Estimates, Evaluation
from .sample import Sample
from .tables import Tables, shares
from .tasks import Binary

Item = TypeVar("Item")
PerClass = dict[int, Estimates]
MANY_CLASSES, TOP_PLACES = 10, {"top3_accuracy": 3, "top5_accuracy": 5}
SAME_AREA = 1e-9
# What is worked on at once holds about this many rows, and a class's table takes the memory of this many.
ROWS_AT_ONCE, ROWS_PER_TABLE = 1 << 18, 16


def evaluate(rows: Predictions, settings: AnalysisSettings, threshold: float | None = None) -> Evaluation:
    return evaluated(Sample.of(rows, settings, threshold)).evaluation


def evaluated(sample: Sample, detail: Detail = Detail.WHOLE) -> Sample:
    return next(all_evaluated([sample], detail))


def all_evaluated(samples: Iterable[Sample], detail: Detail) -> Iterator[Sample]:
    """The same samples in the same order, each with its evaluation. They have one kind of task."""
    for _, alike in groupby(samples, lambda sample: sample.rows.independent):
        for together in _in_lots(alike, _load):
            found = _of_outcomes(together, detail) if together[0].rows.outcomes else _of_classes(together, detail)
            for sample, evaluation in zip(together, found):
                sample.evaluation = evaluation
            yield from together


def over_outcomes(sample: Sample, each: dict[str, Evaluation]) -> Evaluation:
    """Each outcome stands where a class would."""
    names, counts = sample.rows.classes, sample.row_counts
    found = dict.fromkeys(("macro_f1", "micro_f1", "exact_match", "hamming_loss"), undefined("no-usable-case"))
    for key, own in sample.outcome_averages.items() if sample.rows.cases else ():
        found[key] = replace(own.estimate, without=tuple(names[place] for place in own.without))
    found |= _completeness([sample], [(counts.used, counts.used + counts.left_out(UNANSWERED))])[0]
    return Evaluation(
        sample.task,
        counts,
        {},
        {name: own.cases[own.task.classes[0]] for name, own in each.items()},
        _in_order(found),
        {name: own.metrics | {"answered": found["answered"]} for name, own in each.items()},
        {},
        each,
    )


def _load(sample: Sample) -> int:
    rows = sample.rows
    return len(rows.truth) * max(len(rows.outcomes), 1) + len(rows.classes) * ROWS_PER_TABLE


def _in_lots(items: Iterable[Item], load_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    lot: list[Item] = []
    load = 0
    for item in items:
        lot.append(item)
        load += load_of(item)
        if load >= ROWS_AT_ONCE:
            yield lot
            lot, load = [], 0
    if lot:
        yield lot


def _of_outcomes(samples: Sequence[Sample], detail: Detail) -> Iterator[Evaluation]:
    """The outcomes get no calibration, which no part shows."""
    outcomes = all_evaluated(
        (
            sample.of_outcome(replace(own, scale=Scale.MARKER))
            for sample in samples
            for own in sample.rows.outcomes.values()
        ),
        detail,
    )
    for sample in samples:
        names = sample.rows.classes
        yield over_outcomes(sample, {name: own.evaluation for name, own in zip(names, islice(outcomes, len(names)))})


def _of_classes(samples: Sequence[Sample], detail: Detail) -> Iterator[Evaluation]:
    tables = Tables(samples, detail)
    classes, overall = tables.per_class(), tables.overall()
    _add_scores(samples, classes, detail)
    for found, benefits in zip(overall, _net_benefits(tables)):
        found |= benefits
    asked, unanswered = tables.asked.sum(axis=1), tables.unanswered.sum(axis=1)
    completeness = _completeness(samples, zip(asked - unanswered, asked))
    for sample, per_class, found, complete in zip(samples, classes, overall, completeness):
        if isinstance(sample.task, Binary):
            found |= _of_two_classes(sample, per_class, detail)
        else:
            found |= _of_several_classes(sample, per_class, found, detail)
        if sample.has_risks and detail.has("brier"):
            found |= _losses(sample)
        if sample.panel:
            found = _over_readers(sample, found, per_class)
        if not sample.rows.cases:
            found = dict.fromkeys(found, undefined("no-usable-case"))
        yield _named(sample, found | complete, per_class)


def _add_scores(samples: Sequence[Sample], classes: list[PerClass], detail: Detail) -> None:
    def estimates(lot: list[tuple[Sample, PerClass, int]]) -> list[Estimates]:
        each, precision = [sample.scored(label) for sample, _, label in lot], samples[0].precision
        found = discrimination.ranking_estimates(each, precision)
        risks = [place for place, (sample, _, _) in enumerate(lot) if sample.has_risks and detail.has("brier")]
        for place, own in zip(risks, calibration.calibration_estimates([each[place] for place in risks], precision)):
            found[place] |= _with_their_cases(own, lot[place][0].rows, each[place])
        return found

    wanted = [
        (sample, per_class, label)
        for sample, per_class in zip(samples, classes)
        for label in (per_class if sample.is_scored else ())
        if label < len(sample.task.classes_in_question)
    ]
    lots = list(_in_lots(wanted, lambda each: len(each[0].rows.truth)))
    for lot, found in zip(lots, map_over_rows(estimates, lots, len(samples[0].rows.truth))):
        for (sample, per_class, label), own in zip(lot, found):
            if not detail.has_class_intervals(sample.task):
                own = {key: estimate.without_interval for key, estimate in own.items()}
            per_class[label] = per_class[label] | own


def _with_their_cases(found: Estimates, rows: Predictions, scored: Scored) -> Estimates:
    """A fit cannot use probabilities of 0 and 1, so it says how many cases it rests on."""
    sides = (scored.ranking.positives, scored.ranking.negatives)
    if all(len(side.between(0, 1).scores) == len(side.scores) for side in sides if side.total):
        return found
    fitted = rows.cases_in((scored.scores > 0) & (scored.scores < 1))
    return found | {key: replace(found[key], rests_on=fitted) for key in calibration.FITTED}


def _net_benefits(tables: Tables) -> list[Estimates]:
    found: list[Estimates] = [{} for _ in tables.samples]
    by_threshold = defaultdict(list)
    for place, sample in enumerate(tables.samples):
        if sample.has_risks and isinstance(sample.task, Binary) and 0 < (sample.threshold or 0) < 1:
            by_threshold[sample.threshold or 0].append(place)
    stated = tables.samples[0].stated_prevalence
    for threshold, places in by_threshold.items():
        wanted = [
            metrics.net_benefit(threshold),
            *([metrics.adjusted_net_benefit(threshold, stated)] if stated else []),
        ]
        for place, own in zip(places, tables.first_tables.take(np.array(places)).estimates(wanted)):
            found[place] = own
    return found


def _of_two_classes(sample: Sample, per_class: PerClass, detail: Detail) -> Estimates:
    positive = per_class[0]
    found = dict(positive)
    if sample.is_scored:
        per_class[1] = per_class[1] | {"auc": positive["auc"]}
    if sample.rows.stakes is not None and sample.rows.cases and detail.has("cost"):
        found["cost"] = sample.costs.total
    if (stated := sample.stated_prevalence) and detail.has("adjusted_ppv"):
        found["adjusted_ppv"] = _after_test(stated, positive["lr_positive"], positive["ppv"])
        found["adjusted_npv"] = _after_test(stated, positive["lr_negative"], positive["npv"]).complement
    return found


def _after_test(prevalence: float, likelihood: Estimate, in_sample: Estimate) -> Estimate:
    """The probability at the stated prevalence is monotone in the likelihood ratio, whose interval carries over."""
    if likelihood.low is None:
        return undefined(in_sample.reason or likelihood.reason or "one-class")
    ratios = [np.inf if each is None else each for each in (likelihood.value, likelihood.low, likelihood.high)]
    value, low, high = curves.after_test(prevalence, np.array(ratios)).tolist()
    return Estimate(value, low, high, likelihood.method)


def _of_several_classes(sample: Sample, per_class: PerClass, of_labels: Estimates, detail: Detail) -> Estimates:
    rows, found = sample.rows, {}
    if "macro_ppv" in of_labels:
        unpredicted = np.setdiff1d(sample.matrix.truth, sample.matrix.predicted)
        found["macro_ppv"] = replace(of_labels["macro_ppv"], without=tuple(rows.classes[own] for own in unpredicted))
    if not sample.is_scored:
        return found
    found |= sample.class_areas.estimates()
    for key, places in TOP_PLACES.items():
        if len(rows.classes) >= MANY_CLASSES and detail.has(key):
            hits = selection.top_k_hits(rows.truth, np.asarray(rows.scores), places)
            found[key] = selection.share_of_hits(hits, sample.full_design)
    # Two classes whose scores mirror each other have one AUC.
    areas = [area for own in per_class.values() if (area := own["auc"].value) is not None]
    if len(rows.classes) == len(areas) == 2 and abs(areas[0] - areas[1]) < SAME_AREA:
        found["auc"] = per_class[0]["auc"]
    return found


def _losses(sample: Sample) -> Estimates:
    rows, ranking = sample.rows, sample.ranking() if isinstance(sample.task, Binary) else None
    assert rows.scores is not None
    return losses.loss_estimates(rows.truth, rows.scores, rows.mass, ranking, sample.precision, sample.design)


def _over_readers(sample: Sample, pooled: Estimates, per_class: PerClass) -> Estimates:
    assert sample.panel
    means = sample.panel.means(pooled, sample.precision)
    if sample.task.positive is not None:
        recall, clearance = sample.task.rates
        per_class[0] = {key: means[key] for key in per_class[0]}
        per_class[1] = per_class[1] | {recall: means[clearance], clearance: means[recall]}
    return means


def _completeness(samples: Sequence[Sample], answered: Iterable[tuple[int, int]]) -> list[Estimates]:
    """The shares of each sample that are answered and labelled."""
    fractions = []
    for sample, of_asked in zip(samples, answered):
        counts = sample.row_counts
        predictions = counts.read - counts.left_out((*NOT_HELD_OUT, Cause.NO_PREDICTION))
        fractions += [of_asked, (predictions - counts.left_out(UNLABELLED), predictions)]
    effects = np.repeat([sample.rows_per_subject for sample in samples], 2)
    hits, trials = np.transpose(fractions).astype(float)
    found = shares(hits, trials, effects, samples[0].precision)
    return [dict(zip(("answered", "labelled"), pair)) for pair in zip(found[::2], found[1::2])]


def _named(sample: Sample, overall: Estimates, per_class: PerClass) -> Evaluation:
    classes, matrix = sample.rows.classes, sample.matrix
    cases, unanswered = sample.cases.tolist(), sample.response.unanswered.tolist()
    unit = int if sample.rows.weight is None else float
    empty_row = dict.fromkeys(classes if len(classes) <= FEW_CLASSES else (), unit(0))
    cells: dict[str, dict[str, float]] = {classes[label]: dict(empty_row) for label in per_class}
    for truth, predicted, mass in zip(matrix.truth.tolist(), matrix.predicted.tolist(), matrix.mass.tolist()):
        cells[classes[truth]][classes[predicted]] = unit(mass)
    return Evaluation(
        sample.task,
        sample.row_counts,
        cells,
        {classes[label]: cases[label] for label in per_class},
        _in_order(overall),
        {classes[label]: own for label, own in per_class.items()},
        {classes[label]: int(unanswered[label]) for label in per_class if unanswered[label]},
    )


def _in_order(estimates: Estimates) -> Estimates:
    return {key: estimates[key] for key in METRICS if key in estimates}
