"""File → table → column roles → cells → labels and scores → `Predictions`."""

import shlex
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..errors import InputError
from ..predictions import Note, Predictions
from ..settings import Settings
from ..sources import Source
from .assembly import assemble
from .cells import Request, collect
from .formats import open_table
from .join import join, unique_ids
from .roles import RoleFinder, Roles, named
from .table import Column, Kind, Table
from .text import Missing
from .typed import in_memory


def read(source: Source, settings: Settings, *, keep_rows: bool = False) -> Predictions:
    """With `keep_rows`, each row keeps an id, its --id or else its position, so that models can be paired."""
    with unreadable_as_error():
        table = table_of(source, settings)
        if settings.matrix:
            settings = replace(settings, truth="truth", prediction=("predicted",), count="cases")
        outcomes = _open_outcomes(settings)
        ids = [
            named(each.columns, settings.id, "--id")
            for each in (table, outcomes)
            if each and settings.id and (outcomes or keep_rows)
        ]
        roles = _find_roles(source, table, outcomes, ids, settings)
        request = _request(roles, ids, settings, keep_rows)
        cells = collect(table, request)
        # A column of its own, so that it loses the same rows as the others.
        position = Column(table, -1, "")
        if keep_rows and not ids:
            cells.values[position, None] = np.arange(len(cells))
        if outcomes:
            join(cells, ids[0], collect(outcomes, request), ids[1])
        elif ids:
            unique_ids(cells, ids[0], "the predictions")
    notes = [*([] if settings.matrix else _column_notes(roles)), *table.notes.values()]
    predictions = assemble(cells, roles, settings, notes)
    if not keep_rows:
        return predictions
    return replace(
        predictions, ids=unique_ids(cells, ids[0], "").to_numpy(zero_copy_only=False) if ids else cells[position]
    )


def table_of(source: Source, settings: Settings) -> Table:
    return open_table(source.path, settings) if source.path else in_memory(source.data, Missing(settings.missing))


@contextmanager
def unreadable_as_error() -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        if isinstance(error, MemoryError):
            raise
        raise InputError(f"it cannot be read: {getattr(error, 'strerror', None) or error}.") from None


def _open_outcomes(settings: Settings) -> Table | None:
    if settings.truth_file is None:
        return None
    try:
        with unreadable_as_error():
            return open_table(Path(settings.truth_file), replace(settings, sheet=None, matrix=None))
    except InputError as error:
        raise InputError(f"the truth file {settings.truth_file}: {error}") from None


def _find_roles(source: Source, table: Table, outcomes: Table | None, ids: list[Column], settings: Settings) -> Roles:
    columns = truths = [column for column in table.columns if column not in ids]
    if outcomes:
        truths = [column for column in outcomes.columns if column not in ids]
        own = {column.slug for column in columns}
        columns = [*columns, *(column for column in truths if column.slug not in own)]
    command = f"reportgen report {shlex.quote(source.typed)} {settings.as_typed()}".strip()
    return RoleFinder(columns, truths, settings, command).find()


def _request(roles: Roles, ids: list[Column], settings: Settings, keep_rows: bool) -> Request:
    given: list[tuple[Column | None, Kind]] = [
        *((column, Kind.LABEL) for column in (roles.truth, roles.prediction)),
        *((column, Kind.NESTED if column.nested else Kind.NUMBER) for column in roles.scores),
        *((column, Kind.NUMBER) for column in (roles.count, roles.weight)),
        *((column, Kind.ID) for column in (roles.subject, *ids)),
        *((column, Kind.GROUP) for column in (roles.split, roles.fold)),
        (roles.date, Kind.DATE),
    ]
    kinds = {column: kind for column, kind in given if column}
    for column in roles.by:
        if kinds.setdefault(column, Kind.GROUP) not in (Kind.GROUP, Kind.LABEL):
            raise InputError(f"--by needs a column of its own, and {column.name!r} has another role.")
    return Request(kinds, settings.decimal, roles.count, (roles.weight,) if roles.weight else (), keep_rows)


def _column_notes(roles: Roles) -> list[Note]:
    single = ("truth", "prediction", "count", "weight", "subject", "split", "fold", "date")
    columns = {role: [column.name] for role in single if (column := getattr(roles, role))}
    columns |= {"score": [column.name for column in roles.scores]} if roles.scores else {}
    return [Note(f"column-{role}", {"names": names}) for role, names in columns.items()]
