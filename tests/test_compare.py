import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar

import reportgen
from reportgen import InputError
from reportgen.reading import reader
from reportgen.reading.cells import collect

from .helpers import binary, multiclass, table

GOOD, WEAK = binary(800, gap=2).assign(id=range(800)), binary(800, gap=1).assign(id=range(800))


def test_files_with_the_same_truths_are_paired_by_row():
    data = reportgen.compare({"weak": WEAK, "good": GOOD}).data
    assert (data["pairing"], data["verdict"]["headline"]) == ("by-row", "“good” beats “weak” on AUC")
    weak, good = ((frame.score >= 0.5)[frame.truth == 1] for frame in (WEAK, GOOD))
    expected = mcnemar([[0, (weak & ~good).sum()], [(good & ~weak).sum(), 0]], exact=False, correction=False).pvalue
    sensitivity = data["comparisons"][0]["differences"]["sensitivity"]
    assert (sensitivity["value"], sensitivity["p"]) == pytest.approx((good.mean() - weak.mean(), expected))


def test_ids_pair_rows_in_any_order_and_count_the_rest():
    expected = reportgen.compare({"weak": WEAK[10:], "good": GOOD[10:]}).data["comparisons"][0]["differences"]["auc"]
    data = reportgen.compare({"weak": WEAK, "good": GOOD[10:].sample(frac=1, random_state=0)}, id="id").data
    assert data["comparisons"][0]["differences"]["auc"] == pytest.approx(expected)
    assert data["models"]["weak"]["rows"]["excluded"] == {"not-in-every-model": 10}


def test_other_cases_are_compared_unpaired_and_it_says_so():
    result = reportgen.compare({"a": GOOD, "b": binary(500, seed=5)})
    assert result.data["pairing"] == "unpaired" and "The comparison is unpaired" in result.html()
    assert result.data["verdict"]["headline"] == "Inconclusive: these data do not show which has the higher AUC"


def test_two_count_tables_are_never_paired():
    assert reportgen.compare({"a": table(40, 10, 5, 45), "b": table(30, 20, 5, 45)}).data["pairing"] == "unpaired"


def test_one_id_with_two_truths_is_refused():
    with pytest.raises(InputError, match="different truths"):
        reportgen.compare({"a": GOOD, "b": GOOD.assign(truth=1 - GOOD.truth)}, id="id")


def test_a_model_does_not_differ_from_itself():
    data = reportgen.compare(GOOD.assign(copy=GOOD.score), score=["score", "copy"]).data
    for key, difference in data["comparisons"][0]["differences"].items():
        assert (difference["value"], difference["p"]) == (0, 1)
        assert key == "auc" or difference["low"] < 0 < difference["high"]


def test_holm_corrects_over_several_models():
    frame = GOOD.assign(weak=WEAK.score, noisy=(GOOD.score + np.random.default_rng(0).random(800) / 5) / 1.2)
    found = [
        each["differences"]["auc"]
        for each in reportgen.compare(frame, score=["score", "weak", "noisy"]).data["comparisons"]
    ]
    smallest = min(found, key=lambda difference: difference["p"])
    assert len(found) == 3 and smallest["p_holm"] == pytest.approx(3 * smallest["p"])


def test_multiclass_labels_with_a_class_that_one_model_invents():
    truth, predicted, _ = multiclass(list("abc"))
    result = reportgen.compare(
        {"truth": truth, "one": predicted, "two": np.where(np.arange(300) < 90, "z", predicted)},
        prediction=["one", "two"],
        lang="es",
    )
    assert result.data["comparisons"][0]["differences"]["macro_f1"]["high"] < 0 and "supera a" in result.html()


def test_one_file_is_read_once_for_all_its_models(monkeypatch):
    reads = []
    monkeypatch.setattr(reader, "collect", lambda table, request: reads.append(table) or collect(table, request))
    frame = GOOD.assign(weak=WEAK.score, half=GOOD.score / 2)
    assert len(reportgen.compare(frame, score=["score", "weak", "half"]).data["models"]) == 3 and len(reads) == 1


def test_models_that_rank_alike_have_the_same_auc_without_doubt():
    frame = binary(600).assign(squared=lambda frame: frame.score**2)
    auc = reportgen.compare(frame, score=["score", "squared"]).data["comparisons"][0]["differences"]["auc"]
    assert (auc["value"], auc["low"], auc["high"], auc["p"]) == pytest.approx((0, 0, 0, 1), abs=1e-9)
