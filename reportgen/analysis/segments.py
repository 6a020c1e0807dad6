"""The segments of the cases in which a model is much worse: found on some rows, and confirmed on others."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..config.settings import AnalysisSettings
from ..predictions import NO_LABEL, Feature, Grouping, Predictions, Unnamed
from ..stats import Array
from ..stats.segment_search import MISSING, CodedColumn, round_bins, weak_segments
from .evaluation import Evaluation
from .evaluator import evaluate
from .masking import mask
from .sample import Sample


@dataclass(frozen=True)
class Segment:
    """`where` has each column's values, or its one range. `elsewhere` is the `metric` in the other cases."""

    where: dict[str, tuple[str, ...]]
    metric: str
    elsewhere: float
    share_of_errors: float
    p: float
    evaluation: Evaluation


@dataclass(frozen=True)
class _Searched:
    """A category has `names`, and an amount the `edges` between its bins."""

    column: CodedColumn
    names: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()

    def values(self, codes: tuple[int, ...]) -> tuple[str, ...]:
        if codes == (MISSING,):
            return (Unnamed.BLANK,)
        if not self.column.ordered:
            return tuple(self.names[code] for code in codes)
        ends = list(pairwise([None, *(f"{edge:.15g}" for edge in self.edges), None]))
        low, high = ends[codes[0]][0], ends[codes[-1]][1]
        if low is None or high is None:
            return (f"≥{low}" if high is None else f"<{high}",)
        return (f"{low}–<{high}",)


def segments_of(sample: Sample, settings: AnalysisSettings) -> list[Segment]:
    rows, task = sample.rows, sample.task
    searched = [_searched(rows, rows.features[name], settings.min_group) for name in rows.explored]
    columns, errors = [each.column for each in searched], _errors(rows)
    targets = [rows.truth == 0, rows.truth == 1] if task.positive is not None else [np.ones(len(errors), bool)]
    mass, found = sample.full_design.mass, []
    for segment in weak_segments(columns, errors, targets, sample.full_design, settings.min_group):
        inside = segment.rows(columns)
        found.append(
            Segment(
                {rows.explored[each.column]: searched[each.column].values(each.codes) for each in segment.conditions},
                task.rates[segment.target],
                1 - segment.error_rate_elsewhere,
                float(mass @ (errors & inside) / (mass @ errors)),
                segment.p,
                evaluate(rows.take(inside), settings, sample.threshold),
            )
        )
    return found


def _errors(rows: Predictions) -> Array:
    each = rows.outcomes.values() or [rows]
    return np.asarray(np.any([(own.labels != own.truth) & (own.truth != NO_LABEL) for own in each], axis=0))


def _searched(rows: Predictions, feature: Feature, least: int) -> _Searched:
    if feature.names is None:
        codes, edges = round_bins(feature.values, rows.count)
        return _Searched(CodedColumn(codes, ordered=True), edges=tuple(edges.tolist()))
    shown = mask(rows, {"": Grouping(feature.names, feature.values)}, least)[""].apart
    return _Searched(CodedColumn(shown.codes), shown.names)
