"""Readers, centres, ratios and one-way disagreement where R has no answer; and the checklists' rules."""

from dataclasses import asdict, fields
from itertools import product

import numpy as np
import pytest
from scipy.stats import chi2_contingency, chisquare
from sklearn.metrics import roc_auc_score

from reportgen.config.study import Study
from reportgen.output.checklists import ANSWERS, Contents, Coverage, Guideline, ItemAnswer, answer_to
from reportgen.stats import pooling
from reportgen.stats.discrimination import Area
from reportgen.stats.estimate import Estimate, Precision, undefined
from reportgen.stats.multireader import Readings, difference_over_readers, mean_over_readers, mean_roc
from reportgen.stats.ranking import Ranking
from reportgen.stats.relative import paired_ratio, unpaired_ratio
from reportgen.stats.symmetry import Lean

PRECISION = Precision()
POSITIVE_FROM = 3
TEN_OF_EACH = np.arange(20) < 10


def triple(estimate):
    return [estimate.value, estimate.low, estimate.high]


def readings(metric, ratings, is_positive):
    if metric == "auc":
        return Readings.of_auc(ratings, is_positive)
    of = Readings.of_sensitivity if metric == "sensitivity" else Readings.of_specificity
    return of(ratings >= POSITIVE_FROM, is_positive)


def test_the_closed_jackknife_equals_leaving_each_subject_out():
    random = np.random.default_rng(1)
    is_positive, subject = random.random(40) < 0.4, random.integers(0, 12, 40) * 7
    ratings = random.integers(0, 5, (3, 40)) + is_positive
    kept = [subject != code for code in np.unique(subject)]
    wanted = [[roc_auc_score(is_positive[rows], row[rows]) for rows in kept] for row in ratings]
    assert Readings.of_auc(ratings, is_positive, subject).left_out == pytest.approx(np.array(wanted))


def test_a_difference_over_readers_and_its_p_agree_even_in_tiny_studies():
    random, methods = np.random.default_rng(2), set()
    for readers, cases, metric in product((2, 3, 6), (4, 6, 20), ("auc", "sensitivity")):
        is_positive = np.arange(cases) % 2 == 0
        for _ in range(40):
            ratings = random.integers(1, 4, (2, readers, cases)) + is_positive * random.integers(0, 4, (2, 1, 1))
            found, p = difference_over_readers(*(readings(metric, arm, is_positive) for arm in ratings), PRECISION)
            assert -1 <= found.low < found.high <= 1
            assert (p < 0.05) == (found.low > 0 or found.high < 0)
            methods.add(found.method)
    assert methods == {"obuchowski-rockette", "changes-alike"}


@pytest.mark.parametrize("metric", ["auc", "sensitivity", "specificity"])
def test_readers_who_never_err_are_not_certain(metric):
    arm = readings(metric, np.tile(5 * TEN_OF_EACH, (4, 1)), TEN_OF_EACH)
    assert triple(mean_over_readers(arm, PRECISION)) == pytest.approx([1, 0.7224672, 1])
    difference, p = difference_over_readers(arm, arm, PRECISION)
    assert [*triple(difference), p] == pytest.approx([0, -0.28, 0.28, 1], abs=1e-4)


def test_identical_readers_are_worth_one():
    scores = np.random.default_rng(3).normal(TEN_OF_EACH, 1)
    few, many = (mean_over_readers(Readings.of_auc(np.tile(scores, (n, 1)), TEN_OF_EACH), PRECISION) for n in (2, 9))
    assert triple(few) == pytest.approx(triple(many))
    assert few.se == pytest.approx(np.sqrt(Area.of(Ranking.of(scores, TEN_OF_EACH, None)).variance), rel=0.05)


@pytest.mark.parametrize(
    ("metric", "readers", "positives", "reason"),
    [
        ("auc", 1, 4, "one-reader"),
        ("auc", 3, 1, "one-subject"),
        ("auc", 3, 0, "no-positives"),
        ("auc", 3, 8, "no-negatives"),
        ("sensitivity", 3, 0, "no-positives"),
        ("specificity", 3, 7, "one-subject"),
        ("specificity", 3, 8, "no-negatives"),
    ],
)
def test_too_little_to_fit_is_undefined(metric, readers, positives, reason):
    arm = readings(metric, np.arange(readers * 8).reshape(readers, 8) % 5, np.arange(8) < positives)
    assert mean_over_readers(arm, PRECISION) == undefined(reason)
    assert difference_over_readers(arm, arm, PRECISION) == (undefined(reason), 1)


@pytest.mark.parametrize("decimals", [0, 6])
def test_the_mean_curve_has_the_mean_auc(decimals):
    scores = np.random.default_rng(4).normal(TEN_OF_EACH, 1, (5, 20)).round(decimals)
    curve = mean_roc(scores, TEN_OF_EACH)
    for rates in curve.values():
        assert (rates[0], rates[-1]) == (0, 1)
        assert np.diff(rates).min() > -1e-12
    mean_auc = np.mean([roc_auc_score(TEN_OF_EACH, row) for row in scores])
    assert np.trapezoid(curve["tpr"], curve["fpr"]) == pytest.approx(mean_auc)


def shares(hits, trials, effect=1):
    return [Estimate(None, numerator=x, denominator=n, design_effect=effect) for x, n in zip(hits, trials)]


def test_centres_are_pooled_on_the_cases_that_they_are_worth():
    hits, trials = np.array([12, 30, 25, 0]), np.array([20, 35, 25, 11])
    plain = pooling.pooled_proportion(shares(hits, trials), PRECISION)
    repeated = pooling.pooled_proportion(shares(2.5 * hits, 2.5 * trials, 2.5), PRECISION)
    assert asdict(repeated) == pytest.approx(asdict(plain))


def test_a_centre_with_one_case_of_a_class_is_left_out_of_the_pooled_auc():
    areas = [Estimate(value, se=0.05) for value in (0.7, 0.8, 0.9, 0.5)]
    assert pooling.pooled_auc(areas, np.array([9, 9, 9, 1]), np.full(4, 20), PRECISION).centres == 3


def test_there_is_no_summary_of_two_centres_or_of_corrections_alone():
    sizes = np.array([10, 20, 30])
    assert pooling.pooled_proportion(shares([5, 9], [10, 20]), PRECISION) is None
    assert pooling.pooled_proportion([undefined("no-positives")] * 3, PRECISION) is None
    assert pooling.pooled_proportion(shares(sizes, sizes), PRECISION) is None
    assert pooling.pooled_auc([Estimate(1.0, se=0.0)] * 3, sizes, sizes, PRECISION) is None
    assert pooling.pooled_observed_expected(0 * sizes, sizes / 10, sizes, PRECISION) is None


def test_centres_that_agree_exactly_keep_an_interval():
    pooled = pooling.pooled_slope([Estimate(0.9, se=0.2)] * 4, PRECISION)
    t_with_three_degrees = 3.182446
    assert (pooled.tau2, pooled.high) == pytest.approx((0, 0.9 + t_with_three_degrees * 0.1))


def leaves_out_one(estimate):
    return estimate.low > 1 or (estimate.high is not None and estimate.high < 1)


def test_a_paired_ratio_leaves_out_one_when_mcnemar_rejects():
    for both, lost, gained in product((0, 2.5, 1e6), (0, 1, 3.8, 3.9, 12), (0, 0.5, 4, 9)):
        if both + lost + gained:
            rejects = (gained - lost) ** 2 > PRECISION.z**2 * (gained + lost)
            assert leaves_out_one(paired_ratio(both, lost, gained, PRECISION)) == rejects


def test_an_unpaired_ratio_leaves_out_one_when_pearson_rejects():
    for first, second in product(range(11), np.arange(0.5, 14)):
        p = chi2_contingency([[first, 10 - first], [second, 14 - second]], correction=False).pvalue
        assert leaves_out_one(unpaired_ratio((first, 10), (second, 14), PRECISION)) == (p < 0.05)


def test_a_ratio_to_nothing_has_at_most_a_lower_bound():
    found = paired_ratio(0, 0, 4, PRECISION)
    swapped = paired_ratio(0, 4, 0, PRECISION)
    assert (triple(found), found.reason) == ([None, pytest.approx(1 / swapped.high), None], "first-never-right")
    assert paired_ratio(0, 0, 0, PRECISION) == undefined("first-never-right")
    assert unpaired_ratio((0, 5), (0, 7), PRECISION) == undefined("first-never-right")
    assert unpaired_ratio((0, 0), (3, 7), PRECISION) == undefined("not-available")


def test_one_way_disagreement_is_mcnemars_test_on_the_two_sides():
    lean = Lean.of(np.array([[20, 3, 1], [6, 30, 0], [0.5, 7.5, 10]]))
    assert (lean.above, lean.below, lean.p) == pytest.approx((4, 14, chisquare([4, 14]).pvalue))
    assert Lean.of(np.eye(3)).p == 1


EVERY_SECTION = (
    *("summary", "study", "flow", "participants", "metrics", "curves", "thresholds", "zones", "subgroups"),
    *("centres", "splits", "sample_size", "differences", "methods"),
)


@pytest.mark.parametrize(("risk", "answered"), [(False, ["14", "23", "24"]), (True, ["23a", "23b"])])
def test_the_fullest_dossier_answers_only_what_it_can_know(risk, answered):
    contents = Contents(EVERY_SECTION, pooled=True, risk=risk)
    study = Study(**{spec.name: "Some prose." for spec in fields(Study)})
    assert contents.guideline == (Guideline.TRIPOD if risk else Guideline.STARD)
    coverage = {item: answer_to(item, contents, study, {}).coverage for item in ANSWERS[contents.guideline]}
    assert [item for item in coverage if coverage[item] == Coverage.ANSWERED] == answered
    assert Coverage.AUTHOR not in coverage.values()


@pytest.mark.parametrize(
    ("item", "contents", "wanted"),
    [
        ("23a", Contents(["metrics"], risk=True), ItemAnswer(Coverage.PARTLY, "metrics")),
        ("23b", Contents(["subgroups"], risk=True), ItemAnswer(Coverage.AUTHOR)),
        ("23b", Contents(["centres"], risk=True), ItemAnswer(Coverage.PARTLY, "centres")),
        ("17", Contents(["readers"]), ItemAnswer(Coverage.PARTLY, "readers")),
        ("18", Contents(["sample_size"]), ItemAnswer(Coverage.AUTHOR)),
        ("23", Contents(["summary", "readers"]), ItemAnswer(Coverage.PARTLY, "summary")),
        ("4", Contents(["study"]), ItemAnswer(Coverage.AUTHOR)),
    ],
)
def test_an_item_needs_its_own_evidence(item, contents, wanted):
    assert answer_to(item, contents, Study(), {}) == wanted


def test_authors_can_answer_any_item_but_not_with_a_blank():
    contents, stated = Contents(["flow"]), {"25": " None occurred.\n", "16": "Not imputed.", "22": " "}
    assert [answer_to(item, contents, Study(), stated) for item in stated] == [
        ItemAnswer(Coverage.STATED, None, "None occurred."),
        ItemAnswer(Coverage.STATED, "flow", "Not imputed."),
        ItemAnswer(Coverage.AUTHOR),
    ]
