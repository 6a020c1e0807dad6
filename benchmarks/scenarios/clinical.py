"""Readers, centres, and the ratio of two tests' rates."""

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from reportgen.stats import calibration, discrimination, pooling, relative
from reportgen.stats.estimate import Estimate
from reportgen.stats.multireader import Readings, difference_over_readers, mean_over_readers
from reportgen.stats.ranking import Ranking, Scored

from .scenario import PRECISION, Check, bounds, correlated, one_of, scenario, uniform, whole

# A rating's variance comes from the case, the case in that arm, the case for that reader, and chance.
RATING_VARIANCES = (0.3, 0.3, 0.2, 0.2)
# The share of each of those that the cases of one subject have in common.
SUBJECT_LIKENESS = 0.5
# How much further apart the classes are in the second arm, in standard deviations of a rating.
ARM_GAIN = 0.3
PREVALENCE = 0.2


@scenario(
    40,
    positives=whole(10, 200),
    panel=whole(3, 12),
    auc=uniform(0.7, 0.95),
    spread=uniform(0.1, 0.4),
    cases_each=one_of(1, 1, 1, 3),
)
def readers(random, samples, positives, panel, auc, spread, cases_each):
    """Two arms in a model after Roe and Metz (1997). `positives` counts the subjects of each class.

    `spread` is the standard deviation of a reader's skill, half of whose variance is particular to the arm.
    """
    subject = np.repeat(np.arange(2 * positives), cases_each)
    is_positive = subject < positives
    gaps = ndtri(auc) * np.sqrt(2 + spread**2) + np.array([0, ARM_GAIN])
    cut = gaps[0] / 2
    truths = {
        "auc": ndtr(gaps / np.sqrt(2 + spread**2)),
        "sensitivity": ndtr((gaps - cut) / np.hypot(1, spread)),
        "specificity": np.full(2, ndtr(cut / np.hypot(1, spread))),
    }

    def noise(shape):
        shared, own = random.normal(size=(*shape, 2 * positives)), random.normal(size=(*shape, len(subject)))
        return correlated(shared[..., subject], own, SUBJECT_LIKENESS)

    for _ in range(samples):
        shapes = ((1, 1), (2, 1), (1, panel), (2, panel))
        scores = sum(np.sqrt(variance) * noise(shape) for variance, shape in zip(RATING_VARIANCES, shapes))
        skill = spread * (random.normal(size=(panel, 1)) + random.normal(size=(2, panel, 1))) / np.sqrt(2)
        scores += (gaps[:, None, None] + skill) * is_positive
        # Readers differ in how readily they call a negative case positive, as they do in skill.
        called = scores + spread * random.normal(size=(panel, 1)) * ~is_positive > cut
        arms = {
            "auc": [Readings.of_auc(arm, is_positive, subject) for arm in scores],
            "sensitivity": [Readings.of_sensitivity(arm, is_positive, subject) for arm in called],
            "specificity": [Readings.of_specificity(arm, is_positive, subject) for arm in called],
        }
        for key, (first, second) in arms.items():
            yield Check(key, truths[key][0], bounds(mean_over_readers(first, PRECISION)))
            difference, _ = difference_over_readers(first, second, PRECISION)
            yield Check(f"{key} difference", truths[key][1] - truths[key][0], bounds(difference))


@scenario(20, positives=whole(10, 200), count=whole(3, 15), spread=uniform(0, 1.5))
def centres(random, samples, positives, count, spread):
    """`positives` is expected in the smallest centre, and three times as many in the largest.

    Each metric varies normally between centres on the scale where it is pooled, by `spread` times its usual amount.
    The prediction interval has to hold the true value of one more centre.
    """
    sizes = np.round(np.linspace(1, 3, count) * positives / PREVALENCE).astype(int)
    # Each metric's pooling, its mean and standard deviation on that scale, and the way back.
    designs = {
        "auc": (_pooled_auc, logit(0.8), 0.3, expit),
        "sensitivity": (_pooled_sensitivity, logit(0.85), 0.4, expit),
        "observed_expected": (_pooled_observed_expected, 0.0, 0.2, np.exp),
        "calibration_slope": (_pooled_slope, 0.9, 0.15, np.asarray),
    }
    for _ in range(samples):
        for key, (pooled_from, mean, usual, back) in designs.items():
            new, *own = back(random.normal(mean, spread * usual, count + 1))
            if pooled := pooled_from(random, sizes, np.array(own)):
                yield Check(key, back(mean), (pooled.low, pooled.high))
                yield Check(f"{key} prediction", new, (pooled.prediction_low, pooled.prediction_high))


def _pooled_auc(random, sizes, aucs):
    positives, estimates = np.maximum(random.binomial(sizes, PREVALENCE), 1), []
    for size, events, auc in zip(sizes, positives, aucs):
        is_positive = np.arange(size) < events
        scores = random.normal(size=size) + np.sqrt(2) * ndtri(auc) * is_positive
        area = discrimination.Area.of(Ranking.of(scores, is_positive, None))
        estimates.append(Estimate(area.value, se=np.sqrt(area.variance)))
    return pooling.pooled_auc(estimates, positives, sizes - positives, PRECISION)


def _pooled_sensitivity(random, sizes, sensitivities):
    positives = random.binomial(sizes, PREVALENCE)
    found = random.binomial(positives, sensitivities)
    shares = [Estimate(None, numerator=hits, denominator=trials) for hits, trials in zip(found, positives)]
    return pooling.pooled_proportion(shares, PRECISION)


def _pooled_observed_expected(random, sizes, ratios):
    observed = random.binomial(sizes, PREVALENCE * ratios)
    return pooling.pooled_observed_expected(observed, PREVALENCE * sizes, sizes, PRECISION)


def _pooled_slope(random, sizes, slopes):
    each = []
    for size, slope in zip(sizes, slopes):
        deviation = random.normal(size=size)
        risks = expit(logit(PREVALENCE) + deviation)
        is_positive = random.random(size) < expit(logit(PREVALENCE) + slope * deviation)
        each.append(Scored(Ranking.of(risks, is_positive, None), risks, is_positive))
    found = calibration.calibration_estimates(each, PRECISION)
    return pooling.pooled_slope([own["calibration_slope"] for own in found], PRECISION)


@scenario(
    24,
    positives=whole(10, 500),
    first_rate=uniform(0.5, 0.97),
    second_rate=uniform(0.5, 0.97),
    paired=one_of(True, False),
    likeness=uniform(0.2, 0.9),
)
def ratios(random, samples, positives, first_rate, second_rate, paired, likeness):
    """If paired, the two tests' latent results correlate by `likeness`."""
    cuts = ndtri([[first_rate], [second_rate]])
    for _ in range(samples):
        shared = random.normal(size=(1 if paired else 2, positives))
        first, second = correlated(shared, random.normal(size=(2, positives)), likeness) < cuts
        if paired:
            cells = (first & second).sum(), (first & ~second).sum(), (second & ~first).sum()
            found = relative.paired_ratio(*cells, PRECISION)
        else:
            found = relative.unpaired_ratio((first.sum(), positives), (second.sum(), positives), PRECISION)
        yield Check("relative_rate", second_rate / first_rate, bounds(found))


SCENARIOS = (readers, centres, ratios)
