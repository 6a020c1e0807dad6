"""Intervals under weights, the ROC band and pairwise AUCs against independent oracles; and the coverage study."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit, softmax
from sklearn.metrics import roc_auc_score
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from benchmarks import coverage
from reportgen.stats import calibration, curves, metrics
from reportgen.stats.counts import Counts
from reportgen.stats.design import Design
from reportgen.stats.estimate import Precision
from reportgen.stats.multiclass_auc import ClassAreas
from reportgen.stats.ranking import Ranking, Scored
from reportgen.stats.spread import CellSpread
from reportgen.stats.two_by_two import TwoByTwo

PRECISION = Precision()


def weighted(metric, cell, weight):
    spread = CellSpread.of([(Design.of(len(cell), weight, weight, None, PRECISION), cell)])
    return TwoByTwo(Counts(*np.bincount(cell, weight, 4)[:, None]), PRECISION, spread).estimate(metric)[0]


def test_case_control_weights_leave_a_likelihood_ratio_its_interval():
    cell = np.repeat([0, 1, 2, 3], [8, 2, 4, 15])
    found = weighted(metrics.lr_positive, cell, np.where(cell < 2, 1.0, 10.0))
    expected = confint_proportions_2indep(8, 10, 4, 19, compare="ratio", method="score", correction=False)
    assert (found.low, found.high) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("cell_weights", "worth"), [([1.0, 1, 8, 8], 16), ([1.0, 8, 1, 8], 2)])
def test_an_unseen_miss_weighs_what_the_sampling_implies(cell_weights, worth):
    cell = np.repeat([0, 2, 3], [16, 5, 20])
    found = weighted(metrics.sensitivity, cell, np.array(cell_weights)[cell])
    assert found.low == pytest.approx(proportion_confint(worth, worth, method="wilson")[0], rel=1e-3)


def test_misses_that_happen_to_be_light_do_not_look_precise():
    weight = np.array([0.5, 0.6, *np.geomspace(0.4, 3, 18)])
    found = weighted(metrics.sensitivity, np.repeat([1, 0], [2, 18]), weight)
    kish = weight.sum() ** 2 / (weight @ weight)
    assert found.effective[1] == pytest.approx(kish, rel=0.1)


def test_a_weighted_slope_has_the_sandwich_error_in_a_large_sample():
    random = np.random.default_rng(0)
    risks = expit(random.normal(-3, 1, 100_000))
    is_positive = random.random(len(risks)) < risks
    kept = is_positive | (random.random(len(risks)) < 0.1)
    risks, is_positive = risks[kept], is_positive[kept]
    weight = np.where(is_positive, 1.0, 10.0)
    design = Design.of(len(risks), weight, weight, None, PRECISION)
    scored = Scored(Ranking.of(risks, is_positive, weight), risks, is_positive, design)
    (found,) = calibration.calibration_estimates([scored], PRECISION)
    model = sm.GLM(is_positive * 1.0, sm.add_constant(logit(risks)), sm.families.Binomial(), var_weights=weight)
    assert found["calibration_slope"].se == pytest.approx(model.fit(cov_type="HC0").bse[1], rel=0.1)


# With ties, the straight lines between thresholds lie further out.
@pytest.mark.parametrize(("decimals", "slack"), [(0, 0.3), (6, 0.05)])
def test_the_roc_band_ends_where_the_best_threshold_is_just_rejected(decimals, slack):
    random = np.random.default_rng(0)
    is_positive = np.arange(200) < 90
    scores = np.round(random.normal(size=200) + is_positive, decimals)
    roc = curves.roc(Ranking.of(scores, is_positive, None), (1, 1), PRECISION.z)
    assert len({len(values) for values in roc.values()}) == 1
    fpr, tpr = roc["fpr"], roc["tpr"]
    for edge in (zip(roc["fpr_low"], roc["tpr_high"]), zip(roc["fpr_high"], roc["tpr_low"])):
        inside = [(x, y) for x, y in edge if min(x, y) > 0.05 and max(x, y) < 0.95]
        least = [np.min(110 * (fpr - x) ** 2 / (x - x * x) + 90 * (tpr - y) ** 2 / (y - y * y)) for x, y in inside]
        assert len(inside) > 5
        assert np.sqrt(min(least)) == pytest.approx(PRECISION.z, abs=0.11)
        assert np.sqrt(np.median(least)) == pytest.approx(PRECISION.z, abs=slack)


def test_a_pairs_error_is_the_jackknifes():
    random = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], 40)
    scores = softmax(random.normal(size=(120, 3)) + np.eye(3)[truth], axis=1)
    found = ClassAreas(truth, scores, Design.of(120, None, None, None, PRECISION)).pair(0, 1)

    def both_ways(rows):
        return np.mean([roc_auc_score(truth[rows] == label, scores[rows, label]) for label in (0, 1)])

    left_out = np.array([both_ways(np.delete(np.arange(80), row)) for row in range(80)])
    assert found.value == pytest.approx(both_ways(np.arange(80)))
    assert found.se == pytest.approx(np.sqrt(39 * left_out.reshape(2, 40).var(axis=1).sum()))


@pytest.mark.parametrize("name", coverage.BY_NAME)
def test_each_scenario_of_the_study_runs(name, monkeypatch):
    monkeypatch.setattr("benchmarks.scenarios.multiclass.POPULATION_ROWS", 6000)
    monkeypatch.setattr("benchmarks.scenarios.outcomes.POPULATION_CELLS", 60_000)
    rows = coverage.measure(coverage.trials([name], seed=1)[0], samples=4)
    assert np.mean([float(row[coverage.COLUMNS.index("coverage")]) for row in rows]) > 0.7
