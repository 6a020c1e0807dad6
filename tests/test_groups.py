"""Groups are evaluated together, and each must come out as it would alone."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

import reportgen
from reportgen.analysis import evaluator, masking
from reportgen.verification.mismatch import mismatches

from .helpers import binary, write

SITES = list("abcdef")


def with_sites(frame):
    random = np.random.default_rng(3)
    site = random.choice(SITES, len(frame), p=[0.5, 0.3, 0.1, 0.04, 0.03, 0.03])
    return frame.assign(site=site, w=random.uniform(1, 9, len(frame)), who=np.arange(len(frame)) // 2)


def two_classes():
    frame = with_sites(binary(900))
    frame.loc[frame.site == "d", "truth"] = 0
    frame.loc[frame.site == "e", "score"] = frame.truth * 0.5 + 0.2
    frame.loc[frame.site == "f", "score"] = np.nan
    return frame


def graded(classes, rows):
    random = np.random.default_rng(classes)
    truth = random.integers(0, classes, rows)
    said = np.where(random.random(rows) < 0.7, truth, random.integers(0, classes, rows))
    return with_sites(pd.DataFrame({"truth": truth, "prediction": said}))


@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"subject": "who"}])
@pytest.mark.parametrize(
    ("frame", "options"), [(two_classes(), {"prevalence": 0.1}), (graded(4, 1500), {"ordinal": "0,1,2,3"})]
)
def test_groups_come_out_the_same_together_and_one_by_one(monkeypatch, frame, options, design):
    together = reportgen.report(frame, by="site", **options, **design).data["subgroups"]["site"]
    monkeypatch.setattr(evaluator, "ROWS_AT_ONCE", 1)
    apart = reportgen.report(frame, by="site", **options, **design).data["subgroups"]["site"]
    assert list(together) == SITES and list(mismatches(together, apart, ())) == []
    alone = reportgen.report(frame[frame.site == "b"], **options, **design).data
    assert list(mismatches(together["b"]["metrics"], alone["metrics"], ())) == []


def test_of_many_classes_a_group_has_those_that_it_holds_without_intervals():
    frame = graded(60, 1500)
    data = reportgen.report(frame, by="site").data
    group, own = data["subgroups"]["site"]["f"], frame[frame.site == "f"].astype(str)
    assert set(group["per_class"]) == set(group["cases"]) == set(group["matrix"]) == {*own.truth, *own.prediction}
    assert len(group["cases"]) < 60 == len(data["cases"])
    labels = sorted(set(own.truth))
    recalls = [group["per_class"][label]["sensitivity"] for label in labels]
    assert [each["value"] for each in recalls] == recall_score(
        own.truth, own.prediction, labels=labels, average=None
    ).tolist()
    assert not any("low" in each for each in recalls)
    assert "low" in group["metrics"]["macro_f1"] and "low" in data["per_class"]["0"]["sensitivity"]


def test_a_gate_on_one_of_many_classes_still_has_its_bound_in_each_group():
    frame = graded(40, 3000).assign(site=lambda frame: np.where(frame.site == "a", "a", "b"))
    bounds = [reportgen.report(own).data["per_class"]["7"]["sensitivity"]["low"] for _, own in frame.groupby("site")]
    rule = "sensitivity[7].low >= 0.1 in every subgroup"
    assert reportgen.report(frame, by="site", gate=rule).data["gates"][0]["value"] == min(bounds)
    lacking = frame[(frame.site == "a") | (frame.truth != 7)]
    assert not reportgen.report(lacking, by="site", gate=rule).passed


def test_an_earlier_report_with_every_class_in_every_group_verifies():
    graded(60, 1500).to_csv("cases.csv", index=False)
    data = reportgen.report("cases.csv", by="site").data
    data["provenance"]["versions"]["reportgen"] = "0.1.0"
    group = data["subgroups"]["site"]["f"]
    absent = next(label for label in data["cases"] if label not in group["cases"])
    group["cases"][absent], group["matrix"][absent], group["per_class"][absent] = 0, {}, {"specificity": {"value": 1.0}}
    assert reportgen.verify(write(json.dumps(data), "r.json"), "cases.csv") == []
    group["cases"][absent] = 1
    assert reportgen.verify(write(json.dumps(data), "r.json"), "cases.csv") != []


def test_more_figures_than_memory_would_hold_are_refused(monkeypatch):
    frame = graded(60, 1500)
    monkeypatch.setattr(masking, "MOST_CLASS_GROUPS", 300)
    with pytest.raises(reportgen.InputError, match="60 classes in each of 6 groups"):
        reportgen.report(frame, by="site")
    monkeypatch.setattr(masking, "MOST_OUTCOME_GROUPS", 11)
    marks = np.random.default_rng(0).integers(0, 2, (2, len(frame), 2))
    with pytest.raises(reportgen.InputError, match="2 outcomes in each of 6 groups"):
        reportgen.report_arrays(*marks, groups=frame.site)
