"""Figures of estimates with their intervals: forest plots and trends."""

from collections.abc import Sequence

import numpy as np

from ..analysis.trend import Trend
from ..stats.metrics import MetricKey
from ..wording.language import Language
from .canvas import COLOURS, INK, Drawing, Key, wrapped
from .plot import HALF_WIDTH, Axis, Plot

Interval = tuple[float, float, float]
MOST_FOREST_ROWS, MOST_TREND_POINTS = 40, 90
# In points. Six of them fit on a page with their table.
TREND_HEIGHT = 116
BLUE, ORANGE = COLOURS[:2]


def forest(
    rows: dict[str, Interval],
    key: str,
    reference: float | None,
    t: Language,
    *,
    name: str = "forest",
    width: float = HALF_WIDTH,
    summary: dict[str, Interval] | None = None,
    margins: Sequence[float] = (),
) -> Drawing:
    """`summary` rows go below the others. One with no value is an interval alone."""
    is_difference, lowest = name == "differences", sorted(rows, key=rows.__getitem__)[:MOST_FOREST_ROWS]
    shown = [*((label, own) for label, own in rows.items() if label in lowest), *(summary or {}).items()]
    values, lows, highs = np.transpose([own for _, own in shown])
    title = t("axis.difference", metric=key) if is_difference else t(f"metric.{key}.label")
    places = np.arange(len(shown))[::-1]
    labels = [(place, wrapped(label, width / 17, 1)[0]) for place, (label, _) in zip(places.tolist(), shown)]
    marks = [*margins, *([] if reference is None else [reference])]
    plot = Plot(
        metric_axis(title, key, [*lows, *highs, *marks], t, signed=is_difference),
        Axis("", -0.6, len(shown) - 0.4, labels),
        width,
        40 + 14 * len(shown),
    )
    if reference is not None:
        meaning = {"differences": "legend.no-difference", "centres": "centres.pooled"}.get(name, "legend.overall")
        plot.line([reference, reference], [-1, len(shown)], Key(t(meaning), INK, "dotted"), 0.9)
    for number, margin in enumerate(margins):
        plot.line([margin, margin], [-1, len(shown)], Key("" if number else t("legend.limit"), ORANGE, "dashed"), 1.1)
    for part, colour, marker in ((slice(len(lowest)), BLUE, "s"), (slice(len(lowest), None), INK, "D")):
        up, known = plot.up(places[part]), np.isfinite(values[part])
        if len(up):
            plot.segments(list(zip(plot.across(lows[part]), up, plot.across(highs[part]), up)), colour, 1.3)
            plot.dots(plot.across(values[part][known]), up[known], colour, 4, marker)
    return plot.finish("forest-part" if len(lowest) < len(rows) and not is_difference else name, metric=key)


def trend(series: Trend, key: MetricKey, t: Language) -> Drawing | None:
    points = series.points[-MOST_TREND_POINTS:]
    known = [(place, point.metrics[key]) for place, point in enumerate(points) if key in point.metrics]
    if len(known) < 2:
        return None
    places, values, lows, highs = np.transpose([(place, each.value, each.low, each.high) for place, each in known])
    labelled = np.unique(np.linspace(0, len(points) - 1, 3).round().astype(int))
    margin = max(len(points) * 0.07, 0.3)
    across = Axis(
        t(f"trend.unit.{series.unit}"),
        -margin,
        len(points) - 1 + margin,
        [(place, points[place].label.split()[0]) for place in labelled],
    )
    plot = Plot(across, metric_axis("", key, [*lows, *highs], t), height=TREND_HEIGHT)
    plot.segments(
        list(zip(plot.across(places), plot.up(lows), plot.across(places), plot.up(highs))),
        "#8fbbd9",
        1.2 if len(known) < 40 else 0.7,
    )
    if change := series.changes.get(key):
        plot.line(
            [across.least, across.most],
            [change.before] * 2,
            Key(t("legend.earlier" if change.runs else "trend.baseline"), INK, "dotted"),
            0.9,
        )
    plot.line(places, values, Key("", BLUE), 0.8)
    plot.points(places, values, Key("", BLUE), 3 if len(known) < 40 else 1.5)
    if places[-1] == len(points) - 1:
        plot.points(places[-1], values[-1], Key(t("legend.latest"), ORANGE, "dot"))
    return plot.finish("trend", metric=key)


def metric_axis(title: str, key: str, values: list[float], t: Language, *, signed: bool = False) -> Axis:
    metric = MetricKey.of(key).metric
    margin = max((max(values) - min(values)) * 0.08, 0.002)
    least, most = min(values) - margin, max(values) + margin
    if not signed:
        least, most = max(least, metric.limits[0]), min(most, metric.limits[1])
    if signed and metric.percent:
        in_points = t("axis.with-unit", name=title, unit=t("axis.points"))
        return Axis.over(in_points, least, most, lambda share: t.plain(100 * share), 4)
    return Axis.over(title, least, most, t.level if metric.percent else t.plain, 4)
