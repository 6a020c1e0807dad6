"""Several labels to a cell, joined or as a list, and several numbers to a cell: a column for each outcome."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..config.settings import ReadSettings
from ..errors import InputError
from ..stats import Array
from .formats.grid import GridTable
from .limits import MOST_OUTCOMES
from .numbers import nested_numbers
from .spelling import Speller
from .table import Batch, Column, Irregular, Kind, Table
from .text import natural_order, text_of
from .views import View


class LabelSets(View):
    """`sources` gives each column of label sets the prefix of the columns that it becomes."""

    def __init__(self, base: Table, sources: dict[Column, str], labels: dict[str, str], settings: ReadSettings) -> None:
        added = [f"{prefix}_{label}" for prefix in sources.values() for label in labels.values()]
        super().__init__(base, [column for column in base.columns if column not in sources], added)
        places = [(source, key) for source in sources for key in labels]
        self.marks = dict(zip(self.columns[len(self.origin) :], places))
        self.sources, self.separator, self._speller = sources, settings.multilabel, Speller((), settings)
        self._sampled = {source: self._sets(base.sample(source.index)) for source in sources}
        self.note("label-sets", names=[column.name for column in sources])

    def sample(self, index: int) -> list[str]:
        column = self.columns[index]
        if column in self.origin:
            return self.base.sample(self.origin[column].index)
        source, key = self.marks[column]
        return _marks(self._sampled[source], key)

    def batches(self, wanted: dict[Column, Kind], careful: bool) -> Iterator[Batch]:
        # Only the careful reader can tell an empty row from a case with no label. One more column shows if it must.
        witnesses = list(self.origin.values())[:1] if isinstance(self.base, GridTable) else []
        kinds = dict.fromkeys(witnesses, Kind.ID) | dict.fromkeys(self.sources, Kind.NESTED)
        for batch in self._through(wanted, kinds, careful):
            if witnesses and np.all([_are_empty(batch.arrays[column]) for column in kinds], axis=0).any():
                batch.doubt()
            arrays = dict(batch.arrays)
            for source in self.sources:
                texts, places = _distinct(batch.arrays[source])
                sets = self._sets(texts)
                for column in (column for column in wanted if self.marks.get(column, (None,))[0] is source):
                    arrays[column] = pa.array(_marks(sets, self.marks[column][1])).dictionary_encode().take(places)
            yield replace(batch, arrays={column: arrays[column] for column in wanted})

    def _sets(self, texts: list[str]) -> list[set[str] | None]:
        found = (labels_in(text, self.separator, self.base) for text in texts)
        return [None if labels is None else set(map(self._speller.key, labels)) for labels in found]


class Spread(View):
    """A column of lists of numbers, as a column for each of the `names`."""

    def __init__(self, base: Table, source: Column, names: list[str]) -> None:
        super().__init__(base, [column for column in base.columns if column is not source], names)
        self.source = source

    def sample(self, index: int) -> list[str]:
        if index < len(self.origin):
            return self.base.sample(self.origin[self.columns[index]].index)
        place = index - len(self.origin)
        return ["".join(items_of(cell)[place : place + 1]) for cell in self.source.cells]

    def batches(self, wanted: dict[Column, Kind], careful: bool) -> Iterator[Batch]:
        added = self.columns[len(self.origin) :]
        for batch in self._through(wanted, {self.source: Kind.NESTED}, careful):
            parts = list(nested_numbers(batch, self.source).values())
            if len(parts) != len(added):
                batch.fail(0, self.source, "short-list", width=len(added))
            arrays = batch.arrays | {column: pa.array(own, from_pandas=True) for column, own in zip(added, parts)}
            yield replace(batch, arrays={column: arrays[column] for column in wanted})


def items_of(cell: str) -> list[str]:
    return cell.strip("[]").replace(",", " ").split()


def labels_in(text: str, separator: str | None, table: Table) -> list[str] | None:
    """None if the cell is missing. An empty cell of joined labels has no label."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        quoted = re.findall(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""", text)
        return list(map(_unquoted, quoted)) or [part.strip() for part in text[1:-1].split(",") if part.strip()]
    if separator is None or (text and table.missing(text)):
        return None
    return [part.strip() for part in text.split(separator) if part.strip()]


def _unquoted(text: str) -> str:
    """A backslash that starts no escape stands for itself."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(text))
    except (SyntaxError, ValueError):
        return text[1:-1]


def every_label(columns: list[Column], settings: ReadSettings) -> dict[str, str]:
    """By key, with the first spelling met."""
    speller, found = Speller((), settings), dict[str, str]()
    for column in columns:
        for text in _every_text(column):
            for label in labels_in(text, settings.multilabel, column.table) or ():
                found.setdefault(speller.key(label), speller.display(label))
            if len(found) > MOST_OUTCOMES:
                raise InputError("too-many-outcomes", limit=MOST_OUTCOMES)
    return dict(sorted(found.items(), key=lambda entry: natural_order(entry[1])))


def _every_text(column: Column) -> set[str]:
    def read(careful: bool) -> set[str]:
        batches = column.table.batches({column: Kind.NESTED}, careful)
        return {text for batch in batches for text in _distinct(batch.arrays[column])[0]}

    try:
        return read(careful=False)
    except Irregular:
        return read(careful=True)


def _distinct(array: Any) -> tuple[list[str], Any]:
    """The different cells as text, and each row's place among them."""
    if pa.types.is_nested(array.type):
        array = pa.array([text_of(cell) for cell in array.to_pylist()], pa.string())
    encoded = array.cast(pa.string()).dictionary_encode("encode")
    return [text_of(cell) for cell in encoded.dictionary.to_pylist()], encoded.indices


def _are_empty(array: Any) -> Array:
    import pyarrow.compute as pc

    return np.asarray(pc.equal(array.cast(pa.string()), "").fill_null(True))


def _marks(sets: list[set[str] | None], key: str) -> list[str]:
    return ["" if labels is None else str(int(key in labels)) for labels in sets]
