"""Input that is damaged, tiny or absurd gets a report or a clear refusal."""

import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.feather
import pyreadstat
import pytest

import reportgen
from benchmarks.fuzz import harness, reports
from reportgen import InputError
from reportgen.reading.formats.opening import unreadable_as_error
from reportgen.reading.outputs import OutputFinder

from .helpers import binary, report_on, run, write


@pytest.mark.parametrize("block", range(2))
def test_a_share_of_the_fuzzing(block):
    assert harness.faults_in(range(400 * block, 400 * block + 400)) == {}


def test_the_fuzzing_notices_a_hang_in_a_reader(monkeypatch):
    def hangs(random):
        with unreadable_as_error():
            while True:
                random.random()

    monkeypatch.setattr(harness, "TARGETS", [hangs])
    monkeypatch.setattr(harness, "SECONDS", 0.01)
    assert "Hang" in harness.faults_in([0])[0][0]


def test_the_fuzzing_notices_a_value_outside_its_interval():
    with pytest.raises(AssertionError):
        reports.check_numbers({"metrics": [{"value": 0.5, "low": 0.6, "high": 0.7, "method": "wilson"}]})


def test_a_reader_study_with_one_subject_of_a_class_is_refused():
    rows = {"truth": [1] + [0] * 11, "reader_1": [1, 0, 0] * 4, "reader_2": [0, 0, 1] * 4}
    with pytest.raises(InputError, match="two subjects of each class, and '1' has one"):
        reportgen.report(rows, interval_width=0.2)


def test_an_outcome_whose_only_truths_are_unanswered_is_refused():
    with pytest.raises(InputError, match="no rows are left"):
        report_on("true_a,true_b,pred_a,pred_b\n1,,1,0\n0,,0,1\n1,1,,1\n")


@pytest.mark.parametrize("held_out", [20, 30])
def test_models_that_hold_out_different_cases_are_not_paired(held_out):
    rows = binary(60).assign(id=range(60))
    old = rows.assign(split=np.where(rows.id < 20, "test", "train"))
    new = rows.assign(split=np.where(rows.id >= 60 - held_out, "test", "train"))
    assert reportgen.compare({"old": old, "new": new}, id="id").data["pairing"] == "unpaired"
    assert reportgen.compare({"old": old, "new": old}, id="id").data["pairing"] == "by-id"


def test_an_id_of_zero_and_one_is_no_outcome():
    truths = write("id,a,b\n0,0,1\n1,1,0\n", "truth.csv")
    report = report_on("id,prob_a,prob_b\n0,0.2,0.7\n1,0.6,0.4\n", truth_file=truths, id="id")
    assert report["classes"] == ["a", "b"]


def test_an_id_that_is_a_list_is_passed_over():
    assert (
        reportgen.report({"id": [[1], [1], [2]], "truth": [1, 0, 1], "prediction": [1, 0, 0]}).data["rows"]["used"] == 3
    )


def test_a_class_may_be_a_raised_digit():
    report = reportgen.report({"truth": ["²", "0", "1"], "probability": [[0.2, 0.3, 0.5]] * 3}).data
    assert report["classes"] == ["0", "1", "²"]


def test_a_backslash_in_a_listed_label_stands_for_itself():
    report = report_on("y_true,y_pred\n['\\x'],['\\x']\n['\\d'],[]\n")
    assert report["classes"] == ["\\d", "\\x"]


def test_text_that_is_no_unicode_in_a_typed_file_is_refused():
    path = Path("input.arrow")
    pyarrow.feather.write_feather(pa.table({"truth": ["cat", "dog"], "prediction": ["cat"] * 2}), path, "uncompressed")
    whole = path.read_bytes()
    for word in (b"truth", b"dog"):
        path.write_bytes(whole.replace(word, b"\xff" * len(word)))
        with pytest.raises(InputError, match=r"(?i)utf-?8"):
            reportgen.report(path)


def test_an_arrow_file_with_a_wrong_offset_ends_no_process():
    path = Path("input.arrow")
    pyarrow.feather.write_feather(pa.table({"truth": [1, 0], "score": [[0.2, 0.8], [0.7, 0.3]]}), path, "uncompressed")
    right, wrong = (np.array([0, offset, 4], "<i4").tobytes() for offset in (2, 1 << 20))
    path.write_bytes(path.read_bytes().replace(right, wrong))
    assert run("report", path).returncode == 2


def test_a_zip_of_an_unknown_version_is_refused():
    path = Path("input.npz")
    np.savez(path, truth=[1, 0], prediction=[1, 0])
    content = bytearray(path.read_bytes())
    version_needed = content.index(b"PK\x01\x02") + 6
    content[version_needed] = 0xFF
    path.write_bytes(content)
    with pytest.raises(InputError, match="version"):
        reportgen.report(path)


def test_a_huge_whole_number_is_stored():
    assert reportgen.report(binary(20), min_group=10**30).data["provenance"]["settings"]["min_group"] == 10**30


def test_a_whole_number_beyond_any_float_is_refused():
    with pytest.raises(InputError, match="confidence"):
        reportgen.report(binary(20), confidence=10**400)


@pytest.mark.parametrize("options", [{"id": "y_pred"}, {"id": "part", "split": "part"}])
def test_an_id_has_no_other_role(options):
    rows = {"y_true": [1, 0] * 2, "y_pred": [1, 0] * 2, "part": ["test"] * 4, "model": list("aabb")}
    with pytest.raises(InputError) as refusal:
        reportgen.compare(rows, models="model", **options)
    assert "role" in str(refusal.value)


def test_a_score_that_names_no_class_is_refused():
    named = [{"label": "1", "prob": 0.8}, {"label": "0", "prob": 0.2}]
    with pytest.raises(InputError, match="probability"):
        reportgen.report({"truth": [1, 0], "probability": [named, [named[0], {"prob": 0.2}]]})


def test_an_array_of_text_with_no_such_character_is_refused():
    np.savez("input.npz", truth=np.array([0x61, 0xFFFFFFFF], np.uint32).view("U1"), prediction=["a", "b"])
    with pytest.raises(InputError, match="utf-32"):
        reportgen.report("input.npz")


def test_an_infinite_score_in_a_list_is_refused():
    with pytest.raises(InputError, match=r"line 3.*too large"):
        report_on('y_true,decision\n0,"[1, 0]"\n1,"[0, 1e999]"\n')


def test_a_footer_is_left_off_where_lines_end_in_returns():
    path = write("y_true,y_pred\r" + "1,1\r0,1\r" * 5 + "Total,10\r", encoding="utf-16")
    assert reportgen.report(path).data["rows"]["used"] == 10


def test_a_date_beyond_the_calendar_is_refused():
    with pytest.raises(InputError):
        reportgen.report({"truth": pa.array([2**31 - 1, 0], pa.date32()), "prediction": [1, 0]})


def test_a_statistical_file_in_an_encoding_that_loses_its_names_is_refused():
    pyreadstat.write_sav(binary(10), "input.sav")
    with pytest.raises(InputError):
        reportgen.report("input.sav", encoding="utf-32")


def test_the_scores_are_not_sought_again_for_each_column_named_like_a_prediction(monkeypatch):
    searches, search = [], OutputFinder._like_scores
    monkeypatch.setattr(OutputFinder, "_like_scores", lambda finder: searches.append(1) or search(finder))
    with pytest.raises(InputError):
        reportgen.report({"truth": ["a", "b"] * 5} | {f"pred_m{n}": ["x", "y"] * 5 for n in range(50)})
    assert len(searches) < 10


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31"])
def test_a_run_at_the_end_of_the_calendar_is_refused(day):
    with pytest.raises(InputError, match="--as-of"):
        reportgen.report(binary(), as_of=day)


@pytest.mark.parametrize("cell", ["", "n/a", "about 4"])
def test_a_bad_cell_of_a_matrix_is_named(cell):
    with pytest.raises(InputError, match=f"row 'cat' has '{cell}' under 'dog'"):
        report_on(f"true\\pred,cat,dog\ncat,30,{cell}\ndog,7,54\n")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("metrics", "auc", "value"), float("nan")),
        (("metrics", "auc", "low"), None),
        (("metrics", "sensitivity", "denominator"), 1e308),
        (("metrics", "sensitivity", "design_effect"), 0),
        (("cut", "threshold"), ""),
        (("sketch", "below", 0), [1]),
        (("classes", 0), [1]),
    ],
)
def test_a_baseline_that_was_edited_is_refused(place, value):
    stored = node = reportgen.report(binary()).data
    for key in place[:-1]:
        node = node[key]
    node[place[-1]] = value
    with pytest.raises(InputError, match=r"stored\.json"):
        reportgen.report(binary(), baseline=write(json.dumps(stored), "stored.json"))


def test_many_outcomes_that_hardly_vary_are_counted():
    marks = np.zeros((30, 40), int)
    marks[:10, 0] = 1
    assert reportgen.report_arrays(marks, marks).metrics["exact_match"].numerator == 30


def test_a_table_among_the_gates_of_a_study_is_refused():
    with pytest.raises(InputError, match="gate"):
        reportgen.report(binary(), study=write("gates = [{a = 1}]", "study.toml"), gate="auc > 0.5")
