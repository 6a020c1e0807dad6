"""From gathered cells to `Predictions`: leave out what is missing, and count it."""

import numpy as np

from ..errors import InputError, listing, quote
from ..predictions import INDETERMINATE, Array, Grouping, Note, Predictions, cases_among
from ..settings import Settings
from . import groups, scores
from .cells import Cells
from .labels import Classes, Speller, classes_of
from .limits import MOST_CASES, MOST_CLASSES
from .roles import Roles
from .table import Column
from .text import is_fraction


def assemble(cells: Cells, roles: Roles, settings: Settings, notes: list[Note]) -> Predictions:
    labelled = [column for column in (roles.truth, roles.prediction) if column]
    value_labels = {
        code: label
        for column in labelled[::-1]
        for code, label in column.table.value_labels.get(column.name, {}).items()
    }
    present = (text for column in labelled for text in cells.spellings[column] if not column.table.missing(text))
    speller = Speller(present, settings, value_labels)
    if roles.count:
        _take_counts(cells, roles, settings)
    for column, cause in ((roles.truth, "truth"), (roles.prediction, "prediction"), (roles.split, "split")):
        if column:
            absent = [
                column.table.missing(text) or (speller.numbered and text.endswith(":?"))
                for text in cells.spellings[column]
            ]
            cells.leave_out(cells.where(column, absent), f"missing-{cause}")
    _refuse_if_empty(cells)
    truth, predicted = cells.tally(roles.truth), cells.tally(roles.prediction) if roles.prediction else {}
    _check_labels(truth, predicted, roles, speller)
    classes = classes_of(truth, predicted, speller, settings)
    _leave_out_unusable(cells, roles, classes)
    bound = scores.bind(cells, roles, classes, settings)
    positive = scores.choose_positive(bound, classes, settings)
    order = classes.ordered(positive, settings.ordinal)
    if len(order) > MOST_CLASSES:
        raise InputError(f"there are {len(order):,} classes, and the limit is {MOST_CLASSES:,}.")
    called = _codes(cells, roles.prediction, order, speller) if roles.prediction else None
    score_values, scale = scores.arrange(bound, order, positive, called, roles, classes)
    subgroups = {column.name: groups.grouping(cells, column, settings, banded=True) for column in roles.by}
    period = groups.periods(cells, roles.date, settings) if roles.date else None
    ungrouped = {**subgroups, **({roles.date.name: period} if roles.date and period else {})}
    notes = [
        *notes,
        *classes.notes,
        *bound.notes,
        *_ungrouped(ungrouped, cells.count),
        *_certainties(score_values, scale, cells.count),
    ]
    return Predictions(
        tuple(classes.names[key] for key in order),
        None if positive is None else classes.names[positive],
        _codes(cells, roles.truth, order, speller),
        called,
        score_values,
        scale,
        count=cells.count,
        weight=cells[roles.weight] if roles.weight else None,
        subject=_subjects(cells[roles.subject], cells.count) if roles.subject else None,
        groups=subgroups,
        split=groups.grouping(cells, roles.split, settings) if roles.split else None,
        fold=groups.grouping(cells, roles.fold, settings) if roles.fold else None,
        period=period,
        excluded=cells.excluded,
        notes=tuple(notes),
    )


def _take_counts(cells: Cells, roles: Roles, settings: Settings) -> None:
    assert roles.count
    counts = cells.values.pop((roles.count, None))
    if counts.sum() > MOST_CASES:
        raise InputError(f"the counts add up to over {MOST_CASES:.0e} cases, which is the limit.")
    cells.count = counts.astype(np.int64)
    if settings.count:
        return
    keys = [values for (column, _), values in cells.values.items() if column.index >= 0]
    order = np.lexsort(keys)
    if np.all([key[order][1:] == key[order][:-1] for key in keys], axis=0).any():
        name = quote(roles.count.name)
        raise InputError(
            f"column {name} may count cases, but some rows repeat the same labels. "
            f"Pass --count {name} if each row stands for that many cases, or --count none if it is one case."
        )


def _check_labels(truth: dict[str, int], predicted: dict[str, int], roles: Roles, speller: Speller) -> None:
    """Columns that were taken for labels and cannot be."""
    truths, predictions = ({speller.key(text) for text in tally} for tally in (truth, predicted))
    cases, shared = sum(truth.values()), len(truths & predictions)
    for column, keys in ((roles.truth, truths), (roles.prediction, predictions)):
        if column and len(keys) > max(30, cases / 2) and 2 * shared < len(keys) and len(roles.scores) < len(keys):
            raise InputError(
                f"column {quote(column.name)} has {len(keys):,} different values in {cases:,} rows, so it holds "
                "identifiers or continuous values, not classes. "
                "Name the columns with --truth, --prediction and --score."
            )
    stray = [key for key in predictions - truths if is_fraction(key)]
    if stray and roles.prediction and not any(map(is_fraction, truths)):
        name = quote(roles.prediction.name)
        raise InputError(
            f"column {name} holds numbers such as {listing(stray[:3])}, not labels. If they are scores, pass "
            f"--score {name}."
        )
    by_key = {speller.key(text): cases for text, cases in truth.items()}
    odd = truths - {"0", "1"}
    if (
        len(odd) == 1
        and cases > 6
        and by_key[last := odd.pop()] == 1
        and last == str(by_key.get("1"))
        and int(last) > 3
    ):
        raise InputError(f"one row has the truth {last}, the sum of the others. If it is a row of totals, remove it.")


def _leave_out_unusable(cells: Cells, roles: Roles, classes: Classes) -> None:
    def indeterminate(column: Column | None) -> Array:
        keys = map(classes.speller.key, cells.spellings[column]) if column else ()
        return cells.where(column, [key in classes.indeterminate for key in keys]) if column else np.zeros(1, bool)

    cells.leave_out(indeterminate(roles.truth), "indeterminate-truth")
    unscored = np.zeros(1, bool)
    for values in (values for column in roles.scores for values in cells.parts(column).values()):
        if (absent := np.isnan(values)).any():
            unscored = unscored | absent
            values[absent] = 0  # kept only for an indeterminate result, which needs no score
    cells.leave_out(unscored & ~indeterminate(roles.prediction), "missing-score")
    if roles.weight:
        cells.leave_out(np.isnan(cells[roles.weight]), "missing-weight")
        cells.leave_out(cells[roles.weight] == 0, "zero-weight")
    if cells.count is not None:
        cells.leave_out(cells.count == 0, None)
    _refuse_if_empty(cells)


def _refuse_if_empty(cells: Cells) -> None:
    if not len(cells):
        causes = ", ".join(f"{cases:,} {cause.replace('-', ' ')}" for cause, cases in cells.excluded.items())
        hint = " To use the labels alone, pass --score none." if "missing-score" in cells.excluded else ""
        raise InputError(f"no rows are left to evaluate ({causes or 'every count is zero'}).{hint}")


def _codes(cells: Cells, column: Column, order: list[str], speller: Speller) -> Array:
    places = {key: place for place, key in enumerate(order)}
    lookup = [places.get(speller.key(text), INDETERMINATE) for text in cells.spellings[column]]
    return np.array(lookup, np.min_scalar_type(-len(order) - 1))[cells[column]]


def _subjects(codes: Array, count: Array | None) -> Array | None:
    """A row with no subject is its own. Without repeats there is nothing to allow for."""
    if np.bincount(codes + 1, count)[1:].max(initial=0) <= 1:
        return None
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _ungrouped(groupings: dict[str, Grouping], count: Array | None) -> list[Note]:
    absent = {name: cases_among(grouping.codes < 0, count) for name, grouping in groupings.items()}
    return [Note("ungrouped", {"name": name, "cases": cases}) for name, cases in absent.items() if cases]


def _certainties(values: Array | None, scale: str, count: Array | None) -> list[Note]:
    if values is None or scale != "probability" or (values.min() > 0 and values.max() < 1):
        return []
    certain = ((values == 0) | (values == 1)).reshape(len(values), -1).any(axis=1)
    return [Note("certainties", {"cases": cases_among(certain, count)})]
