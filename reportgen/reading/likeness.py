"""What a column's first values say about it, and about two columns together. How well a model scores is never asked."""

from collections import defaultdict
from itertools import groupby

from ..config.numerals import parse_number
from ..config.settings import ReadSettings
from . import layouts
from .spelling import Speller
from .table import SAMPLE_ROWS, Column
from .text import words_of

# Fewer values than this say little about what a column is.
ENOUGH_TO_TELL = 10
# How far rounded probabilities may be from adding up to one.
SUM_TOLERANCE = 0.02
ROWS_OF_A_CATEGORY, LONGEST_CATEGORY = 4, 60


def is_row_number(column: Column) -> bool:
    values = [] if column.has_fractions else column.numbers
    return len(values) > 1 and values == [values[0] + step for step in range(len(values))]


def has_many_values(column: Column) -> bool:
    return len(column.distinct) >= min(ENOUGH_TO_TELL, len(column.sample) / 3 + 2)


def is_identifier(column: Column) -> bool:
    if column.has_fractions or column.nested or len(column.sample) < 2:
        return False
    is_named = any(pattern.fullmatch(column.slug) for pattern in (layouts.CASE, layouts.SUBJECT, layouts.ROW_NAME))
    all_differ = len(column.distinct) == len(column.sample)
    return (is_named and has_many_values(column)) or (all_differ and len(column.sample) >= ENOUGH_TO_TELL)


def names_cases(column: Column) -> bool:
    """An id by its name, or text whose values are too many or too long to be categories."""
    is_an_id = any(pattern.fullmatch(column.slug) for pattern in (layouts.CASE, layouts.SUBJECT, layouts.ROW_NAME))
    if is_an_id or column.numeric:
        return (is_an_id and has_many_values(column)) or is_row_number(column)
    is_varied = has_many_values(column) and len(column.distinct) > len(column.sample) / ROWS_OF_A_CATEGORY
    return column.nested or is_varied or max(map(len, column.distinct), default=0) > LONGEST_CATEGORY


def could_be_labels(column: Column) -> bool:
    values, rows = len(column.distinct), len(column.sample)
    if column.nested or column.has_fractions or values > max(rows * 2 / 3, 2):
        return False
    return values > 1 or _may_be_sorted(column)


def holds_scores(column: Column, truth: Column) -> bool:
    unlike_the_truth = 2 * len(column.fractions & truth.fractions) < len(column.fractions)
    return column.nested or (column.numeric and unlike_the_truth)


def shares_labels(column: Column, truth: Column, settings: ReadSettings) -> bool:
    """A model may predict few of the classes, but most of what it predicts is one."""
    speller = Speller(column.distinct | truth.distinct, settings, truth.value_labels)
    known = set(map(speller.key, truth.distinct))
    keys = {cell: speller.key(column.value_labels.get(cell, cell)) for cell in column.distinct}
    if _may_be_sorted(truth) and known <= set(keys.values()):
        return True
    is_few = len(set(keys.values()) - known) <= len(known) or not column.numeric
    return is_few and 2 * sum(keys[cell] in known for cell in column.sample) > len(column.sample)


def is_copy(column: Column, other: Column) -> bool:
    """Whether the two say the same in every row, in the same words or in codes."""
    pairs = {pair for pair in zip(column.cells, other.cells) if any(pair)}
    one_to_one = len(pairs) == len(column.distinct) == len(other.distinct) > 1
    return column.table is other.table and one_to_one and len(column.sample) >= ENOUGH_TO_TELL


def label_above_cut(labels: Column, score: Column) -> str | None:
    """The label of the high scores, if one cut-off on the score gives these two labels."""
    scores = defaultdict(list)
    for label, cell in zip(labels.cells, score.cells):
        if label and (number := parse_number(cell)) is not None:
            scores[label].append(number)
    if labels.table is not score.table or len(scores) != 2 or len(labels.sample) < ENOUGH_TO_TELL:
        return None
    low, high = sorted(scores, key=lambda label: min(scores[label]))
    return high if max(scores[low]) <= min(scores[high]) and len(score.distinct) > 2 else None


def add_up_to_one(columns: list[Column]) -> bool:
    rows = [[parse_number(cell) for cell in row] for row in zip(*(column.cells[:100] for column in columns))]
    sums = [sum(filter(None, row)) for row in rows if None not in row]
    return bool(sums) and sum(abs(total - 1) for total in sums) < SUM_TOLERANCE * len(sums)


def model_of(column: Column, truth: Column, class_part: str = "") -> frozenset[str]:
    return layouts.model_named_by(words_of(column.name)) - {*words_of(truth.name), *words_of(class_part)}


def _may_be_sorted(column: Column) -> bool:
    """Then the first rows of a long file show only some of its values."""
    return len(column.cells) >= SAMPLE_ROWS - 1 and len(list(groupby(column.sample))) == len(column.distinct) > 0
