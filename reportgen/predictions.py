"""Validated predictions. Raw rows, count tables and typed-in matrices are all this one type."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np

from .config.choices import Direction, Scale, Step
from .errors import InputError
from .notes import Note
from .stats import Array

# In place of a class's index: there is no truth, or no answer.
NO_LABEL = -1


@dataclass(frozen=True)
class Ruler:
    """A score in the file's own units. Inside, a high score is always positive, so a `LOWER` one is negated.

    `floor` and `ceiling` are the assay's limits, if cells such as <0.27 and >20 give any.
    """

    direction: Direction = Direction.HIGHER
    unit: str | None = None
    floor: float = -np.inf
    ceiling: float = np.inf

    def turned(self, value: Any) -> Any:
        """From the file's units to the inner ones, or back."""
        return value if value is None or self.direction is Direction.HIGHER else 0.0 - value

    @property
    def has_limits(self) -> bool:
        return self.floor > -np.inf or self.ceiling < np.inf


class Cause(StrEnum):
    """Why a row was left out."""

    MISSING_TRUTH = "missing-truth"
    MISSING_PREDICTION = "missing-prediction"
    MISSING_SCORE = "missing-score"
    MISSING_WEIGHT = "missing-weight"
    ZERO_WEIGHT = "zero-weight"
    MISSING_SPLIT = "missing-split"
    MISSING_DATE = "missing-date"
    MISSING_ID = "missing-id"
    NO_OUTCOME = "no-outcome"
    NO_PREDICTION = "no-prediction"
    NOT_IN_EVERY_MODEL = "not-in-every-model"
    STRAY = "stray-answer"
    INDETERMINATE = "indeterminate"
    INDETERMINATE_TRUTH = "indeterminate-truth"
    TRAINING = "training"
    VALIDATION = "validation"

    @property
    def code(self) -> int:
        return list(Cause).index(self)


# A row's code when it lacks nothing.
COMPLETE = -1
UNANSWERED = (Cause.MISSING_PREDICTION, Cause.MISSING_SCORE, Cause.NO_PREDICTION, Cause.STRAY, Cause.INDETERMINATE)
UNLABELLED = (Cause.MISSING_TRUTH, Cause.NO_OUTCOME, Cause.INDETERMINATE_TRUTH, Cause.MISSING_ID)
NOT_HELD_OUT = (Cause.TRAINING, Cause.VALIDATION)


def marked(lack: Array | None, rows: Array, cause: Cause) -> Array | None:
    """Each row's lack, with this cause given to those of the mask that had none."""
    if not rows.any():
        return lack
    if lack is None:
        lack = np.full(len(rows), COMPLETE, np.int8)
    return np.where(rows & (lack == COMPLETE), np.int8(cause.code), lack)


def cases_by_cause(lack: Array | None, count: Array | None) -> dict[Cause, int]:
    if lack is None:
        return {}
    totals = np.bincount(lack - COMPLETE, count, len(Cause) + 1)[1:]
    return {cause: int(total) for cause, total in zip(Cause, totals) if total}


def cases_among(rows: Array, count: Array | None) -> int:
    """The cases that the rows of this mask stand for."""
    return int(np.count_nonzero(rows) if count is None else count[rows].sum())


def occurrences(codes: Array) -> Array:
    """For each row, how many earlier rows have its code."""
    order = np.argsort(codes, kind="stable")
    found = np.empty(len(codes), np.int64)
    found[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return found


class Stage(IntEnum):
    """What the rows of a split were used for."""

    TRAINING = 0
    VALIDATION = 1
    TEST = 2

    @classmethod
    def named(cls, name: str) -> "Stage | None":
        # In order: an "external validation" is a test, and a "development" cohort is what the model was fitted to.
        words = {
            cls.TRAINING: r"tr|trn|fit|in.?sample|(.*[\W_])?(train|entren|learn|deriv|develop|desarrollo).*",
            cls.TEST: r"te|tst|(.*[\W_])?(test|prueba|hold.?out|held.?out|extern).*",
            cls.VALIDATION: r"val|dev|cv|oof|(.*[\W_])?(valid|tun(e|ing)|calib).*",
        }
        return next((stage for stage, pattern in words.items() if re.fullmatch(pattern, name, re.IGNORECASE)), None)


class Unnamed(StrEnum):
    """Groups that no value of their column names. Each is spelt as its key in the JSON."""

    BLANK = "(no value)"
    POOL = "(small groups)"


@dataclass(frozen=True)
class Grouping:
    """A named group for each row. A code of -1 puts the row in no group."""

    names: tuple[str, ...]
    codes: Array

    def take(self, rows: Array) -> Self:
        return replace(self, codes=self.codes[rows])

    def members(self) -> Iterator[tuple[str, Array]]:
        """Each group that has rows, with their indices."""
        order = np.argsort(self.codes, kind="stable")
        edges = np.searchsorted(self.codes[order], np.arange(len(self.names) + 1))
        for name, start, stop in zip(self.names, edges, edges[1:]):
            if stop > start:
                yield name, order[start:stop]


@dataclass(frozen=True)
class Periods(Grouping):
    """`days` are those that have a row, in order."""

    step: Step
    days: tuple[date, ...] = ()


@dataclass(frozen=True)
class Feature:
    """A column that describes the cases: amounts, NaN where missing, or with `names`, indices into those."""

    values: Array
    names: tuple[str, ...] | None = None

    def take(self, rows: Array) -> "Feature":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Readers(Grouping):
    """`cases` says which case each row is a reading of. Readers who were not `named` by the user were found by name."""

    cases: Array
    named: bool

    def take(self, rows: Array) -> Self:
        return replace(self, codes=self.codes[rows], cases=self.cases[rows])


@dataclass(frozen=True)
class Response:
    """For each true class, the cases that the model was asked about, and those that it gave no usable answer."""

    asked: Array
    unanswered: Array


@dataclass(frozen=True)
class Predictions:
    """Labels are indices into `classes`, where a positive class comes first.

    `scores` is the positive class's score, or a column per class when no class is positive. `ordered`
    says that the classes run from lowest to highest. `centre` is one of the `groups`, and the `described`
    and `explored` columns are among the `features`.

    With several `outcomes`, each is a binary set of the same rows, and they are the `classes`. A row's own truth and
    label then name only its first outcome. Outcomes `never_scored` have a truth, but no column from the model.
    `confidence` is that in the predicted label, and `stakes` what each row costs if it is called wrongly.

    A row with no truth or no answer keeps its place, with its cause in `lack`, until `usable` leaves it out.

    `notes` go into the report. `remarks` go to the terminal alone, so they may quote a cell. `sides` are the positive
    and the negative class of a two-class truth, where the model also answers with a third label.
    """

    classes: tuple[str, ...]
    positive: str | None
    truth: Array
    predicted: Array | None = None
    scores: Array | None = None
    scale: Scale = Scale.PROBABILITY
    ruler: Ruler = Ruler()
    ordered: bool = False
    count: Array | None = None
    weight: Array | None = None
    subject: Array | None = None
    ids: Array | None = None
    groups: dict[str, Grouping] = field(default_factory=dict)
    centre: str | None = None
    features: dict[str, Feature] = field(default_factory=dict)
    described: tuple[str, ...] = ()
    explored: tuple[str, ...] = ()
    outcomes: dict[str, "Predictions"] = field(default_factory=dict)
    never_scored: tuple[str, ...] = ()
    confidence: Array | None = None
    stakes: Array | None = None
    reader: Readers | None = None
    split: Grouping | None = None
    fold: Grouping | None = None
    period: Periods | None = None
    lack: Array | None = None
    response: Response | None = None
    excluded: dict[Cause, int] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    remarks: tuple[Note, ...] = ()
    sides: tuple[str, ...] = ()

    @cached_property
    def cases(self) -> int:
        return len(self.truth) if self.count is None else int(self.count.sum())

    @cached_property
    def mass(self) -> Array | None:
        """What each row adds to a total, or None when every row adds one."""
        if self.weight is None:
            return self.count
        return self.weight if self.count is None else self.weight * self.count

    @property
    def independent(self) -> bool:
        """Whether each case is a subject of its own, with no sampling weight."""
        return self.subject is None and self.weight is None

    @property
    def labels(self) -> Array:
        """The predicted labels, once they are decided."""
        assert self.predicted is not None
        return self.predicted

    @property
    def unscored(self) -> Array:
        assert self.scores is not None
        absent = np.isnan(self.scores)
        return absent if absent.ndim == 1 else np.asarray(absent.any(axis=1))

    @property
    def awaits_truth(self) -> bool:
        return self.lack is not None and bool((self.truth == NO_LABEL).all())

    def cases_in(self, rows: Array) -> int:
        return cases_among(rows, self.count)

    def lacking(self, *causes: Cause) -> Array:
        if self.lack is None:
            return np.zeros(len(self.truth), bool)
        return np.isin(self.lack, [cause.code for cause in causes])

    @cached_property
    def usable(self) -> "Predictions":
        """The rows that lack nothing, with a count of the others."""
        if self.lack is None:
            return self

        def by_class(rows: Array) -> Array:
            count = None if self.count is None else self.count[rows]
            return np.bincount(self.truth[rows], count, len(self.classes)).astype(np.int64)

        known = self.truth != NO_LABEL
        response = Response(by_class(known), by_class(known & self.lacking(*UNANSWERED)))
        excluded = Counter(self.excluded) + Counter(cases_by_cause(self.lack, self.count))
        return replace(self.take(self.lack == COMPLETE), lack=None, response=response, excluded=dict(excluded))

    def take(self, rows: Array) -> "Predictions":
        """These rows alone, as a data set of their own."""
        taken: dict[str, Any] = {"groups": {name: group.take(rows) for name, group in self.groups.items()}}
        taken["features"] = {name: feature.take(rows) for name, feature in self.features.items()}
        taken["outcomes"] = {name: own.take(rows) for name, own in self.outcomes.items()}
        for name, value in vars(self).items():
            if name in self.__dataclass_fields__ and isinstance(value, np.ndarray | Grouping):
                taken[name] = value.take(rows) if isinstance(value, Grouping) else value[rows]
        return replace(self, excluded={}, response=None, **taken)

    def without(self, rows: Array, cause: Cause) -> "Predictions":
        """Leave out the rows of this mask, and keep count of them."""
        if not rows.any():
            return self
        excluded = self.excluded | {cause: self.excluded.get(cause, 0) + self.cases_in(rows)}
        return replace(self.take(~rows), excluded={cause: cases for cause, cases in excluded.items() if cases})


def nothing_to_evaluate(excluded: Mapping[Cause, int]) -> InputError:
    if not excluded:
        return InputError("no-rows-counted")
    causes = [Note(f"left-out.{cause}", {"cases": cases}) for cause, cases in excluded.items()]
    return InputError("no-rows-scored" if Cause.MISSING_SCORE in excluded else "no-rows-left", causes=causes)
