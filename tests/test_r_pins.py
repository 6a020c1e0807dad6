"""Whole reports against R, on the simulated data that `oracles/regenerate.R` stores with R's results."""

import json
from pathlib import Path

import pytest

import reportgen

from .test_cases import look_up

CASES = json.loads((Path(__file__).parent / "oracles/pins.json").read_text("utf-8"))["cases"]
RELATIVE, ABSOLUTE = 1e-6, 1e-9
# PropCIs ends its search for a bound at a step of 1e-7.
PROPCIS_ABSOLUTE = 3e-7
# A logistic fit takes its variance before its last small step, and pooled slopes are weighted by that variance.
FITTED_VARIANCE_ABSOLUTE = 5e-6
# How far a bound of an adapted interval may lie from R's, as a share of the width of R's.
NEAR = 0.1


def wanted_by(pin):
    absolute = PROPCIS_ABSOLUTE if pin["from"] == "PropCIs" else ABSOLUTE
    wanted = dict(pin["equal"])
    for key, figure in pin["equal"].items():
        needs_variance = pin["at"] == "pooled/calibration_slope" or ("calibration" in pin["at"] and key == "se")
        if isinstance(figure, int | float):
            wanted[key] = pytest.approx(figure, RELATIVE, FITTED_VARIANCE_ABSOLUTE if needs_variance else absolute)
    near = pin.get("near", {})
    return wanted | {key: pytest.approx(bound, abs=NEAR * (near["high"] - near["low"])) for key, bound in near.items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_report_equals_r(case):
    """A figure that R gives as infinite is stored as null, and the report must then have none."""
    report = getattr(reportgen, case["command"])(case["data"], **case["options"]).data
    wanted = {(pin["at"], key): figure for pin in case["pins"] for key, figure in wanted_by(pin).items()}
    assert {(place, key): look_up(report, place).get(key) for place, key in wanted} == wanted
