"""Small facts about the text of a cell or a name."""

import math
import re
import unicodedata
from datetime import date
from functools import lru_cache

from ..config.numerals import parse_limit, parse_number

DEFAULT_MISSING = ("NA", "N/A", "NaN", "null", "#N/A", "#N/D", ".", "?", "<NA>")
# Single precision leaves a probability this far outside 0 to 1.
FLOAT_ERROR = 1e-5
_FORMULA_ERROR = re.compile(r"#[¡¿]?(DIV/0|VALUE|VALOR|REF|NAME|NOMBRE|NUM|NULL|NULO)[!?]")
_TOTAL = re.compile(r"(grand_|gran_|sub_?)?(total(s|es)?|sums?|suma)(_general)?|mean|average|promedio")


@lru_cache(maxsize=1 << 16)
def slug(name: str) -> str:
    """A name without its case, accents and punctuation: `Predicción (T)` is `prediccion_t`."""
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    return re.sub(r"[\W_]+", "_", letters.casefold()).strip("_")


def words_of(name: str) -> list[str]:
    """`predProb_2` is pred, prob and 2."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)", "_", name)
    return slug(parted).split("_")


def tidy(cell: str) -> str:
    """One Unicode form and single spaces, with nothing invisible at the ends."""
    return " ".join(unicodedata.normalize("NFC", cell).replace("\ufeff", "").replace("\u200b", "").split())


def text_of(value: object) -> str:
    """A typed cell as a text file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, date):
        return value.isoformat()
    return "" if value is None else str(value)


@lru_cache(maxsize=1 << 12)
def is_number(cell: str) -> bool:
    return parse_number(cell) is not None


def is_amount(cell: str) -> bool:
    return is_number(cell) or parse_limit(cell) is not None


def is_fraction(cell: str) -> bool:
    number = parse_number(cell)
    return number is not None and (not number.is_integer() or "%" in cell)


def is_share(number: float) -> bool:
    return -FLOAT_ERROR <= number <= 1 + FLOAT_ERROR


def is_formula_error(cell: str) -> bool:
    return _FORMULA_ERROR.fullmatch(cell) is not None


def is_total(cell: str) -> bool:
    return _TOTAL.fullmatch(slug(cell)) is not None


def natural_order(name: str) -> tuple[object, ...]:
    """Numbers by value, and `site 2` before `site 10`."""
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", name):
        return 0, float(name), name
    return (
        1,
        [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d{1,15})", name.casefold()))],
        name,
    )


class Missing:
    """Tells whether a cell marks a missing value. An empty cell always does."""

    def __init__(self, markers: tuple[str, ...]) -> None:
        self.markers = ("", *(markers or DEFAULT_MISSING))
        self.folded = {tidy(marker).casefold() for marker in self.markers}

    def __call__(self, cell: str) -> bool:
        return tidy(cell).casefold() in self.folded
