"""NumPy's .npy and .npz files. An array of objects is a pickle, and is never loaded."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError

import numpy as np

from ...config.settings import ReadSettings
from ...errors import InputError
from ...notes import Private
from ...stats import Array
from .. import layouts
from ..limits import check_unpacked
from ..table import Table
from ..text import Missing, slug
from .matrix import find_matrix
from .typed import in_memory

NPY = b"\x93NUMPY"


def is_npz(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())


def open_npy(path: Path, settings: ReadSettings) -> Table:
    # Mapping checks the shape that the file claims against its size, before any memory is asked for.
    with _faults_as_errors(".npy"):
        array = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    check_unpacked(array.size, path.stat().st_size)
    if _could_be_a_matrix(array):
        rows = [["", *range(len(array))], *([place, *row] for place, row in enumerate(array.tolist()))]
        if matrix := find_matrix(lambda: enumerate(rows, 1), settings):
            return matrix
    if array.ndim == 2 and len(array) == 1:
        array = array[0]
    return _table(_columns(path.stem, array), settings)


def open_npz(path: Path, settings: ReadSettings) -> Table:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
    columns: dict[str, Array] = {}
    with _faults_as_errors(".npz"), path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        for name in arrays.files:
            array = np.asarray(arrays[name])
            check_unpacked(array.size, path.stat().st_size)
            columns |= _columns(name, array)
    return _table(columns, settings)


@contextmanager
def _faults_as_errors(ending: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TokenError, OverflowError, MemoryError) as error:
        if "object" in str(error).casefold():  # NumPy has no error of its own for them
            raise InputError("object-array") from None
        raise InputError("unreadable-as", ending=ending, reason=Private(str(error))) from None


def _could_be_a_matrix(array: Array) -> bool:
    """A square array of fractions, or of zeros and ones, holds the scores or the truth of a few cases."""
    if array.ndim != 2 or not len(array) == array.shape[1] > 1 or array.dtype.kind not in "iuf":
        return False
    return bool(array.min() >= 0 and array.max() > 1 and (array == np.floor(array)).all())


def _columns(name: str, array: Array) -> dict[str, Array]:
    """None for a scalar, or for something like a stack of images."""
    if array.dtype.names:
        return {key: column for field in array.dtype.names for key, column in _columns(field, array[field]).items()}
    if array.ndim == 0 or array.size == 0:
        return {}
    array = array.reshape(len(array), *(size for size in array.shape[1:] if size != 1))
    if array.ndim > 2:
        return {}
    # Arrow takes only the machine's own byte order, and computes little on half floats.
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind == "U":
        array.tobytes().decode("utf-32")  # NumPy checks no character, and a bad one would fail inside Python
    return {name: array.astype(np.float32) if array.dtype == np.float16 else array}


def _table(columns: dict[str, Array], settings: ReadSettings) -> Table:
    """The cases are as many as the arrays that name a role are long. Other lengths are class names and the like."""
    if not columns:
        raise InputError("no-arrays")
    given = {settings.truth, *settings.prediction, *settings.score}
    chosen = [len(array) for name, array in columns.items() if name in given]
    named = [len(array) for name, array in columns.items() if layouts.is_role(slug(name))]
    lengths = Counter(chosen or named or map(len, columns.values()))
    cases = max(lengths, key=lambda length: (lengths[length], length))
    if near := [length for length in chosen or named if length != cases and cases / 2 < length < cases * 2]:
        raise InputError("uneven-columns", shortest=min(cases, *near), longest=max(cases, *near))
    kept = {name: array for name, array in columns.items() if len(array) == cases}
    return in_memory(kept, Missing(settings.missing))
