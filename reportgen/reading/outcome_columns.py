"""Whether a case has several outcomes, and which columns hold each."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..config.choices import OFF
from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Private
from ..predictions import COMPLETE, NO_LABEL, UNANSWERED, Predictions, marked
from . import layouts
from .label_sets import LabelSets, Spread, every_label, items_of
from .likeness import is_identifier, label_above_cut
from .spelling import Speller, positive_of
from .table import Column, Table
from .text import slug, words_of

# A truth with a third value, such as "uncertain", is still an outcome's, and reading it will tell what is wrong.
FEW_VALUES = 3
_OF_A_SYMBOL = re.compile(r"\w+_\W+")


class OutcomeColumns(NamedTuple):
    truth: Column
    prediction: Column | None
    score: Column | None


def with_a_column_for_each(table: Table, truths: Table | None, settings: ReadSettings) -> tuple[Table, Table | None]:
    """Label sets and lists of numbers are spread out, so that every layout is one of columns matched by name."""
    if settings.multilabel is OFF:
        return table, truths
    truth = _named_like(truths or table, "truth", settings.truth, alone=truths is not None)
    said = _named_like(
        table, "prediction", next(iter(settings.prediction), None), alone=truths is not None, besides=truth
    )
    if truth and truth.nested and _are_marks(truth):
        names = list(settings.score_of) or [str(place) for place in range(len(items_of(truth.sample[0])))]
        table, truths = _replaced(table, truths, Spread(truth.table, truth, [f"true_{name}" for name in names]))
        return _with_lists_spread(table, names), truths
    if truth and (settings.multilabel or (truth.nested and truth.sample[0].startswith("["))):
        sets = {truth: "true"} | ({said: "pred"} if said and not said.has_fractions else {})
        labels = every_label(list(sets), settings)
        for base in dict.fromkeys(column.table for column in sets):
            own = {column: prefix for column, prefix in sets.items() if column.table is base}
            table, truths = _replaced(table, truths, LabelSets(base, own, labels, settings))
        return table, truths
    if truths and not truth and len(names := [c.name for c in truths.columns if c.slug and _is_binary(c)]) > 1:
        return _with_lists_spread(table, names), truths
    return table, truths


def find_outcomes(
    table: Table, truths: Table | None, settings: ReadSettings, ids: Collection[Column] = ()
) -> dict[str, OutcomeColumns]:
    """Empty unless there are two or more. A file that names one truth has one outcome."""
    is_spread = isinstance(truths or table, LabelSets | Spread)
    if settings.multilabel is OFF or not (is_spread or _may_have_several(truths or table, settings)):
        return {}
    found = _named_beyond_a_stem(table, truths or table)
    taken = {*ids, *(column for own in found.values() for column in own)}
    by_name: dict[tuple[str, ...], list[Column]] = defaultdict(list)
    for column in (*table.columns, *(truths.columns if truths else ())):
        if not (column in taken or (truths and column.table is table and _describes_cases(column, settings))):
            by_name[_stem(column)].append(column)
    for stem, columns in by_name.items():
        if stem and columns[1:] and (own := _of_one_outcome(columns, truths or table, table)):
            found[_name_of(own.truth, stem)] = own
    all_say_true = all(own.truth in taken or _says_true(own.truth) for own in found.values())
    is_sure = is_spread or settings.multilabel or truths or all_say_true
    if not (len(found) > 1 and (is_sure or _are_no_models(found, table))):
        return {}
    used = {own.truth for own in found.values()}
    for columns in by_name.values():
        if used.isdisjoint(columns) and (truth := _unanswered_truth(columns, truths or table)):
            raise InputError("outcome-unanswered", column=truth.name)
    return dict(sorted(found.items(), key=lambda entry: entry[1].truth.index))


def _named_beyond_a_stem(table: Table, truths: Table) -> dict[str, OutcomeColumns]:
    """Outcomes that a stem would confuse or lose, such as `C` beside `C++`, or `high risk`, are matched as spelt."""
    named, outputs = {}, defaultdict(list)
    for column in dict.fromkeys([*table.columns, *truths.columns]):
        prefix, _, name = column.name.partition("_")
        if name and column.table is truths and layouts.matches("truth", prefix):
            named[name] = column
        elif column.table is table and layouts.is_role_word(prefix) and layouts.OUTPUT_HINT.search(prefix):
            outputs[name].append(column)
    stems = Counter(map(_stem, named.values()))
    found = {}
    for name, truth in named.items():
        stem = _stem(truth)
        is_clear = stem and stems[stem] == 1 and "_".join(stem) == slug(name)
        if not is_clear and (own := _with_outputs(truth, outputs[name])):
            found[name] = own
    return found


def _describes_cases(column: Column, settings: ReadSettings) -> bool:
    """Both files may hold a column such as `sex`, which would otherwise pass for an outcome with no errors."""
    factors = (factor for text in settings.group_columns for factor in text.split("*"))
    return column.slug in map(slug, (*factors, *settings.describe, *settings.explore)) and _is_binary(column)


def _unanswered_truth(columns: list[Column], truths: Table) -> Column | None:
    """Were such an outcome passed over, a gate on every outcome could hold without it."""
    has_empty_output = any(not each.distinct for each in columns)

    def is_a_truth(column: Column) -> bool:
        has_the_word = any(layouts.matches("truth", word) for word in column.slug.split("_"))
        if has_the_word and not layouts.matches("truth", column.slug):
            return True
        return bool(_stem(column)) and (has_empty_output or _says_true(column))

    return next((each for each in columns if each.table is truths and is_a_truth(each) and _is_binary(each)), None)


def never_scored(truths: Table, outcomes: dict[str, OutcomeColumns], taken: set[Column]) -> tuple[str, ...]:
    """The columns of a truth file that look like outcomes, but that neither the model nor an option has a use for."""
    scored = {own.truth for own in outcomes.values()}
    values = set().union(*(column.distinct for column in scored))

    def is_like_the_others(column: Column) -> bool:
        has_a_third_value = len(column.distinct) <= FEW_VALUES and not values.isdisjoint(column.distinct)
        return _is_binary(column) or column.starts_late or (has_a_third_value and len(column.distinct - values) <= 1)

    known = {"", *(column.slug for column in (*scored, *taken))}
    free = (column for column in truths.columns if column.slug not in known)
    return tuple(column.name for column in free if is_like_the_others(column))


def together(outcomes: dict[str, Predictions]) -> Predictions:
    """A row lacks a truth if every outcome does, and an answer if any outcome with a truth does."""
    first = next(iter(outcomes.values()))
    for name, own in outcomes.items():
        if own.positive is None or len(own.truth) != len(first.truth):
            raise InputError("outcome-not-binary", outcome=Private(name), classes=Private(own.classes))
    truths = np.array([own.truth for own in outcomes.values()])
    unlabelled = (truths == NO_LABEL).all(axis=0)
    lack = None if first.lack is None or not unlabelled.any() else np.where(unlabelled, first.lack, np.int8(COMPLETE))
    for cause in UNANSWERED:
        lack = marked(lack, np.any([own.lacking(cause) for own in outcomes.values()], axis=0), cause)
    bare = {
        name: replace(own, groups={}, features={}, centre=None, described=(), explored=(), period=None, fold=None)
        for name, own in outcomes.items()
    }
    truth = np.where(unlabelled, NO_LABEL, (truths == 0).argmax(axis=0))
    carried: dict[str, Any] = {
        "truth": truth,
        "predicted": np.zeros_like(truth),
        "scores": None,
        "lack": lack,
        "stakes": None,
    }
    return replace(
        first, classes=tuple(outcomes), positive=None, outcomes=bare, reader=None, confidence=None, **carried
    )


def _named_like(
    table: Table, role: str, given: str | None, *, alone: bool, besides: Column | None = None
) -> Column | None:
    if given:
        return next((each for each in table.columns if slug(given) in (each.slug, str(each.index + 1))), None)
    free = [column for column in table.columns if column is not besides and column.slug]
    for loose in (False, True):
        found = [column for column in free if layouts.matches(role, column.slug, loose=loose)]
        if len(found) == 1:
            return found[0]
    own = [column for column in free if not is_identifier(column)] if alone else []
    return own[0] if len(own) == 1 else None


def _replaced(table: Table, truths: Table | None, view: Spread | LabelSets) -> tuple[Table, Table | None]:
    return (view, truths) if view.base is table else (table, view)


def _with_lists_spread(table: Table, names: list[str]) -> Table:
    for name in [
        column.name for column in table.columns if column.nested and len(items_of(column.sample[0])) == len(names)
    ]:
        column = next(each for each in table.columns if each.name == name)
        prefix = "pred" if _are_marks(column) else "score"
        table = Spread(table, column, [f"{prefix}_{each}" for each in names])
    return table


def _are_marks(column: Column) -> bool:
    rows = [items_of(cell) for cell in column.distinct]
    marks = {item.casefold().removesuffix(".0").removesuffix(".") for row in rows for item in row}
    return len(set(map(len, rows))) == 1 < len(rows[0]) and marks <= {"0", "1", "true", "false"}


def _may_have_several(table: Table, settings: ReadSettings) -> bool:
    if settings.multilabel:
        return True
    # A slug drops symbols, so `true_🙂` would pass for `true`.
    slugs = [each.slug for each in table.columns if not _OF_A_SYMBOL.fullmatch(each.name)]
    has_one_truth = any(layouts.matches("truth", name, loose=loose) for name in slugs for loose in (False, True))
    return not (has_one_truth or settings.truth or settings.prediction or settings.score)


def _stem(column: Column) -> tuple[str, ...]:
    """Its name without the words at either end that give its role."""
    words = column.slug.split("_")
    while words and layouts.is_role_word(words[0]):
        words.pop(0)
    while words and layouts.is_role_word(words[-1]):
        words.pop()
    return tuple(words)


def _name_of(truth: Column, stem: tuple[str, ...]) -> str:
    """As the file spells it."""
    name = truth.name
    pieces = (name[start:end] for start in range(len(name)) for end in range(len(name), start, -1))
    fitting = (piece for piece in pieces if slug(piece) == "_".join(stem))
    return next(fitting, "_".join(stem)).strip(" _.-:")


def _is_binary(column: Column) -> bool:
    if column.has_fractions:
        return False
    speller = Speller(column.distinct, ReadSettings())
    return bool(column.distinct) and positive_of(set(map(speller.key, column.distinct))) is not None


def _says_true(column: Column) -> bool:
    return any(map(layouts.TRUTH_HINT.fullmatch, words_of(column.name))) and not _says_output(column)


def _says_output(column: Column) -> bool:
    roles = set(column.slug.split("_")) - set(_stem(column))
    return any(layouts.OUTPUT_HINT.search(word) or word == "p" for word in roles)


def _of_one_outcome(columns: list[Column], truths: Table, table: Table) -> OutcomeColumns | None:
    truth = [each for each in columns if each.table is truths and not _says_output(each) and not each.has_fractions]
    outputs = [each for each in columns if each.table is table and each not in truth]
    if len(truth) != 1 or is_identifier(truth[0]):
        return None
    if not (_is_binary(truth[0]) or _says_true(truth[0]) or len(truth[0].distinct) <= FEW_VALUES):
        return None
    return _with_outputs(truth[0], outputs)


def _with_outputs(truth: Column, outputs: list[Column]) -> OutcomeColumns | None:
    labels, scores = ([each for each in outputs if _is_binary(each) == is_label] for is_label in (True, False))
    if not outputs or labels[1:] or scores[1:] or not all(each.numeric for each in scores):
        return None
    return OutcomeColumns(truth, next(iter(labels), None), next(iter(scores), None))


def _are_no_models(found: dict[str, OutcomeColumns], table: Table) -> bool:
    """`a` and `a_prob` may be a model's labels and its score. The truth is then another column."""
    used = {column for own in found.values() for column in own}
    others = (each for each in table.columns if each not in used and not layouts.NO_LABEL_HINT.fullmatch(each.slug))
    are_cuts = all(own.score and label_above_cut(own.truth, own.score) for own in found.values())
    return not (are_cuts or any(map(_is_binary, others)))
