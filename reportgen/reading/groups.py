"""Columns that sort rows into groups: subgroups, bands of a number, splits, folds and periods."""

import re
from collections import Counter, defaultdict
from datetime import date

import numpy as np

from ..errors import InputError, quote
from ..predictions import Array, Grouping
from ..settings import Settings
from .cells import Cells
from .labels import Speller
from .limits import MOST_GROUPS
from .table import Column
from .text import natural_order

MOST_UNBANDED = 20
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?|(\d\d)(\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)")


def grouping(cells: Cells, column: Column, settings: Settings, *, banded: bool = False) -> Grouping:
    spellings, missing = cells.spellings[column], column.table.missing
    if banded and len(spellings) > MOST_UNBANDED and (bands := _bands(cells, column)):
        return bands
    speller = Speller(
        spellings[:MOST_GROUPS],
        Settings(case_sensitive=settings.case_sensitive),
        column.table.value_labels.get(column.name),
    )
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text, cases in cells.tally(column).items():
        if not missing(text):
            forms[speller.key(text)][speller.display(text)] += cases
        if len(forms) > MOST_GROUPS:
            raise InputError(
                f"column {quote(column.name)} has over {MOST_GROUPS:,} different values, the limit on groups."
            )
    names = {key: min(counts, key=lambda form: (-counts[form], form)) for key, counts in forms.items()}
    return _named(cells[column], [None if missing(text) else names.get(speller.key(text)) for text in spellings])


def periods(cells: Cells, column: Column, settings: Settings) -> Grouping:
    texts = [text.strip() for text in cells.tally(column) if not column.table.missing(text)]
    if not texts:
        raise InputError(f"column {quote(column.name)} holds no dates.")
    day_first = _day_first(texts, column, settings.date_order)
    days = {text: _date(text, column, day_first) for text in texts}
    span = (max(days.values()) - min(days.values())).days
    period = settings.period or ("day" if span <= 31 else "week" if span <= 180 else "month")
    pattern = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}[period]
    return _named(
        cells[column],
        [days[text.strip()].strftime(pattern) if text.strip() in days else None for text in cells.spellings[column]],
    )


def _named(codes: Array, name_of_spelling: list[str | None]) -> Grouping:
    names = sorted({name for name in name_of_spelling if name is not None}, key=natural_order)
    places = {name: place for place, name in enumerate(names)}
    return Grouping(
        tuple(names),
        np.array([places.get(name or "", -1) for name in name_of_spelling], np.min_scalar_type(-len(names) - 1))[codes],
    )


def _bands(cells: Cells, column: Column) -> Grouping | None:
    """Quarters of the cases, cut at round numbers. Codes with leading zeros are names, not amounts."""
    spellings, missing = cells.spellings[column], column.table.missing
    if any(re.match(r"0\d", text) for text in column.sample):
        return None
    try:
        values = np.array(
            [
                np.nan if not text[-1:].isdigit() and missing(text) else float(text.replace(",", "."))
                for text in spellings
            ]
        )
    except ValueError:
        return None
    values[[place for place, text in enumerate(spellings) if text in missing.markers]] = np.nan
    known, cases = np.isfinite(values), np.bincount(cells[column], cells.count, len(values))
    if len(np.unique(values[known & (cases > 0)])) <= MOST_UNBANDED:
        return None
    quartiles = np.quantile(values[known], [0.25, 0.5, 0.75], weights=cases[known], method="inverted_cdf")
    digits = 1 - int(np.floor(np.log10(np.ptp(quartiles) or np.ptp(values[known]))))
    edges = np.unique(np.round(quartiles, digits))
    shown = [f"{edge:.15g}" for edge in edges]
    names = (f"<{shown[0]}", *(f"{low}–<{high}" for low, high in zip(shown, shown[1:])), f"≥{shown[-1]}")  # noqa: RUF007
    return Grouping(names, np.where(known, np.searchsorted(edges, values, "right"), -1).astype(np.int8)[cells[column]])


def _day_first(texts: list[str], column: Column, order: str | None) -> bool:
    parts = [(int(found[1]), int(found[2]), text) for text in texts if (found := _YEAR_LAST.fullmatch(text))]
    if order or any(first > 12 for first, _, _ in parts):
        return order != "month-first"
    unclear = [text for first, second, text in parts if first != second]
    if unclear and not any(second > 12 for _, second, _ in parts):
        raise InputError(
            f"in column {quote(column.name)}, {quote(unclear[0])} could have the day or the month first. "
            "Pass --date-order day-first or --date-order month-first."
        )
    return False


def _date(text: str, column: Column, day_first: bool) -> date:
    try:
        if found := _YEAR_FIRST.fullmatch(text):
            return date(int(found[1]), int(found[2] or found[4]), int(found[3] or found[5] or 1))
        if found := _YEAR_LAST.fullmatch(text):
            first, second, year = map(int, found.groups())
            year += 0 if year > 99 else 2000 if year < 69 else 1900
            return date(year, second, first) if day_first else date(year, first, second)
        if re.search(r"[A-Za-z]{3}", text) and re.search(r"\d{4}", text):
            import pandas

            return pandas.Timestamp(text).date()
    except (ValueError, OverflowError):
        pass
    raise InputError(
        f"in column {quote(column.name)}, {quote(text)} is not a date like the others. Write dates as 2026-01-31."
    )
