import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_circles, make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from reportgen.experiment import conduct as running
from reportgen.experiment.candidates import Candidate
from reportgen.experiment.plan import MODELS, Plan
from reportgen.experiment.svm import Svm

from .helpers import EXAMPLES, invoke, run, unmentioned, write
from .test_cases import SCHEMA

RARE = make_classification(300, 4, weights=[0.12], flip_y=0.03, random_state=0)


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(running, "cores", lambda: 1)


def frame_of(values, labels):
    return pd.DataFrame(values).add_prefix("x").assign(y=labels)


def experiment(frame, *options):
    frame.to_csv("d.csv", index=False)
    result = invoke("experiment", "d.csv", "--target", "y", "--folds", 3, "--format", "json,html", *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(Path("reports/d-experiment.json").read_text("utf-8"))


def held_out(report, name, metric):
    return report["models"][name]["splits"]["cv"]["metrics"][metric]["value"]


@pytest.mark.parametrize("model", MODELS)
def test_only_the_linear_models_fail_on_circles(model):
    trees = [] if "svm" in model or model == "logistic" else ["--param", "trees=25"]
    report = experiment(
        frame_of(*make_circles(150, noise=0.08, factor=0.4, random_state=0)),
        "--model",
        model,
        "--remedy",
        "none",
        *trees,
    )
    assert (held_out(report, f"{model}+none", "accuracy") > 0.85) == (model not in ("svm-linear", "logistic"))


def test_the_balanced_forest_finds_more_of_the_rare_class():
    report = experiment(
        frame_of(RARE[0], 1 - RARE[1]), "--model", "forest,balanced-forest", "--remedy", "none", "--param", "trees=30"
    )
    assert held_out(report, "balanced-forest+none", "positive_rate") > held_out(report, "forest+none", "positive_rate")


def test_the_example_needs_only_its_threshold_moved():
    report = experiment(
        pd.read_csv(EXAMPLES / "machine_faults.csv").rename(columns={"fault": "y"}),
        "--model",
        "logistic",
        "--param",
        "cost=1",
    )
    SCHEMA.validate(report)
    threshold = report["experiment"]["candidates"]["logistic+threshold"]["threshold"]
    assert report["verdict"]["headline"] == f"Keep “logistic”, and move its threshold to {threshold}"
    for remedy in ("threshold", "weights", "oversample", "smote", "adasyn", "undersample"):
        assert (
            held_out(report, f"logistic+{remedy}", "sensitivity")
            > held_out(report, "logistic+none", "sensitivity") + 0.2
        )
        assert (held_out(report, f"logistic+{remedy}", "observed_expected") > 0.8) == (remedy == "threshold")
    html = Path("reports/d-experiment.html").read_text("utf-8")
    assert all(text in html for text in ("Decision boundaries", "Added", "Removed")) and not unmentioned(html)


def test_a_bare_label_takes_the_name_of_the_target():
    options = "--model", "logistic", "--remedy", "none", "--param", "cost=1", "--format", "md"
    invoke("experiment", EXAMPLES / "machine_faults.csv", "--target", "fault", *options)
    assert "“fault = 1” cases" in next(Path("reports").glob("*.md")).read_text("utf-8")


@pytest.mark.parametrize(
    ("remedy", "made_up", "drops"),
    [
        ("oversample", False, False),
        ("smote", True, False),
        ("adasyn", True, False),
        ("undersample", False, True),
        ("tomek", False, True),
    ],
)
def test_what_each_resampler_does(remedy, made_up, drops):
    training = Candidate("logistic", remedy, Plan("y"), np.zeros(4, bool)).prepare(*RARE)
    assert ((training.origins < 0).any(), len(training.labels) < 300) == (made_up, drops)
    rare, common = np.bincount(training.labels)
    assert rare == (RARE[1] == 0).sum() if remedy == "tomek" else rare == pytest.approx(common, rel=0.1)


def test_one_against_one_equals_libsvm():
    values, labels = load_iris(return_X_y=True)
    ours, theirs = (
        Svm("ovo", kernel="linear", C=0.05).fit(scale(values), labels),
        SVC(kernel="linear", C=0.05).fit(scale(values), labels),
    )
    assert (ours.scores(scale(values)).argmax(axis=1) == theirs.predict(scale(values))).all()
    assert len(ours.support) == pytest.approx(len(theirs.support_), abs=1)


def test_one_against_all_trains_a_machine_for_each_class():
    values, labels = make_classification(
        200, 6, n_informative=5, n_redundant=0, n_classes=4, n_clusters_per_class=1, random_state=0
    )
    machine = Svm("ova", kernel="rbf").fit(values, labels)
    assert len(machine.machines) == 4
    assert machine.scores(values)[:, 2] == pytest.approx(SVC().fit(values, labels == 2).decision_function(values))


def test_the_graph_decides_with_one_machine_fewer_than_classes(monkeypatch):
    values, labels = make_classification(
        200, 6, n_informative=5, n_redundant=0, n_classes=5, n_clusters_per_class=1, class_sep=2, random_state=0
    )
    machine, asked, decide = Svm("dag", kernel="rbf").fit(values, labels), [], SVC.decision_function
    monkeypatch.setattr(SVC, "decision_function", lambda self, rows: asked.append(len(rows)) or decide(self, rows))
    assert np.mean(machine.walk_graph(values) == labels) > 0.9
    assert (len(machine.machines), sum(asked)) == (10, 4 * 200)


def test_moving_the_threshold_keeps_the_fitted_model_and_a_rerun_leaves_no_old_candidate():
    experiment(frame_of(*RARE), "--model", "svm-rbf", "--remedy", "none,threshold,weights")
    write("mine", "reports/d-experiment/svm-rbf+smote.csv")
    experiment(frame_of(*RARE), "--model", "svm-rbf", "--remedy", "none,threshold")
    plain, mine, moved = sorted(Path("reports/d-experiment").iterdir())
    assert pd.read_csv(plain).decision_1.equals(pd.read_csv(moved).decision_1) and mine.read_text() == "mine"


def test_noise_stays_noise():
    random = np.random.default_rng(0)
    report = experiment(
        frame_of(random.normal(size=(500, 8)), (random.random(500) < 0.15) * 1),
        "--model",
        "forest",
        "--remedy",
        "smote,oversample",
        "--param",
        "trees=20",
    )
    assert all(held_out(report, name, "auc") < 0.62 for name in report["models"])


def test_test_rows_change_nothing_but_their_own_figures():
    frame, reports = frame_of(*RARE), []
    for labels in (frame.y[200:], 1 - frame.y[200:]):
        frame[200:].assign(y=labels).to_csv("t.csv", index=False)
        reports.append(experiment(frame[:200], "--test", "t.csv", "--model", "svm-rbf", "--remedy", "none,threshold"))
    assert (
        reports[0]["experiment"] == reports[1]["experiment"] and reports[0]["comparisons"] == reports[1]["comparisons"]
    )
    assert sum(report["models"]["svm-rbf+none"]["metrics"]["accuracy"]["value"] for report in reports) == pytest.approx(
        1
    )
    assert len(reports[0]["experiment"]["candidates"]["svm-rbf+none"]["tuning"]) == 6


def test_subjects_categories_gaps_and_ids():
    random = np.random.default_rng(0)
    ill = np.repeat(random.random(60) < 0.4, 3)
    frame = pd.DataFrame(
        {"patient_id": np.repeat(np.arange(60), 3), "row": range(180), "y": np.where(ill, "=ill", "well")}
    )
    frame = frame.assign(
        colour=np.where(ill ^ (random.random(180) < 0.1), "red", "blue"),
        size=np.where(random.random(180) < 0.2, np.nan, 1.5),
    )
    report = experiment(frame, "--model", "logistic", "--remedy", "none,weights")
    assert (
        report["experiment"]["dropped"] == ["patient_id", "row"] and held_out(report, "logistic+none", "accuracy") > 0.8
    )
    assert report["models"]["logistic+none"]["classes"] == ["=ill", "well"]
    one, other = (pd.read_csv(path).query("split == 'cv'") for path in Path("reports/d-experiment").iterdir())
    assert one.groupby("subject_id").fold.nunique().max() == 1 and one[["row", "fold"]].equals(other[["row", "fold"]])


def test_a_remedy_that_cannot_apply_is_skipped_with_its_reason():
    values, labels = load_iris(return_X_y=True)
    report = experiment(frame_of(values, labels)[:106], "--model", "logistic", "--remedy", "none,smote,threshold")
    assert report["experiment"]["skipped"] == {
        "logistic+smote": "too-few-neighbours",
        "logistic+threshold": "two-classes-only",
    }


def test_a_long_job_is_announced(monkeypatch):
    monkeypatch.setattr(running, "LONG_SECONDS", 0)
    frame_of(*RARE).to_csv("d.csv", index=False)
    assert (
        "will take very long"
        in invoke(
            "experiment", "d.csv", "--target", "y", "--model", "svm-rbf", "--remedy", "none", "--format", "json"
        ).stderr
    )


def test_without_the_extra_it_says_how_to_install_it():
    write("raise ModuleNotFoundError(name='imblearn')", "broken/imblearn.py")
    result = run("experiment", "d.csv", "--target", "y", env=os.environ | {"PYTHONPATH": "broken"})
    assert (result.returncode, ".[experiment]" in result.stderr) == (1, True)
