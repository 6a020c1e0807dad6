"""Which rows of several models are the same cases."""

from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

import numpy as np

from ..errors import InputError
from ..notes import Private
from ..predictions import COMPLETE, NO_LABEL, Cause, Grouping, Predictions, marked
from ..stats import Array
from .decision import stages_of

Models = dict[str, Predictions]
Group = TypeVar("Group", bound=Grouping)


class Pairing(StrEnum):
    SAME_FILE = "same-file"
    BY_ID = "by-id"
    BY_ROW = "by-row"
    SAME_FOLDS = "same-folds"
    UNPAIRED = "unpaired"


def align(models: Models, intended: Pairing) -> tuple[Models, Pairing]:
    """The models with one list of classes and, if they can be paired, one list of cases in one order."""
    models = _with_shared_classes(models)
    if intended is Pairing.BY_ROW and not _could_be_the_same_rows(models):
        return models, Pairing.UNPAIRED
    first, *others = models.values()
    same_rows = all(np.array_equal(first.ids, other.ids) for other in others)  # type: ignore[arg-type]
    aligned = models if same_rows else _on_every_case(models)
    truths = np.array([rows.truth for rows in aligned.values()])
    differing = np.count_nonzero(((truths != truths.max(axis=0)) & (truths != NO_LABEL)).any(axis=0))
    if not differing and _hold_out_the_same_cases(aligned):
        return _compared_on_shared_cases(aligned), intended
    if differing and intended is Pairing.BY_ID:
        raise InputError("truths-differ", cases=int(differing))
    return models, Pairing.UNPAIRED


def _could_be_the_same_rows(models: Models) -> bool:
    # Equal counts in two count tables do not say which cases the models agree on.
    if any(rows.count is not None for rows in models.values()):
        return False
    return len({len(rows.truth) + sum(rows.excluded.values()) for rows in models.values()}) == 1


def _hold_out_the_same_cases(models: Models) -> bool:
    """Models that were split differently are judged on different rows, even if those are equally many."""
    held_out = []
    for rows in models.values():
        stages = stages_of(rows)
        held_out.append(np.ones(len(rows.truth), bool) if stages is None else stages == stages.max())
    return bool((np.array(held_out) == held_out[0]).all())


def _compared_on_shared_cases(models: Models) -> Models:
    """A case that one model lacks leaves every model's figures. An indeterminate result leaves only the differences."""
    gaps = [rows.lacking(*set(Cause) - {Cause.INDETERMINATE}) for rows in models.values() if rows.lack is not None]
    if not gaps:
        return models
    unshared = np.any(gaps, axis=0)
    if unshared.all():
        raise InputError("no-shared-case")
    return {
        name: replace(rows, lack=marked(rows.lack, unshared, Cause.NOT_IN_EVERY_MODEL)) for name, rows in models.items()
    }


def _on_every_case(models: Models) -> Models:
    """A case that a model's file leaves out is one that it did not answer."""
    import pandas

    indexes = {name: pandas.Index(rows.ids) for name, rows in models.items()}
    every = pandas.Index(np.concatenate(list(indexes.values()))).unique()
    aligned = {}
    for name, rows in models.items():
        for donor, index in indexes.items():
            if (absent := ~index.isin(rows.ids)).any():
                rows = _with_unanswered(rows, models[donor].take(absent))
        aligned[name] = replace(rows.take(pandas.Index(rows.ids).get_indexer(every)), excluded=rows.excluded)
    return aligned


def _with_unanswered(rows: Predictions, cases: Predictions) -> Predictions:
    """Another model's `cases` added to these rows, with what describes them and without its answers."""
    length, added = len(rows.truth), len(cases.truth)

    def joined(own: Array | None, theirs: Array | None, filler: float) -> Array | None:
        if own is None:
            return None
        return np.concatenate([own, np.full((added, *own.shape[1:]), filler) if theirs is None else theirs])

    def regrouped(own: Group | None, theirs: Grouping | None) -> Group | None:
        if own is None:
            return None
        theirs = theirs or Grouping((), np.full(added, -1))
        names = tuple(dict.fromkeys([*own.names, *theirs.names]))
        places = np.array([*map(names.index, theirs.names), -1])
        return replace(own, names=names, codes=np.concatenate([own.codes, places[theirs.codes]]))

    readers = regrouped(rows.reader, cases.reader)
    if readers:
        readers = replace(readers, cases=np.append(readers.cases, np.full(added, -1)))
    new_subjects = np.arange(added) if cases.subject is None else cases.subject
    lack = np.full(length, COMPLETE, np.int8) if rows.lack is None else rows.lack
    return replace(
        rows,
        truth=np.concatenate([rows.truth, cases.truth]),
        predicted=joined(rows.predicted, None, NO_LABEL),
        scores=joined(rows.scores, None, np.nan),
        count=joined(rows.count, cases.count, 1),
        weight=joined(rows.weight, cases.weight, np.nan),
        subject=None if rows.subject is None else np.append(rows.subject, rows.subject.max() + 1 + new_subjects),
        ids=joined(rows.ids, cases.ids, np.nan),
        groups={column: regrouped(own, cases.groups.get(column)) or own for column, own in rows.groups.items()},
        features={
            column: replace(own, values=np.append(own.values, np.full(added, -1 if own.names else np.nan)))
            for column, own in rows.features.items()
        },
        outcomes={name: _with_unanswered(own, cases.outcomes[name]) for name, own in rows.outcomes.items()},
        confidence=joined(rows.confidence, None, np.nan),
        stakes=joined(rows.stakes, cases.stakes, 0),
        reader=readers,
        split=regrouped(rows.split, cases.split),
        fold=regrouped(rows.fold, cases.fold),
        period=regrouped(rows.period, cases.period),
        lack=joined(lack, None, Cause.NO_PREDICTION.code),
    )


def _with_shared_classes(models: Models) -> Models:
    """One model may predict a label that another never uses, or spell a class in another case."""
    first = max(models.values(), key=lambda rows: len(rows.classes))
    if any(rows.outcomes for rows in models.values()):
        for name, rows in models.items():
            if list(rows.outcomes) != list(first.classes):
                raise InputError("outcomes-differ", model=name, own=Private(rows.classes), other=Private(first.classes))
        return models
    folded = len({label.casefold() for label in first.classes}) == len(first.classes)
    places = {label.casefold() if folded else label: place for place, label in enumerate(first.classes)}
    shared = {}
    for name, rows in models.items():
        order = [places.get(label.casefold() if folded else label, -1) for label in rows.classes]
        if (
            -1 in order
            or (rows.positive is None) != (first.positive is None)
            or (rows.positive is not None and order[0] != 0)
        ):
            raise InputError("classes-differ", model=name, own=Private(rows.classes), other=Private(first.classes))
        if order != list(range(len(first.classes))):
            lookup = np.array([*order, NO_LABEL])
            predicted = None if rows.predicted is None else lookup[rows.predicted]
            rows = replace(
                rows, truth=lookup[rows.truth], predicted=predicted, scores=_reordered(rows.scores, order, len(places))
            )
        shared[name] = replace(rows, classes=first.classes, positive=first.positive)
    return shared


def _reordered(scores: Array | None, order: list[int], classes: int) -> Array | None:
    if scores is None:
        return None
    wide = np.full((len(scores), classes), min(np.nanmin(scores), 0.0))
    wide[:, order] = scores
    return wide
