"""Today, and the days that options and paths count from it."""

import os
import re
from calendar import monthrange
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from ..errors import InputError

_OFFSET = re.compile(r"[-−](?P<steps>\d{1,4}) ?(?P<unit>[dwmy])|0d?|today")
_DAYS_IN, _MONTHS_IN = {"d": 1, "w": 7}, {"m": 1, "y": 12}
# Paths and queries count up to 9,999 days from the day of a run, and a period spans up to a year around that.
FURTHEST_REACH = timedelta(11_000)


class Span(NamedTuple):
    """Both ends are included."""

    first: date
    last: date

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def __str__(self) -> str:
        if self == self.month_of(self.first):
            return f"{self.first:%Y-%m}"
        return str(self.first) if self.first == self.last else f"{self.first} – {self.last}"

    @classmethod
    def of(cls, ends: list[str]) -> "Span":
        return cls(*map(date.fromisoformat, ends))

    @classmethod
    def month_of(cls, day: date) -> "Span":
        return cls(day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1]))

    def stored(self) -> list[str]:
        return [str(self.first), str(self.last)]


def now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC).replace(microsecond=0)
    except (ValueError, OverflowError, OSError):
        raise InputError("epoch", text=epoch) from None


def today() -> date:
    """In local time, as a scheduler counts it."""
    return now().astimezone().date()


def parse_as_of(text: str) -> date:
    day = parse_day(text, "--as-of", today())
    if not date.min + FURTHEST_REACH < day < date.max - FURTHEST_REACH:
        raise InputError("not-a-day", option="--as-of", text=text)
    return day


def parse_day(text: str, option: str, counted_from: date) -> date:
    """A date, or so many days, weeks, months or years ago."""
    offset = _OFFSET.fullmatch(text.strip().lower())
    try:
        if offset is None:
            return date.fromisoformat(text.strip())
        steps, unit = int(offset["steps"] or 0), offset["unit"] or "d"
        if unit in _DAYS_IN:
            return counted_from - timedelta(steps * _DAYS_IN[unit])
        year, month = divmod(counted_from.year * 12 + counted_from.month - 1 - steps * _MONTHS_IN[unit], 12)
        return date(year, month + 1, min(counted_from.day, monthrange(year, month + 1)[1]))
    except (ValueError, OverflowError):
        raise InputError("not-a-day", option=option, text=text) from None
