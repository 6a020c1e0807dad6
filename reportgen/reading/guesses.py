"""Where names do not say which column is which, the readings that the values allow. A toss-up is not offered."""

from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Note
from . import layouts, questions
from .class_columns import find_class_columns, other_families, unnamed_family
from .likeness import (
    could_be_labels,
    has_many_values,
    holds_scores,
    is_copy,
    is_identifier,
    label_above_cut,
    shares_labels,
)
from .questions import MOST_CHOICES, typed
from .spelling import positive_of
from .table import Column
from .text import words_of

# In a wider table, only so many columns at each end and those with a telling name are looked at.
MOST_TRIED = 40
# A shorter word turns up inside another by chance.
SHORTEST_SHARED_WORD = 4
# A table with this many other columns is one of features, where by custom the truth comes last.
FEATURE_TABLE = 6


def no_truth(
    key: str, columns: list[Column], truths: list[Column], outputs: list[Column], settings: ReadSettings
) -> InputError:
    """`columns` may be a model's, and `truths` the truth. `outputs` are those that the user named."""
    columns, truths = _worth_trying(columns), _worth_trying(truths)
    outputs = outputs or [column for column in columns if _is_output(column)]
    outputs = outputs or _cut_pairs(columns)
    candidates = [column for column in truths if _is_label_column(column) and column not in outputs]
    candidates = (
        _without_models_labels(candidates, [column for column in outputs if column.has_fractions]) or candidates
    )
    evidence = {column: _evidence(column, columns, outputs, settings) for column in candidates}
    strongest = max(evidence.values(), default=(False,))
    best = [column for column in candidates if evidence[column] == strongest and any(strongest)]
    best = [column for place, column in enumerate(best) if not any(is_copy(column, other) for other in best[:place])]
    is_a_pair = len(best) == 2 == len(candidates) and not outputs
    if len(best) > 1 and not is_a_pair and not (any(strongest[:2]) and len(best) <= MOST_CHOICES):
        described = [column for column in truths if column not in outputs]
        best = [column for column in best if column is described[-1] and len(described) >= FEATURE_TABLE]
    error = InputError(key if candidates else "only-predictions")
    for column in best:
        error.offer(Note("if-column", {"column": column.name, "role": Note("role.truth")}), truth=typed(column))
    return error if best or not candidates else error.advise(Note("name-the-truth"))


def no_output(columns: list[Column], truth: Column, settings: ReadSettings) -> InputError:
    error, columns = InputError("no-output-column"), _worth_trying(columns)
    models: list[dict[str, tuple[str, ...]]] = []
    scores = _likely_scores(columns, truth)
    for labels in _likely_predictions(columns, truth, settings):
        tried = [*scores, *(column for column in columns if column.shares and column.has_fractions)]
        own = [(score, owner) for score in tried if (owner := label_above_cut(labels, score))][:1]
        models.append({"prediction": (typed(labels),)})
        for score, owner in own:
            models[-1] |= {"score": (typed(score),), "score_of": (owner,)}
            scores = [other for other in scores if other is not score]
    families = [list(family) for family in other_families(columns, truth, settings)]
    for family in families or filter(None, [unnamed_family(columns, truth)]):
        models.append({"score": tuple(map(typed, family))})
        scores = [score for score in scores if score not in family]
    models += [{"score": (typed(score),)} for score in scores]
    return questions.offer_models(error, models) if models else error.advise(Note("name-the-output"))


def _worth_trying(columns: list[Column]) -> list[Column]:
    ends = {*columns[:MOST_TRIED], *columns[-MOST_TRIED:]}
    telling = [column for column in columns if _is_output(column) or _has_truth_word(column)][:MOST_TRIED]
    return [column for column in columns if column in ends or column in telling]


def _cut_pairs(columns: list[Column]) -> list[Column]:
    """In any language, a probability and the labels that its cut-off gives are a model's."""
    shares = [column for column in columns if column.shares and column.has_fractions]
    pairs = [(labels, score) for labels in filter(could_be_labels, columns) for score in shares]
    return list(dict.fromkeys(column for pair in pairs if label_above_cut(*pair) for column in pair))


def _without_models_labels(candidates: list[Column], scores: list[Column]) -> list[Column]:
    """Those that a score's cut-off gives. One namesake of a score is its truth, but several are models side by side."""
    namesakes = [each for each in candidates if any(score.slug.startswith(f"{each.slug}_") for score in scores)]
    return [
        column
        for column in candidates
        if not (namesakes[1:] and column in namesakes) and not any(label_above_cut(column, score) for score in scores)
    ]


def _is_output(column: Column) -> bool:
    is_named = any(
        layouts.matches(role, column.slug, loose=loose) for role in ("prediction", "score") for loose in (False, True)
    )
    return (is_named and column.slug != "label") or bool(layouts.OUTPUT_HINT.search(column.slug))


def _has_truth_word(column: Column) -> bool:
    return any(map(layouts.TRUTH_HINT.fullmatch, words_of(column.name)))


def _is_label_column(column: Column) -> bool:
    other_roles = (layouts.NO_LABEL_HINT, layouts.SPLIT, layouts.FOLD, layouts.MODEL, layouts.COUNT)
    is_other = any(pattern.fullmatch(column.slug) for pattern in other_roles)
    return could_be_labels(column) and not is_other and not is_identifier(column)


def _is_a_marker(column: Column) -> bool:
    is_other = layouts.NO_LABEL_HINT.fullmatch(column.slug) or is_identifier(column)
    return column.numeric and has_many_values(column) and not is_other


def _evidence(truth: Column, columns: list[Column], outputs: list[Column], settings: ReadSettings) -> tuple[bool, ...]:
    """For a column's being the truth, strongest first: all false unless some column could be predicting it."""
    others = [column for column in outputs or columns if column is not truth]
    labels = [column for column in others if could_be_labels(column) and not is_copy(column, truth)]
    sharing = [column for column in labels if _has_the_same_labels(column, truth, settings)]
    scores = [column for column in others if holds_scores(column, truth) or _is_a_marker(column)]
    by_class = len(find_class_columns(scores, truth, settings)) > 1 or other_families(scores, truth, settings)
    # A marker and an outcome, and nothing else that either could be.
    is_lone = len(scores) == 1 and not any(_is_label_column(each) and each not in scores for each in others)
    is_scored = any(
        score.nested or (len(truth.distinct) <= 2 and (outputs or score.shares or is_lone)) for score in scores
    )
    is_recoded = bool(outputs) and any(len(column.distinct) == len(truth.distinct) for column in labels)
    is_predicted = bool(sharing or by_class or (is_scored and not is_recoded))
    words = [word for word in words_of(truth.name) if len(word) >= SHORTEST_SHARED_WORD]
    is_referred_to = any(word in column.slug for word in words for column in outputs)
    is_a_pair = positive_of(truth.distinct) and any(positive_of(column.distinct) for column in labels)
    if not (is_predicted or (is_recoded and (is_referred_to or is_a_pair or _has_truth_word(truth)))):
        return (False,)
    is_called_true = any(layouts.matches("truth", word) for word in words_of(truth.name))
    return is_called_true, is_referred_to or _has_truth_word(truth), is_referred_to, bool(sharing or by_class), True


def _has_the_same_labels(column: Column, truth: Column, settings: ReadSettings) -> bool:
    return shares_labels(column, truth, settings) and shares_labels(truth, column, settings)


def _likely_predictions(columns: list[Column], truth: Column, settings: ReadSettings) -> list[Column]:
    usable = [column for column in columns if _is_label_column(column)]
    sharing = [column for column in usable if shares_labels(column, truth, settings) and not is_copy(column, truth)]
    if named := [column for column in sharing if _is_output(column)]:
        return named
    # Features are often coded 0 and 1 too, so among other columns such labels say nothing.
    stand_alone = all(column in sharing or is_identifier(column) or is_copy(column, truth) for column in columns)
    if stand_alone or not truth.numeric or len(truth.distinct) > 2:
        return sharing
    return [column for column in sharing if any(label_above_cut(column, other) for other in columns if other.shares)]


def _likely_scores(columns: list[Column], truth: Column) -> list[Column]:
    numeric = [
        column for column in columns if column.numeric and len(column.distinct) > 2 and not is_identifier(column)
    ]
    if len(truth.distinct) > 2:
        return [column for column in columns if column.nested and _is_output(column)][:1]
    named = [column for column in numeric if _is_output(column)]
    shares = [column for column in numeric if column.shares]
    if named or shares == numeric or len(numeric) == 1:
        return sorted(named, key=lambda column: not column.shares) or numeric
    return shares if len(shares) == 1 else []
