"""From gathered cells to `Predictions`, with each row marked that lacks a truth or an answer."""

from collections import Counter

import numpy as np

from ..config.choices import Scale
from ..config.numerals import parse_number
from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Note, Private
from ..predictions import (
    COMPLETE,
    NO_LABEL,
    Cause,
    Feature,
    Grouping,
    Predictions,
    Readers,
    cases_among,
    cases_by_cause,
    nothing_to_evaluate,
    occurrences,
)
from ..stats import Array
from ..stats.codes import recoded
from . import groups, scores
from .answers import settle_strays, speller_for
from .cells import Cells
from .formats.matrix import MatrixTable
from .labels import Classes, classes_of
from .limits import MOST_CASES, MOST_CLASSES
from .roles import Roles
from .scaling import Scaler
from .spelling import Speller, positive_of
from .table import Column
from .text import is_fraction

# Up to this many labels are classes, even if each occurs once.
FEW_LABELS = 30
# A lone truth up to this number is more likely a grade than a sum.
LIKELY_GRADE = 3
USUAL_CLASSES = ("1", "0")
# The notes on how a file was read that the terminal shows too.
SAID_ALOUD = (
    *("joined-by-row", "beyond-limits", "scores-unused", "scores-incomplete", "score-unused"),
    "scores-unmatched",
    "not-searched",
)


def assemble(
    cells: Cells, roles: Roles, settings: ReadSettings, notes: list[Note], awaited: tuple[str, ...] | None = None
) -> Predictions:
    """With `awaited` classes, the rows may all be without a truth."""
    days = groups.days_of(cells, roles.date, settings) if roles.date else {}
    if roles.date and settings.window:
        groups.keep_window(cells, roles.date, days, settings)
    speller = speller_for(cells, roles, settings)
    if roles.count:
        _take_counts(cells, roles, settings)
    truth = {
        text: cases for text, cases in cells.tally(roles.truth).items() if not _is_missing(text, roles.truth, speller)
    }
    is_early = awaited is not None and not truth
    if is_early:
        cells.lack = None  # the scores and labels are judged on the rows that have them
    else:
        cells.mark(_absent(cells, roles.truth, speller), Cause.MISSING_TRUTH)
    _mark_missing(cells, roles, speller)
    remarks = _markers_read_as_missing(cells, roles.truth)
    _refuse_if_empty(cells, *remarks)
    predicted = cells.tally(roles.prediction, cells.complete) if roles.prediction else {}
    if is_early:
        truth = dict.fromkeys(awaited or predicted or USUAL_CLASSES, 0)
    _check_labels(truth, predicted, roles, speller)
    classes = classes_of(truth, predicted, speller, settings, set(roles.class_scores.values()))
    remarks += settle_strays(cells, roles, classes, settings)
    _mark_unusable(cells, roles, classes)
    bound = scores.bind(cells, roles, classes, settings)
    if settings.positive and roles.truth.table.missing(settings.positive) and remarks:
        raise InputError("positive-is-missing", label=settings.positive).offer(Note("if-a-class"), missing=("",))
    positive = scores.choose_positive(bound, classes, settings)
    order = classes.ordered(positive, settings.ordinal)
    if len(order) > MOST_CLASSES:
        raise InputError("too-many-classes", classes=len(order), limit=MOST_CLASSES)
    called = _codes(cells, roles.prediction, order, speller) if roles.prediction else None
    score_values, scale, ruler = Scaler(bound, cells, roles, classes, settings, order, positive, called).arranged()
    subgroups = {
        name: groups.subgroups(cells, factors, settings, banded=name != roles.centre)
        for name, factors in roles.by.items()
    }
    period = groups.periods(cells, roles.date, days, settings) if roles.date else None
    notes = [
        *notes,
        *classes.notes,
        *bound.notes,
        *_undated(roles.date, period, cells),
        *_certainties(score_values, scale, cells),
    ]
    features = {column.name: groups.feature(cells, column, settings) for column in roles.features}
    if unsearched := [column.name for column in roles.explored if column not in roles.searchable]:
        notes.append(Note("not-searched", {"names": unsearched}))
    truths = _codes(cells, roles.truth, order, speller)
    readers = _readers(cells, roles, settings)
    subjects = cells[roles.subject] if roles.subject else None
    if readers and subjects is None:
        subjects = readers.cases
    if is_early:
        cells.mark(np.ones(len(cells), bool), Cause.NO_OUTCOME if settings.truth_file else Cause.MISSING_TRUTH)
    return Predictions(
        tuple(classes.names[key] for key in order),
        None if positive is None else classes.names[positive],
        truths,
        called,
        score_values,
        scale,
        ruler,
        ordered=bool(settings.ordinal),
        count=cells.count,
        weight=cells[roles.weight] if roles.weight else None,
        subject=None if subjects is None else _subjects(subjects, cells.count),
        groups=subgroups,
        centre=roles.centre,
        features=features,
        described=tuple(dict.fromkeys(column.name for column in roles.described)),
        explored=tuple(column.name for column in roles.searchable),
        confidence=bound.confidence,
        stakes=_stakes(roles, features, truths, positive, cells) if roles.costs else None,
        reader=readers,
        split=groups.grouping(cells, roles.split, settings) if roles.split else None,
        fold=groups.grouping(cells, roles.fold, settings) if roles.fold else None,
        period=period,
        lack=cells.lack,
        excluded=cells.excluded,
        notes=tuple(notes),
        remarks=(*remarks, *(note for note in notes if note.key in SAID_ALOUD)),
        sides=() if positive else _sides(truth, classes, settings),
    )


def _take_counts(cells: Cells, roles: Roles, settings: ReadSettings) -> None:
    assert roles.count
    counts = np.nan_to_num(cells.values.pop((roles.count, None)), nan=1)  # a case that only the truth file has
    if counts.sum() > MOST_CASES:
        raise InputError("too-many-cases", limit=f"{MOST_CASES:.0e}")
    cells.count = counts.astype(np.int64)
    if settings.count or isinstance(roles.count.table, MatrixTable):
        return
    keys = [values for (column, _), values in cells.values.items() if column.index >= 0]
    order = np.lexsort(keys)
    if np.all([key[order][1:] == key[order][:-1] for key in keys], axis=0).any():
        raise InputError("count-unclear", column=Private(roles.count.name))


def _is_missing(text: str, column: Column, speller: Speller) -> bool:
    return column.table.missing(text) or (speller.numbered and text.endswith(":?"))


def _absent(cells: Cells, column: Column, speller: Speller) -> Array:
    return cells.where(column, [_is_missing(text, column, speller) for text in cells.spellings[column]])


def _mark_missing(cells: Cells, roles: Roles, speller: Speller) -> None:
    if roles.prediction:
        cells.mark(_absent(cells, roles.prediction, speller), Cause.MISSING_PREDICTION)
    if roles.split:
        cells.leave_out(_if_complete(_absent(cells, roles.split, speller), cells), Cause.MISSING_SPLIT)


def _markers_read_as_missing(cells: Cells, truth: Column) -> list[Note]:
    """NA may be North America, or sodium."""
    words = [text for text in cells.spellings[truth] if text.strip().isalpha() and truth.table.missing(text)]
    return [Note("read-as-missing", {"words": words, "column": truth.name})] if words else []


def _sides(truth: dict[str, int], classes: Classes, settings: ReadSettings) -> tuple[str, ...]:
    keys = set(map(classes.speller.key, truth)) & classes.names.keys()
    sought = classes.speller.key(settings.positive) if settings.positive else next(iter(positive_of(keys) or ()), None)
    if len(keys) != 2 or sought not in keys or settings.ordinal:
        return ()
    return tuple(classes.names[key] for key in sorted(keys, key=lambda key: key != sought))


def _if_complete(rows: Array, cells: Cells) -> Array:
    """A row that already lacks something stays, so that it is still counted as unlabelled or unanswered."""
    return rows if cells.lack is None else rows & (cells.lack == COMPLETE)


def _check_labels(truth: dict[str, int], predicted: dict[str, int], roles: Roles, speller: Speller) -> None:
    """Columns that were taken for labels and cannot be."""
    truths, predictions = ({speller.key(text) for text in tally} for tally in (truth, predicted))
    cases, shared = sum(truth.values()), len(truths & predictions)
    for column, keys in ((roles.truth, truths), (roles.prediction, predictions)):
        most_differ = len(keys) > max(FEW_LABELS, cases / 2)
        if column and most_differ and 2 * shared < len(keys) and len(roles.scores) < len(keys):
            raise InputError("not-classes", column=Private(column.name), values=len(keys), rows=cases)
    stray = [key for key in predictions - truths if is_fraction(key)]
    if stray and roles.prediction and not any(map(is_fraction, truths)):
        raise InputError("scores-as-labels", column=Private(roles.prediction.name), values=Private(stray[:3]))
    _refuse_a_totals_row({speller.key(text): cases for text, cases in truth.items()})


def _refuse_a_totals_row(cases: dict[str, int]) -> None:
    """Under a truth of 0 and 1, a spreadsheet's sum looks like a third class with one case."""
    ones = cases.get("1", 0)
    if cases.keys() - {"0", "1"} == {str(ones)} and cases[str(ones)] == 1 and ones > LIKELY_GRADE:
        raise InputError("totals-as-truth", total=Private(ones))


def _mark_unusable(cells: Cells, roles: Roles, classes: Classes) -> None:
    for column, cause in ((roles.truth, Cause.INDETERMINATE_TRUTH), (roles.prediction, Cause.INDETERMINATE)):
        if column:
            keys = map(classes.speller.key, cells.spellings[column])
            cells.mark(cells.where(column, [key in classes.indeterminate for key in keys]), cause)
    for values in (values for column in roles.scores for values in cells.parts(column).values()):
        cells.mark(np.isnan(values), Cause.MISSING_SCORE)
    if roles.weight:
        cells.leave_out(_if_complete(np.isnan(cells[roles.weight]), cells), Cause.MISSING_WEIGHT)
        cells.leave_out(cells[roles.weight] == 0, Cause.ZERO_WEIGHT)
    if cells.count is not None:
        cells.leave_out(cells.count == 0, None)
    _refuse_if_empty(cells)


def _refuse_if_empty(cells: Cells, *causes: Note) -> None:
    if len(cells) and (cells.lack is None or (cells.lack == COMPLETE).any()):
        return
    raise nothing_to_evaluate(Counter(cells.excluded) + Counter(cases_by_cause(cells.lack, cells.count))).advise(
        *causes
    )


def _codes(cells: Cells, column: Column, order: list[str], speller: Speller) -> Array:
    places = {key: place for place, key in enumerate(order)}
    lookup = [places.get(speller.key(text), NO_LABEL) for text in cells.spellings[column]]
    return recoded(cells[column], lookup, len(order))


def _stakes(roles: Roles, features: dict[str, Feature], truths: Array, positive: str | None, cells: Cells) -> Array:
    """A miss's cost for each positive case, and a false alarm's for each negative one."""
    if positive is None:
        raise InputError("costs-need-two-classes")
    miss, alarm = (_amounts(features[cost.name]) if isinstance(cost, Column) else cost for cost in roles.costs)
    stakes = np.where(truths == 0, miss, alarm)
    if faulty := cells.cases_in((truths != NO_LABEL) & ~(stakes >= 0)):
        raise InputError("not-a-cost", cases=faulty)
    return np.nan_to_num(stakes)


def _amounts(feature: Feature) -> Array:
    if feature.names is None:
        return feature.values
    return np.array([*map(parse_number, feature.names), None], float)[feature.values]


def _readers(cells: Cells, roles: Roles, settings: ReadSettings) -> Readers | None:
    """With no id, each reader's rows are taken to be the same cases in the same order."""
    case = roles.case or roles.subject
    if roles.reader is None or not (case or settings.reader):
        return None
    if roles.weight or roles.count:
        if settings.reader:
            raise InputError("readers-need-plain-rows")
        return None
    readers = groups.grouping(cells, roles.reader, settings)
    cases = groups.own_subjects(cells[case]) if case else occurrences(readers.codes)
    return Readers(readers.names, readers.codes, cases, named=bool(settings.reader))


def _subjects(codes: Array, count: Array | None) -> Array | None:
    """Without repeats there is nothing to allow for."""
    if np.bincount(codes + 1, count)[1:].max(initial=0) <= 1:
        return None
    return groups.own_subjects(codes)


def _undated(column: Column | None, period: Grouping | None, cells: Cells) -> list[Note]:
    if column is None or period is None:
        return []
    cases = cases_among(_if_complete(period.codes < 0, cells), cells.count)
    return [Note("ungrouped", {"name": column.name, "cases": cases})] if cases else []


def _certainties(values: Array | None, scale: Scale, cells: Cells) -> list[Note]:
    if values is None or scale is not Scale.PROBABILITY or (values.min() > 0 and values.max() < 1):
        return []
    certain = ((values == 0) | (values == 1)).reshape(len(values), -1).any(axis=1)
    cases = cases_among(_if_complete(certain, cells), cells.count)
    return [Note("certainties", {"cases": cases})] if cases else []
