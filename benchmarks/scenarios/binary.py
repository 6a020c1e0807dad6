"""Two classes: labels, scores, curves, repeated subjects, weights, and differences between two models."""

from dataclasses import replace

import numpy as np

from reportgen.analysis.contrasts import contrasts
from reportgen.analysis.evaluator import evaluated
from reportgen.analysis.measures import rival_of
from reportgen.analysis.sample import Sample
from reportgen.analysis.sweeps import binary_curves
from reportgen.config.choices import Scale
from reportgen.config.settings import Settings
from reportgen.stats import calibration, curves, discrimination, losses, metrics
from reportgen.stats.counts import Counts
from reportgen.stats.ranking import Ranking, Scored
from reportgen.stats.risk_groups import grouped_curves
from reportgen.stats.two_by_two import TwoByTwo

from ..populations import SPREADS, Binormal
from .scenario import PRECISION, Check, bounds, correlated, log_uniform, one_of, scenario, uniform, wald, whole

TWO_BY_TWO = [
    *metrics.CLASS_METRICS,
    *(each.for_two_classes() for each in metrics.TABLE_METRICS),
    metrics.net_benefit(0.2),
]
# Few enough for each table to get as many Dirichlet draws as it does in a report.
TABLES_AT_ONCE = 100
# These say how complete a file is, and simulated files are complete.
ALWAYS_ONE = ("answered", "labelled")
# Standard deviations from the 5th centile to the 95th.
CENTILES_APART = 3.29
SETTINGS = Settings()


@scenario(
    60,
    positives=whole(10, 5000),
    prevalence=log_uniform(0.001, 0.5),
    miss_rate=log_uniform(0.02, 0.8),
    alarm_rate=log_uniform(0.01, 0.4),
)
def labels(random, samples, positives, prevalence, miss_rate, alarm_rate):
    rates = np.array([1 - miss_rate, miss_rate, alarm_rate, 1 - alarm_rate])
    shares = rates * np.repeat([prevalence, 1 - prevalence], 2)
    drawn = random.multinomial(round(positives / prevalence), shares, samples).astype(float)
    for start in range(0, samples, TABLES_AT_ONCE):
        counts = Counts(*drawn[start : start + TABLES_AT_ONCE].T)
        tables = TwoByTwo(counts, PRECISION)
        for metric in TWO_BY_TWO:
            truth = float(metric.formula(Counts(*shares[:, None]))[0])
            for estimate, textbook in zip(tables.estimate(metric), _textbook_of_tables(metric, counts)):
                yield Check(metric.key, truth, bounds(estimate), textbook)


def _textbook_of_tables(metric, c):
    """Wald's interval for a proportion, and the log method for a ratio."""
    value = metric.formula(c)
    with np.errstate(all="ignore"):
        if metric.fraction:
            return np.transpose(wald(value, value * (1 - value) / metric.fraction(c)[1]))
        if metric.limits != metrics.RATIO:
            return [None] * len(value)
        margins = 1 / c.positives + 1 / c.negatives
        variances = {
            "lr_positive": 1 / c.tp + 1 / c.fp - margins,
            "lr_negative": 1 / c.fn + 1 / c.tn - margins,
            "diagnostic_odds_ratio": (1 / c.cells).sum(axis=0),
        }
        return np.exp(wald(np.log(value), variances[metric.key])).T


@scenario(
    40,
    positives=whole(10, 2000),
    prevalence=log_uniform(0.001, 0.5),
    auc=uniform(0.65, 0.99),
    shape=one_of(*SPREADS),
)
def scores(random, samples, positives, prevalence, auc, shape):
    population = Binormal(auc, prevalence, shape)
    for rows, ranking in _ranked_samples(random, samples, population, positives):
        given = [Scored(ranking, rows.scores, rows.truth == 0)], PRECISION
        found = discrimination.ranking_estimates(*given)[0] | calibration.calibration_estimates(*given)[0]
        found |= losses.loss_estimates(rows.truth, rows.scores, rows.mass, ranking, PRECISION, None)
        textbook = _textbook_of_scores(rows, ranking.positives.total, found)
        for key, estimate in found.items():
            yield Check(key, population.truth[key], bounds(estimate), textbook.get(key))


def _ranked_samples(random, samples, population, positives):
    for _ in range(samples):
        rows = population.sample(positives, random)
        ranking = Ranking.of(rows.scores, rows.truth == 0, rows.mass)
        if not ranking.missing_class:
            yield rows, ranking


def _textbook_of_scores(rows, events, found):
    precision, ratio = found["average_precision"].value, found["observed_expected"].value
    textbook = {
        "auc": wald(found["auc"].value, found["auc"].se ** 2),
        "average_precision": wald(precision, precision * (1 - precision) / events),
        "observed_expected": np.exp(wald(np.log(ratio), (1 - events / rows.cases) / events)),
    }
    for key in losses.PENALTIES:
        deviations = losses.row_penalties(key, rows.truth, rows.scores) - found[key].value
        textbook[key] = wald(found[key].value, np.average(deviations**2, weights=rows.count) / rows.cases)
    return textbook


@scenario(
    30,
    positives=whole(10, 1000),
    prevalence=log_uniform(0.02, 0.5),
    auc=uniform(0.65, 0.97),
    shape=one_of("equal", *SPREADS),
    offset=uniform(-0.8, 0.8),
)
def bands(random, samples, positives, prevalence, auc, shape, offset):
    """The ROC and decision bands are read `offset` standard deviations from the usual threshold."""
    population = Binormal(auc, prevalence, shape)
    everyone = Ranking.of(population.whole.scores, population.whole.truth == 0, population.whole.mass)
    threshold = population.risk(population.cut + offset)
    risk = float(np.clip(round(threshold, 2), 0.01, curves.MOST_REACH))
    at_threshold, at_risk = everyone.counts_at(np.array(threshold)), everyone.counts_at(np.array(risk))
    fpr, sensitivity = metrics.fpr.formula(at_threshold), metrics.sensitivity.formula(at_threshold)
    benefit = metrics.net_benefit(risk).formula(at_risk)
    for rows, ranking in _ranked_samples(random, samples, population, positives):
        yield Check("roc_band", sensitivity, _roc_band_at(curves.roc(ranking, (1, 1), PRECISION.z), fpr))
        decisions = {
            "decision_band": curves.decision(ranking, 1, PRECISION.z, risk),
            "adjusted_decision_band": curves.decision_at(ranking, prevalence, (1, 1), PRECISION.z, risk),
        }
        for key, curve in decisions.items():
            yield Check(key, benefit, [np.interp(risk, curve["threshold"], curve[side]) for side in ("low", "high")])
        if shape == "equal":
            drawn = grouped_curves(Scored(ranking, rows.scores, rows.truth == 0), PRECISION)
            drawn["calibration"] = calibration.smooth_curve(ranking, 1, PRECISION.z)
            yield from _of_calibration(random, drawn)


def _roc_band_at(roc, fpr):
    """Between the edges, as the figure draws them."""
    low = np.interp(fpr, np.append(0, roc["fpr_high"]), np.append(0, roc["tpr_low"]))
    return low, np.interp(fpr, np.append(roc["fpr_low"], 1), np.append(roc["tpr_high"], 1))


def _of_calibration(random, drawn):
    """The spline and the groups, each at a random place. The risks are calibrated, so they are the true values."""
    for key, name in (("calibration_band", "calibration"), ("calibration_groups", "calibration_groups")):
        if curve := drawn.get(name):
            place = random.integers(len(curve["predicted"]))
            yield Check(key, curve["predicted"][place], (curve["low"][place], curve["high"][place]))


@scenario(
    12,
    positives=whole(10, 300),
    prevalence=uniform(0.15, 0.5),
    auc=uniform(0.7, 0.96),
    rows_each=whole(2, 6),
    sizes=one_of("equal", "geometric"),
    likeness=uniform(0.2, 0.9),
)
def subjects(random, samples, positives, prevalence, auc, rows_each, sizes, likeness):
    """`positives` counts subjects. A subject has one outcome, and `likeness` is the correlation of its scores."""
    population, count = Binormal(auc, prevalence), round(positives / prevalence)
    for _ in range(samples):
        repeats = rows_each if sizes == "equal" else random.geometric(1 / rows_each, count)
        subject = np.repeat(np.arange(count), repeats)
        noise = correlated(random.normal(size=count)[subject], random.normal(size=len(subject)), likeness)
        truth = population.draw_truth(count, random)[subject]
        yield from _of_report(random, population.rows_from_noise(truth, noise, subject=subject), population)


@scenario(
    21,
    positives=whole(10, 300),
    prevalence=uniform(0.15, 0.5),
    auc=uniform(0.7, 0.96),
    scheme=one_of("case-control", "uneven", "two-phase"),
    contrast=uniform(2, 12),
)
def weights(random, samples, positives, prevalence, auc, scheme, contrast):
    """`positives` and `prevalence` are those of the sample. The heavy rows weigh `contrast` times the light ones.

    A case-control study samples the negatives, and a two-phase study those whom the test calls negative. Uneven
    weights are lognormal and unrelated to the case; `contrast` is then their 95th centile over their 5th.
    """
    odds = prevalence / (1 - prevalence) / (contrast if scheme == "case-control" else 1)
    population = Binormal(auc, odds / (1 + odds))
    cases = positives / population.prevalence
    if scheme == "two-phase":
        # Enough for the smaller of the two sampled classes.
        rates = np.array([population.truth["sensitivity"], population.truth["fpr"]])
        cases = positives / np.min([prevalence, 1 - prevalence] * (rates + (1 - rates) / contrast))
    for _ in range(samples):
        truth = population.draw_truth(round(cases), random)
        rows = population.rows_from_noise(truth, random.normal(size=len(truth)))
        if scheme == "uneven":
            rows = replace(rows, weight=contrast ** (random.normal(size=len(truth)) / CENTILES_APART))
        else:
            weight = np.where((truth if scheme == "case-control" else rows.labels) == 0, 1.0, contrast)
            rows = replace(rows, weight=weight).take(random.random(len(truth)) < 1 / weight)
        yield from _of_report(random, rows, population)


def _of_report(random, rows, population):
    """The textbook way with a proportion is Wald's interval on the rows, as if they were independent."""
    if len(np.unique(rows.truth)) < 2:
        return
    sample = evaluated(Sample.of(rows, SETTINGS, population.threshold))
    for key, estimate in sample.evaluation.metrics.items():
        if key in ALWAYS_ONE:
            continue
        textbook = None
        if estimate.denominator and rows.weight is None:
            textbook = wald(estimate.value, estimate.value * (1 - estimate.value) / estimate.denominator)
        yield Check(key, population.truth[key], bounds(estimate), textbook)
    drawn = binary_curves(sample, SETTINGS.min_group)
    yield Check("roc_band", population.truth["sensitivity"], _roc_band_at(drawn["roc"], population.truth["fpr"]))
    yield from _of_calibration(random, drawn)


@scenario(
    12,
    positives=whole(10, 300),
    prevalence=uniform(0.1, 0.5),
    auc=uniform(0.7, 0.96),
    gain=uniform(0, 0.6),
    paired=one_of(True, True, True, False),
    likeness=uniform(0.2, 0.95),
)
def differences(random, samples, positives, prevalence, auc, gain, paired, likeness):
    """The second model closes `gain` of the way to an AUC of 1. If paired, the scores correlate by `likeness`."""
    models = Binormal(auc, prevalence), Binormal(auc + gain * (1 - auc), prevalence)
    cases = round(positives / prevalence)
    for _ in range(samples):
        rivals = []
        for model in models:
            if not (paired and rivals):
                truth, shared = model.draw_truth(cases, random), random.normal(size=cases)
            rows = model.rows_from_noise(truth, correlated(shared, random.normal(size=cases), likeness))
            rivals.append(rival_of("", replace(rows, scale=Scale.MARKER), SETTINGS, None))
        if any(0 in rival.evaluation.cases.values() for rival in rivals):
            continue
        for key, found in contrasts([tuple(rivals)], paired, PRECISION.confidence)[0].differences.items():
            first, second = (rival.influence(key) for rival in rivals)
            variance = np.sum((second - first) ** 2) if paired else np.sum(first**2) + np.sum(second**2)
            yield Check(key, models[1].truth[key] - models[0].truth[key], bounds(found), wald(found.value, variance))


SCENARIOS = (labels, scores, bands, subjects, weights, differences)
