"""What the figures show, and the calibration groups behind one of them."""

import base64
import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

import reportgen
from reportgen.config.settings import Settings
from reportgen.figures import heatmap, icon_array, score_plots
from reportgen.figures.canvas import house_style
from reportgen.pipeline import make_report
from reportgen.sources import Source
from reportgen.wording.language import Language
from reportgen.wording.narrative import natural_frequencies

from .helpers import binary, table

T = Language.built_in()


@pytest.fixture(autouse=True)
def in_house_style():
    with house_style():
        yield


def report_of(data):
    return make_report(Source.of(pd.DataFrame(data)), Settings())


def svg(drawing):
    return base64.b64decode(drawing.address.partition(",")[2]).decode()


def points(drawing, style):
    """Of the first path in this style."""
    path = next(path for path in re.findall(r"<path[^>]*>", svg(drawing)) if re.search(style, path))
    return np.array(re.findall(r"[ML] (\S+) (\S+)", path), float).T


def groups_of(data, **options):
    return pd.DataFrame(reportgen.report(data, **options).data["curves"]["calibration_groups"])


def test_calibration_groups_are_tenths_of_risk_with_wilson_intervals():
    data = binary().sort_values("score")
    groups, tenths = groups_of(data), data.groupby(np.arange(400) // 40)
    low, high = proportion_confint(tenths.truth.sum(), 40, method="wilson")
    expected = [tenths.score.mean(), tenths.truth.mean(), low, high, tenths.size()]
    assert pytest.approx(np.array(expected)) == groups.to_numpy().T


def test_calibration_groups_hold_certainties_and_none_is_small():
    data = pd.DataFrame({"truth": [0, 1, 1, 0, 1], "score": [0, 0, 0.5, 1, 1], "count": [90, 10, 4, 5, 45]})
    groups = groups_of(data)
    assert (list(groups.cases), list(groups.observed)) == ([100, 54], pytest.approx([0.1, 49 / 54]))


def test_calibration_groups_respect_weights_and_subjects():
    data = binary().assign(w=lambda rows: 5.0 - 4 * rows.truth, person=range(400))
    weighted = groups_of(data, weight="w")
    assert weighted.cases.sum() == 400 and weighted.cases.min() >= 10
    assert weighted.observed.mean() == pytest.approx(np.average(data.truth, weights=data.w), abs=0.01)
    once, copied = groups_of(data, weight="w", subject="person"), pd.concat([data] * 5)
    fivefold = groups_of(copied, weight="w", subject="person")
    assert list(fivefold.high) == pytest.approx(list(once.high), abs=0.02)
    assert (fivefold.high >= once.high).all()
    few = data.assign(person=data.score.rank(method="first") // 16)
    assert len(groups_of(few, subject="person")) == 1


@pytest.mark.parametrize("cells", [(83, 14, 61, 842), (400, 1, 700, 9000), (0, 1, 0, 999)])
def test_the_picture_of_cases_has_the_areas_of_the_natural_frequencies(cells):
    report = report_of(table(*cells))
    drawing, told = icon_array.icon_array(report, T), natural_frequencies(report).values
    for kind in ("tp", "fn", "fp", "tn"):
        assert f">{T(f'icons.{kind}', count=told[kind])}<" in svg(drawing)
        if told[kind]:
            x, y = points(drawing, icon_array.SHADES[kind])
            squares = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 / icon_array.PITCH**2
            assert squares > 0 and squares == pytest.approx(1000 * told[kind] / told["base"], abs=0.3)


def test_the_matrix_has_its_totals():
    texts = re.findall(r">([^<]+)</text>", svg(heatmap.heatmap(report_of(table(83, 14, 61, 842)).analysis, T)))
    assert {"97", "903", "144", "856", "1,000"} <= set(texts)


@pytest.mark.parametrize("height", [150, 204, 300])
def test_a_roc_plot_is_square(height):
    x, y = points(score_plots.roc_alone(report_of(binary()).analysis, T, height), "dasharray")
    assert np.ptp(x) == pytest.approx(np.ptp(y), abs=0.2)


@pytest.mark.parametrize("prevalence", [0.3, 0.003])
def test_treat_all_ends_where_it_meets_the_edge(prevalence):
    curves = report_of(binary(4000, prevalence=prevalence)).analysis.curves
    drawing = score_plots.decision({"": curves}, T, None)
    _, y = points(drawing, r"dasharray: 4,2")
    edge = points(drawing, "#5d6875")[1].max()
    assert list(y).count(edge) == 1 and y[-1] == edge


def test_the_ticks_of_an_axis_share_their_decimals():
    assert T.ticks([-0.05, 0.0, 0.05, 0.1]) == ["−0.05", "0.00", "0.05", "0.10"]
    assert T.ticks([0.0, 2000.0]) == ["0", "2000"]
    assert T.ticks([0.0, 2e-12]) == ["0", "2e−12"]
    assert T.percent_ticks([0.07, 0.995, 1.0]) == ["7.0%", "99.5%", "100.0%"]
