"""Every point estimate against an independent implementation, on generated data."""

import ast
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn import metrics as sk
from statsmodels.stats.contingency_tables import Table2x2, mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import reportgen
from reportgen.stats import intervals, ranking, significance
from reportgen.stats.metrics import METRICS

from .helpers import FILES, binary, multiclass, table

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::statsmodels")
FITTED = ("calibration_slope", "calibration_intercept")


def binary_oracle(y, p, w, threshold, prevalence):
    said = (p >= threshold).astype(int)
    given = {"y_true": y, "y_pred": said, "sample_weight": w}
    tn, fp, fn, tp = sk.confusion_matrix(**given).ravel()
    recall, specificity = sk.recall_score(**given), sk.recall_score(**given, pos_label=0)
    positive, negative = sk.class_likelihood_ratios(**given)
    inner = (p > 0) & (p < 1)
    x, fit = logit(p[inner]), {"family": sm.families.Binomial(), "freq_weights": w[inner]}
    found, alarms = prevalence * recall, (1 - prevalence) * (1 - specificity)
    return {
        "prevalence": np.average(y, weights=w),
        "positive_rate": np.average(said, weights=w),
        "no_information_rate": max(tp + fn, tn + fp) / w.sum(),
        "sensitivity": recall,
        "specificity": specificity,
        "fnr": 1 - recall,
        "fpr": 1 - specificity,
        "ppv": sk.precision_score(**given),
        "npv": sk.precision_score(**given, pos_label=0),
        "f1": sk.f1_score(**given),
        "jaccard": sk.jaccard_score(**given),
        "youden": sk.balanced_accuracy_score(**given, adjusted=True),
        "lr_positive": positive,
        "lr_negative": negative,
        "diagnostic_odds_ratio": Table2x2([[tp, fn], [fp, tn]]).oddsratio,
        "accuracy": sk.accuracy_score(**given),
        "error_rate": sk.zero_one_loss(**given),
        "balanced_accuracy": sk.balanced_accuracy_score(**given),
        "kappa": sk.cohen_kappa_score(y, said, sample_weight=w),
        "mcc": sk.matthews_corrcoef(**given),
        "auc": sk.roc_auc_score(y, p, sample_weight=w),
        "average_precision": sk.average_precision_score(y, p, sample_weight=w),
        "brier": sk.brier_score_loss(y, p, sample_weight=w),
        "log_loss": sk.log_loss(y, p, sample_weight=w),
        "calibration_slope": sm.GLM(y[inner], sm.add_constant(x), **fit).fit(tol=1e-12).params[1],
        "calibration_intercept": sm.GLM(y[inner], np.ones(len(x)), offset=x, **fit).fit(tol=1e-12).params[0],
        "observed_expected": w @ y / (w @ p),
        "net_benefit": (tp - fp * threshold / (1 - threshold)) / w.sum(),
        "adjusted_net_benefit": found - alarms * threshold / (1 - threshold),
        "answered": 1,
        "labelled": 1,
        "adjusted_ppv": found / (found + alarms) if found + alarms else None,
        "adjusted_npv": (1 - prevalence - alarms) / (1 - found - alarms),
    }


@pytest.mark.parametrize("block", range(4))
def test_binary_estimates(block):
    for seed in range(50 * block, 50 * block + 50):
        random = np.random.default_rng(seed)
        prevalence = random.uniform(0.1, 0.6)
        data = binary(
            30_000 if seed % 50 == 0 else random.integers(150, 600),
            seed,
            prevalence,
            random.uniform(0.7, 2),
            random.choice([2, 12]),
        )
        data["w"] = random.lognormal(0, 0.5, len(data)) if seed % 3 == 1 else 1.0
        options = {"weight": "w"} if seed % 3 == 1 else {}
        found = reportgen.report(data, threshold=round(prevalence, 2), prevalence=0.03, **options).metrics
        expected = binary_oracle(*(data[name].to_numpy() for name in data), round(prevalence, 2), 0.03)
        assert found.keys() == expected.keys()
        for key, estimate in found.items():
            if estimate.value is not None:
                assert estimate.value == pytest.approx(
                    expected[key], rel=1e-6 if key in FITTED else 1e-9, abs=1e-7 if key in FITTED else 1e-12
                ), (seed, key)


@pytest.mark.parametrize("block", range(2))
def test_multiclass_estimates(block):
    for seed in range(50 * block, 50 * block + 50):
        labels = list("abcdef"[: 3 + seed % 4])
        y, said, p = multiclass(labels, 200, seed, 1.2)
        result = reportgen.report_arrays(y, said, p, classes=labels, ordinal=labels)
        expected = {
            "accuracy": sk.accuracy_score(y, said),
            "error_rate": sk.zero_one_loss(y, said),
            "no_information_rate": max(np.mean(y == label) for label in labels),
            "balanced_accuracy": sk.balanced_accuracy_score(y, said),
            "kappa": sk.cohen_kappa_score(y, said),
            "weighted_kappa": sk.cohen_kappa_score(y, said, weights="quadratic"),
            "linear_kappa": sk.cohen_kappa_score(y, said, weights="linear"),
            "within_one_grade": np.mean(abs(np.searchsorted(labels, said) - np.searchsorted(labels, y)) <= 1),
            "over_graded": np.mean(said > y),
            "under_graded": np.mean(said < y),
            "mcc": sk.matthews_corrcoef(y, said),
            "macro_ppv": sk.precision_score(y, said, average="macro", zero_division=np.nan),
            "macro_f1": sk.f1_score(y, said, average="macro"),
            "weighted_f1": sk.f1_score(y, said, average="weighted"),
            "macro_auc": sk.roc_auc_score(y, p, multi_class="ovr"),
            "hand_till_auc": sk.roc_auc_score(y, p, multi_class="ovo"),
            "brier": sk.brier_score_loss(y, p),
            "log_loss": sk.log_loss(y, p),
            "answered": 1,
            "labelled": 1,
        }
        assert {key: estimate.value for key, estimate in result.metrics.items()} == pytest.approx(expected, rel=1e-9)
        assert result.data["per_class"]["b"]["auc"]["value"] == pytest.approx(
            sk.roc_auc_score(y == "b", p[:, 1]), rel=1e-9
        )
        assert np.mean([pair["auc"]["value"] for pair in result.data["pairs"]]) == pytest.approx(
            expected["hand_till_auc"]
        )


def test_agreement_estimates():
    first, second = np.random.default_rng(0).integers(0, 2, (2, 200))
    expected = {
        "ppa": sk.recall_score(first, second),
        "npa": sk.recall_score(first, second, pos_label=0),
        "opa": sk.accuracy_score(first, second),
    }
    found = reportgen.report_arrays(first, second, agreement=True).metrics
    assert {key: found[key].value for key in expected} == pytest.approx(expected, rel=1e-9)


def test_every_registered_metric_is_set_against_an_oracle():
    """Each of these tests compares all the metrics of a report with a table that names them."""
    files = (Path(__file__), Path(__file__).with_name("test_outcomes.py"))
    tables = [
        node for file in files for node in ast.walk(ast.parse(file.read_text("utf-8"))) if isinstance(node, ast.Dict)
    ]
    named = {key.value for table in tables for key in table.keys if isinstance(key, ast.Constant)}
    assert METRICS.keys() - named - set(FITTED) == set()


@pytest.mark.parametrize(("option", "method"), [("wilson", "wilson"), ("exact", "beta")])
@pytest.mark.parametrize("found", [0, 1, 17, 30])
def test_proportion_intervals(option, method, found):
    ours = reportgen.report(
        table(found, 30 - found, 9, 50), count="count", proportion_interval=option, confidence=0.9
    ).metrics["sensitivity"]
    assert (ours.low, ours.high) == pytest.approx(proportion_confint(found, 30, 0.1, method), abs=1e-12)


def test_koopman_interval():
    ratio = reportgen.report(table(18, 2, 8, 32), count="count").metrics["lr_positive"]
    expected = confint_proportions_2indep(18, 20, 8, 40, "score", "ratio", correction=False)
    assert (ratio.method, ratio.low, ratio.high) == (
        "koopman",
        pytest.approx(expected[0], rel=1e-4),
        pytest.approx(expected[1], rel=1e-4),
    )


def test_cornfield_interval():
    ratio = reportgen.report(table(18, 2, 8, 32), count="count").metrics["diagnostic_odds_ratio"]
    expected = confint_proportions_2indep(18, 20, 8, 40, "score", "odds-ratio", correction=False)
    assert (ratio.low, ratio.high) == pytest.approx(expected, rel=1e-3)


def test_tango_interval():
    """One pair gained and seven lost of 21, a published example."""
    assert intervals.tango(7, 1, 21, 1.959964) == pytest.approx((-0.517, -0.026), abs=5e-4)


def test_mcnemar_and_holm():
    assert significance.mcnemar(4, 15) == pytest.approx(
        mcnemar([[0, 4], [15, 0]], exact=False, correction=False).pvalue
    )
    p_values = [0.01, 0.04, 0.03, 0.5]
    assert significance.holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize("rule", ["youden", "f1", "mcc", "cost=4", "sensitivity>=0.9", "specificity>=0.9"])
def test_threshold_rules_against_trying_every_threshold(rule):
    data = binary(200, digits=2)
    merits = {
        "youden": lambda tp, fn, fp, tn: tp / (tp + fn) - fp / (fp + tn),
        "f1": lambda tp, fn, fp, tn: 2 * tp / (2 * tp + fp + fn),
        "mcc": lambda tp, fn, fp, tn: (
            (tp * tn - fp * fn) / max((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn), 1) ** 0.5
        ),
        "cost=4": lambda tp, fn, fp, tn: -4 * fn - fp,
        "sensitivity>=0.9": lambda tp, fn, fp, tn: tn if tp >= 0.9 * (tp + fn) else -1,
        "specificity>=0.9": lambda tp, fn, fp, tn: tp if tn >= 0.9 * (tn + fp) else -1,
    }

    def merit(threshold):
        return merits[rule](*sk.confusion_matrix(data.truth, data.score >= threshold).ravel()[::-1])

    assert merit(reportgen.report(data, threshold=rule).data["threshold"]) == pytest.approx(
        max(map(merit, data.score.unique()))
    )


@pytest.mark.parametrize("rule", ["youden", "f1", "mcc", "cost=3", "ppv>=0.8", "sensitivity>=0.9", "specificity>=0.9"])
def test_a_ranking_in_sections_gives_the_same_results(monkeypatch, rule):
    data = binary(3000, digits=3)
    whole = reportgen.report(data, threshold=rule).metrics
    monkeypatch.setattr(ranking, "LADDER_STEPS", 50)
    for key, estimate in reportgen.report(data, threshold=rule).metrics.items():
        assert (estimate.value, estimate.low) == pytest.approx((whole[key].value, whole[key].low), rel=1e-10)


def test_copies_of_a_subject_add_no_certainty():
    data = binary(300).assign(patient_id=lambda frame: "p" + frame.index.astype(str))
    once, thrice = (reportgen.report(frame).metrics for frame in (data, data.loc[data.index.repeat(3)]))
    for key in ("sensitivity", "ppv", "mcc", "auc", "average_precision", "brier", "calibration_slope"):
        assert thrice[key].width == pytest.approx(once[key].width, rel=0.08), key


def test_the_scale_of_weights_changes_nothing():
    data = binary().assign(w=np.random.default_rng(0).uniform(1, 5, 400))
    small, large = (reportgen.report(data.assign(w=data.w * scale), weight="w").metrics for scale in (0.01, 1000))
    for key, estimate in small.items():
        assert (estimate.low, estimate.high) == pytest.approx((large[key].low, large[key].high), abs=0.01), key


def test_the_decision_curve_equals_dcurves():
    """Expected values from dcurves 1.1.7."""
    curve = reportgen.report(FILES / "calibrated.csv").data["curves"]["decision"]
    places = [curve["threshold"].index(threshold) for threshold in (0.05, 0.15, 0.4)]
    assert [curve["model"][at] for at in places] == pytest.approx(
        [0.142657894736842, 0.096470588235294, 0.0395], rel=1e-9
    )
    assert [curve["treat_all"][at] for at in places] == pytest.approx(
        [0.133157894736842, 0.031176470588235, -0.3725], rel=1e-9
    )
