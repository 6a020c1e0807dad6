"""Formats that carry their own types: Parquet, Arrow, JSON, SPSS, Stata, SAS, and tables already in memory."""

import codecs
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from ...errors import InputError
from ...notes import Private
from ...runtime import progress
from .. import layouts
from ..limits import MOST_COLUMNS, check_unpacked
from ..table import BATCH_ROWS, SAMPLE_ROWS, TypedTable
from ..text import Missing, slug, text_of
from .endings import check_xport
from .grid import array_of
from .streams import lines_of, open_bytes, open_text

STATISTICAL = {".sav": "sav", ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def of_columns(names: Sequence[Any], values_of: Callable[[int], Any], missing: Missing) -> TypedTable:
    return TypedTable([str(name) for name in names], missing, column_reader(values_of))


def one_column(values: list[Any], missing: Missing) -> TypedTable:
    """Named by its position, as in any table with no header."""
    if not values:
        raise InputError("empty")
    if all(isinstance(value, list) and len(value) == 1 for value in values):
        values = [value for (value,) in values]
    return in_memory({"1": values}, missing)


def column_reader(values_of: Callable[[int], Any]) -> Callable[[list[int], int | None], Iterator[list[Any]]]:
    """Reads columns held in memory. Only those that are needed are converted."""

    @cache
    def array(index: int) -> Any:
        values = values_of(index)
        if getattr(values, "ndim", 1) == 2:
            values = pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values.shape[1])
        values = values if isinstance(values, pa.Array | pa.ChunkedArray) else array_of(values)
        return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values

    def read(indices: list[int], limit: int | None) -> Iterator[list[Any]]:
        lengths = {len(array(index)) for index in indices}
        if len(lengths) > 1:
            raise InputError("uneven-columns", shortest=min(lengths), longest=max(lengths))
        for start in range(0, max(lengths), BATCH_ROWS * 8):
            yield [array(index).slice(start, BATCH_ROWS * 8) for index in indices]

    return read


def in_memory(data: Any, missing: Missing) -> TypedTable:
    """A pandas DataFrame, a mapping of names to arrays, or anything with Arrow's stream interface."""
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return of_columns(list(data.columns), lambda index: data.iloc[:, index], missing)
    if isinstance(data, Mapping):
        return of_columns(list(data), list(data.values()).__getitem__, missing)
    if hasattr(data, "__arrow_c_stream__"):
        table = pa.table(data)
        return of_columns(table.column_names, table.column, missing)
    raise InputError("not-a-table", kind=type(data).__name__)


def open_parquet(path: Path, missing: Missing) -> TypedTable:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False)
    names = file.schema_arrow.names

    def read(indices: list[int], limit: int | None) -> Iterator[list[Any]]:
        wanted, done = [names[index] for index in indices], 0
        # A run of equal values takes no room even when unpacked, until it is decoded.
        check_unpacked(file.metadata.num_rows * len(wanted), path.stat().st_size * 10)
        for group in map(file.metadata.row_group, range(file.num_row_groups)):
            chunks = map(group.column, range(group.num_columns))
            needed = (
                chunk
                for chunk in chunks
                if chunk.path_in_schema in wanted or chunk.path_in_schema.split(".")[0] in wanted
            )
            check_unpacked(sum(chunk.total_uncompressed_size for chunk in needed), path.stat().st_size)
        for batch in file.iter_batches(limit or BATCH_ROWS * 4, columns=wanted):
            done += len(batch)
            progress.advance(done / file.metadata.num_rows)
            yield [batch.column(name) for name in wanted]

    return TypedTable(names, missing, read)


def open_arrow(path: Path, missing: Missing, *, is_stream: bool) -> TypedTable:
    opener = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    names = opener(pa.memory_map(str(path))).schema.names

    def read(indices: list[int], limit: int | None) -> Iterator[list[Any]]:
        reader = opener(pa.memory_map(str(path)), options=pa.ipc.IpcReadOptions(included_fields=indices))
        unpacked = 0
        for batch in reader if is_stream else map(reader.get_batch, range(reader.num_record_batches)):
            # Arrow trusts a file's lengths and offsets, and ends the process if one turns out to be wrong.
            batch.validate(full=True)
            unpacked += batch.nbytes
            check_unpacked(unpacked, path.stat().st_size * 10)
            yield [batch.column(sorted(indices).index(index)) for index in indices]

    return TypedTable(names, missing, read)


def open_statistical(path: Path, encoding: str | None, missing: Missing) -> TypedTable:
    import pyreadstat

    kind = STATISTICAL[path.suffix.lower()]
    # A portable file carries its own table of characters. The others take the encoding under iconv's name for it.
    decoding = {"encoding": _iconv_name(encoding)} if encoding and kind != "por" else {}

    def load(**options: Any) -> tuple[dict[str, Any], Any]:
        try:
            return getattr(pyreadstat, f"read_{kind}")(str(path), output_format="dict", **decoding, **options)
        except UnicodeError:
            raise InputError("needs-encoding") from None
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, TypeError) as error:  # the last if a name is lost
            if "encoding" in str(error):
                raise InputError("needs-encoding") from None
            raise InputError("unreadable-as", ending=path.suffix, reason=Private(str(error))) from None

    head, about = load(row_limit=SAMPLE_ROWS)
    names = about.column_names
    if kind == "xport":
        check_xport(path, sum(about.variable_storage_width.values()))

    def read(indices: list[int], limit: int | None) -> Iterator[list[Any]]:
        wanted = [names[index] for index in indices]
        columns = head if limit else load(usecols=wanted)[0]
        # Stata's default float has seven digits; as a double, its 0.7 would fall short of a threshold of 0.7.
        single = [about.readstat_variable_types[name] == "float" for name in wanted]
        yield [
            array_of(columns[name]).cast(pa.float32()) if short else array_of(columns[name])
            for name, short in zip(wanted, single)
        ]

    table = TypedTable(names, missing, read)
    table.value_labels = {
        name: {text_of(code): label for code, label in labels.items()}
        for name, labels in about.variable_value_labels.items()
    }
    return table


def _iconv_name(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise InputError("unknown-encoding", encoding=encoding) from None
    return name.removesuffix("-sig").replace("iso8859", "iso-8859").replace("_", "-").upper()


def open_json(path: Path, encoding: str, missing: Missing) -> TypedTable:
    """Records, as an array, one to a line or under their ids; or columns as pandas writes them."""
    with open_text(path, encoding) as text:
        first = text.readline(1 << 20)
        one_to_a_line = (
            first.strip().startswith("{") and first.strip().endswith("}") and text.read(100).strip().startswith("{")
        )
    if one_to_a_line and (table := _arrow_json(path)) is not None:
        return in_memory(table, missing)
    with open_text(path, encoding) as text:
        lines = enumerate(lines_of(text)) if one_to_a_line else [(0, text.read())]
        documents = [_loads(line, number) for number, line in lines if line.strip()]
    data = documents if one_to_a_line else documents[0]
    if isinstance(data, dict) and isinstance(data.get("columns"), list) and isinstance(data.get("data"), list):
        data = [dict(zip(map(str, data["columns"]), row)) if isinstance(row, list) else row for row in data["data"]]
    if isinstance(data, dict) and _is_keyed_by_case(data):
        data = [{"id": key} | record for key, record in data.items()]
    if isinstance(data, dict):
        if "schema_version" in data:
            raise InputError("is-a-report")
        lists = [value for value in data.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
        columns = {key: list(value.values()) if isinstance(value, dict) else value for key, value in data.items()}
        columns = {key: value for key, value in columns.items() if isinstance(value, list)}
        if (len(lists) != 1 and len(columns) > 1) or (not lists and len(columns) == len(data) == 1):
            return in_memory(columns, missing)
        data = lists[0] if lists else [data]
    if not data:
        raise InputError("empty")
    if isinstance(data, list) and dict not in set(map(type, data)):
        return one_column(data, missing)
    if not isinstance(data, list) or set(map(type, data)) != {dict}:
        raise InputError("json-shape")
    names = list(dict.fromkeys([*data[0], *sorted(set().union(*data))]))
    return of_columns(names, lambda index: [record.get(names[index]) for record in data], missing)


def _is_keyed_by_case(data: dict[str, Any]) -> bool:
    """Of objects within an object, the columns are the keys with a role's name, or else the fewer."""
    if set(map(type, data.values())) != {dict}:
        return False
    inner = next(iter(data.values()))
    has_roles = [any(layouts.is_role(slug(key)) for key in islice(keys, MOST_COLUMNS)) for keys in (data, inner)]
    return has_roles[1] if any(has_roles) else len(inner) < len(data)


def _arrow_json(path: Path) -> Any:
    """Arrow is several times faster, but refuses a column that mixes types."""
    import pyarrow.json

    with open_bytes(path) as stream:
        try:
            return pyarrow.json.read_json(pa.BufferReader(stream.read()))
        except pa.ArrowException:
            return None


def _loads(text: str, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = lines_before + (getattr(error, "lineno", 1) if not lines_before else 1)
        raise InputError("not-json", line=line, reason=str(getattr(error, "msg", error))) from None
