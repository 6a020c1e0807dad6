"""The short cuts that long files take must not show in the result."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import logit

import reportgen
from reportgen.reading.formats import delimited, grid

from .helpers import binary, write


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 3000)


def essence(data):
    return data["matrix"], data["metrics"], data["rows"]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("footer", ["Total,123.4", "Total,123.4\n,\n\nExported on: Monday\n", ",\n,\n"])
def test_a_footer_is_left_off_without_reading_row_by_row(monkeypatch, ending, footer):
    text = binary(1000).to_csv(index=False)
    clean = reportgen.report(write(text)).data
    monkeypatch.delattr(grid.GridTable, "batches")
    data = reportgen.report(write((text + footer).replace("\n", ending))).data
    assert essence(data) == essence(clean)
    assert ("Total" in footer) == any(
        note["id"] == "totals-row" and "1,002" in note["message"] for note in data["reading"]
    )


def test_a_footer_may_fall_anywhere_among_the_blocks(monkeypatch):
    text = binary(100).to_csv(index=False)
    clean, path = reportgen.report(write(text)).data, write(text + "Total,12.5\nExported on: Monday\n")
    for size in range(len(text) - 90, len(text) + 30, 5):
        monkeypatch.setattr(delimited, "BLOCK_BYTES", size)
        assert essence(reportgen.report(path).data) == essence(clean)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("late", [["2", "1"], ["", "10"], ["NA", "0"], ["01", "1"]])
def test_labels_that_begin_as_zeros_and_ones_may_go_on_otherwise(late):
    frame = binary(3000).assign(truth=lambda frame: frame.truth.astype(str))
    frame = frame.assign(prediction=frame.truth[::-1].to_numpy()).drop(columns="score")
    frame.loc[2500:2519, "truth"] = np.tile(late, 10)
    assert essence(reportgen.report(write(frame.to_csv(index=False))).data) == essence(reportgen.report(frame).data)


def test_calibration_on_thinned_scores_equals_the_fit_to_every_case():
    frame = binary(150_000, digits=15)
    found = reportgen.report(frame).metrics
    log_odds = logit(frame.score.to_numpy())
    slope = sm.GLM(frame.truth, sm.add_constant(log_odds), sm.families.Binomial()).fit().params.iloc[1]
    shift = sm.GLM(frame.truth, np.ones(len(frame)), sm.families.Binomial(), offset=log_odds).fit().params.iloc[0]
    fitted = found["calibration_slope"].value, found["calibration_intercept"].value
    assert fitted == pytest.approx((slope, shift), abs=1e-7)
