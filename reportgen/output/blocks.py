"""A section as paragraphs, tables and figures, already in words. One template lays out any of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from ..figures.canvas import Drawing
from ..stats.estimate import Estimate
from ..wording.language import Language


@dataclass(frozen=True)
class Cell:
    """`small` goes on a line below. A cell with a `tag` is a badge of that kind; a `picture` replaces its text."""

    text: str = "–"
    small: str = ""
    is_text: bool = False
    tag: str = ""
    picture: str = ""


@dataclass(frozen=True)
class Row:
    """One with no cells heads those below it."""

    name: str
    cells: Sequence[Cell] = ()
    small: str = ""
    is_leading: bool = False


@dataclass(frozen=True)
class Tabulation:
    """A table. The first heading stands over the rows' names."""

    caption: str
    headings: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    style: str = "wide"
    kind: ClassVar[str] = "table"


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: ClassVar[str] = "paragraph"


@dataclass(frozen=True)
class Intro:
    """A paragraph that refers to the tables and figures between it and the next one."""

    text: str
    kind: ClassVar[str] = "intro"


@dataclass(frozen=True)
class Figures:
    drawings: list[Drawing] = field(default_factory=list)
    is_full: bool = False
    kind: ClassVar[str] = "figures"


Block = Tabulation | Intro | Paragraph | Figures


def estimate_cell(key: str, estimate: Estimate | None, t: Language) -> Cell:
    if estimate is None:
        return Cell()
    if estimate.value is None:
        return Cell(t("undefined"), t(f"reason.{estimate.reason}"))
    return Cell(t.value(key, estimate), t.interval(key, estimate))


def ratio_cell(ratio: Estimate, t: Language) -> Cell:
    """Of two figures. A bound that only just excludes 1 gets the digits that show it."""
    cell = estimate_cell("lr_positive", ratio, t)
    if ratio.low is None or ratio.high is None or ratio.low <= 1 <= ratio.high:
        return cell
    return Cell(cell.text, t("format.range", low=t.number(ratio.low), high=t.number(ratio.high)))


def difference_cell(key: str, value: float | None, low: float | None, high: float | None, t: Language) -> Cell:
    if value is None or low is None or high is None:
        return Cell()
    ends = {"low": t.difference(key, low, False), "high": t.difference(key, high, False)}
    return Cell(t.difference(key, value), t("format.range", **ends))


def fraction_of(estimate: Estimate | None, t: Language) -> str:
    if estimate is None or not estimate.denominator:
        return ""
    return f"{t.count(estimate.numerator or 0)}/{t.count(estimate.denominator)}"


def labels_of(keys: Sequence[str], t: Language) -> list[str]:
    return [t(f"metric.{key}.label") for key in keys]
