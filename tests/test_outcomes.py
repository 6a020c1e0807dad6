"""Several outcomes, many classes, fairness, segments and costs, as a user meets them."""

import json
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import reportgen
from reportgen.config.keywords import Keywords
from reportgen.config.settings import Settings

from .helpers import binary, findings_of, invoke, multiclass, pages_of, report_on, run

NAMES = ["oedema", "mass", "effusion"]


def outcomes(rows=600, seed=0, gap=2.5):
    rng = np.random.default_rng(seed)
    truth = (rng.random((rows, 3)) < [0.3, 0.1, 0.2]).astype(int)
    return truth, 1 / (1 + np.exp(1.5 - gap * truth - rng.normal(size=truth.shape)))


def paired(truth, scores, **more):
    columns = {f"true_{name}": own for name, own in zip(NAMES, truth.T)}
    return pd.DataFrame(columns | {f"prob_{name}": own for name, own in zip(NAMES, scores.T)} | more)


def test_the_averages_are_scikit_learns():
    truth, scores = outcomes()
    said = scores >= 0.5
    expected = {
        "macro_f1": sk.f1_score(truth, said, average="macro"),
        "micro_f1": sk.f1_score(truth, said, average="micro"),
        "exact_match": sk.accuracy_score(truth, said),
        "hamming_loss": sk.hamming_loss(truth, said),
        "macro_auc": sk.roc_auc_score(truth, scores),
        "macro_average_precision": sk.average_precision_score(truth, scores),
    }
    for result in (
        reportgen.report(paired(truth, scores)),
        reportgen.report_arrays(truth, scores=scores, classes=NAMES),
    ):
        assert {key: result.metrics[key].value for key in expected} == pytest.approx(expected)


def test_top_classes_and_costs_are_those_counted_directly():
    labels = list("abcdefghijkl")
    truth, said, scores = multiclass(labels, 900)
    expected = {
        "top3_accuracy": sk.top_k_accuracy_score(truth, scores, k=3),
        "top5_accuracy": sk.top_k_accuracy_score(truth, scores, k=5),
    }
    result = reportgen.report_arrays(truth, said, scores, classes=labels)
    assert {key: result.metrics[key].value for key in expected} == pytest.approx(expected)
    assert "commonest confusions" in pages_of(result.pdf())[0]

    result = reportgen.report_arrays([1, 1, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0], miss_cost=50, alarm_cost=7)
    assert {"cost": result.metrics["cost"].value} == {"cost": 2 * 50 + 7}


@pytest.mark.parametrize("lang", ["en", "es"])
def test_page_one_names_every_outcome_weakest_first(lang):
    truth, scores = outcomes()
    scores[:, 2] /= 2
    page = pages_of(reportgen.report(paired(truth, scores), lang=lang).pdf())[0]
    rows = re.findall(rf"({'|'.join(NAMES)}) \d+ \d", page)
    assert rows[0] == "effusion" and set(rows) == set(NAMES)


def test_a_gate_in_every_outcome_fails_on_the_weakest():
    truth, scores = outcomes()
    scores[:, 1] /= 3
    result = reportgen.report(paired(truth, scores), gate="sensitivity >= 0.5 in every outcome")
    assert not result.passed and "mass" in repr(result)


@pytest.mark.parametrize(
    "spoil", [lambda rows: rows.drop(columns="prob_mass"), lambda rows: rows.assign(prob_mass=None)]
)
def test_an_outcome_with_no_answers_is_not_passed_over(spoil):
    spoil(paired(*outcomes())).to_csv("scan.csv", index=False)
    with pytest.raises(reportgen.InputError, match="true_mass"):
        reportgen.report("scan.csv", gate="specificity >= 0.5 in every outcome")


def beside_a_truth_file(**more):
    """The model has no column for the last outcome."""
    truth, scores = outcomes()
    pd.DataFrame(truth, columns=NAMES).assign(age=np.arange(600) % 70, **more).to_csv("truth.csv", index=False)
    return pd.DataFrame(scores[:, :2], columns=NAMES[:2])


@pytest.mark.parametrize("more", [{}, {"effusion": 0}, {"effusion": ["0", "1", "uncertain"] * 200}])
def test_no_gate_on_every_outcome_passes_while_one_was_never_scored(more):
    gates = ["auc >= 0.6 in every outcome", "auc[mass] >= 0.6"]
    report = reportgen.report(beside_a_truth_file(**more), truth_file="truth.csv", gate=gates).data
    every, named = report["gates"]
    assert (every["passed"], every["reason"], named["passed"]) == (False, "never-scored", True)
    assert "effusion" in every["message"]
    assert any("also holds “effusion”, for" in sentence for sentence in report["verdict"]["sentences"])


def test_a_comparison_names_an_outcome_that_was_never_scored():
    model = beside_a_truth_file()
    gates = ["auc >= 0.6 in every outcome", "difference.auc >= -0.5 in every outcome"]
    result = reportgen.compare({"old": model, "new": model**2}, truth_file="truth.csv", gate=gates)
    assert {gate["reason"] for gate in result.data["gates"]} == {"never-scored"}
    assert "also holds “effusion”" in repr(result)


@pytest.mark.parametrize("option", ["by", "describe", "explore"])
def test_a_column_that_describes_the_cases_is_no_outcome(option):
    options = {"gate": "auc >= 0.6 in every outcome", option: "effusion"}
    assert reportgen.report(beside_a_truth_file(), truth_file="truth.csv", **options).passed


def test_a_subgroup_in_both_files_is_no_outcome():
    model = beside_a_truth_file(sex=[0, 1] * 300).assign(effusion=0.5, sex=[0, 1] * 300)
    report = reportgen.report(model, truth_file="truth.csv", by="sex", gate="cases >= 1 in every outcome")
    assert (report.data["classes"], list(report.data["subgroups"]), report.passed) == (NAMES, ["sex"], True)


@pytest.mark.parametrize("names", [["high risk", "mass", "test"], ["C", "C#", "C++"], ["mass", "oedema", "🙂"]])
def test_no_outcome_is_lost_for_its_name(names):
    truth, scores = outcomes(60)
    sets = {
        role: [[name for name, is_present in zip(names, row) if is_present] for row in marks]
        for role, marks in (("y_true", truth), ("y_pred", scores >= 0.5))
    }
    for result in (reportgen.report(sets), reportgen.report_arrays(truth, scores=scores, classes=names)):
        assert result.data["classes"] == names
        assert result.metrics["macro_f1"].value == pytest.approx(sk.f1_score(truth, scores >= 0.5, average="macro"))


def test_an_outcome_whose_name_hides_its_columns_is_not_passed_over():
    rows = paired(*outcomes(60)).rename(columns={"true_mass": "high_risk_true", "prob_mass": "high_risk_prob"})
    with pytest.raises(reportgen.InputError, match="high_risk_true"):
        reportgen.report(rows)


@pytest.mark.parametrize(
    ("text", "cases"), [("y_true,y_pred\na|b,a\n,\nb,b\n", 3), ("id,y_true,y_pred\n1,a|b,a\n,,\n2,b,b\n", 2)]
)
def test_an_empty_row_is_a_case_only_among_label_sets_alone(text, cases):
    assert report_on(text, multilabel="|")["rows"]["used"] == cases


def test_a_dossier_on_outcomes_with_groups_and_subjects_verifies():
    paired(*outcomes(), site=["north", "south"] * 300, patient=np.arange(600) // 2).to_csv("scan.csv", index=False)
    Path("study.toml").write_text('title = "Simulated chest films"\n')
    run("report", "scan.csv", "--by", "site", "--study", "study.toml", "--format", "pdf,docx,json,csv")
    assert invoke("verify", "reports/scan.pdf", "scan.csv").exit_code == 0


def test_an_audit_notices_that_one_outcome_has_collapsed():
    Path("audit.toml").write_text('input = "scan.csv"\nformat = "json"\n')
    for day in range(4):
        truth, scores = outcomes(3000, day)
        scores[:, 1] *= 1 if day < 3 else 0.5
        paired(truth, scores).to_csv("scan.csv", index=False)
        invoke("audit", "audit.toml", "--as-of", f"2026-03-0{day + 1}")
    newest = max(Path("reports").rglob("*.json"), key=lambda path: path.stat().st_mtime_ns)
    assert "performance-drop" in {finding["id"] for finding in json.loads(newest.read_text())["findings"]}


def test_tables_in_a_dict_are_compared_under_their_names():
    truth, scores = outcomes()
    worse = np.clip(scores + np.random.default_rng(1).normal(0, 0.3, scores.shape), 0, 1)
    result = reportgen.compare({"old": paired(truth, worse), "new": paired(truth, scores)})
    assert list(result.data["models"]) == ["old", "new"]
    assert "“new” beats “old”" in repr(result)


def test_a_better_average_does_not_hide_an_outcome_that_is_missed_more():
    truth, old = outcomes(3000, gap=2)
    new = outcomes(3000, gap=3.5)[1] * [1, 0.55, 1]
    result = reportgen.compare({"old": paired(truth, old), "new": paired(truth, new)})
    assert result.data["verdict"]["headline"].endswith("but misses “mass” more often")


def test_arrays_beside_the_answers_give_what_columns_do():
    truth, scores = (own[:, 0] for own in outcomes())
    beside = {"group": ["a", "b"] * 300, "weight": [1, 2, 3] * 200, "subject": np.arange(600) // 2}
    arrays = reportgen.report_arrays(
        truth, scores=scores, groups=beside["group"], weights=beside["weight"], subjects=beside["subject"]
    )
    columns = reportgen.report(
        {"truth": truth, "score": scores} | beside, by="group", weight="weight", subject="subject"
    )
    assert arrays.metrics == columns.metrics and arrays.data["subgroups"] == columns.data["subgroups"]
    assert arrays.metrics["recall"] == arrays.metrics["sensitivity"]
    assert arrays.metrics["auc"].value in arrays.tables["metrics"]["value"].tolist()


def test_the_typed_keywords_are_the_options():
    assert Keywords.__annotations__.keys() - {"gates"} | {"each"} == {spec.name for spec in fields(Settings)}


def test_a_weak_segment_and_unfair_alarms_are_put_into_words():
    rng = np.random.default_rng(0)
    truth, site = rng.random(6000) < 0.4, rng.choice(["north", "south", "east"], 6000)
    wrong = rng.random(6000) < np.where((site == "east") & ~truth, 0.4, 0.08)
    result = reportgen.report(
        {"truth": truth * 1, "predicted": (truth ^ wrong) * 1, "site": site}, by="site", explore="site"
    )
    assert "east" in next(each["message"] for each in result.findings if each["id"] == "weak-segment")
    assert "Weak segments" in result.html()


def test_a_plain_report_has_none_of_this():
    result = reportgen.report(binary())
    assert not {"outcomes", "segments", "fairness", "gains"} & {key for key, own in result.data.items() if own}
    assert "weak-segment" not in findings_of(result)
