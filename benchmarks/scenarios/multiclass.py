"""Three classes or more: labels, scores, and whole reports on two models."""

import numpy as np

from reportgen.analysis.contrasts import contrasts
from reportgen.analysis.measures import rival_of
from reportgen.analysis.sample import Sample
from reportgen.stats import averages, losses, metrics
from reportgen.stats.matrices import Matrices

from ..populations import class_sizes, confusion_shares, scored_classes, values_of
from .binary import ALWAYS_ONE, SETTINGS
from .scenario import PRECISION, Check, bounds, log_uniform, one_of, scenario, uniform, wald, whole

# The rows of the sample that stands for a population.
POPULATION_ROWS = 600_000
# Weighted kappa is for grades, of which there are few.
MOST_GRADES = 10


def _no_effect(owner, influence):
    return 1.0


@scenario(24, positives=whole(10, 500), count=whole(3, 100), tail=one_of(False, True), errors=log_uniform(0.02, 0.5))
def classes(random, samples, positives, count, tail, errors):
    sizes = class_sizes(count, positives, tail)
    shares, cases = confusion_shares(sizes, 1 - errors, random), round(sizes.sum())
    truth = _of_matrix(shares * cases, cases)
    for _ in range(samples):
        for key, estimate in _of_matrix(random.multinomial(cases, shares.ravel()).reshape(shares.shape), cases).items():
            yield Check(key, truth[key].value, bounds(estimate))


def _of_matrix(matrix, cases):
    truth, predicted = np.nonzero(matrix)
    matrices = Matrices.of_rows(truth, predicted, len(matrix), matrix[truth, predicted])
    given = (matrices, np.array([cases]), PRECISION, _no_effect)
    found = {
        each.key: averages.table_estimates(each, *given)[0] for each in (*metrics.TABLE_METRICS, *metrics.AVERAGES)
    }
    if len(matrix) <= MOST_GRADES:
        found["weighted_kappa"] = averages.weighted_kappas(*given)[0]
        found["linear_kappa"] = averages.weighted_kappas(*given, power=1)[0]
    return found


@scenario(16, positives=whole(10, 200), count=whole(3, 10), tail=one_of(False, True), gap=uniform(0.8, 3.3))
def class_scores(random, samples, positives, count, tail, gap):
    """`gap` is the lead of the true class's evidence, in standard deviations. The pair is the first and last class."""
    sizes = class_sizes(count, positives, tail)
    everyone = np.repeat(np.arange(count), POPULATION_ROWS // count)
    truth = _of_class_scores(scored_classes(everyone, sizes, gap, random, count=np.round(sizes * 100)[everyone]))
    for _ in range(samples):
        rows = scored_classes(random.choice(count, round(sizes.sum()), p=sizes / sizes.sum()), sizes, gap, random)
        for key, estimate in _of_class_scores(rows).items():
            textbook = None if estimate.se is None else wald(estimate.value, estimate.se**2)
            yield Check(key, truth[key].value, bounds(estimate), textbook)


def _of_class_scores(rows):
    areas = Sample.of(rows, SETTINGS).class_areas
    found = areas.estimates() | losses.loss_estimates(rows.truth, rows.scores, rows.mass, None, PRECISION, None)
    last = len(rows.classes) - 1
    if areas.totals[0] and areas.totals[last]:
        found["pairwise_auc"] = areas.pair(0, last)
    return found


@scenario(3, positives=whole(10, 60), count=whole(3, 4), rows_each=one_of(1, 2, 3), gap=uniform(1, 2.2))
def class_models(random, samples, positives, count, rows_each, gap):
    """Two models, the second with a third more `gap`, and their differences. A subject's rows share their class."""
    sizes, gaps = class_sizes(count, positives, tail=False), (gap, gap * 4 / 3)
    everyone = np.repeat(np.arange(count), POPULATION_ROWS // count)
    before, after = (values_of(scored_classes(everyone, sizes, own, random)) for own in gaps)
    subject = np.repeat(np.arange(count * positives), rows_each)
    for _ in range(samples):
        truth = random.integers(0, count, count * positives)[subject]
        models = [scored_classes(truth, sizes, own, random, subject=subject if rows_each > 1 else None) for own in gaps]
        first, second = (rival_of("", rows, SETTINGS, None) for rows in models)
        for key, estimate in first.evaluation.metrics.items():
            if key not in ALWAYS_ONE:
                yield Check(key, before[key], bounds(estimate))
        if all(first.evaluation.cases.values()):
            # The classes are alike, so every pair has the same true AUC.
            pair = first.sample.class_areas.pair(0, 1)
            yield Check("pairwise_auc", before["hand_till_auc"], bounds(pair))
        for key, found in contrasts([(first, second)], True, PRECISION.confidence)[0].differences.items():
            yield Check(f"{key} difference", after[key] - before[key], bounds(found))


SCENARIOS = (classes, class_scores, class_models)
