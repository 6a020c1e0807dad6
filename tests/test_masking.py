"""No small group is named, lost, or found by subtraction."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.analysis.masking import mask
from reportgen.predictions import Grouping, Predictions

from .helpers import binary, findings_of


def test_a_lone_small_group_is_shown_with_the_next_smallest_and_tested_apart():
    data = pd.DataFrame(
        [(1, 1, "A", 300), (0, 0, "A", 300), (1, 1, "B", 200), (0, 0, "B", 200), (1, 0, "Quarry", 9)],
        columns=["truth", "pred", "site", "count"],
    )
    result = reportgen.report(data, by="site", gate="sensitivity >= 0.9 in every site")
    groups, (gate,) = result.data["subgroups"]["site"], result.data["gates"]
    assert {name: (own["rows"]["used"], "includes_others" in own) for name, own in groups.items()} == {
        "A": (600, False),
        "B": (409, True),
    }
    assert (gate["passed"], gate["withheld"], "value" in gate) == (False, True, False)
    assert {test["group"] for test in result.data["subgroup_tests"]} == {"A"}
    assert findings_of(result)["subgroup-gap"]["evidence"]["value"] is None
    assert "B (with small groups)" in result.html() and "Quarry" not in result.html()


@pytest.mark.parametrize("block", range(2))
def test_no_few_subjects_follow_from_nested_groups(block):
    for seed in range(150 * block, 150 * block + 150):
        random = np.random.default_rng(seed)
        sizes = random.choice([2, 4, 7, 12, 30], random.integers(3, 10))
        district = random.integers(0, 5, len(sizes))
        columns = {"site": np.arange(len(sizes)), "district": district, "region": random.integers(0, 2, 5)[district]}
        rows = Predictions(("1", "0"), "1", np.zeros(len(sizes), int), count=sizes)
        groupings = {name: Grouping(tuple("abcdefghi"[: codes.max() + 1]), codes) for name, codes in columns.items()}
        shown = [own.shown.codes == code for own in mask(rows, groupings, 10).values() for code in set(own.shown.codes)]
        known, small = np.array(shown, float), np.flatnonzero(sizes < 10)
        for few in (list(each) for number in (1, 2, 3) for each in combinations(small, number)):
            if sizes[few].sum() < min(10, sizes.sum()):
                wanted = np.isin(np.arange(len(sizes)), few)
                assert np.linalg.matrix_rank(np.vstack([known, wanted])) > np.linalg.matrix_rank(known), seed


def test_thin_periods_merge_and_lose_no_row():
    days = np.repeat([f"2026-01-{day:02}" for day in range(1, 8)], [3, 200, 4, 180, 4, 4, 5])
    points = reportgen.report(binary().assign(day=days), date="day").data["trend"]["points"]
    assert [(point["label"], point["cases"]) for point in points] == [
        ("2026-01-01 – 2026-01-03", 207),
        ("2026-01-04", 180),
        ("2026-01-05 – 2026-01-07", 13),
    ]


def test_a_small_hospital_among_the_splits_is_not_named():
    data = binary().assign(split=np.repeat(["train", "test", "external Quarry"], [200, 195, 5]))
    assert {name: own["rows"]["used"] for name, own in reportgen.report(data).data["splits"].items()} == {
        "test": 200,
        "train": 200,
    }


@pytest.mark.parametrize("least", [10, 60, 300])
def test_no_calibration_group_is_under_the_smallest_group(least):
    curves = reportgen.report(binary(250), min_group=least).data["curves"]
    sizes = curves.get("calibration_groups", {}).get("cases", [])
    assert sum(sizes) == (250 if least <= 250 else 0) and all(size >= least for size in sizes)
