"""What must not change a result, checked over every metric that a report has."""

import numpy as np
import pytest

import reportgen
from reportgen.stats.metrics import METRICS

from .helpers import binary, multiclass

SEEDS = range(8)


def assert_same(first, second, keys=None, *, intervals=True):
    for key in keys or first.keys() | second.keys():
        for part in ("value", "low", "high") if intervals else ("value",):
            assert getattr(first[key], part) == pytest.approx(getattr(second[key], part), rel=1e-6, abs=1e-9), (
                key,
                part,
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_row_order(seed):
    data = binary(200, seed, digits=2).assign(patient_id=lambda frame: frame.index // (1 + seed % 3))
    assert_same(reportgen.report(data).metrics, reportgen.report(data.sample(frac=1, random_state=seed)).metrics)


@pytest.mark.parametrize("seed", SEEDS)
def test_renamed_labels(seed):
    results = []
    for labels in (["a", "b", "c", "d"], ["z", "10", "Ñ", "m"]):
        truth, predicted, scores = multiclass(labels, seed=seed)
        results.append(reportgen.report_arrays(truth, predicted, scores, classes=labels))
    assert_same(results[0].metrics, results[1].metrics)
    assert results[0].data["per_class"]["a"]["f1"] == results[1].data["per_class"]["z"]["f1"]


@pytest.mark.parametrize("seed", SEEDS)
def test_swapped_positive_class(seed):
    data = binary(200, seed)
    one, other = reportgen.report(data).metrics, reportgen.report(data, positive=0, score_of=1).metrics
    mirrors = {"sensitivity": "specificity", "ppv": "npv", "fpr": "fnr"}
    assert_same(one, {key: other[mirror] for key, mirror in mirrors.items()}, mirrors)
    symmetric = ("accuracy", "error_rate", "no_information_rate", "balanced_accuracy", "kappa", "mcc", "youden", "auc")
    assert_same(
        one, other, (*symmetric, "diagnostic_odds_ratio", "brier", "log_loss", "calibration_slope"), intervals=False
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_counts_against_expanded_rows(seed):
    data = binary(500, seed, digits=2)
    assert_same(reportgen.report(data).metrics, reportgen.report(data.value_counts().reset_index()).metrics)


@pytest.mark.parametrize("seed", SEEDS)
def test_monotone_change_of_score(seed):
    data = binary(200, seed, digits=3)
    stretched = reportgen.report(data.assign(score=np.exp(5 * data.score)), threshold="youden").metrics
    assert_same(reportgen.report(data, threshold="youden").metrics, stretched, stretched.keys())


@pytest.mark.parametrize("seed", SEEDS)
def test_intervals_hold_their_estimate_and_stay_in_range(seed):
    for key, estimate in reportgen.report(binary(12 + 10 * seed, seed), prevalence=0.01).metrics.items():
        least, most = METRICS[key].limits
        assert (
            estimate.reason
            if estimate.value is None
            else least <= estimate.low <= estimate.value <= (estimate.high or most) <= most
        )
        assert estimate.width > 0
