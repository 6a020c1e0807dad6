"""Which models a comparison holds, and which of their rows are the same cases."""

from dataclasses import replace

import numpy as np

from .errors import InputError, listing, quote
from .predictions import Array, Predictions
from .settings import Settings
from .sources import Source, distinct_stems

Models = dict[str, Predictions]


def models_in(sources: list[Source], settings: Settings) -> dict[str, tuple[Source, Settings]]:
    if len(sources) > 1:
        return {stem: (source, settings) for stem, source in zip(distinct_stems(sources), sources)}
    scores, labels = (
        tuple(name for name in names if name != "none") for names in (settings.score, settings.prediction)
    )
    if len(scores) == len(labels) > 1:
        columns = list(zip(scores, labels))
    else:
        columns = [*((score, "none") for score in scores), *(("none", label) for label in labels)]
    models = {}
    for score, label in columns:
        own = replace(
            settings, score=(score,), prediction=(label,), score_of=settings.score_of if score != "none" else ()
        )
        models[label if score == "none" else score] = (sources[0], own)
    if len(models) < 2:
        raise InputError(
            "compare needs two models: give several files, or one file with several --score or --prediction columns."
        )
    return models


def align(models: Models, *, by_id: bool, one_file: bool) -> tuple[Models, str]:
    """The models with one list of classes, and on their shared rows in one order if they can be paired."""
    models = _with_shared_classes(models)
    first, *others = models.values()
    same_rows = all(np.array_equal(first.ids, other.ids) for other in others)  # type: ignore[arg-type]
    if not (by_id or one_file):
        # Equal counts in two count tables do not say which cases the models agree on.
        if any(rows.count is not None for rows in models.values()):
            return models, "unpaired"
        longest = max(len(rows.truth) + sum(rows.excluded.values()) for rows in models.values())
        if any(len(rows.truth) + sum(rows.excluded.values()) != longest for rows in models.values()):
            return models, "unpaired"
    shared = models if same_rows else _on_shared_rows(models)
    truths = [rows.truth for rows in shared.values()]
    if all(np.array_equal(truths[0], truth) for truth in truths):
        return shared, "same-file" if one_file else "by-id" if by_id else "by-row"
    if by_id:
        differing = max(np.count_nonzero(truths[0] != truth) for truth in truths)
        raise InputError(
            f"the files give different truths for {differing:,} of the same ids. They must describe the same cases."
        )
    return models, "unpaired"


def _on_shared_rows(models: Models) -> Models:
    import pandas

    indexes = {name: pandas.Index(rows.ids) for name, rows in models.items()}
    shared = next(iter(indexes.values()))
    for index in indexes.values():
        shared = shared[shared.isin(index)]
    if shared.empty:
        raise InputError("the models have no case in common. Check --id, and leading zeros.")
    aligned = {}
    for name, rows in models.items():
        taken = rows.take(indexes[name].get_indexer(shared))
        alone = {"not-in-every-model": rows.cases - taken.cases} if taken.cases < rows.cases else {}
        aligned[name] = replace(taken, excluded=rows.excluded | alone)
    return aligned


def _with_shared_classes(models: Models) -> Models:
    """One model may predict a label that another never uses, or spell a class in another case."""
    first = max(models.values(), key=lambda rows: len(rows.classes))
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
            raise InputError(
                f"the models differ in their classes or positive class: {quote(name)} has {listing(rows.classes)}, "
                f"and another has {listing(first.classes)}. Use --rename and --positive to make them agree."
            )
        if order != list(range(len(first.classes))):
            lookup = np.array([*order, -1])
            predicted = None if rows.predicted is None else lookup[rows.predicted]
            rows = replace(
                rows, truth=lookup[rows.truth], predicted=predicted, scores=_reordered(rows.scores, order, len(places))
            )
        shared[name] = replace(rows, classes=first.classes, positive=first.positive)
    return shared


def _reordered(scores: Array | None, order: list[int], classes: int) -> Array | None:
    if scores is None:
        return None
    wide = np.full((len(scores), classes), min(scores.min(), 0.0))
    wide[:, order] = scores
    return wide
