"""How many pictures page one has room for. Laying the page out to find that would double the PDF's time."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

from ..stats.estimate import Estimate
from .blocks import Tabulation

# Measured on pages set as `#summary.compact`. Heights are in lines of its text.
LETTERS_IN_A_LINE, GAP_BELOW = 128, 0.4
# The verdict is set larger, in a box.
VERDICT_SCALE = 1.12
# Shares of a line: what a column holds, and the headline in its large type.
HALF, HEADLINE = 0.48, 0.6
# What is left below the title and beside the fixed headings and footnote.
LINES = {"a4": 59, "letter": 54.6}
PICTURE_LINES, PAIR_LINES, MATRIX_LINES = 20.5, 22.5, 21
# Larger type takes this share more for the tables, and for the text, which also wraps sooner.
LARGER_TABLES, LARGER_TEXT = 0.27, 0.3
LEAD_HEAD_LINES, LEAD_ROW_LINES = 5.5, 2.3
TABLE_HEAD_LINES, PLAIN_ROW_LINES, LETTERS_IN_A_NAME = 3.5, 1.25, 42


@dataclass(frozen=True)
class Room:
    """`taken` is by the verdict, the gates and the tables. `text` stands beside a single picture, or around two."""

    paper: str
    taken: float
    text: list[str]

    @property
    def most_pictures(self) -> int:
        return next((pictures for pictures in (2, 1) if self.spare(pictures) >= 0), 0)

    def allows_larger_type(self, pictures: int) -> bool:
        text = lines_of(self.text, HALF if pictures == 1 else 1)
        return self.spare(pictures) >= LARGER_TABLES * self.taken + LARGER_TEXT * text

    def spare(self, pictures: int) -> float:
        free = LINES[self.paper] - self.taken
        if pictures == 1:
            return free - max(PICTURE_LINES, lines_of(self.text, HALF))
        return free - lines_of(self.text) - (PAIR_LINES if pictures else 0)


def lines_of(paragraphs: Iterable[str], width: float = 1.0) -> float:
    """`width` is a share of the page's."""
    return sum(ceil(len(text) / (LETTERS_IN_A_LINE * width)) + GAP_BELOW for text in paragraphs)


def verdict_lines(headline: str, sentences: list[str]) -> float:
    return VERDICT_SCALE * (lines_of([" ".join(sentences)], 1 / VERDICT_SCALE**2) + lines_of([headline], HEADLINE))


def table_lines(table: Tabulation) -> float:
    """Of one across the page. A small line takes a line too."""
    small = sum(bool(row.small or any(cell.small for cell in row.cells)) for row in table.rows)
    long = sum(len(row.name) // LETTERS_IN_A_NAME for row in table.rows)
    return TABLE_HEAD_LINES + PLAIN_ROW_LINES * len(table.rows) + small + long


def lead_lines(headline: list[Estimate]) -> float:
    """Of the matrix and the main results, side by side. The reason for a missing figure takes a line more."""
    undefined = sum(estimate.value is None for estimate in headline)
    return max(MATRIX_LINES, LEAD_HEAD_LINES + LEAD_ROW_LINES * len(headline) + undefined)
