"""Figures of scores. Each takes one or more named curves, so it serves one model, its classes, or rival models."""

import numpy as np

from ..analysis.model import Analysis
from ..stats.curves import Curve, after_test
from ..wording.language import Language
from .canvas import COLOURS, INK, MUTED, Drawing, Key, series_key
from .plot import SQUARE_HEIGHT, USUAL_HEIGHT, Axis, Plot

Named = dict[str, dict[str, Curve]]
BLUE, ORANGE = COLOURS[:2]
# In points: the strip under a calibration plot that shows the spread of risks, and the space above and below its bars.
SPREAD_STRIP, SPREAD_MARGIN = 26, 3
# So that a bin with any case in it can be seen.
LOWEST_BAR = 0.5
# More bands than this would hide one another.
MOST_BANDS = 4
HEADROOM = 1.1
QUARTERS = (0, 0.25, 0.5, 0.75, 1)


def of_model(analysis: Analysis, t: Language, *, already_shown: int, with_decision: bool) -> list[Drawing]:
    """Without as many of the leading plots as page one has shown."""
    drawings = [plot(analysis, t, SQUARE_HEIGHT) for plot in LEADING[already_shown:]]
    if named := analysis.class_curves:
        drawings.append(_overlaid_precision(named, t, "-classes"))
    elif analysis.curves:
        drawings += [_precision_recall(analysis, t), _distribution(analysis, t), _thresholds(analysis, t)]
    if "decision" in analysis.curves and with_decision:
        drawings.append(
            decision({t("legend.model"): analysis.curves}, t, analysis.stated_prevalence, analysis.cut.position)
        )
    return [drawing for drawing in drawings if drawing]


def roc_alone(analysis: Analysis, t: Language, height: float = SQUARE_HEIGHT) -> Drawing | None:
    """Of several classes, a curve for each. None without scores."""
    if analysis.class_curves:
        return _overlaid_roc(analysis.class_curves, t, "-classes", height)
    return _roc(analysis, t, height) if analysis.curves else None


def calibration_alone(analysis: Analysis, t: Language, height: float = SQUARE_HEIGHT) -> Drawing | None:
    """Of several classes, a spline for each. None without enough probabilities to show anything."""
    if analysis.class_curves:
        return _splines(analysis.class_curves, t, "-classes", height)
    if "calibration_groups" not in analysis.curves:
        return _splines({t("legend.model"): analysis.curves}, t, "", height)
    groups, spread = analysis.curves["calibration_groups"], analysis.curves["calibration_spread"]
    spline = analysis.curves.get("calibration")
    if not spline and len(groups["cases"]) == 1:
        return None
    most = max(_reach([groups, spline] if spline else [groups]), spread["edges"][-1])
    plot = _calibration_plot(t, most, height, SPREAD_STRIP)
    if spline:
        _with_band(plot, spline, "predicted", "observed", Key(t("legend.spline"), BLUE), t)
    across = plot.across(groups["predicted"])
    plot.segments(list(zip(across, plot.up(groups["low"]), across, plot.up(groups["high"]))), INK, 0.7)
    plot.points(groups["predicted"], groups["observed"], Key(t("legend.risk-groups"), INK, "dot"), 3.2)
    _spread(plot, spread)
    return plot.finish("calibration-grouped", label=analysis.classes[0])


LEADING = (roc_alone, calibration_alone)


def _overlaid_precision(named: Named, t: Language, suffix: str) -> Drawing:
    plot = _precision_plot(t)
    for index, (name, curves) in enumerate(named.items()):
        plot.line(*_steps(curves["precision_recall"]), series_key(name, index))
    return plot.finish(f"precision-recall{suffix}", shown=len(named))


def overlaid(named: Named, t: Language, suffix: str) -> list[Drawing]:
    drawings = [
        _overlaid_roc(named, t, suffix, SQUARE_HEIGHT),
        _overlaid_precision(named, t, suffix),
        _splines(named, t, suffix, SQUARE_HEIGHT),
    ]
    return [drawing for drawing in drawings if drawing]


def decision(named: Named, t: Language, stated: float | None, threshold: float | None = None) -> Drawing:
    first = next(iter(named.values()))["decision"]
    best = max(float(curves["decision"]["model"].max()) for curves in named.values())
    # At a threshold of zero, treating all is worth the prevalence. With a rare outcome it has left the plot by 1%.
    lowest = first["threshold"][0]
    prevalence = float(first["treat_all"][0] * (1 - lowest) + lowest)
    top = max(prevalence, best, 1e-4) * 1.15
    plot = Plot(
        share_axis(t, "risk-threshold", most=first["threshold"][-1]),
        Axis.over(t("axis.net-benefit"), -top / 5, top, t.plain),
    )
    treat_all = np.append(0, first["threshold"]), np.append(prevalence, first["treat_all"])
    plot.leaving_line(*treat_all, Key(t("legend.treat-all"), MUTED, "dashed"), 1)
    plot.line([0, 1], [0, 0], Key(t("legend.treat-none"), MUTED, "dotted"), 1)
    for index, (name, curves) in enumerate(named.items()):
        _with_band(
            plot, curves["decision"], "threshold", "model", series_key(name, index), t if len(named) == 1 else None
        )
    _mark_threshold(plot, threshold, t)
    return plot.finish("decision-stated" if stated else "decision", stated=stated)


def predictive_values(analysis: Analysis, stated: float, t: Language) -> Drawing | None:
    metrics = analysis.evaluation.metrics
    if metrics["lr_positive"].low is None or metrics["lr_negative"].low is None:
        return None
    most = min(1.0, max(4 * stated, 1.5 * (metrics["prevalence"].value or 0)))
    before = np.clip(most * np.linspace(0, 1, 80) ** 2, 1e-9, 1 - 1e-9)
    plot = Plot(share_axis(t, "prevalence", most=most), share_axis(t, "predictive-value"))
    for index, (key, source) in enumerate((("ppv", "lr_positive"), ("npv", "lr_negative"))):
        likelihood = metrics[source]
        after = {
            name: after_test(before, np.inf if (value := getattr(likelihood, name)) is None else value)
            for name in ("value", "low", "high")
        }
        curve = {name: values if key == "ppv" else 1 - values for name, values in after.items()} | {"before": before}
        _with_band(plot, curve, "before", "value", series_key(t(f"metric.{key}.name"), index), t)
    plot.line([stated, stated], [0, 1], Key(t("legend.stated-prevalence"), INK, "dotted"), 1)
    return plot.finish("predictive-values")


def share_axis(t: Language, title: str, most: float = 1.0) -> Axis:
    if most == 1:  # fifths would crowd a small plot
        return Axis(t(f"axis.{title}"), 0, 1, [(share, t.level(share)) for share in QUARTERS])
    return Axis.over(t(f"axis.{title}"), 0, most, t.level)


def roc_plot(t: Language, height: float = SQUARE_HEIGHT) -> Plot:
    plot = Plot(share_axis(t, "fpr"), share_axis(t, "sensitivity"), height=height, square=True)
    plot.line([0, 1], [0, 1], Key(t("legend.chance"), MUTED, "dotted"), 0.8)
    return plot


def _precision_plot(t: Language, height: float = SQUARE_HEIGHT) -> Plot:
    return Plot(share_axis(t, "sensitivity"), share_axis(t, "ppv"), height=height, square=True)


def _overlaid_roc(named: Named, t: Language, suffix: str, height: float) -> Drawing:
    plot = roc_plot(t, height)
    for index, (name, curves) in enumerate(named.items()):
        plot.line(curves["roc"]["fpr"], curves["roc"]["tpr"], series_key(name, index))
    return plot.finish(f"roc{suffix}", shown=len(named))


def _roc(analysis: Analysis, t: Language, height: float) -> Drawing:
    plot, curve, evaluation = roc_plot(t, height), analysis.curves["roc"], analysis.evaluation
    upper = np.append(curve["fpr_low"], 1), np.append(curve["tpr_high"], 1)
    lower = np.append(0, curve["fpr_high"]), np.append(0, curve["tpr_low"])
    plot.band(upper, lower, Key(t("legend.band"), BLUE, "area"))
    plot.line(curve["fpr"], curve["tpr"], Key(t("legend.model"), BLUE))
    plot.points(
        evaluation.value("fpr"), evaluation.value("sensitivity"), Key(t("legend.operating-point"), ORANGE, "dot")
    )
    return plot.finish("roc", metric="auc", value=evaluation.value("auc"))


def _precision_recall(analysis: Analysis, t: Language) -> Drawing:
    plot, evaluation = _precision_plot(t, USUAL_HEIGHT), analysis.evaluation
    prevalence = evaluation.value("prevalence")
    plot.line([0, 1], [prevalence, prevalence], Key(t("legend.prevalence"), MUTED, "dotted"), 0.8)
    plot.line(*_steps(analysis.curves["precision_recall"]), Key(t("legend.model"), BLUE))
    if evaluation.value("ppv") is not None:
        plot.points(
            evaluation.value("sensitivity"), evaluation.value("ppv"), Key(t("legend.operating-point"), ORANGE, "dot")
        )
    return plot.finish(
        "precision-recall",
        metric="average_precision",
        value=evaluation.value("average_precision"),
        prevalence=prevalence,
    )


def _steps(curve: Curve) -> tuple[np.ndarray, np.ndarray]:
    """Precision is held over each gain in recall, as average precision sums it."""
    return np.repeat(np.append(0, curve["recall"]), 2)[1:-1], np.repeat(curve["precision"], 2)


def _score_axis(analysis: Analysis, t: Language, name: str) -> Axis:
    edges, unit = analysis.curves["distribution"]["edges"], analysis.cut.ruler.unit
    return Axis.over(
        t("axis.with-unit", name=name, unit=unit) if unit else name,
        edges[0],
        edges[-1],
        t.plain,
        5 if abs(edges).max() < 1e5 else 3,
    )


def _distribution(analysis: Analysis, t: Language) -> Drawing:
    curve = analysis.curves["distribution"]
    tallest = max(curve["positives"].max(), curve["negatives"].max())
    plot = Plot(_score_axis(analysis, t, t("axis.score")), share_axis(t, "class-share", most=min(tallest * 1.1, 1)))
    x = np.repeat(curve["edges"], 2)
    for label, name, colour, style in zip(
        analysis.classes, ("positives", "negatives"), (ORANGE, BLUE), ("solid", "dashed")
    ):
        y = np.concatenate([[0], np.repeat(curve[name], 2), [0]])
        plot.band((x, y), ([], []), Key("", colour))
        plot.line(x, y, Key(t("legend.truly", label=label), colour, style), 1)
    _mark_threshold(plot, analysis.cut.position, t)
    return plot.finish("distribution")


def _thresholds(analysis: Analysis, t: Language) -> Drawing:
    curve = analysis.curves["thresholds"]
    plot = Plot(_score_axis(analysis, t, t("axis.threshold")), share_axis(t, "value"))
    for index, key in enumerate(("sensitivity", "specificity", "ppv", "f1")):
        plot.line(
            curve["threshold"], curve[key], series_key(t(f"metric.{key}.label"), index), 1.4 if index < 3 else 0.7
        )
    _mark_threshold(plot, analysis.cut.position, t)
    return plot.finish("thresholds")


def _reach(drawn: list[Curve]) -> float:
    return min(1.0, HEADROOM * max(max(curve["predicted"][-1], curve["observed"].max()) for curve in drawn))


def _calibration_plot(t: Language, most: float, height: float, foot: float = 0) -> Plot:
    axes = share_axis(t, "predicted-risk", most), share_axis(t, "observed-risk", most)
    plot = Plot(*axes, height=height + foot, square=True, foot=foot)
    plot.line([0, most], [0, most], Key(t("legend.ideal"), MUTED, "dotted"), 0.8)
    return plot


def _splines(named: Named, t: Language, suffix: str, height: float) -> Drawing | None:
    drawn = [curves["calibration"] for curves in named.values() if "calibration" in curves]
    if not drawn:
        return None
    plot, banded = _calibration_plot(t, _reach(drawn), height), t if len(named) <= MOST_BANDS else None
    for index, (name, curves) in enumerate(named.items()):
        if "calibration" in curves:
            _with_band(plot, curves["calibration"], "predicted", "observed", series_key(name, index), banded)
    return plot.finish(f"calibration{suffix}")


def _spread(plot: Plot, spread: Curve) -> None:
    """Positives above a line and negatives below it, each on its own scale, so that a rare class shows."""
    level, tallest = plot.bottom - SPREAD_STRIP / 2, SPREAD_STRIP / 2 - SPREAD_MARGIN
    x = np.repeat(plot.across(spread["edges"]), 2)
    for name, colour, way in (("positives", ORANGE, 1), ("negatives", BLUE, -1)):
        shares = spread[name]
        bars = np.where(shares > 0, np.maximum(tallest * shares / shares.max(), LOWEST_BAR), 0)
        plot.fill(x, level + way * np.concatenate([[0], np.repeat(bars, 2), [0]]), colour, 0.75)
    plot.stroke([plot.left, plot.right], [level, level], INK, 0.3)


def _with_band(plot: Plot, curve: Curve, x: str, y: str, key: Key, t: Language | None) -> None:
    if t:
        plot.band(
            (curve[x], curve["high"]),
            (curve[x], curve["low"]),
            Key(t("legend.band") if key.colour == BLUE else "", key.colour, "area"),
        )
    plot.leaving_line(curve[x], curve[y], key)


def _mark_threshold(plot: Plot, threshold: float | None, t: Language) -> None:
    if threshold is not None and plot.x.least <= threshold <= plot.x.most:
        plot.line([threshold, threshold], [plot.y.least, plot.y.most], Key(t("legend.threshold"), MUTED), 0.8)
