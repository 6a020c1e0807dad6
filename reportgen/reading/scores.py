"""Whose score each column is, and with that, which class is positive."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Note, Private
from ..stats import Array
from .answers import STRAY
from .cells import Cells
from .class_columns import class_slugs
from .labels import Classes
from .roles import Roles
from .table import Column
from .text import is_number, natural_order, slug

# The rows from which a list's order is judged.
ORDER_ROWS = 100_000
# A model with a threshold for each class does not always answer with its highest score.
MOSTLY = 3 / 4


@dataclass
class Scores:
    """Scores by the key of their class, or one `bare` column that names no class. That may be a `confidence`."""

    by_class: dict[str, Array] = field(default_factory=dict)
    bare: Array | None = None
    confidence: Array | None = None
    notes: list[Note] = field(default_factory=list)


def bind(cells: Cells, roles: Roles, classes: Classes, settings: ReadSettings) -> Scores:
    parts = [(column, key, values) for column in roles.scores for key, values in cells.parts(column).items()]
    if not parts:
        return Scores()
    owners = settings.score_of or roles.score_of
    if len(owners) == 1 < len(parts):
        owners = tuple(owners[0].split(","))
    if owners:
        if len(owners) != len(parts):
            raise InputError("score-of-each", scores=len(parts))
        keys = [classes.find(label, "--score-of") if len(parts) == 1 else _adopt(classes, label) for label in owners]
    elif len(parts) == 1 and parts[0][0] not in roles.class_scores and not isinstance(parts[0][1], str):
        return Scores(bare=parts[0][2])
    elif isinstance(parts[0][1], int) or roles.by_position:
        found = _by_position([values for *_, values in parts], cells, roles, classes)
        if found is None and roles.by_position and roles.prediction:
            return Scores(notes=[Note("scores-unmatched", {"names": [column.name for column in roles.scores]})])
        if found is None:
            raise _unnamed(roles, classes, len(parts))
        keys = found
    else:
        slugs = class_slugs(classes.speller, {*classes.true_spellings, *classes.names.values()})
        keys = [_by_name(column, key, roles, classes, slugs) for column, key, _ in parts]
    if len(set(keys)) < len(keys):
        raise InputError("scores-of-one-class", columns=Private([column.name for column in roles.scores]))
    return Scores(dict(zip(keys, (values for *_, values in parts))))


def choose_positive(scores: Scores, classes: Classes, settings: ReadSettings) -> str | None:
    if settings.positive is not None:
        positive = classes.find(settings.positive, "--positive")
        if len(classes.names) == 1:
            classes.names.setdefault("\0", f"≠ {classes.names[positive]}")
        if len(classes.names) == 2 and len(settings.ordinal) <= 2:
            return positive
        scores.notes.append(Note("positive-unused", {"label": classes.names[positive]}))
    if len(classes.names) != 2 or len(settings.ordinal) > 2:
        return None
    if classes.conventional is None and len(scores.by_class) == 1:
        return next(iter(scores.by_class))
    return classes.conventional


def _adopt(classes: Classes, label: str) -> str:
    """A class that has a score but never occurs."""
    key = classes.speller.key(label)
    classes.names.setdefault(key, classes.speller.display(label))
    return key


def _by_name(column: Column, part: str | int | None, roles: Roles, classes: Classes, slugs: dict[str, set[str]]) -> str:
    written = column.name if part is None else str(part)
    if part is None and column not in roles.class_scores:
        raise InputError("score-names-no-class", column=Private(column.name))
    named = roles.class_scores[column] if part is None else slug(written)
    keys = (
        slugs.get(named)
        or slugs.get(named.removeprefix("label_"))
        or {_adopt(classes, named if part is None else written)}
    )
    # `>50K` and `<=50K` have one slug, so the name as written decides.
    fitting = [key for key in keys if len(keys) == 1 or classes.names.get(key, key).casefold() in written.casefold()]
    if not fitting:
        raise InputError("score-of-which", column=Private(written), classes=Private(sorted(keys)))
    key = max(fitting, key=len)
    classes.names.setdefault(key, key)
    return key


def _by_position(columns: list[Array], cells: Cells, roles: Roles, classes: Classes) -> list[str] | None:
    """Scores with no names. The predicted labels show their order, or else numbered classes give it."""
    keys = sorted(classes.names.keys() - {STRAY}, key=natural_order)
    if all(key.isdecimal() and int(key) < len(columns) for key in keys) and "0" in keys:
        keys = [str(place) for place in range(len(columns))]
    shown = _shown_by_the_labels(columns, cells, roles.prediction, classes) if roles.prediction else {}
    if len(set(shown.values())) == len(columns):
        return [shown[place] for place in range(len(columns))]
    is_numbered = all(key.lstrip("-").isdigit() for key in keys)
    has_names = roles.by_position and roles.scores[0].table.has_names
    is_sorted = len(shown) > 1 or (is_numbered and not has_names)
    if len(keys) == len(columns) and is_sorted and all(keys[place] == key for place, key in shown.items()):
        return [_adopt(classes, key) if key not in classes.names else key for key in keys]
    return None


def _shown_by_the_labels(columns: list[Array], cells: Cells, prediction: Column, classes: Classes) -> dict[int, str]:
    """The label that goes with each score's being the highest, or with two scores, its being above a cut-off."""
    key_of = np.array([classes.speller.key(text) for text in cells.spellings[prediction]])
    said = key_of[cells[prediction][cells.complete][:ORDER_ROWS]]
    scores = [values[cells.complete][:ORDER_ROWS] for values in columns]
    if len(scores) == 2 == len(labels := np.unique(said).tolist()):
        lead = scores[1] - scores[0]
        low, high = sorted(labels, key=lambda label: lead[said == label].mean())
        return {0: low, 1: high} if lead[said == low].max() <= lead[said == high].min() else {}
    if len(scores) == 2:
        return {}
    highest = np.argmax(scores, axis=0)
    is_clear = np.count_nonzero(scores == np.max(scores, axis=0), axis=0) == 1
    found = {place: Counter(said[is_clear & (highest == place)].tolist()) for place in range(len(scores))}
    return {
        place: label for place, labels in found.items() for label in labels if labels[label] > MOSTLY * labels.total()
    }


def _unnamed(roles: Roles, classes: Classes, scores: int) -> InputError:
    error = InputError("lists-without-names", column=Private(roles.scores[0].name))
    names = list(classes.names.values())
    in_order = sorted(names, key=natural_order) if all(map(is_number, names)) else sorted(names)
    if len(names) == scores:
        error.offer(Note("if-sorted"), score=tuple(column.name for column in roles.scores), score_of=tuple(in_order))
    return error
