"""The steps of a read, in order."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..config.choices import OFF
from ..config.settings import ReadSettings
from ..errors import InputError, concerning
from ..notes import Note, Private
from ..predictions import Cause, Predictions
from ..sources import Source
from . import layouts
from .assembly import assemble
from .cells import Cells, Request, collect
from .formats.matrix import MatrixTable
from .formats.opening import open_table, table_of, unreadable_as_error
from .groups import feature_kind
from .join import ids_with_occurrence, join, join_by_row, refuse_if_ids_are_shared, unique_ids
from .naming import named
from .outcome_columns import OutcomeColumns, find_outcomes, never_scored, together, with_a_column_for_each
from .questions import typed
from .roles import RoleFinder, Roles, lacks_truth
from .stacking import refuse_if_stacked
from .table import Column, Kind, NoRows, Table
from .views import BlankTruth, SelectedRows, with_one_hot_answers, with_one_hot_truth, with_readers_in_rows

# The notes that would describe the first outcome alone.
_OF_ONE_OUTCOME = ("column-truth", "column-prediction", "column-score", "score-of", "certainties", "merged")


@dataclass(frozen=True)
class Purpose:
    """What the rows are for.

    To be `paired`, each keeps an id: its --id, or else its position. An `audit` keeps the rows apart too, and takes
    its truth file to hold other runs' outcomes as well. With `awaited`, the classes as far as they are known, the
    truth may be still to come.
    """

    paired: bool = False
    audit: bool = False
    awaited: tuple[str, ...] | None = None


class Reader:
    """Reads each source once, however many models it holds, and a truth file once for them all."""

    def __init__(self, settings: ReadSettings, purpose: Purpose = Purpose()) -> None:
        self.settings, self.purpose, self.keep_rows = settings, purpose, purpose.paired
        self._truths: Table | None = None
        self._collected: dict[frozenset[tuple[Column, Kind]], Cells] = {}

    def read(self, source: Source, models: Sequence[ReadSettings]) -> list[Predictions]:
        """`models` select the same rows, and differ from the reader's settings only in the columns that they name."""
        with unreadable_as_error():
            table = self._table(source, models[0])
            ids = self._id_columns(table, models[0])
            if len(models) == 1 and (outcomes := find_outcomes(table, self._truths, models[0], ids)):
                return [self._of_outcomes(table, ids, outcomes, models[0])]
            found = [self._roles(table, ids, settings) for settings in models]
            used = {column for roles in found for column in roles.scores}
            found = [replace(roles, unused=[each for each in roles.unused if each not in used]) for roles in found]
            found, cells = self._joined_cells(table, ids, found, models[0])
        # The last model takes the cells themselves, so that their memory is freed as it leaves rows out.
        shares = [*(cells.copy() for _ in models[1:]), cells]
        return [self._predictions(table, ids, *model) for model in zip(shares, found, models)]

    def _of_outcomes(
        self, table: Table, ids: list[Column], outcomes: dict[str, OutcomeColumns], settings: ReadSettings
    ) -> Predictions:
        """The columns that describe a case are found once, beside the first outcome."""
        settings = replace(settings, truth=None, prediction=(), score=(), score_of=(), multilabel=OFF)
        first, *others = outcomes.values()
        given = [(typed(column),) if column else (OFF,) for column in (first.prediction, first.score)]
        own = replace(settings, truth=typed(first.truth), prediction=given[0], score=given[1])
        shared = self._roles(table, ids, own, {column for each in others for column in each if column})
        found = [
            replace(
                shared,
                truth=truth,
                prediction=said,
                scores=[score] if score else [],
                class_scores={},
                score_of=(),
                unused=[],
            )
            for truth, said, score in outcomes.values()
        ]
        found, cells = self._joined_cells(table, ids, found, settings)
        found[1:] = [replace(roles, by={}, centre=None, described=[], explored=[]) for roles in found[1:]]
        each = {}
        for name, roles in zip(outcomes, found):
            with concerning(Note("the-outcome", {"name": Private(name)})):
                each[name] = self._predictions(table, ids, cells.copy(), roles, settings)
        rows = together(each)
        notes = (note for note in rows.notes if not note.key.startswith(_OF_ONE_OUTCOME))
        left = never_scored(self._truths, outcomes, {*_kinds(shared, ids)}) if self._truths else ()
        return replace(rows, never_scored=left, notes=(Note("outcomes", {"names": list(each)}), *notes))

    def _table(self, source: Source, settings: ReadSettings) -> Table:
        self._truths = self._truth_file
        table = with_readers_in_rows(table_of(source, self.settings), settings)
        if settings.where:
            table = SelectedRows(table, settings)
        if not self._truths:
            table, _ = with_a_column_for_each(with_one_hot_truth(table, settings, is_truth_file=False), None, settings)
            return BlankTruth(table, self.purpose.awaited or ()) if self._has_no_truth_yet(table, settings) else table
        if not settings.id:
            refuse_if_ids_are_shared(table, self._truths)
            if self.purpose.audit:
                raise InputError("audit-needs-id")
        table, self._truths = with_a_column_for_each(with_one_hot_answers(table, self._truths), self._truths, settings)
        return table

    def _has_no_truth_yet(self, table: Table, settings: ReadSettings) -> bool:
        """A column that may be the truth under another name is offered, not passed over."""
        if settings.truth is OFF and self.purpose.awaited is None:
            raise InputError("no-truth-needs-baseline")
        if settings.truth is OFF or (settings.truth_file and self.purpose.awaited is not None):
            return True
        if not self.purpose.awaited or isinstance(table, MatrixTable):
            return False
        return lacks_truth(table.columns, settings) and not find_outcomes(table, None, settings)

    @cached_property
    def _truth_file(self) -> Table | None:
        path = self.settings.truth_file
        if path is None:
            return None
        try:
            with unreadable_as_error():
                table = open_table(Path(path), replace(self.settings, sheet=None, matrix=None))
                return with_one_hot_truth(table, self.settings, is_truth_file=True)
        except InputError as error:
            if isinstance(error, NoRows) and self.purpose.awaited is not None:
                return None
            raise error.within(Note("the-truth-file", {"path": path})) from None

    def _id_columns(self, table: Table, settings: ReadSettings) -> list[Column]:
        """The source's, and then the truth file's."""
        if not (settings.id and (self._truths or self.keep_rows)):
            return []
        return [named(each.columns, settings.id, "--id") for each in (table, self._truths) if each]

    def _roles(self, table: Table, ids: list[Column], settings: ReadSettings, taken: Collection[Column] = ()) -> Roles:
        if isinstance(table, MatrixTable):
            settings = replace(settings, truth="truth", prediction=("predicted",), count="cases")
        if isinstance(table, BlankTruth):
            settings = replace(settings, truth=typed(table.columns[-1]))
        if settings.reader[1:]:
            settings = replace(settings, reader=("reader",))
        # In one file, the id may be the subject too.
        columns = truths = [column for column in table.columns if column not in ids or not self._truths]
        if self._truths:
            truths = [column for column in self._truths.columns if column not in ids]
            own = {column.slug for column in columns}
            columns = [*columns, *(column for column in truths if column.slug not in own)]
        if taken:
            columns = [column for column in columns if column not in taken]
        return RoleFinder(columns, truths, settings).find()

    def _request(self, ids: list[Column], found: list[Roles]) -> Request:
        kinds = {column: kind for roles in found for column, kind in _kinds(roles, ids).items()}
        outputs = frozenset(column for roles in found for column in (roles.prediction, *roles.scores) if column)
        first, keep_rows = (
            found[0],
            self.keep_rows or self.purpose.audit or bool(self._truths or self.settings.reader),
        )
        watched = ids[0] if ids else first.case or first.subject
        return Request(kinds, self.settings.decimal, first.count, first.weight, keep_rows, outputs, watched)

    def _joined_cells(
        self, table: Table, ids: list[Column], found: list[Roles], settings: ReadSettings
    ) -> tuple[list[Roles], Cells]:
        """An id that turns out to repeat becomes the subject, and is then read too."""
        cells = self._cells(table, ids, found)
        if subject := self._check_repeats(table, ids, found[0], cells, settings):
            found = [replace(roles, subject=subject) for roles in found]
            cells = self._cells(table, ids, found)
        self._join(table, ids, found, cells)
        return found, cells

    def _cells(self, table: Table, ids: list[Column], found: list[Roles]) -> Cells:
        cells = collect(table, self._request(ids, found))
        if self.keep_rows and not ids:
            cells.values[table.position, None] = np.arange(len(cells))
        return cells

    def _check_repeats(
        self, table: Table, ids: list[Column], roles: Roles, cells: Cells, settings: ReadSettings
    ) -> Column | None:
        """Refuses stacked models. Other rows that share an id are one subject's, and then that column is returned."""
        if settings.subject:
            return None
        case = self._request(ids, [roles]).watched if cells.ids_repeat else None
        has_one_truth = refuse_if_stacked(table, roles, case, settings)
        if case is None or roles.subject or not (roles.reader or layouts.CASE.fullmatch(case.slug)):
            return None
        # Row numbers start again in each split or fold.
        return case if has_one_truth or not (roles.split or roles.fold) else None

    def _join(self, table: Table, ids: list[Column], found: list[Roles], cells: Cells) -> None:
        if not self._truths:
            return
        request = self._request(ids, found)
        wanted = frozenset(entry for entry in request.kinds.items() if entry[0].table is self._truths)
        if wanted not in self._collected:
            self._collected[wanted] = collect(self._truths, request)
        if ids:
            cumulative = self.purpose.audit or bool(self.settings.since or self.settings.until)
            shared = bool(found[0].reader)
            matched = join(cells, ids[0], self._collected[wanted], ids[1], cumulative=cumulative, shared=shared)
            if not matched and self.purpose.awaited is None:
                raise InputError("no-id-matches", column=Private(ids[0].name))
        else:
            join_by_row(cells, self._collected[wanted])
            table.note("joined-by-row", rows=len(cells))

    def _predictions(
        self, table: Table, ids: list[Column], cells: Cells, roles: Roles, settings: ReadSettings
    ) -> Predictions:
        cells.keep_columns({*_kinds(roles, ids), table.position})
        notes = [*([] if isinstance(table, MatrixTable) else _column_notes(roles)), *table.notes.values()]
        if self._truths:
            notes += self._truths.notes.values()
        if ids and self.keep_rows:
            cells.leave_out(cells[ids[0]] < 0, Cause.MISSING_ID)
        predictions = assemble(cells, roles, settings, notes, self.purpose.awaited)
        if not self.keep_rows:
            return predictions
        if not ids:
            return replace(predictions, ids=cells[table.position])
        if settings.models or predictions.reader:
            return replace(predictions, ids=ids_with_occurrence(cells, ids[0], predictions.reader))
        return replace(predictions, ids=unique_ids(cells, ids[0]).to_numpy(zero_copy_only=False))


def _kinds(roles: Roles, ids: list[Column]) -> dict[Column, Kind]:
    given: list[tuple[Column | None, Kind]] = [
        *((column, Kind.LABEL) for column in (roles.truth, roles.prediction)),
        *((column, Kind.NESTED if column.nested else Kind.NUMBER) for column in roles.scores),
        *((column, Kind.NUMBER) for column in (roles.count, roles.weight)),
        *((column, Kind.ID) for column in (roles.subject, roles.reader and roles.case, *ids)),
        *((column, Kind.GROUP) for column in (roles.split, roles.fold, roles.reader)),
        (roles.date, Kind.DATE),
    ]
    kinds = {column: kind for column, kind in given if column}
    if any(column and Kind.ID in (kind, kinds[column]) and kind is not kinds[column] for column, kind in given):
        raise InputError("two-roles")
    for column in roles.grouped_by:
        if kinds.setdefault(column, Kind.GROUP) not in (Kind.GROUP, Kind.LABEL):
            raise InputError("by-has-another-role", column=Private(column.name))
    for column in roles.features:
        if kinds.setdefault(column, feature_kind(column)) not in (Kind.GROUP, Kind.LABEL, Kind.NUMBER):
            raise InputError("feature-has-another-role", column=Private(column.name))
    return kinds


def _column_notes(roles: Roles) -> list[Note]:
    single = ("truth", "prediction", "count", "weight", "subject", "split", "fold", "date", "reader")
    columns = {role: [column.name] for role in single if (column := getattr(roles, role))}
    if isinstance(roles.truth.table, BlankTruth):
        del columns["truth"]
    if roles.scores:
        columns["score"] = [column.name for column in roles.scores]
    notes = [Note(f"column-{role}", {"names": names}) for role, names in columns.items()]
    return [*notes, Note("scores-unused", {"names": [each.name for each in roles.unused]})] if roles.unused else notes
