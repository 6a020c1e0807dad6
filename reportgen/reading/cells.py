"""Gather the wanted columns of a table into arrays. Rows of labels alone are counted as they stream past."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..config.choices import DecimalMark
from ..errors import InputError
from ..notes import Private
from ..predictions import COMPLETE, Cause, cases_among, marked
from ..stats import Array
from ..stats.codes import combined, recoded, separated, tally
from .limits import LONGEST_LABEL, MOST_CLASSES
from .numbers import Limits, decimal_mark, nested_numbers, numbers_in
from .repeats import RepeatWatch
from .table import Batch, Column, Irregular, Kind, NoRows, Table
from .text import is_formula_error, is_fraction, text_of

_CODED = (Kind.LABEL, Kind.GROUP, Kind.DATE)
# Beyond this many combinations of labels, nearly all are empty, and sorting the rows is faster than counting each.
MOST_TALLIED = 1 << 20
LIGHTEST_WEIGHT, HEAVIEST_WEIGHT = 1e-12, 1e12
# Beside the classes, a language model's answers may hold this many different texts.
MOST_ANSWERS = 100_000
EVERY_ROW = slice(None)


@dataclass
class Cells:
    """A text column's values are indices into its `spellings`. A nested column has an array for each of its keys.

    `lack` holds the cause of each row that has no truth or no answer.
    """

    values: dict[tuple[Column, str | int | None], Array]
    spellings: dict[Column, list[str]]
    count: Array | None = None
    lack: Array | None = None
    excluded: dict[Cause, int] = field(default_factory=dict)
    limits: dict[Column, Limits] = field(default_factory=dict)
    ids_repeat: bool = False

    def __getitem__(self, column: Column) -> Array:
        return self.values[column, None]

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def parts(self, column: Column) -> dict[str | int | None, Array]:
        return {key: values for (owner, key), values in self.values.items() if owner is column}

    def copy(self) -> "Cells":
        """Rows can be left out of the copy alone. The arrays are shared."""
        return replace(self, values=dict(self.values), spellings=dict(self.spellings), excluded=dict(self.excluded))

    def keep_columns(self, columns: set[Column]) -> None:
        self.values = {key: values for key, values in self.values.items() if key[0] in columns}

    def leave_out(self, rows: Array, cause: Cause | None) -> None:
        if not rows.any():
            return
        cases = cases_among(rows, self.count)
        if cause and cases:
            self.excluded[cause] = self.excluded.get(cause, 0) + cases
        for key in self.values:
            self.values[key] = self.values[key][~rows]
        self.count = None if self.count is None else self.count[~rows]
        self.lack = None if self.lack is None else self.lack[~rows]

    def cases_in(self, rows: Array) -> int:
        return cases_among(rows, self.count)

    def mark(self, rows: Array, cause: Cause) -> None:
        self.lack = marked(self.lack, rows, cause)

    @property
    def complete(self) -> Array | slice:
        """Selects the rows that lack nothing."""
        return EVERY_ROW if self.lack is None else self.lack == COMPLETE

    def where(self, column: Column, chosen: list[bool]) -> Array:
        """The rows whose spelling is a chosen one."""
        return np.array(chosen)[self[column]] if any(chosen) else np.zeros(1, bool)

    def tally(self, column: Column, among: Array | slice = EVERY_ROW) -> dict[str, int]:
        """The rows with each spelling that is still in use."""
        size, codes = len(self.spellings[column]), self[column][among]
        rows = tally(codes, size)
        cases = rows if self.count is None else tally(codes, size, self.count[among])
        totals: Counter[str] = Counter()
        for place in np.flatnonzero(rows):
            totals[self.spellings[column][place]] += int(cases[place])
        return dict(totals)


@dataclass(frozen=True)
class Request:
    """`count` must hold whole numbers and `weight` none below zero. Rows are kept apart if `keep_rows`.

    `outputs` are a model's: a label may be free text, and a score may be like <0.27. `watched` is an id that is not
    kept, but checked for repeats.
    """

    kinds: dict[Column, Kind]
    decimal: DecimalMark | None = None
    count: Column | None = None
    weight: Column | None = None
    keep_rows: bool = False
    outputs: frozenset[Column] = frozenset()
    watched: Column | None = None


def collect(table: Table, request: Request) -> Cells:
    try:
        return _Collector(table, request).run(careful=False)
    except Irregular:
        return _Collector(table, request).run(careful=True)


class _Collector:
    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        self.kinds = {column: kind for column, kind in request.kinds.items() if column.table is table}
        self.vocabulary: dict[Column, dict[str, int]] = {
            column: {} for column, kind in self.kinds.items() if kind in _CODED
        }
        numeric = (column for column, kind in self.kinds.items() if kind is Kind.NUMBER)
        self.marks = {
            column: decimal_mark(column, request.decimal, whole=column is request.count) for column in numeric
        }
        self.chunks: dict[tuple[Column, Any], list[Any]] = defaultdict(list)
        self.counted = len(self.vocabulary) == len(self.kinds) and not request.keep_rows
        self.count = np.zeros(0, np.int64)
        self.limits: dict[Column, Limits] = {column: set() for column in request.outputs}

    def run(self, careful: bool) -> Cells:
        rows = 0
        # A reader's own parser would take the point in 1.000 for a decimal one.
        with_commas = {column: Kind.COMMA_NUMBER for column, mark in self.marks.items() if mark is DecimalMark.COMMA}
        watched = self.request.watched
        watch = RepeatWatch(self.table.missing) if watched and watched.table is self.table else None
        wanted = ({watched: Kind.ID} if watch and watched else {}) | self.kinds | with_commas
        for batch in self.table.batches(wanted, careful):
            length = len(next(iter(batch.arrays.values())))
            if not length:
                continue
            if watch and watched:
                watch.see(batch.arrays[watched])
            converted = {
                (column, key): part for column in self.kinds for key, part in self._convert(batch, column).items()
            }
            self._check_for_empty_rows(batch, converted)
            if self.counted:
                self._add_to_counts(list(converted), list(converted.values()))
                continue
            for key in dict.fromkeys([*self.chunks, *converted]):
                # A nested column's key may first appear late, or be absent from a batch.
                gap = rows - sum(map(len, self.chunks[key])) if key[1] is not None else 0
                self.chunks[key] += [np.full(gap, np.nan)] if gap else []
                self.chunks[key].append(converted[key] if key in converted else np.full(length, np.nan))
            rows += length
        if not self.chunks:
            raise NoRows("no-data-rows")
        spellings = {column: list(words) for column, words in self.vocabulary.items()}
        values = {}
        for key in list(self.chunks):
            chunks = self.chunks.pop(key)
            if self.kinds[key[0]] is Kind.ID:
                values[key], spellings[key[0]] = self._identities(chunks)
            else:
                values[key] = np.concatenate(chunks)
        count = self.count if self.counted else None
        return Cells(values, spellings, count, limits=self.limits, ids_repeat=bool(watch and watch.repeats))

    def _convert(self, batch: Batch, column: Column) -> dict[Any, Any]:
        kind = self.kinds[column]
        if kind is Kind.NESTED:
            return nested_numbers(batch, column)
        if pa.types.is_nested(batch.arrays[column].type):
            is_object = pa.types.is_struct(batch.arrays[column].type) or pa.types.is_map(batch.arrays[column].type)
            batch.fail(0, column, "is-an-object" if is_object else "is-a-list")
        if kind is Kind.ID:
            return {None: batch.arrays[column].cast(pa.string())}
        if kind is not Kind.NUMBER:
            return {None: self._codes(batch, column)}
        values = numbers_in(batch, column, self.marks[column], self.limits.get(column))
        if column is self.request.count and (bad := ~(values == np.floor(values)) | (values < 0)).any():
            batch.fail(int(bad.argmax()), column, "not-a-count")
        if column is self.request.weight:
            bad = (values != 0) & ((values < LIGHTEST_WEIGHT) | (values > HEAVIEST_WEIGHT))
            if bad.any():
                batch.fail(int(bad.argmax()), column, "not-a-weight")
        return {None: values}

    def _codes(self, batch: Batch, column: Column) -> Array:
        array, words, kind = batch.arrays[column], self.vocabulary[column], self.kinds[column]
        if kind is Kind.DATE:
            import pyarrow.compute as pc

            array = pc.replace_substring_regex(array.cast(pa.string()), r"[T ,]+\d{1,2}:\d\d.*", "")
        if not pa.types.is_dictionary(array.type) or array.null_count:
            plain = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
            if plain.type in (pa.null(), pa.float32()):
                plain = plain.cast(pa.string())
            array = plain.dictionary_encode("encode")
        texts = [text_of(value) for value in array.dictionary.to_pylist()]
        is_answer = column in self.request.outputs
        if is_answer:
            texts = [text[:LONGEST_LABEL] for text in texts]
        indices: Array = np.from_dlpack(array.indices)
        codes = [words.setdefault(text, len(words)) for text in texts]
        if kind is Kind.LABEL:
            _check_labels(column, words, MOST_ANSWERS if is_answer else MOST_CLASSES)
        for place, text in enumerate(texts):
            if len(text) > LONGEST_LABEL and (indices == place).any():
                batch.fail(int((indices == place).argmax()), column, "too-long", limit=LONGEST_LABEL)
            if (
                kind is Kind.LABEL
                and is_formula_error(text)
                and not self.table.missing(text)
                and (indices == place).any()
            ):
                batch.fail(int((indices == place).argmax()), column, "formula-error")
            if text.strip() == column.name and not text.isdigit():
                batch.doubt()  # a repeated header, perhaps
        return recoded(indices, codes, len(words))

    def _check_for_empty_rows(self, batch: Batch, converted: dict[tuple[Column, Any], Any]) -> None:
        """Only the careful reader sees every column, and so can tell an empty row from missing values."""
        if batch.places is not None:
            return
        empty: Any = True
        for (column, _), values in converted.items():
            if column in self.vocabulary:
                blanks = [code for text, code in self.vocabulary[column].items() if not text.strip()]
                empty = empty & np.isin(values, blanks) if blanks else False
            elif isinstance(values, np.ndarray):
                empty = empty & np.isnan(values)
            if not np.any(empty):
                return
        batch.doubt()

    def _add_to_counts(self, keys: list[tuple[Column, Any]], codes: list[Array]) -> None:
        sizes = [len(self.vocabulary[column]) for column, _ in keys]
        counts = None
        if math.prod(sizes) < MOST_TALLIED:
            rows = tally(combined(codes, sizes), math.prod(sizes))
            codes, counts = separated(np.flatnonzero(rows), sizes), rows[rows > 0]
        codes = [np.concatenate([*self.chunks[key], new]) for key, new in zip(keys, codes)]
        counts = np.concatenate(
            [self.count, np.ones(len(codes[0]) - len(self.count), np.int64) if counts is None else counts]
        )
        order = np.lexsort(codes)
        starts = np.flatnonzero(np.any([np.diff(code[order], prepend=-1) for code in codes], axis=0))
        self.count = np.add.reduceat(counts[order], starts)
        self.chunks.update({key: [code[order[starts]]] for key, code in zip(keys, codes)})

    def _identities(self, chunks: list[Any]) -> tuple[Array, Any]:
        """Codes, -1 where missing, and the Arrow array of names: there may be too many for a Python list."""
        import pyarrow.compute as pc

        names = pc.utf8_trim_whitespace(pa.chunked_array(chunks)).cast(pa.large_string()).combine_chunks()
        if pc.any(pc.ends_with(names, ".0")).as_py():
            names = pc.replace_substring_regex(names, r"^(\d+)\.0$", r"\1")
        encoded = names.dictionary_encode("encode")
        markers = pa.array([None, *self.table.missing.markers], pa.large_string())
        absent = pc.is_in(encoded.dictionary, markers)
        codes: Array = np.from_dlpack(encoded.indices)
        return np.where(np.from_dlpack(absent.cast(pa.int8()))[codes], -1, codes), encoded.dictionary


def _check_labels(column: Column, words: dict[str, int], limit: int) -> None:
    if len(words) > limit:
        continuous = any(map(is_fraction, list(words)[:100]))
        key = "many-values-continuous" if continuous else "many-values-identifiers"
        raise InputError(key, column=Private(column.name), limit=limit)
