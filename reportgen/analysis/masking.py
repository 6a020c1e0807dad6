"""Groups too small to show: pooled, never named, and not to be found by subtracting what is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..predictions import COMPLETE, Grouping, Periods, Predictions, Unnamed
from ..stats import Array

# The classes, or outcomes, times the groups or periods whose figures fit in a few gigabytes.
MOST_CLASS_GROUPS, MOST_OUTCOME_GROUPS = 1_100_000, 100_000


@dataclass(frozen=True)
class Masked:
    """Tests and gates see the groups `apart`. Where that would reveal a small one, `shown` joins it to another."""

    apart: Grouping
    shown: Grouping
    small_groups: int

    @property
    def groups(self) -> int:
        """How many there are before pooling."""
        return len(self.apart.names) - 1 + self.small_groups

    @cached_property
    def hosts(self) -> list[str]:
        """The groups that are shown with others' rows."""
        moved = self.apart.codes != self.shown.codes
        return [self.shown.names[code] for code in np.unique(self.shown.codes[moved])]

    @property
    def altered(self) -> list[str]:
        """The groups whose own figures may not be published."""
        return [*self.hosts, Unnamed.POOL] if self.hosts else []


def mask(rows: Predictions, groupings: Mapping[str, Grouping], least: int) -> dict[str, Masked]:
    """Coarse columns go first, so that a site is hidden inside its own region as that is shown."""
    pooled = {column: _pooled(rows, grouping, least) for column, grouping in groupings.items()}
    done: dict[str, Masked] = {}
    for column in sorted(pooled, key=lambda column: pooled[column].groups):
        finest_first = [each.shown for each in reversed(done.values())]
        done[column] = replace(pooled[column], shown=_hidden(rows, pooled[column].apart, finest_first, least))
    return {column: done[column] for column in groupings}


def merge_thin_periods(rows: Predictions, periods: Periods, least: int) -> Periods:
    """Runs of periods are gathered from the latest back, so that the newest rows always make the last point."""
    members, bare = dict(periods.members()), _bare(rows)

    def is_thin(run: list[str]) -> bool:
        own = np.concatenate([members[name] for name in run])
        return bool(_used_subjects(bare.take(own), np.zeros(len(own), np.intp), 1)[0] < max(least, 1))

    runs: list[list[str]] = []
    for name in reversed(members):
        if runs and is_thin(runs[0]):
            runs[0].insert(0, name)
        else:
            runs.insert(0, [name])
    if len(runs) > 1 and is_thin(runs[0]):
        runs[:2] = [runs[0] + runs[1]]
    run_of = {name: place for place, run in enumerate(runs) for name in run}
    codes = np.array([*(run_of.get(name, -1) for name in periods.names), -1])[periods.codes]
    names = tuple(run[0] if len(run) == 1 else f"{run[0]} – {run[-1]}" for run in runs)
    return Periods(names, codes, periods.step)


def rows_by_group(rows: Predictions, grouping: Grouping) -> dict[str, Predictions]:
    bare, members = _bare(rows), dict(grouping.members())
    _refuse_if_too_many(rows, len(members))
    return {name: bare.take(own) for name, own in members.items()}


def _refuse_if_too_many(rows: Predictions, groups: int) -> None:
    """A group has figures for every outcome, but only for the classes that its rows have or are given."""
    each = len(rows.classes)
    if rows.outcomes and each * groups > MOST_OUTCOME_GROUPS:
        raise InputError("outcomes-in-groups", outcomes=each, groups=groups, limit=MOST_OUTCOME_GROUPS)
    if min(each * groups, 2 * len(rows.truth)) > MOST_CLASS_GROUPS:
        raise InputError("classes-in-groups", classes=each, groups=groups, limit=MOST_CLASS_GROUPS)


def _bare(rows: Predictions) -> Predictions:
    return replace(rows, groups={}, features={}, split=None, fold=None, period=None, ids=None)


def _subjects(rows: Predictions, codes: Array, groups: int) -> Array:
    chosen = codes >= 0
    if rows.subject is None:
        return np.bincount(codes[chosen], None if rows.count is None else rows.count[chosen], groups)
    pairs = np.unique(rows.subject[chosen].astype(np.int64) * groups + codes[chosen])
    return np.bincount(pairs % groups, minlength=groups)


def _used_subjects(rows: Predictions, codes: Array, groups: int) -> Array:
    return _subjects(rows, codes if rows.lack is None else np.where(rows.lack == COMPLETE, codes, -1), groups)


def _sizes(rows: Predictions, codes: Array, groups: int) -> Array:
    """The subjects that each group's figures rest on, or all its subjects if it has no figures."""
    used = _used_subjects(rows, codes, groups)
    return used if rows.lack is None else np.where(used > 0, used, _subjects(rows, codes, groups))


def _pooled(rows: Predictions, grouping: Grouping, least: int) -> Masked:
    names = [*grouping.names, Unnamed.BLANK]
    codes = np.where(grouping.codes < 0, len(grouping.names), grouping.codes)
    sizes = _sizes(rows, codes, len(names))
    # A value that is spelt like an unnamed group cannot keep its name.
    nameable = np.array([name is Unnamed.BLANK or name not in set(Unnamed) for name in names])
    large = (sizes >= max(least, 1)) & nameable
    kept = (*(name for name, is_large in zip(names, large) if is_large), Unnamed.POOL)
    places = np.where(large, np.cumsum(large) - 1, len(kept) - 1).astype(np.int16)
    apart = Grouping(kept, places[codes])
    return Masked(apart, apart, int(np.count_nonzero(~large & (sizes > 0))))


def _hidden(rows: Predictions, apart: Grouping, outer_columns: list[Grouping], least: int) -> Grouping:
    """Wherever a total less the groups inside it would leave only a few subjects, those join the smallest of them."""
    pool = len(apart.names) - 1
    if not (apart.codes == pool).any():
        return apart
    codes, sizes = apart.codes.copy(), _sizes(rows, apart.codes, len(apart.names))
    # A group with no figures of its own would show only those of its guests.
    preference = np.where(_used_subjects(rows, codes, len(sizes)) > 0, sizes, np.inf)

    def join_smallest(chosen: Array, candidates: Array) -> None:
        codes[chosen & (codes == pool)] = min(candidates, key=preference.__getitem__)

    for outer in outer_columns:
        meets = np.zeros((len(outer.names), len(apart.names)), bool)
        meets[outer.codes, codes] = True
        inside = meets & (meets.sum(axis=0) == 1)
        inside[:, pool] = False
        left = _sizes(rows, np.where(inside[outer.codes, codes], -1, outer.codes), len(outer.names))
        for total in np.flatnonzero((left > 0) & (left < least) & inside.any(axis=1)):
            join_smallest(outer.codes == total, np.flatnonzero(inside[total]))
    if pool and _sizes(rows, codes, len(apart.names))[pool] < least:
        join_smallest(codes == pool, np.arange(pool))
    return Grouping(apart.names, codes)
