"""Averages over several outcomes, gaps between groups, costs, and accuracy by the share answered."""

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.stats.counts import Counts
from reportgen.stats.disparity import disparity
from reportgen.stats.metrics import sensitivity
from reportgen.stats.multilabel import outcome_averages
from reportgen.stats.selection import accuracy_by_share_answered, costs
from reportgen.stats.two_by_two import TwoByTwo

from ..populations import class_sizes, draw_design, draw_noise
from .scenario import PRECISION, Check, bounds, log_uniform, one_of, scenario, uniform, wald, whole

# The cells of the sample that stands for a population of several outcomes.
POPULATION_CELLS = 6_000_000
RAREST, COMMONEST = 0.05, 0.3
# The correlation of a subject's rows.
SUBJECT_LIKENESS = 0.6
MEAN_MISS_COST, ALARM_COST = 100, 5
SAMPLING = one_of("plain", "plain", "subjects", "weights")


@scenario(
    14,
    positives=whole(10, 100),
    count=whole(3, 30),
    auc=uniform(0.7, 0.98),
    likeness=uniform(0, 0.7),
    sampling=SAMPLING,
)
def outcomes(random, samples, positives, count, auc, likeness, sampling):
    """`positives` are those of the rarest outcome. A case's outcomes correlate by `likeness`."""
    gap = ndtri(auc) * np.sqrt(2)

    def averages(design):
        truth = draw_noise(random, design, count, likeness, 1) < ndtri(np.geomspace(RAREST, COMMONEST, count))
        scores = gap * truth + draw_noise(random, design, count, likeness, SUBJECT_LIKENESS)
        return outcome_averages(truth, scores >= gap / 2 + 0.5, scores, design)

    population = averages(draw_design(random, POPULATION_CELLS // count, "plain"))
    for _ in range(samples):
        design = draw_design(random, round(positives / RAREST), sampling)
        for key, found in averages(design).items():
            textbook = wald(found.estimate.value, design.variance(found.influence))
            yield Check(key, population[key].estimate.value, bounds(found.estimate), textbook)


@scenario(
    45,
    positives=whole(10, 500),
    count=whole(2, 50),
    tail=one_of(False, True),
    rate=uniform(0.03, 0.95),
    lower=one_of("none", "one", "graded"),
    fall=uniform(0.1, 0.5),
)
def gaps(random, samples, positives, count, tail, rate, lower, fall):
    """`lower` says which groups are under the `rate`, the lowest by a share `fall` of it.

    The textbook interval is Wald's for the two groups that came out highest and lowest.
    """
    sizes = np.round(class_sizes(count, positives, tail))
    falls = {"none": np.zeros(count), "one": np.eye(count)[0], "graded": np.linspace(0, 1, count)}[lower]
    rates = rate * (1 - fall * random.permutation(falls))
    empty = np.zeros(count)
    for _ in range(samples):
        hits = random.binomial(sizes.astype(int), rates).astype(float)
        groups = TwoByTwo(Counts(hits, sizes - hits, empty, empty), PRECISION).estimate(sensitivity)
        found = disparity(groups, PRECISION)
        variance = (hits * (sizes - hits) / sizes**3)[[found.lowest, found.highest]].sum()
        yield Check("gap", np.ptp(rates), bounds(found.gap), wald(found.gap.value, variance))
        yield Check("ratio", rates.min() / rates.max(), bounds(found.ratio))


@scenario(
    24,
    positives=whole(10, 300),
    prevalence=uniform(0.1, 0.5),
    errors=log_uniform(0.03, 0.3),
    spread=uniform(0, 1),
    sampling=SAMPLING,
)
def money(random, samples, positives, prevalence, errors, spread, sampling):
    """A miss costs a lognormal amount, whose logarithm has this `spread`."""
    for _ in range(samples):
        design = draw_design(random, round(positives / prevalence), sampling)
        is_positive = draw_noise(random, design, 1, 0, 1)[:, 0] < ndtri(prevalence)
        luck, size = draw_noise(random, design, 2, 0, SUBJECT_LIKENESS).T
        wrong = luck < ndtri(errors)
        amounts = MEAN_MISS_COST * np.exp(spread * size - spread**2 / 2)
        expected = design.mass.sum() * errors * (prevalence * MEAN_MISS_COST + (1 - prevalence) * ALARM_COST)
        total = costs(is_positive, is_positive != wrong, amounts, ALARM_COST, design).total
        paid = np.where(is_positive, amounts, ALARM_COST) * wrong
        yield Check("cost", expected, bounds(total), wald(total.value, design.variance(paid - paid.mean())))


@scenario(16, positives=whole(10, 300), answered=uniform(0.25, 1), sampling=SAMPLING)
def answering(random, samples, positives, answered, sampling):
    """The band where a share is `answered`. Confidence is uniform from ½ to 1 and calibrated: a quarter are errors."""
    for _ in range(samples):
        design = draw_design(random, 4 * positives, sampling)
        sureness, luck = ndtr(draw_noise(random, design, 2, 0, SUBJECT_LIKENESS)).T
        confidence = (1 + sureness) / 2
        curve = accuracy_by_share_answered(confidence, luck < confidence, design)
        band = [np.interp(answered, curve["answered"], curve[side]) for side in ("low", "high")]
        yield Check("answered_band", 1 - answered / 4, band)


SCENARIOS = (outcomes, gaps, money, answering)
