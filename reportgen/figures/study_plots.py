"""Figures that only some studies call for: centres, readers, and accuracy by the share answered."""

import numpy as np

from ..analysis.evaluation import Evaluation
from ..stats.curves import Curve
from ..stats.pooling import Pooled
from ..wording.language import Language
from .canvas import COLOURS, MUTED, Drawing, Key, series_key
from .interval_plots import Interval, forest
from .plot import Axis, Plot
from .score_plots import roc_plot, share_axis

MOST_ARMS = 4
MARGIN_BELOW = 0.1


def centres(named: dict[str, Evaluation], key: str, pooled: Pooled | None, t: Language) -> Drawing | None:
    rows: dict[str, Interval] = {
        name: (own.value, own.low, own.high)
        for name, centre in named.items()
        if (own := centre.metrics.get(key)) and own.value is not None and own.low is not None and own.high is not None
    }
    if not rows:
        return None
    if pooled is None:
        return forest(rows, key, None, t, name="centres")
    summary: dict[str, Interval] = {
        t("centres.pooled"): (pooled.value, pooled.low, pooled.high),
        t("centres.new"): (np.nan, pooled.prediction_low, pooled.prediction_high),
    }
    return forest(rows, key, pooled.value, t, summary=summary, name="centres")


def readers(arms: dict[str, dict[str | None, Curve]], t: Language) -> list[Drawing]:
    """Each arm's readers beside their mean, after the means together if there are several arms."""
    drawings = []
    if len(arms) > 1:
        plot = roc_plot(t)
        for place, (name, curves) in enumerate(arms.items()):
            plot.line(curves[None]["fpr"], curves[None]["tpr"], series_key(name, place))
        drawings.append(plot.finish("roc-means"))
    for place, (name, curves) in enumerate(list(arms.items())[:MOST_ARMS]):
        plot = roc_plot(t)
        for number, curve in enumerate(curve for reader, curve in curves.items() if reader is not None):
            plot.line(curve["fpr"], curve["tpr"], Key("" if number else t("readers.each"), MUTED), 0.4)
        plot.line(curves[None]["fpr"], curves[None]["tpr"], series_key(t("readers.mean"), place), 1.8)
        drawings.append(plot.finish("roc-readers-of" if len(arms) > 1 else "roc-readers", arm=name))
    return drawings


def by_share_answered(curve: Curve, t: Language) -> Drawing:
    lowest = max(float(curve["accuracy"].min()) - MARGIN_BELOW, 0)
    plot = Plot(share_axis(t, "share-answered"), Axis.over(t("metric.accuracy.label"), lowest, 1, t.percent_ticks))
    low = (curve["answered"], np.maximum(curve["low"], lowest))
    plot.band((curve["answered"], curve["high"]), low, Key(t("legend.band"), COLOURS[0], "area"))
    plot.line(curve["answered"], curve["accuracy"], Key(t("legend.model"), COLOURS[0]))
    return plot.finish("share-answered")
