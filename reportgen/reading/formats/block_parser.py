"""Whole rows of regular delimited text, parsed by Arrow."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...config.numerals import is_plain
from ..table import Batch, Column, Irregular, Kind
from .quotes import StrayQuotes

_BITS = "01"
# From buffers, since `pa.array` would import pandas.
_BIT_LABELS = pa.StringArray.from_buffers(2, pa.py_buffer(np.arange(3, dtype=np.int32)), pa.py_buffer(_BITS.encode()))


class BlockParser:
    """Several threads may use one."""

    def __init__(self, wanted: dict[Column, Kind], separator: str, strays: StrayQuotes) -> None:
        self.wanted, self.separator, self.strays = wanted, separator, strays
        table = next(iter(wanted)).table
        self.names = [str(column.index) for column in table.columns]
        self.bits = {column for column, kind in wanted.items() if kind is Kind.LABEL and column.distinct <= set(_BITS)}
        types = {
            str(column.index): pa.string() if column in self.bits else _arrow_type(column, kind)
            for column, kind in wanted.items()
        }
        self.converting = pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=table.missing.markers
        )

    def parse(self, block: bytes) -> list[Batch]:
        try:
            table = self._read(block, self.converting)
            if b'"' in block and self._hides_rows(block, len(table)):
                raise Irregular
        except pa.ArrowInvalid:
            raise Irregular from None
        return [Batch(self._arrays(batch)) for batch in table.to_batches()]

    def _read(self, block: bytes, converting: Any) -> Any:
        reading = pyarrow.csv.ReadOptions(column_names=self.names, block_size=len(block) + 1, use_threads=False)
        parsing = pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=b'"' in block)
        return pyarrow.csv.read_csv(pa.BufferReader(block), reading, parsing, converting)

    def _hides_rows(self, block: bytes, rows: int) -> bool:
        """Only a block with fewer rows than lines needs a second look."""
        if lines_in(block) == rows:
            return False
        as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(self.names, pa.string()))
        return self.strays.in_table(self._read(block, as_text))

    def _arrays(self, batch: Any) -> dict[Column, Any]:
        columns = zip(self.wanted, batch.columns)
        return {column: _coded_if_bits(array) if column in self.bits else array for column, array in columns}


def lines_in(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + (not block.endswith(b"\n"))


def _arrow_type(column: Column, kind: Kind) -> pa.DataType:
    if kind is Kind.NUMBER and all(map(is_plain, column.sample)):
        return pa.float64()
    return pa.dictionary(pa.int32(), pa.string()) if kind in (Kind.LABEL, Kind.GROUP) else pa.string()


def _coded_if_bits(texts: Any) -> Any:
    """The commonest labels are their own codes. Looking each cell up takes longer than all the rest of the parsing."""
    _, offsets, characters = texts.buffers()
    lengths = np.diff(np.frombuffer(offsets, np.int32, len(texts) + 1))
    if not len(texts) or (lengths != 1).any():
        return texts
    codes = np.frombuffer(characters, np.uint8, len(texts)) - np.uint8(ord(_BITS[0]))
    if (codes.min(), codes.max()) != (0, 1):
        return texts
    indices = pa.Array.from_buffers(pa.int8(), len(codes), [None, pa.py_buffer(codes)])
    return pa.DictionaryArray.from_arrays(indices, _BIT_LABELS, safe=False)
