"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from ..errors import InputError, listing, unknown
from ..settings import Settings
from .grid import GridTable, Row
from .limits import MOST_SHEET_CELLS, check_unpacked


def sheets_of(path: Path, wanted: str | None) -> dict[str, Callable[[], Iterator[Row]]]:
    _check_size(path)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if wanted is not None:
            known = {str(place + 1): name for place, name in enumerate(names)} | {
                name.casefold(): name for name in names
            }
            if wanted.casefold() not in known:
                raise unknown("sheet", wanted, names)
            names = [known[wanted.casefold()]]
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in names
        }
    except CalamineError as error:
        raise InputError(f"it is not a workbook that can be read: {error}.") from None
    return {name: (lambda rows=rows: enumerate(rows, 1)) for name, rows in sheets.items() if rows}  # type: ignore[misc]


def open_workbook(path: Path, settings: Settings) -> GridTable:
    """The sheet whose header names the most roles. A summary sheet names few."""
    tables = {}
    for name, rows in sheets_of(path, settings.sheet).items():
        with suppress(InputError):
            tables[name] = GridTable(rows, "row", settings)
    if not tables:
        raise InputError("it is empty: no sheet has data rows.")
    most = max(min(table.header.known, 2) for table in tables.values())
    best = [name for name, table in tables.items() if min(table.header.known, 2) == most]
    if len(best) > 1:
        raise InputError(f"several sheets could hold the predictions: {listing(best)}. Choose one with --sheet.")
    tables[best[0]].note("sheet", name=best[0])
    return tables[best[0]]


def _check_size(path: Path) -> None:
    """A sheet is loaded as a full rectangle, so one far-off cell can ask for all the memory there is."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and columns * int(corner[2]) > MOST_SHEET_CELLS:
                raise InputError(
                    f"a sheet reaches cell {(corner[1] + corner[2]).decode()}; the limit is {MOST_SHEET_CELLS:,} cells."
                )
