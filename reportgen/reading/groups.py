"""Columns that sort rows into groups: subgroups, bands of a number, splits, folds and periods."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from itertools import pairwise

import numpy as np

from ..config.choices import DateOrder, Step
from ..config.days import Span
from ..config.numerals import has_two_readings, parse_number
from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Private
from ..predictions import Cause, Feature, Grouping, Periods
from ..stats import Array
from ..stats.codes import recoded
from .cells import Cells
from .groupers import Factor
from .limits import MOST_GROUPS
from .numbers import decimal_mark
from .spelling import Speller
from .table import Column, Kind
from .text import natural_order

MOST_UNBANDED, MOST_CODES = 20, 7
# The longest spans, in days, that are shown by day and by week.
DAILY_SPAN, WEEKLY_SPAN = 31, 180
_PERIOD_NAMES = {Step.DAY: "%Y-%m-%d", Step.WEEK: "%G-W%V", Step.MONTH: "%Y-%m"}
# As in POSIX, a two-digit year from this one on is in the 1900s.
CENTURY_PIVOT = 69
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)")


def subgroups(cells: Cells, factors: list[Factor], settings: ReadSettings, *, banded: bool) -> Grouping:
    """With `banded`, a number with many values is cut into quarters."""
    first, *others = (_of_factor(cells, factor, settings, banded=banded) for factor in factors)
    for other in others:
        known = (first.codes >= 0) & (other.codes >= 0)
        pairs, codes = np.unique(
            first.codes[known].astype(int) * len(other.names) + other.codes[known], return_inverse=True
        )
        if len(pairs) > MOST_GROUPS:
            raise InputError("too-many-groups", column=Private(factors[0].column.name), limit=MOST_GROUPS)
        names = (f"{first.names[one]} × {other.names[two]}" for one, two in zip(*divmod(pairs, len(other.names))))
        first = Grouping(tuple(names), np.full(len(known), -1, np.int16))
        first.codes[known] = codes
    return first


def feature_kind(column: Column) -> Kind:
    return Kind.NUMBER if _holds_amounts(column) else Kind.GROUP


def feature(cells: Cells, column: Column, settings: ReadSettings) -> Feature:
    if column not in cells.spellings:
        return Feature(cells[column])
    if _holds_amounts(column) and (amounts := _amounts(cells, column, settings)) is not None:
        return Feature(amounts[cells[column]])
    groups = grouping(cells, column, settings)
    return Feature(groups.codes, groups.names)


def _holds_amounts(column: Column) -> bool:
    """A few whole numbers are codes."""
    return column.numeric and not _is_coded(column) and (len(column.distinct) > MOST_CODES or column.has_fractions)


def _is_coded(column: Column) -> bool:
    return len(column.value_labels) > MOST_CODES or any(re.match(r"0\d", text) for text in column.distinct)


def _of_factor(cells: Cells, factor: Factor, settings: ReadSettings, *, banded: bool) -> Grouping:
    column = factor.column
    if factor.edges:
        if (amounts := _amounts(cells, column, settings)) is None:
            raise InputError("bands-need-numbers", column=Private(column.name))
        return _bands(cells[column], amounts, np.array(factor.edges))
    is_varied = len(cells.spellings[column]) > MOST_UNBANDED and not _is_coded(column)
    return (_quarters(cells, column, settings) if banded and is_varied else None) or grouping(cells, column, settings)


def grouping(cells: Cells, column: Column, settings: ReadSettings) -> Grouping:
    spellings, missing = cells.spellings[column], column.table.missing
    speller = speller_of(column, spellings[:MOST_GROUPS], settings)
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text, cases in cells.tally(column).items():
        if not missing(text):
            forms[speller.key(text)][speller.display(text)] += cases
        if len(forms) > MOST_GROUPS:
            raise InputError("too-many-groups", column=Private(column.name), limit=MOST_GROUPS)
    names = {key: min(counts, key=lambda form: (-counts[form], form)) for key, counts in forms.items()}
    return _named(cells[column], [None if missing(text) else names.get(speller.key(text)) for text in spellings])


def speller_of(column: Column, spellings: Iterable[str], settings: ReadSettings) -> Speller:
    """Renaming is for classes, not for groups."""
    own = ReadSettings(case_sensitive=settings.case_sensitive, decimal=settings.decimal)
    return Speller(spellings, own, column.value_labels)


def days_of(cells: Cells, column: Column, settings: ReadSettings) -> dict[str, date]:
    texts = [text.strip() for text in cells.tally(column) if not column.table.missing(text)]
    if not texts:
        raise InputError("no-dates", column=Private(column.name))
    day_first = _day_first(texts, column, settings.date_order)
    return {text: _date(text, column, day_first) for text in texts}


def keep_window(cells: Cells, column: Column, days: dict[str, date], settings: ReadSettings) -> None:
    """Rows of other days are outside the run, and not counted as read."""
    window = settings.window
    assert window
    dated = [days.get(text.strip()) for text in cells.spellings[column]]
    cells.leave_out(cells.where(column, [bool(day and not window.first <= day <= window.last) for day in dated]), None)
    if settings.since or settings.until:
        cells.leave_out(cells.where(column, [day is None for day in dated]), Cause.MISSING_DATE)
    if not len(cells):
        ends = Span(min(days.values()), max(days.values()))
        raise InputError("no-row-in-window", first=str(ends.first), last=str(ends.last))


def periods(cells: Cells, column: Column, days: dict[str, date], settings: ReadSettings) -> Periods:
    days = {text.strip(): days[text.strip()] for text in cells.tally(column) if text.strip() in days}
    step = settings.period or _step_for((max(days.values()) - min(days.values())).days)
    names = {text: day.strftime(_PERIOD_NAMES[step]) for text, day in days.items()}
    grouped = _named(cells[column], [names.get(text.strip()) for text in cells.spellings[column]])
    return Periods(grouped.names, grouped.codes, step, tuple(sorted(set(days.values()))))


def own_subjects(codes: Array) -> Array:
    """Each row with no subject becomes a subject of its own."""
    return np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)


def _step_for(days: int) -> Step:
    if days <= DAILY_SPAN:
        return Step.DAY
    return Step.WEEK if days <= WEEKLY_SPAN else Step.MONTH


def _named(codes: Array, name_of_spelling: list[str | None]) -> Grouping:
    names = sorted({name for name in name_of_spelling if name is not None}, key=natural_order)
    places = {name: place for place, name in enumerate(names)}
    return Grouping(tuple(names), recoded(codes, [places.get(name or "", -1) for name in name_of_spelling], len(names)))


def _amounts(cells: Cells, column: Column, settings: ReadSettings) -> Array | None:
    """The number of each spelling, if all are numbers or missing."""
    spellings, missing = cells.spellings[column], column.table.missing
    mark = decimal_mark(column, settings.decimal)
    numbers = [parse_number(text, mark) for text in spellings]
    if not all(missing(text) for text, number in zip(spellings, numbers) if number is None):
        return None
    if mark is None and (unclear := [text for text in spellings if "," in text and has_two_readings(text)]):
        raise InputError("bands-two-readings", column=Private(column.name), text=Private(unclear[0]))
    values = np.array(numbers, float)
    values[[place for place, text in enumerate(spellings) if text in missing.markers]] = np.nan
    return values


def _quarters(cells: Cells, column: Column, settings: ReadSettings) -> Grouping | None:
    """Of the cases, cut at round numbers."""
    if (values := _amounts(cells, column, settings)) is None:
        return None
    known, cases = np.isfinite(values), np.bincount(cells[column], cells.count, len(values))
    if len(np.unique(values[known & (cases > 0)])) <= MOST_UNBANDED:
        return None
    quartiles = np.quantile(values[known], [0.25, 0.5, 0.75], weights=cases[known], method="inverted_cdf")
    digits = 1 - int(np.floor(np.log10(np.ptp(quartiles) or np.ptp(values[known]))))
    return _bands(cells[column], values, np.unique(np.round(quartiles, digits)))


def _bands(codes: Array, values: Array, edges: Array) -> Grouping:
    """Each includes its lower edge."""
    shown = [f"{edge:.15g}" for edge in edges]
    names = (f"<{shown[0]}", *(f"{low}–<{high}" for low, high in pairwise(shown)), f"≥{shown[-1]}")
    return Grouping(
        names, np.where(np.isfinite(values), np.searchsorted(edges, values, "right"), -1).astype(np.int16)[codes]
    )


def _day_first(texts: list[str], column: Column, order: DateOrder | None) -> bool:
    parts = [(int(found[1]), int(found[2]), text) for text in texts if (found := _YEAR_LAST.fullmatch(text))]
    if order or any(first > 12 for first, _, _ in parts):
        return order is not DateOrder.MONTH_FIRST
    unclear = [text for first, second, text in parts if first != second]
    if unclear and not any(second > 12 for _, second, _ in parts):
        raise InputError("date-order", column=Private(column.name), text=Private(unclear[0]))
    return False


def _date(text: str, column: Column, day_first: bool) -> date:
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(int(found[1]), int(found[2] or found[4]), int(found[3] or found[5] or 1))
        if found := _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, found.groups())
            if year < 100:
                year += 2000 if year < CENTURY_PIVOT else 1900
            return date(year, second, first) if day_first else date(year, first, second)
        if re.search(r"[A-Za-z]{3}", text) and re.search(r"\d{4}", text):
            import pandas

            return pandas.Timestamp(text).date()
    except (ValueError, OverflowError):
        pass
    raise InputError("not-a-date", column=Private(column.name), text=Private(text))
