"""What page one says is what the evidence shows, in every output."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import reportgen
from reportgen.analysis.contrasts import COMPARABLE

from .helpers import FILES, binary, findings_of, invoke, multiclass, run, table, write

GOOD = "truth,pred,count\n1,1,290\n1,0,10\n0,1,10\n0,0,290\n"


def test_only_criteria_met_with_no_warning_are_green():
    def verdict(data, **options):
        result = reportgen.report(data, count="count", **options)
        return result.data["verdict"]["approved"], bool(re.search(r'class="verdict \w+ approved', result.html()))

    assert verdict(table(290, 10, 10, 290)) == verdict(table(290, 10, 10, 290), fail_on="warning") == (False, False)
    assert verdict(table(19, 1, 2, 18), gate="sensitivity > 0.9", confidence=0.6) == (False, False)
    assert verdict(table(290, 10, 10, 290), gate="sensitivity > 0.9") == (True, True)


def test_a_caveat_on_sample_size_is_not_the_headline():
    verdict = reportgen.report(table(18, 2, 1, 19), count="count").data["verdict"]
    assert (verdict["status"], verdict["headline"]) == ("warning", "Finds 90% of “1” cases and clears 95% of “0” ones")
    assert "(90.0%; 95% interval 69.9% to 97.2%) and misses 2" in verdict["sentences"][0]


@pytest.mark.parametrize("arguments", [["report", "--score", "a"], ["compare", "--score", "a", "--score", "b"]])
def test_every_output_accounts_for_every_row(arguments):
    data = binary().rename(columns={"score": "a"})
    data.assign(b=data.a, a=data.a.mask(data.index < 7)).to_csv("p.csv", index=False)
    result = invoke(*arguments, "p.csv", "--format", "html,md,junit,json", "--ignore", "excluded-rows")
    for text in (result.stdout, *(path.read_text("utf-8") for path in Path("reports").iterdir())):
        assert "rest on 393 of the 400 cases in the input" in " ".join(text.split())


@pytest.mark.parametrize("seed", range(12))
def test_a_printed_threshold_gives_the_same_matrix(seed):
    data = binary(40, seed, gap=0.5, digits=[1, 15][seed % 2]).assign(
        score=lambda own: own.score * [1, 1, 1e-7][seed % 3]
    )
    rule = ["youden", "specificity>=1", "cost=0.01", "sensitivity>=1"][seed % 4]
    result = reportgen.report(data, threshold=rule, lang="es")
    printed = re.search(r"umbral ([^ ]+), ajustado", result.html())[1]
    assert reportgen.report(data, threshold=printed).data["matrix"] == result.data["matrix"]


def test_reasons_are_the_true_ones():
    assert reportgen.report(binary().assign(score=0.3)).metrics["calibration_slope"].reason == "constant-score"
    html = reportgen.report(binary().assign(site=[1, 2] * 200), by="site").html()
    assert "clearest gap" not in html and "No group was shown to differ" in html


def test_the_calibration_curve_shows_false_certainties():
    data = binary(2000)
    data.loc[:299, "score"] = 1.0
    result = reportgen.report(data)
    assert result.metrics["calibration_slope"].rests_on == 1700
    assert result.data["curves"]["calibration"]["observed"][-1] < 0.6


def test_a_stated_prevalence_reaches_the_decision_curve():
    result = reportgen.report(binary(2000), threshold=0.2, prevalence=0.01)
    curve = result.data["curves"]["decision"]
    at = curve["threshold"].index(0.2)
    assert curve["model"][at] == pytest.approx(result.metrics["adjusted_net_benefit"].value)
    assert curve["treat_all"][at] == pytest.approx(0.01 - 0.99 / 4) and "no-benefit-in-use" in findings_of(result)


def p_values(node):
    if isinstance(node, dict):
        return [value for key, value in node.items() if key in ("p", "p_holm")] + p_values(list(node.values()))
    return [p for item in node for p in p_values(item)] if isinstance(node, list) else []


@pytest.mark.parametrize("seed", range(3))
def test_the_confidence_level_moves_no_p_and_no_alarm(seed):
    data = binary(180, seed, gap=1).assign(other=binary(180, seed, gap=1.5).score, patient_id=np.arange(180) // 2)
    data = data.assign(site=np.arange(180) // 60, day=np.repeat(["2026-01-01", "2026-01-02"], 90))
    results = [
        reportgen.compare(data, score=["score", "other"], by="site", date="day", confidence=level)
        for level in (0.6, 0.95, 0.999)
    ]
    assert p_values(results[0].data) == p_values(results[1].data) == p_values(results[2].data) != []
    assert results[0].findings == results[1].findings == results[2].findings


@pytest.mark.parametrize("design", ["paired", "unpaired", "subjects", "weights", "classes", "agreement"])
def test_a_difference_and_its_p_agree(design):
    outcomes = set()
    for seed in range(25):
        random = np.random.default_rng(seed)
        rows, level = random.choice([25, 70, 400]), random.choice([0.95, 0.95, 0.8])
        tables = [binary(rows, seed + (design == "unpaired") * place, 0.4, 1.5) for place in (0, 1)]
        tables[1]["score"] = (tables[1].score + random.random(rows) * random.choice([0.2, 1])) / 2
        options = {"weights": {"weight": "w"}, "agreement": {"agreement": True}}.get(design, {})
        extra = {"w": random.uniform(1, 4, rows)} | (
            {"patient_id": np.arange(rows) // 3} if design == "subjects" else {}
        )
        tables = [each.assign(**extra) for each in tables]
        if design == "classes":
            drawn = [multiclass(list("abc"), rows, seed, gap) for gap in (1, 1.3)]
            tables = [{"truth": y} | {f"prob_{label}": p[:, k] for k, label in enumerate("abc")} for y, _, p in drawn]
        (contrast,) = reportgen.compare(dict(zip("ab", tables)), confidence=level, **options).data["comparisons"]
        for key, each in contrast["differences"].items():
            assert key in COMPARABLE and (each["p"] < 1 - level) != (each["low"] <= 0 <= each["high"]), (seed, key)
            outcomes.add(each["p"] < 1 - level)
    assert outcomes == {True, False}


def test_a_comparison_leads_with_what_matters():
    data = binary(3000)
    result = reportgen.compare(data.assign(new=data.score), score=["score", "new"], threshold=[0.2, 0.7])
    assert re.fullmatch(
        r"“score” misses fewer “1” cases than “new”, but raises more false alarms", result.data["verdict"]["headline"]
    )


def test_an_option_given_twice_is_refused():
    result = invoke("report", write(GOOD), "--positive", 1, "--positive", 0)
    assert (result.exit_code, "--positive is given more than once" in result.stderr) == (2, True)
    assert invoke("report", "input.csv", "--positive", 1, "--positive", 1, "--format", "json").exit_code == 0


@pytest.mark.parametrize("fault", [["--truth", "absent"], ["--threshold", "soon"], ["--gate", "auc"]])
def test_a_failed_run_leaves_no_pass_behind(fault):
    assert invoke("report", write(GOOD), "--format", "junit,md").exit_code == 0
    assert invoke("report", "input.csv", "--format", "junit,md", *fault).exit_code == 2
    error = ElementTree.parse("reports/input.junit.xml").find("testsuite/testcase/error")
    assert error.text == error.get("message") != "" and "Finds" not in Path("reports/input.md").read_text("utf-8")


def test_a_junit_failure_holds_its_details_as_text():
    invoke("report", FILES / "vampire.csv", "--gate", "sensitivity > 0.5", "--format", "junit")
    failure = ElementTree.parse("reports/vampire.junit.xml").find("testsuite/testcase/failure")
    assert failure.text.startswith(failure.get("message")) and "accuracy-paradox" in failure.text


def test_a_rerun_removes_only_its_own_outdated_files():
    binary().assign(day=["2026-01-01", "2026-01-02"] * 200).to_csv("p.csv", index=False)
    invoke("report", "p.csv", "--date", "day", "--format", "csv,json")
    write("mine", "reports/p.thresholds.csv")
    assert Path("reports/p.trend.csv").exists() and invoke("report", "p.csv", "--format", "csv").exit_code == 0
    assert not Path("reports/p.trend.csv").exists() and Path("reports/p.thresholds.csv").read_text() == "mine"
    assert json.loads(Path("reports/p.json").read_text("utf-8"))["trend"]


def test_someone_elses_index_is_never_overwritten():
    theirs = write("<h1>Our site</h1>", "reports/index.html")
    for _ in range(2):
        assert run("report", write(GOOD, "a.csv"), write(GOOD, "b.csv"), "--format", "json").returncode == 0
    assert sorted(path.name for path in Path("reports").glob("*.html")) == ["index-report.html", "index.html"]
    assert invoke("report", write(GOOD, "index.csv"), "--format", "html").exit_code == 0
    assert theirs.read_text() == "<h1>Our site</h1>"
