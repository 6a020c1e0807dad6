"""Rows of cells as people lay them out: a title above the header, empty rows, a totals row at the end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from ...config.choices import OFF
from ...config.settings import ReadSettings
from ...errors import InputError
from ...notes import Note
from ..table import BATCH_ROWS, SAMPLE_ROWS, Batch, Column, Kind, NoRows, Table
from ..text import Missing, is_number, is_total, text_of
from .header import HEADER_SEARCH, find_header

Row = tuple[int, Sequence[Any]]
# Starts again from the top each time it is called.
Rows = Callable[[], Iterator[Row]]
# The cells of a sample and of a batch, which bound the memory that a wide table takes.
SAMPLE_CELLS, BATCH_CELLS = 200_000, 2_000_000
# Rows wait in runs of this many, and the last few wait longer, in case they are a footer.
HELD_ROWS, FOOTER_ROWS = 2000, 5
# The truth and the prediction.
LABEL_COLUMNS = 2


def filled(cells: Sequence[Any]) -> list[str]:
    return [text for cell in cells if (text := text_of(cell).strip())]


def first_rows(rows: Iterator[Row]) -> list[tuple[int, list[str]]]:
    """Enough rows to find the header and sample the data. A wide table needs fewer."""
    head, cells_seen = [], 0
    for number, cells in rows:
        texts = cells if all(type(cell) is str for cell in cells) else [text_of(cell) for cell in cells]
        if "".join(texts).strip():
            head.append((number, list(texts)))
            cells_seen += len(cells)
        if len(head) > SAMPLE_ROWS or (cells_seen > SAMPLE_CELLS and len(head) > HEADER_SEARCH):
            break
    return head


class GridTable(Table):
    """Reads row by row, so it knows each row's number."""

    def __init__(self, rows: Rows, unit: str, settings: ReadSettings) -> None:
        head = first_rows(rows())
        self.header = find_header(head, settings)
        super().__init__(self.header.names, Missing(settings.missing))
        self._rows, self._unit = rows, unit
        # Among joined labels, a row of empty cells is a case with no label, unless other columns should be filled.
        self._keeps_empty_cells = settings.multilabel not in (None, OFF) and len(self.columns) <= LABEL_COLUMNS
        self.sampled = [
            cells for number, cells in head if number > self.header.ends and not self.header.repeats_in(cells)
        ]
        if not self.sampled:
            raise NoRows("no-data-rows")
        while len(self.sampled) > 1 and self.is_footer(self.sampled[-1], self.sampled[:-1]):
            self.sampled.pop()
        if self.header.titles:
            self.note("title-lines", lines=self.header.titles)

    def sample(self, index: int) -> list[str]:
        return [cells[index] for cells in self.sampled if index < len(cells)]

    def is_footer(self, cells: Sequence[Any], above: Sequence[Sequence[Any]]) -> str | None:
        """Whether a last row is a row of totals or a remark. A class that is called `total` appears above it too."""
        texts = filled(cells)
        words = [text for text in texts if not is_number(text)]
        if len(words) != 1 or any(words[0] in filled(row[:50]) for row in above):
            return None
        if is_total(words[0]):
            return "totals-row"
        is_sentence = words[0].count(" ") >= 2 or ": " in words[0] or words[0].startswith(("(", "`"))
        return "remark-row" if len(texts) == 1 < len(self.columns) and is_sentence else None

    def batches(self, wanted: dict[Column, Kind], careful: bool) -> Iterator[Batch]:
        rows = self._body(self._rows())
        while chunk := list(islice(rows, min(BATCH_ROWS, BATCH_CELLS // len(self.columns)))):
            arrays = {column: array_of([cells[column.index] for _, cells in chunk]) for column in wanted}
            yield Batch(arrays, [number for number, _ in chunk], self._unit)

    def _body(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The last few rows are held back until it is known whether they end the table."""
        held: list[Row] = []
        names = self.header.names
        for row in rows:
            number, cells = row
            if number <= self.header.ends or not cells:
                continue
            first = cells[0]
            is_blank = type(first) is str and not first.strip() and not filled(cells)
            if is_blank and self._keeps_empty_cells and len(cells) == len(names):
                is_blank = False
            if is_blank or (len(cells) == 1 < len(names) and first[:1] == "#"):
                continue
            if self.header.repeats_in(cells):
                self.note("repeated-header")
                continue
            held.append(row)
            if len(held) > HELD_ROWS:
                yield from map(self._whole, held[:-FOOTER_ROWS])
                del held[:-FOOTER_ROWS]
        while len(held) > 1 and (kind := self.is_footer(held[-1][1], [*self.sampled, *(row for _, row in held[:-1])])):
            self.note(kind, line=held.pop()[0])
        yield from map(self._whole, held)

    def _is_ragged(self, cells: Sequence[Any]) -> bool:
        return bool(filled(cells[len(self.columns) :]) or filled(self.header.names[len(cells) :]))

    def _whole(self, row: Row) -> Row:
        (number, cells), width = row, len(self.columns)
        if len(cells) == width:
            return row
        if self._is_ragged(cells):
            raise InputError("ragged", unit=Note(f"unit.{self._unit}"), number=number, cells=len(cells), width=width)
        return number, [*cells, *[""] * (width - len(cells))]


def array_of(values: Any) -> Any:
    """Values of one type keep it; a mixture becomes text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        texts = (text_of(value.tolist() if hasattr(value, "tolist") else value) for value in values)
        return pa.array([text.encode(errors="replace") for text in texts], pa.string())
