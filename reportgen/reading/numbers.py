"""Columns of cells to arrays of numbers: one number to a cell, or a list of them."""

import ast
from typing import Any

import numpy as np
import pyarrow as pa

from ..config.choices import DecimalMark
from ..config.numerals import has_two_readings, is_plain, mark_shown_by, parse_limit, parse_number
from ..stats import Array
from .limits import LARGEST_NUMBER
from .table import Batch, Column

# What a column's cells such as <0.27 say: the end of the range, -1 or 1, and the limit.
Limits = set[tuple[int, float]]
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


def decimal_mark(column: Column, given: DecimalMark | None, *, whole: bool = False) -> DecimalMark | None:
    """The mark that the column's clear cells use, for reading those that could go either way."""
    if known := given or mark_shown_by(cell.lstrip("<>≤≥= ") for cell in column.distinct):
        return known
    unclear = set(filter(has_two_readings, column.distinct))
    clear = column.distinct - unclear
    marks = {"," if "," in cell else "." for cell in unclear}
    if whole and marks and (clear or marks == {","} or column.table.decimal_hint):
        # Counts have no decimals, so their marks part the thousands.
        return DecimalMark.COMMA if "." in marks else DecimalMark.POINT
    return None if marks == {"."} else column.table.decimal_hint


def numbers_in(batch: Batch, column: Column, mark: DecimalMark | None, limits: Limits | None = None) -> Array:
    """Missing values come back as NaN. Given `limits` to add to, <0.27 and >20 come back as the infinities."""
    array = batch.arrays[column]
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_float32(array.type):
        array = array.cast(pa.string())  # by way of its shortest spelling, so that 0.7 stays 0.7
    beyond = None
    if pa.types.is_floating(array.type) or pa.types.is_integer(array.type) or pa.types.is_boolean(array.type):
        values = floats(array)
    else:
        values, beyond = _parse(batch, column, array, mark, limits)
    for marker in column.table.missing.markers:
        if is_plain(marker):
            values = np.where(values == float(marker), np.nan, values)
    _refuse_if_too_large(batch, column, values)
    return values if beyond is None else np.where(beyond == 0, values, np.copysign(np.inf, beyond))


def _refuse_if_too_large(batch: Batch, column: Column, values: Array) -> None:
    if len(values) and max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST_NUMBER:
        batch.fail(int(np.nanargmax(np.abs(values))), column, "too-large")


def floats(array: Any) -> Array:
    """`to_numpy` would import pandas, which takes longer than reading a small file."""
    array = array if array.type == pa.float64() else array.cast(pa.float64(), safe=False)
    return array.to_numpy(zero_copy_only=False) if array.null_count else np.from_dlpack(array).copy()


def _parse(
    batch: Batch, column: Column, array: Any, mark: DecimalMark | None, limits: Limits | None
) -> tuple[Array, Array | None]:
    """The numbers, and for each the end of the range that it lies beyond, or 0."""
    import pyarrow.compute as pc

    if pa.types.is_nested(array.type):
        batch.fail(0, column, "no-number")
    text = pc.utf8_lower(pc.utf8_trim_whitespace(array.cast(pa.string())))
    absent = pc.is_in(text, pa.array([*column.table.missing.folded, "nan", "none"]))
    text = pc.if_else(absent, None, text)
    if (values := _cast_if_uniform(text, mark)) is not None:
        return values, None
    encoded = text.dictionary_encode("encode")
    places: Array = np.from_dlpack(encoded.indices)
    numbers, ends = [], np.zeros(len(encoded.dictionary))
    for place, spelling in enumerate(encoded.dictionary.to_pylist()):
        number = np.nan if spelling is None else _TRUTH_VALUES.get(spelling, parse_number(spelling, mark))
        if number is None and limits is not None and (limit := parse_limit(spelling, mark)):
            ends[place], number = limit
            limits.add(limit)
        if number is None:
            batch.fail(int((places == place).argmax()), column, "not-a-number")
        if mark is None and spelling and "," in spelling and has_two_readings(spelling):
            batch.fail(int((places == place).argmax()), column, "two-readings")
        numbers.append(number)
    return np.array(numbers)[places], ends[places]


def _cast_if_uniform(text: Any, mark: DecimalMark | None) -> Array | None:
    """Most columns spell every number one way, with no thousands, and Arrow converts those ten times as fast."""
    import pyarrow.compute as pc

    if mark is DecimalMark.COMMA:
        if pc.any(pc.match_substring(text, ".")).as_py():
            return None
        text = pc.replace_substring(text, ",", ".")
    if pc.any(pc.ends_with(text, "%")).as_py():
        text = pc.replace_substring_regex(text, r"[\s\x{a0}]*%$", "e-2")
    try:
        return floats(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def nested_numbers(batch: Batch, column: Column) -> dict[str | int, Array]:
    """A list or mapping in each cell, as a column for each position or key."""
    parts = _parts(batch, column)
    for values in parts.values():
        _refuse_if_too_large(batch, column, values)
    return parts


def _parts(batch: Batch, column: Column) -> dict[str | int, Array]:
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
        batch.fail(0, column, "not-scores-by-class" if column.sample[0].startswith("{") else "not-a-list")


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
        batch.fail(int(uneven.argmax()), column, "short-list", width=int(width))
    keys: list[str | int] = list(range(width))
    places = np.tile(np.arange(width), np.count_nonzero(lengths))
    if pa.types.is_struct(items.type):
        fields = dict(zip(items.type.names, items.flatten()))
        names, items = fields.pop("label" if "label" in fields else items.type.names[0]), next(iter(fields.values()))
        if names.null_count:
            raise ValueError("a score names no class")
        encoded = names.cast(pa.string()).dictionary_encode()
        keys, places = encoded.dictionary.to_pylist(), floats(encoded.indices).astype(int)
    matrix = np.full((len(keys), len(array)), np.nan)
    matrix[places, np.repeat(np.arange(len(array)), lengths)] = floats(
        items.cast(pa.string()) if items.type == pa.float32() else items
    )
    return dict(zip(keys, matrix))
