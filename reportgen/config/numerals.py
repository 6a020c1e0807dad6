"""The number parser, for options and cells alike: 0.5, 0,5, 50%, 1 234,5."""

import math
import re
from collections.abc import Iterable

from .choices import DecimalMark

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_SPACE_IN_A_NUMBER = re.compile(r"[\s'’]+(\d{3}|%)")
# In 1,234 the comma may be decimal or part thousands. In any other spelling the last mark's job is plain.
_TWO_READINGS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}%?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d*,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+|[1-9]\d{0,2}(\.\d{3}){2,})([eE][-+]?\d+)?%?")
_LIMIT = re.compile(r"(?P<sign>[<>]=?|[≤≥])(?P<number>.+)")
_THOUSANDS_COMMAS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?%?")


def parse_number(text: str, mark: DecimalMark | None = None) -> float | None:
    """A finite number, or None. `mark` settles a spelling with two readings; without it, its mark is decimal."""
    if mark is DecimalMark.COMMA or not is_plain(text):
        text = _respelt(_compact(text), mark)
        if not is_plain(text):
            return None
    number = float(text)
    return number if math.isfinite(number) else None


def parse_count(text: str) -> int | None:
    """A count has no decimals, so the mark in 1,200 or 1.200 parts the thousands."""
    number = parse_number(text, DecimalMark.COMMA if "." in text else DecimalMark.POINT)
    if number is None or number < 0 or not number.is_integer() or "%" in text:
        return None
    return int(number)


def rising_numbers(texts: Iterable[str]) -> list[float]:
    """Sorted. Empty unless each text is a number of its own."""
    numbers = [parse_number(text) for text in texts]
    distinct = sorted({number for number in numbers if number is not None})
    return distinct if len(distinct) == len(numbers) else []


def is_plain(text: str) -> bool:
    """Whether this is a number as a program writes it."""
    return _PLAIN.fullmatch(text) is not None


def has_two_readings(text: str) -> bool:
    return _TWO_READINGS.fullmatch(_compact(text)) is not None


def has_decimal_comma(text: str) -> bool:
    return _DECIMAL_COMMA.fullmatch(_compact(text)) is not None


def mark_shown_by(texts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark of the numbers that have only one reading."""
    texts = list(texts)
    if any("," in text and has_decimal_comma(text) and not has_two_readings(text) for text in texts):
        return DecimalMark.COMMA
    with_point = (text for text in texts if "." in text and not has_two_readings(text))
    return DecimalMark.POINT if any(parse_number(text) is not None for text in with_point) else None


def _compact(text: str) -> str:
    return _SPACE_IN_A_NUMBER.sub(r"\1", text.strip()).replace("−", "-")


def _respelt(text: str, mark: DecimalMark | None) -> str:
    if mark and _TWO_READINGS.fullmatch(text):
        comma_is_decimal = mark is DecimalMark.COMMA
    else:
        comma_is_decimal = _DECIMAL_COMMA.fullmatch(text) is not None
    if comma_is_decimal:
        text = text.replace(".", "").replace(",", ".")
    elif _THOUSANDS_COMMAS.fullmatch(text):
        text = text.replace(",", "")
    return text.replace("%", "e-2")


def parse_limit(text: str, mark: DecimalMark | None = None) -> tuple[int, float] | None:
    """Of a result beyond an assay's range, such as <0.27: -1 if it is below or 1 if above, and the limit."""
    found = _LIMIT.fullmatch(text.strip())
    limit = parse_number(found["number"], mark) if found else None
    if not found or limit is None:
        return None
    end = -1 if found["sign"][0] in "<≤" else 1
    # A result of ≤5 may be 5 itself.
    return end, limit if found["sign"] in "<>" else math.nextafter(limit, -end * math.inf)
