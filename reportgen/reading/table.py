"""What every format is reduced to: named columns, a sample of each, and batches of only the columns asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any, NoReturn

import pyarrow as pa

from ..config.choices import DecimalMark
from ..config.numerals import parse_number
from ..errors import InputError
from ..notes import Note, Private
from .limits import MOST_COLUMNS
from .text import Missing, is_amount, is_fraction, is_share, slug, text_of

SAMPLE_ROWS = 1000
BATCH_ROWS = 1 << 17


class Kind(Enum):
    LABEL = auto()
    GROUP = auto()
    DATE = auto()
    ID = auto()
    NUMBER = auto()
    COMMA_NUMBER = auto()
    NESTED = auto()


class Irregular(Exception):
    """The quick reader met something that needs a closer look, so the careful one should start again."""


class NoRows(InputError):
    """A table with no data, which among the parts of a folder is no fault."""


@dataclass(frozen=True)
class Batch:
    """`places` numbers the rows as the user sees them. The quick reader does not know them."""

    arrays: dict["Column", Any]
    places: Sequence[int] | None = None
    unit: str = "row"
    part: str | None = None

    def doubt(self) -> None:
        if self.places is None:
            raise Irregular

    def fail(self, row: int, column: "Column", problem: str, **values: object) -> NoReturn:
        self.doubt()
        assert self.places
        cell = text_of(self.arrays[column][int(row)].as_py())
        place = Note(f"unit.{self.unit}")
        if self.part:
            place = Note("unit.of-part", {"part": self.part, "unit": place})
        raise InputError(
            "bad-cell",
            unit=place,
            number=self.places[row],
            column=Private(column.name),
            cell=Private(cell),
            problem=Note(f"cell.{problem}", values),
        )


class Table(ABC):
    decimal_hint: DecimalMark | None = None

    def __init__(self, names: Sequence[str], missing: Missing) -> None:
        if len(names) > MOST_COLUMNS:
            raise InputError("too-many-columns", columns=len(names), limit=MOST_COLUMNS)
        self.missing = missing
        self.columns = [Column(self, index, name.strip()) for index, name in enumerate(names)]
        # Not in the file: a column for each row's place, so that it loses the same rows as the others.
        self.position = Column(self, -1, "")
        self.notes: dict[str, Note] = {}
        self.value_labels: dict[str, dict[str, str]] = {}

    @abstractmethod
    def sample(self, index: int) -> list[str]: ...

    @abstractmethod
    def batches(self, wanted: dict["Column", Kind], careful: bool) -> Iterator[Batch]: ...

    @property
    def has_names(self) -> bool:
        """Without a header, columns are called by their positions."""
        return any(column.name != str(column.index + 1) for column in self.columns)

    def note(self, key: str, **values: object) -> None:
        self.notes[key] = Note(key, values)


@dataclass(eq=False)
class Column:
    table: Table
    index: int
    name: str

    @cached_property
    def slug(self) -> str:
        return slug(self.name)

    @property
    def value_labels(self) -> dict[str, str]:
        return self.table.value_labels.get(self.name, {})

    @cached_property
    def cells(self) -> list[str]:
        """The first rows, with a missing value as an empty cell."""
        cells = self.table.sample(self.index)
        present = {cell for cell in set(cells) if not self.table.missing(cell)}
        return [cell.strip() if cell in present else "" for cell in cells]

    @cached_property
    def sample(self) -> list[str]:
        """The first values that are not missing."""
        return [cell for cell in self.cells if cell]

    @cached_property
    def nested(self) -> bool:
        return bool(self.sample) and all(cell[0] + cell[-1] in ("[]", "{}") for cell in self.sample)

    @cached_property
    def numeric(self) -> bool:
        """Mostly numbers: a stray word should be reported as a bad cell, not hide the column."""
        return bool(self.sample) and 2 * sum(map(is_amount, self.sample[:100])) >= len(self.sample[:100])

    @property
    def starts_late(self) -> bool:
        return not self.sample and len(self.table.sample(self.index)) >= SAMPLE_ROWS

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.sample)

    @cached_property
    def fractions(self) -> set[str]:
        return set(filter(is_fraction, self.distinct))

    @cached_property
    def has_fractions(self) -> bool:
        return any(map(is_fraction, self.distinct))

    @cached_property
    def numbers(self) -> list[float]:
        """The sample's plainly written numbers: enough to tell what kind of column this is."""
        return [number for cell in self.sample if (number := parse_number(cell)) is not None]

    @cached_property
    def shares(self) -> bool:
        """A look at the first cells rules out most of a wide table's columns."""
        first = map(parse_number, self.table.sample(self.index)[:5])
        if any(
            number is not None and not is_share(number) and not self.table.missing(f"{number:g}") for number in first
        ):
            return False
        return self.numeric and all(map(is_share, self.numbers))


class TypedTable(Table):
    """A format with types of its own. `read` takes column indices and a row limit, and yields lists of arrays."""

    def __init__(
        self, names: Sequence[str], missing: Missing, read: Callable[[list[int], int | None], Iterator[list[Any]]]
    ) -> None:
        super().__init__(names, missing)
        self._read = read

    def sample(self, index: int) -> list[str]:
        first = next((arrays[0] for arrays in self._read([index], SAMPLE_ROWS) if len(arrays[0])), pa.nulls(0))[
            :SAMPLE_ROWS
        ]
        return [text_of(value) for value in first.to_pylist()]

    def batches(self, wanted: dict[Column, Kind], careful: bool) -> Iterator[Batch]:
        first = 1
        for arrays in self._read([column.index for column in wanted], None):
            yield Batch(dict(zip(wanted, arrays)), range(first, first + len(arrays[0])))
            first += len(arrays[0])
