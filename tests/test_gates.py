"""Gates fail closed, and say in words what they checked."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import reportgen
from reportgen import InputError

from .helpers import binary, multiclass, table, write


def gate_of(data, gate, command=reportgen.report, **options):
    return command(data, gate=gate, **options).data["gates"][0]


def counted(rows):
    return pd.DataFrame(rows, columns=["truth", "pred", "site", "count"])


def test_unanswered_cases_get_the_worst_label_and_score():
    data = binary(500)
    silent = data.index % 10 == 0
    worst = data.score.where(~silent, 2.0 - 3 * data.truth)
    for rule, expected in {
        "auc > 0": sk.roc_auc_score(data.truth, worst),
        "ppv > 0": sk.precision_score(data.truth, worst >= 0.5),
        "fpr < 1": 1 - sk.recall_score(data.truth, worst >= 0.5, pos_label=0),
        "brier < 1": sk.brier_score_loss(data.truth, worst.clip(0, 1)),
    }.items():
        assert gate_of(data.assign(score=data.score.mask(silent)), rule)["worst"] == pytest.approx(expected)
    assert "worst" not in gate_of(data.assign(score=data.score.mask(silent)), "calibration_slope > 0")


def test_the_worst_wrong_label_is_the_class_in_question():
    truth, predicted, _ = multiclass(list("abc"))
    silent = np.arange(300) % 7 == 0
    worst = np.where(silent, np.where(truth == "b", "a", "b"), predicted)
    gate = gate_of({"truth": truth, "pred": np.where(silent, "", predicted)}, "ppv[b] > 0")
    assert gate["worst"] == pytest.approx(sk.precision_score(truth == "b", worst == "b"))


def test_a_class_or_a_site_with_no_answer_at_all_fails():
    data = counted([("a", "a", "x", 50), ("b", "b", "x", 50), ("c", None, "y", 30)])
    assert "class = c" in gate_of(data, "sensitivity > 0.5 in every class")["where"]
    gate = gate_of(data, "accuracy > 0.5 in every site", by="site")
    assert (gate["passed"], gate["where"], gate["reason"]) == (False, "site = y", "no-usable-case")
    assert "no case has both a truth and an answer" in reportgen.report(data, by="site").html()


def test_ids_in_the_truth_file_alone_count_with_their_group_and_weight():
    outcomes = write("id,truth,site\n" + "".join(f"{n},{n % 2},{'ab'[n >= 40]}\n" for n in range(80)), "truth.csv")
    answers = {"id": range(60), "pred": [n % 2 for n in range(60)], "w": [2] * 60}
    gate = gate_of(answers, "sensitivity > 0.9 in every site", truth_file=outcomes, id="id", by="site", weight="w")
    assert (gate["value"], gate["worst"], gate["where"]) == (1, 0.5, "site = b")


def test_cases_and_labelled():
    data = counted([(1, 1, "x", 600), (0, 0, "x", 400), (None, 1, "x", 3000)])
    gates = reportgen.report(data, gate=["cases >= 1,000", "cases[0] > 400", "labelled >= 0.5"]).data["gates"]
    assert [(gate["passed"], gate["value"]) for gate in gates] == [(True, 1000), (False, 400), (False, 0.25)]


def test_an_unnamed_group_with_no_case_to_judge_is_passed_over_in_words():
    data = counted([(1, 1, "x", 50), (0, 0, "x", 50), (0, 0, None, 30)])
    gate = gate_of(data, "sensitivity >= 0.9 in every site", by="site")
    assert gate["passed"] and "It could not be checked where site has no value" in gate["message"]


@pytest.mark.parametrize(
    ("lang", "message"),
    [
        ("en", "The lower 95% limit of specificity must be at least 60%: it is 59.997%."),
        (
            "es",
            "El límite inferior del IC del 95\u00a0% para la especificidad debe ser como mínimo 60\u00a0%: es 59,997",
        ),
    ],
)
def test_a_figure_is_never_rounded_across_its_limit(lang, message):
    gate = gate_of(table(50, 5, 399_069, 600_931), "specificity.low >= 0.6", lang=lang)
    assert not gate["passed"] and gate["message"].startswith(message)


@pytest.mark.parametrize(
    ("gate", "advice"),
    [
        ("sensitivity > 1", ">="),
        ("fpr < 0", "<="),
        ("mcc > 30", "add %"),
        ("cases >= 90%", "answered"),
        ("difference.auc.low > -0.05", "reportgen compare"),
        ("auc > 0.5 for new", "reportgen compare"),
    ],
)
def test_a_gate_that_cannot_mean_what_it_says_is_refused(gate, advice):
    with pytest.raises(InputError, match=advice):
        reportgen.report(binary(), gate=gate)


@pytest.mark.parametrize("column", ["class", "reason for visit"])
def test_a_column_keeps_its_name_in_a_gate(column):
    data = binary().assign(**{column: ["x", "y"] * 200})
    assert gate_of(data, f"auc > 0.5 in every {column}", by=column, truth="truth")["where"].startswith(column)


def test_differences_by_class_and_by_group():
    truth, old, _ = multiclass(list("abc"), 900)
    site = np.where(np.arange(900) % 2, "east", "west")
    data = {"truth": truth, "old": old, "new": np.where((truth == "b") & (site == "east"), "a", old), "site": site}
    options = {"command": reportgen.compare, "prediction": ["old", "new"], "by": "site"}
    by_class = gate_of(data, "difference.sensitivity.low > -0.1 in every class", **options)
    assert (by_class["passed"], by_class["where"], by_class["model"]) == (False, "class = b", "new")
    assert gate_of(data, "difference.sensitivity[c].low > -0.1", **options)["passed"]
    by_site = gate_of(data, "difference.sensitivity[b] > -0.1 in every site", **options)
    chosen = (truth == "b") & (site == "east")
    assert (by_site["where"], by_site["value"]) == ("site = east", pytest.approx(-np.mean(old[chosen] == "b")))
    with pytest.raises(InputError, match="add %"):
        gate_of(data, "difference.accuracy.low > -5", **options)


def test_a_model_is_judged_on_its_own_answers_and_a_silent_file_cannot_win():
    data = binary(600).assign(id=range(600))
    easy = data[(data.score >= 0.5) == data.truth]
    result = reportgen.compare({"old": data, "new": easy}, id="id", gate="sensitivity > 0.5")
    old, new = result.data["gates"]
    assert old["worst"] == new["worst"] == pytest.approx(sk.recall_score(data.truth, data.score >= 0.5))
    assert result.data["verdict"]["headline"].startswith("No winner can be named. “new”")
    assert not result.data["verdict"]["approved"] and "Left out for “new”" in repr(result)
