"""Long columns of small whole numbers. NumPy widens these to eight bytes to index with them, which is the slow part."""

import math
from collections.abc import Sequence

import numpy as np

from . import Array

# Small enough for several temporaries to stay in the cache.
PIECE = 1 << 15
# Up to this many codes, comparing the narrow column with each is faster than widening it.
FEW_CODES = 8


def tally(codes: Array, size: int, mass: Array | None = None) -> Array:
    """The rows with each code, or their mass."""
    step = max(PIECE * FEW_CODES, size)
    if len(codes) <= step:
        return np.bincount(codes, mass, size)
    pieces = [slice(start, start + step) for start in range(0, len(codes), step)]
    if mass is None and size <= FEW_CODES:
        return np.array([sum(np.count_nonzero(codes[piece] == code) for piece in pieces) for code in range(size)])
    return np.asarray(sum(np.bincount(codes[piece], None if mass is None else mass[piece], size) for piece in pieces))


def combined(columns: Sequence[Array], sizes: Sequence[int]) -> Array:
    """One code for each row's combination."""
    codes = columns[0].astype(narrowest(math.prod(sizes)))
    for column, size in zip(columns[1:], sizes[1:]):
        codes *= size
        codes += column
    return codes


def separated(codes: Array, sizes: Sequence[int]) -> list[Array]:
    """The columns that were `combined`. `np.unravel_index` would take no more than 64."""
    columns = []
    for size in reversed(sizes):
        codes, column = np.divmod(codes, size)
        columns.append(column)
    return columns[::-1]


def recoded(codes: Array, new_codes: Sequence[int], size: int) -> Array:
    """Each code replaced by the new one in its place, which is below `size`."""
    table = np.array(new_codes, narrowest(size))
    if len(table) == 2:
        return np.asarray(table[0] + (table[1] - table[0]) * codes.astype(table.dtype, copy=False))
    return np.asarray(table[codes])


def narrowest(size: int) -> np.dtype:
    """Signed, since -1 stands for no code."""
    return np.min_scalar_type(-size - 1)
