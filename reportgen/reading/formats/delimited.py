"""Delimited text. A regular file goes through Arrow in blocks; anything else is read again row by row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path

from ...config.choices import DecimalMark
from ...config.settings import ReadSettings
from ...errors import InputError
from ...runtime.cores import map_on_threads
from .. import layouts
from ..limits import LONGEST_LINE
from ..table import Batch, Column, Irregular, Kind
from ..text import is_number, slug
from .block_parser import BlockParser, lines_in
from .endings import ends_in_mid_line, with_last_label_checked
from .grid import FOOTER_ROWS, HELD_ROWS, GridTable, Row, filled
from .quotes import StrayQuotes, spans_lines
from .streams import lines_of, open_bytes, open_text

# Small enough to stay in the cache while a core parses it.
BLOCK_BYTES = 1 << 21
# The lines from which the separator is judged, and the bytes in which a last line or a spaced quote is looked for.
SNIFFED_LINES, SNIFFED_BYTES = 100, 100_000
# Spaces separate only if they cut this many times more lines evenly than any other separator.
SPACE_HANDICAP = 3
# A header, or else the first numbers, come within this many lines.
HEADING_LINES = 10
MOST_LINES_IN_A_CELL = 10_000
_END = "\x1e"
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


def separator_of(path: Path, encoding: str) -> str:
    """The one that cuts the most lines into the same number of cells. On a tie the comma loses: it may be decimal."""
    with open_text(path, encoding) as text:
        lines = [line for line in islice(lines_of(text), SNIFFED_LINES) if line.strip()]

    def regularity(separator: str) -> int:
        widths: Counter[int] = Counter()
        last = 0
        for number, cells in parse(lines, separator):
            if len(cells) > 1:
                widths[len(cells)] += number - last
            last = number
        return max(widths.values(), default=0)

    best = max("\t;|,", key=regularity)
    if SPACE_HANDICAP * regularity(best) < regularity(" "):
        best = " "
    return "\t" if _is_one_column(lines, best) else best


def _is_one_column(lines: list[str], separator: str) -> bool:
    """Whether what looks like a separator is only a space within labels, or a decimal comma."""
    if len(lines) < 2 or separator not in " ,":
        return False
    first, *rest = (line.strip() for line in lines)
    has_one_name = separator not in first and layouts.is_role(slug(first))
    if separator == ",":
        return has_one_name and all(map(is_number, rest))
    rows = [line.split() for line in rest]
    if any(
        len(cells) > 1 and (is_number(cells[-1]) or layouts.is_role(slug(cells[-1]))) for cells in rows[:HEADING_LINES]
    ):
        return False
    is_quoted = any('"' in line for line in rest)
    return (has_one_name and not is_quoted) or any(
        len(cells) == 1 and cells in rows[:place] for place, cells in enumerate(rows)
    )


def rows_of(path: Path, encoding: str, separator: str) -> Iterator[Row]:
    with open_text(path, encoding) as text:
        last = 0
        for number, cells in parse(chain(lines_of(text), ["\n", _END]), separator):
            if cells and cells[-1].endswith(_END):
                if cells != [_END]:
                    raise InputError("quote-never-closed", line=last + 1)
                return
            last = number
            yield number, cells


def parse(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        lines = (line.strip(" \r\n") + "\n" * line.endswith(("\r", "\n")) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    last = 0
    try:
        for cells in reader:
            last = reader.line_num
            yield last, cells
    except csv.Error as error:
        if reader.line_num > last + 1:
            raise InputError("quote-never-closed", line=last + 1) from None
        raise InputError("faulty-line", line=reader.line_num, reason=str(error)) from None


class DelimitedTable(GridTable):
    def __init__(self, path: Path, encoding: str, separator: str, settings: ReadSettings) -> None:
        self.path, self.encoding, self.separator = path, encoding, separator
        super().__init__(lambda: rows_of(path, encoding, separator), "line", settings)
        # Spreadsheets separate with semicolons only where the comma is the decimal mark.
        self.decimal_hint = DecimalMark.COMMA if separator == ";" else None
        self._strays = StrayQuotes(self.sampled, len(self.columns), separator, self.missing, spaced=self._is_spaced())
        self._rows = self._checked_rows
        # Columns are chosen by the sample, so it is checked before they are.
        for _ in islice(self._rows(), self.header.ends + len(self.sampled)):
            pass

    def batches(self, wanted: dict[Column, Kind], careful: bool) -> Iterator[Batch]:
        batches = super().batches(wanted, careful) if careful else self._quick_batches(wanted)
        labels = [column for column, kind in wanted.items() if kind is Kind.LABEL]
        if self.columns[-1] in labels and ends_in_mid_line(self.path):
            return with_last_label_checked(batches, labels, self.columns[-1])
        return batches

    def _is_spaced(self) -> bool:
        with open_text(self.path, self.encoding) as text:
            first_row = next(islice(lines_of(text), self.header.ends, None), "")
        return first_row.partition(self.separator)[2].startswith(" ")

    def _checked_rows(self) -> Iterator[Row]:
        last = 0
        for number, cells in rows_of(self.path, self.encoding, self.separator):
            if number > last + 1 and any(map(spans_lines, cells)):
                # Marks in different columns leave a row of another width.
                is_ragged = number > self.header.ends and self._is_ragged(cells)
                is_remark = len(cells) == 1 and self.separator not in cells[0]
                if (is_ragged and not is_remark) or self._strays.in_row(cells):
                    raise InputError("stray-quote", line=last + 1, end=number)
            last = number
            yield number, cells

    def _quick_batches(self, wanted: dict[Column, Kind]) -> Iterator[Batch]:
        parser = BlockParser(wanted, self.separator, self._strays)
        blocks = (
            block if following else self._without_footer(block)
            for block, following in pairwise(chain(self._blocks(), [b""]))
        )
        for batches in map_on_threads(parser.parse, blocks):
            yield from batches

    def _without_footer(self, block: bytes) -> bytes:
        """The last block, less the empty rows, totals and remarks that end it."""
        last_line = block[-SNIFFED_BYTES:].decode(errors="replace").rstrip().rpartition("\n")[2]
        if "\r" in last_line:
            raise Irregular  # lines end in returns alone
        ends_a_cell = last_line.count('"') % 2
        last_rows = () if ends_a_cell else parse([last_line], self.separator)
        if not any(self.is_footer(cells, self.sampled) or not filled(cells) for _, cells in last_rows):
            return block
        lines = block.splitlines(keepends=True)
        tail = [line.decode(errors="replace") for line in lines[-HELD_ROWS:]]
        if any(line.count('"') % 2 or "\ufffd" in line for line in tail):
            raise Irregular
        above = self.header.ends + sum(map(lines_in, self._blocks())) - len(tail)
        rows = [(above + number, cells) for number, cells in parse(tail, self.separator)]
        if sum(bool(filled(cells)) for _, cells in rows) <= FOOTER_ROWS:
            raise Irregular  # the footer may begin further up
        *_, (last, _) = self._body(rows)
        return b"".join(lines[: len(lines) - len(tail) + last - above])

    def _blocks(self) -> Iterator[bytes]:
        """UTF-8 that ends where a row does."""
        is_utf8 = self.encoding == "utf-8-sig"
        with open_bytes(self.path) if is_utf8 else open_text(self.path, self.encoding) as stream:

            def read(size: int) -> bytes:
                piece = stream.read(size) + stream.readline(LONGEST_LINE)  # type: ignore[operator]
                return piece if isinstance(piece, bytes) else piece.encode()

            if any(b"\r" in read(0).rstrip(b"\r\n") for _ in range(self.header.ends)):
                raise Irregular
            while block := read(BLOCK_BYTES):
                if b'"' in block:
                    block += b"".join(_until_closed(block.count(b'"'), iter(lambda: read(0), b"")))
                    if _has_spaced_quote(block[:SNIFFED_BYTES], self.separator.encode()):
                        raise Irregular
                yield block


def _has_spaced_quote(text: bytes, separator: bytes) -> bool:
    """Arrow takes a quote after a space for text. Within a quoted cell it is just that."""
    spaced = separator + b' "'
    quoted_cell = rb'(?<![^\n%b])"[^"]*(?:""[^"]*)*"?' % re.escape(separator)
    return spaced in text and spaced in re.sub(quoted_cell, b"", text)


def _until_closed(quotes: int, lines: Iterator[bytes]) -> Iterator[bytes]:
    """The lines that finish a quoted cell which a block ended within."""
    for _ in range(MOST_LINES_IN_A_CELL):
        if quotes % 2 == 0:
            return
        line = next(lines, b"")
        quotes += line.count(b'"')
        yield line
    raise Irregular
