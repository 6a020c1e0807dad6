"""Cells to numbers, however they were spelt: 0.5, 0,5, 50%, 1 234,5, or a list of them."""

import ast
import re
from typing import Any

import numpy as np
import pyarrow as pa

from ..predictions import Array
from .limits import LARGEST_NUMBER
from .table import Batch, Column

# In 1,234 the comma may be decimal or part thousands. In any other spelling the last mark's job is plain.
_TWO_READINGS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}%?$"
_COMMA_IS_DECIMAL = r"^[-+]?(\d*,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+|[1-9]\d{0,2}(\.\d{3}){2,})(e[-+]?\d+)?%?$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?%?$"
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"


def decimal_mark(column: Column, given: str | None, *, whole: bool = False) -> str | None:
    """The mark that the column's clear cells use, for reading those that could go either way."""
    cells = [cell.lower().replace(" ", "") for cell in column.sample]
    unclear = [cell for cell in cells if re.match(_TWO_READINGS, cell)]
    clear = set(cells) - set(unclear)
    if given:
        return given
    if any(re.match(_COMMA_IS_DECIMAL, cell) for cell in clear):
        return "comma"
    if any("." in cell for cell in clear):
        return "point"
    marks = {cell.rstrip("%")[-4] for cell in unclear}
    if whole and marks and (clear or marks == {","} or column.table.decimal_hint):
        # Counts have no decimals, so their marks part the thousands.
        return "comma" if "." in marks else "point"
    return None if marks == {"."} else column.table.decimal_hint


def numbers_in(batch: Batch, column: Column, mark: str | None) -> Array:
    """Missing values come back as NaN."""
    array = batch.arrays[column]
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_float32(array.type):
        array = array.cast(pa.string())  # by way of its shortest spelling, so that 0.7 stays 0.7
    if not (pa.types.is_floating(array.type) or pa.types.is_integer(array.type) or pa.types.is_boolean(array.type)):
        array = _parse(batch, column, array, mark)
    values = floats(array)
    for marker in column.table.missing.markers:
        if re.match(_PLAIN, marker):
            values = np.where(values == float(marker), np.nan, values)
    if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST_NUMBER:
        batch.fail(
            int(np.nanargmax(np.abs(values))), column, "is infinite or too large. Correct it, or leave the cell empty."
        )
    return values


def floats(array: Any) -> Array:
    """`to_numpy` would import pandas, which takes longer than reading a small file."""
    array = array if array.type == pa.float64() else array.cast(pa.float64(), safe=False)
    return array.to_numpy(zero_copy_only=False) if array.null_count else np.from_dlpack(array).copy()


def _parse(batch: Batch, column: Column, array: Any, mark: str | None) -> Any:
    import pyarrow.compute as pc

    if pa.types.is_nested(array.type):
        batch.fail(0, column, "is not a number.")
    text = pc.utf8_lower(pc.utf8_trim_whitespace(array.cast(pa.string())))
    absent = pc.is_in(text, pa.array([*column.table.missing.folded, "nan", "none"]))
    text = pc.if_else(absent, None, text)
    try:
        # Most files spell every number the same way.
        if mark != "comma" or not pc.any(pc.match_substring(text, ".")).as_py():
            return (pc.replace_substring(text, ",", ".") if mark == "comma" else text).cast(pa.float64())
    except pa.ArrowInvalid:
        pass
    text = pc.replace_substring(pc.replace_substring_regex(text, r"[\s\x{a0}\x{202f}'’]+(\d{3}|%)", r"\1"), "−", "-")
    unclear = pc.match_substring_regex(text, _TWO_READINGS)
    if mark is None and (row := pc.index(pc.and_(unclear, pc.match_substring(text, ",")), True).as_py()) >= 0:
        batch.fail(row, column, "can be read two ways. Pass --decimal comma or --decimal point.")
    comma = pc.if_else(unclear, mark == "comma", pc.match_substring_regex(text, _COMMA_IS_DECIMAL))
    with_point = pc.if_else(pc.match_substring_regex(text, _GROUPED), pc.replace_substring(text, ",", ""), text)
    text = pc.if_else(comma, pc.replace_substring(pc.replace_substring(text, ".", ""), ",", "."), with_point)
    text = pc.replace_substring(text, "%", "e-2")
    if (row := pc.index(pc.match_substring_regex(text, _PLAIN), False).as_py()) >= 0:
        batch.fail(row, column, "is not a number. Correct it, or name it with --missing if it marks a missing value.")
    return text.cast(pa.float64())


def nested_numbers(batch: Batch, column: Column) -> dict[str | int, Array]:
    """A list or mapping in each cell, as a column for each position or key."""
    array = batch.arrays[column]
    try:
        if pa.types.is_struct(array.type) and {"type", "values"} <= set(array.type.names):
            array = array.flatten()[array.type.names.index("values")]  # Spark's vector
        elif not pa.types.is_nested(array.type):
            array = _from_text(array, column)
        if pa.types.is_struct(array.type):
            return {name: floats(field) for name, field in zip(array.type.names, array.flatten())}
        return _from_lists(batch, column, array)
    except (pa.ArrowException, ValueError, SyntaxError, TypeError, RecursionError):
        batch.fail(0, column, "or a cell below it is not a list of numbers.")


def _from_text(array: Any, column: Column) -> Any:
    import pyarrow.compute as pc

    text = pc.utf8_trim_whitespace(array.cast(pa.string()))
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(list(column.table.missing.folded))), None, text)
    if "{" not in column.sample[0]:
        return pc.split_pattern_regex(pc.utf8_trim(text, "[] \n"), r"\s*[,;]\s*|\s+")
    cells = [cell and ast.literal_eval(cell) for cell in text.to_pylist()]
    return pa.array(
        [{str(key): item for key, item in cell.items()} if isinstance(cell, dict) else cell for cell in cells]
    )


def _from_lists(batch: Batch, column: Column, array: Any) -> dict[str | int, Array]:
    if pa.types.is_map(array.type):
        array = array.cast(pa.list_(pa.struct([("key", array.type.key_type), ("value", array.type.item_type)])))
    if not pa.types.is_nested(array.type) or array.null_count == len(array):
        return {}
    lengths = np.nan_to_num(floats(array.cast(pa.list_(array.type.value_type)).value_lengths())).astype(int)
    width, items = lengths.max(), array.flatten()
    if (uneven := (lengths != width) & (lengths > 0)).any():
        batch.fail(int(uneven.argmax()), column, f"has fewer scores than the {width} of other rows.")
    keys: list[str | int] = list(range(width))
    places = np.tile(np.arange(width), np.count_nonzero(lengths))
    if pa.types.is_struct(items.type):
        fields = dict(zip(items.type.names, items.flatten()))
        names, items = fields.pop("label" if "label" in fields else items.type.names[0]), next(iter(fields.values()))
        encoded = names.cast(pa.string()).dictionary_encode()
        keys, places = encoded.dictionary.to_pylist(), floats(encoded.indices).astype(int)
    matrix = np.full((len(keys), len(array)), np.nan)
    matrix[places, np.repeat(np.arange(len(array)), lengths)] = floats(
        items.cast(pa.string()) if items.type == pa.float32() else items
    )
    return dict(zip(keys, matrix))
