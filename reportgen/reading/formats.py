"""From a path to a table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from ..errors import InputError, quote
from ..settings import Settings
from ..sources import parts_of
from . import delimited, matrix, typed
from .streams import encoding_of, open_text
from .table import Batch, Column, Kind, Table
from .text import Missing

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".npy", ".npz")


def open_table(path: Path, settings: Settings) -> Table:
    """A file's first bytes say more than its name: many an `.xls` is tab-separated text."""
    if path.is_dir():
        return PartsTable(path, settings)
    with path.open("rb") as file:
        start = file.read(8)
    missing = Missing(settings.missing)
    if not start:
        raise InputError("it is empty.")
    if path.suffix.lower() in _PICKLES or start.startswith(b"\x80"):
        raise InputError(
            "pickles and the like are never loaded, because loading one can run code. Save it as CSV or Parquet."
        )
    if start.startswith(_WORKBOOKS):
        from . import workbooks

        if settings.matrix:
            return matrix.open_matrix(list(workbooks.sheets_of(path, settings.sheet).values()), settings)
        return workbooks.open_workbook(path, settings)
    if start.startswith(b"PAR1"):
        return typed.open_parquet(path, missing)
    if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return typed.open_arrow(path, missing, is_stream=start[0] == 0xFF)
    if path.suffix.lower() in typed.STATISTICAL:
        return typed.open_statistical(path, missing)
    encoding = encoding_of(path, settings.encoding)
    with open_text(path, encoding) as text:
        opening = "".join(text.read(200).split())
    if opening.startswith(('{"', "[{")) or ({".json", ".jsonl", ".ndjson"} & set(path.suffixes) and opening):
        return typed.open_json(path, encoding, missing)
    if settings.matrix:
        separator = delimited.separator_of(path, encoding)
        return matrix.open_matrix([lambda: delimited.rows_of(path, encoding, separator)], settings)
    return delimited.DelimitedTable(path, encoding, settings)


class PartsTable(Table):
    """A folder of `part-*` files as one table. A subfolder named `site=east` adds that column."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder, self.settings = folder, settings
        self.paths = [path for path in parts_of(folder) if path.stat().st_size]
        first = next((table for _, table in self._parts() if table.sample(0)), None)
        if first is None:
            raise InputError("it is empty: it has no part-* file with data rows.")
        self.first = first
        super().__init__([*(column.name for column in first.columns), *self._keys(self.paths[0])], first.missing)

    def sample(self, index: int) -> list[str]:
        if index < len(self.first.columns):
            return self.first.sample(index)
        return [self._keys(path).get(self.columns[index].name, "") for path in self.paths]

    def batches(self, wanted: dict[Column, Kind], careful: bool) -> Iterator[Batch]:
        for path, table in self._parts():
            own, keys = {column.name: column for column in table.columns}, self._keys(path)
            if absent := [column.name for column in wanted if column.name not in own.keys() | keys]:
                raise InputError(f"{path.name} has no column {quote(absent[0])}, unlike the other parts.")
            for batch in table.batches(
                {own[column.name]: kind for column, kind in wanted.items() if column.name in own}, careful
            ):
                rows = len(next(iter(batch.arrays.values())))
                arrays = {
                    c: batch.arrays[own[c.name]] if c.name in own else pa.repeat(keys[c.name], rows) for c in wanted
                }
                yield replace(batch, arrays=arrays, unit=f"{path.name}, {batch.unit}")

    def _parts(self) -> Iterator[tuple[Path, Table]]:
        for path in self.paths:
            try:
                yield path, open_table(path, self.settings)
            except InputError as error:
                if "no data rows" not in str(error):
                    raise InputError(f"{path.name}: {error}") from None

    def _keys(self, path: Path) -> dict[str, str]:
        pairs = (unquote(part).partition("=") for part in path.relative_to(self.folder).parts[:-1])
        return {key: value.replace("__HIVE_DEFAULT_PARTITION__", "") for key, equals, value in pairs if equals}
