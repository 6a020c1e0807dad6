"""Which format a source is in."""

import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from ...config.choices import OFF
from ...config.settings import ReadSettings
from ...errors import InputError
from ...notes import Private
from ...sources import Source
from ..table import Table
from ..text import Missing
from . import arrays, delimited, one_line, r_data, typed, weka, workbooks
from .matrix import MatrixTable, find_four_cells, find_matrix
from .partitions import PartsTable
from .streams import encoding_of, open_text

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
_JSON = {".json", ".jsonl", ".ndjson"}
# A damaged zip may claim a version or a method that does not exist.
_OF_PACKED_FILES = (zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)
# Arrow checks no text until it is used, and its dates reach further than Python's.
_OF_TYPED_FILES = (pa.ArrowException, UnicodeDecodeError, OverflowError)
# Enough of a file's bytes, and of its text, to tell its format.
MAGIC_BYTES, OPENING_CHARACTERS = 8, 200


def table_of(source: Source, settings: ReadSettings) -> Table:
    if source.path:
        table = open_table(source.path, settings)
    else:
        table = typed.in_memory(source.data, Missing(settings.missing))
    if settings.matrix and not isinstance(table, MatrixTable):
        raise InputError("matrix-shape")
    return table


@contextmanager
def unreadable_as_error() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, *_OF_PACKED_FILES, *_OF_TYPED_FILES) as error:
        if isinstance(error, MemoryError):
            raise
        # A library's own message may quote the file.
        raise InputError("unreadable", reason=getattr(error, "strerror", None) or Private(str(error))) from None


def open_table(path: Path, settings: ReadSettings) -> Table:
    """A file's first bytes say more than its name: many an `.xls` is tab-separated text."""
    if path.is_dir():
        # Naming a column keeps a short part from being taken for a matrix.
        of_cases = replace(settings, matrix=None, count=settings.count or OFF)
        return PartsTable(path, lambda part: open_table(part, of_cases))
    with path.open("rb") as file:
        start = file.read(MAGIC_BYTES)
    missing, ending = Missing(settings.missing), path.suffix.lower()
    if not start:
        raise InputError("empty")
    if ending in _PICKLES or start.startswith(b"\x80"):
        raise InputError("pickle")
    if start.startswith(arrays.NPY):
        return arrays.open_npy(path, settings)
    if ending == ".npz" or (start.startswith(b"PK") and arrays.is_npz(path)):
        return arrays.open_npz(path, settings)
    if start.startswith(_WORKBOOKS):
        return workbooks.open_workbook(path, settings)
    if start.startswith(b"PAR1"):
        return typed.open_parquet(path, missing)
    if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return typed.open_arrow(path, missing, is_stream=start[0] == 0xFF)
    if ending in typed.STATISTICAL:
        return typed.open_statistical(path, settings.encoding, missing)
    if ending in r_data.R_ENDINGS:
        return r_data.open_r_data(path, settings)
    return _open_text(path, settings)


def _open_text(path: Path, settings: ReadSettings) -> Table:
    encoding, missing = encoding_of(path, settings.encoding), Missing(settings.missing)
    with open_text(path, encoding) as text:
        opening = "".join(text.read(OPENING_CHARACTERS).split())
    if opening.startswith(('{"', "[{")) or (_JSON & set(path.suffixes) and opening):
        records = typed.open_json(path, encoding, missing)
        return find_four_cells(records, settings) or records
    if opening.startswith("[") and (table := one_line.open_bare_list(path, encoding, missing)):
        return table
    separator = delimited.separator_of(path, encoding)
    return (
        weka.open_weka(path, encoding, settings)
        or one_line.open_one_line(path, encoding, separator, missing)
        or find_matrix(lambda: delimited.rows_of(path, encoding, separator), settings)
        or delimited.DelimitedTable(path, encoding, separator, settings)
    )
