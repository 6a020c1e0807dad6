"""Which columns hold one model's answers. With models side by side, its labels get its own score and no other's."""

from dataclasses import dataclass, field

from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Private
from . import guesses, layouts, questions
from .class_columns import Family, find_class_columns, other_families, unnamed_family
from .likeness import (
    could_be_labels,
    holds_scores,
    is_copy,
    is_identifier,
    label_above_cut,
    model_of,
    shares_labels,
)
from .spelling import positive_of
from .table import Column


@dataclass
class Outputs:
    """`class_scores` gives, for each score column that is named after a class, that part of its name.

    Scores `by_position` are one for each class too, but not named so. `score_of` is a class that the file itself gives.
    """

    prediction: Column | None = None
    scores: list[Column] = field(default_factory=list)
    class_scores: Family = field(default_factory=dict)
    by_position: bool = False
    score_of: tuple[str, ...] = ()
    unused: list[Column] = field(default_factory=list)


class OutputFinder:
    """`columns` are those with no other role. `prediction` and `scores` are what the user named."""

    def __init__(
        self,
        columns: list[Column],
        truth: Column,
        prediction: Column | None,
        scores: list[Column],
        settings: ReadSettings,
    ) -> None:
        self.columns, self.truth, self.settings = columns, truth, settings
        self.given_prediction, self.given_scores = prediction, scores

    def find(self) -> Outputs:
        by_class = find_class_columns(
            self.given_scores if self.settings.score else self.columns, self.truth, self.settings
        )
        if self.given_scores[1:] and not by_class:
            by_class = next(iter(other_families(self.given_scores, self.truth, self.settings)), {})
        self.columns = [column for column in self.columns if column not in by_class]
        prediction = self.given_prediction if self.settings.prediction else self._prediction(by_class)
        self.columns = [column for column in self.columns if column is not prediction]
        if self.settings.score:
            by_position = len(self.given_scores) > 1 and self.given_scores == unnamed_family(
                self.given_scores, self.truth
            )
            found = Outputs(prediction, self.given_scores, by_class, by_position and not by_class)
        else:
            found = self._with_scores(prediction, by_class)
        found.unused = [each for each in (*by_class, *self._like_scores()) if each not in found.scores]
        if not (found.prediction or found.scores):
            raise guesses.no_output(self.columns, self.truth, self.settings)
        if len(found.scores) == 1 and not (found.class_scores or self.settings.score_of):
            found.score_of = self._level() or self._coded_class(found.scores[0], prediction)
        return found

    def _named_like(self, role: str, *, loose: bool = False) -> list[Column]:
        return [column for column in self.columns if layouts.matches(role, column.slug, self.truth.slug, loose=loose)]

    def _predictions(self) -> list[list[Column]]:
        """The columns that are named like predicted labels and could hold them, the surest first."""
        named = [column for column in self._named_like("prediction") if not holds_scores(column, self.truth)]
        loose = [*self._named_like("prediction", loose=True), *(c for c in self.columns if c.slug == "decision")]
        loose = [column for column in loose if self._could_predict(column)]
        sharing = [column for column in loose if shares_labels(column, self.truth, self.settings)]
        others = [column for column in loose if column not in sharing]
        scores = self._like_scores() if others else []
        return [
            [column for column in named if named[1:] and shares_labels(column, self.truth, self.settings)],
            named,
            [column for column in sharing if not is_copy(column, self.truth)],
            [] if sharing and any(map(self._is_another, self.columns)) else sharing,
            [column for column in others if self._is_in_other_codes(column, scores)],
        ]

    def _could_predict(self, column: Column) -> bool:
        is_sum = column.numeric and len(column.distinct) > 2 * len(self.truth.distinct) + 2
        return not (holds_scores(column, self.truth) or is_sum or is_identifier(column))

    def _is_in_other_codes(self, labels: Column, like_scores: list[Column]) -> bool:
        """Were such labels left out, the confidence in them would pass for the probability of one class."""
        if positive_of(labels.distinct):
            return True
        scores = (column for column in like_scores if column.shares and column.numbers)
        least = 1 / max(len(labels.distinct), 2)
        return not is_copy(labels, self.truth) and any(min(column.numbers) >= least for column in scores)

    def _prediction(self, by_class: Family) -> Column | None:
        tiers = self._predictions()
        if self.given_scores:
            score, part = self.given_scores[0], by_class.get(self.given_scores[0], "")
            rivals = [column for column in self._like_scores() if column not in self.given_scores]
            namesakes = [
                column
                for column in self.columns
                if could_be_labels(column) and model_of(column, self.truth) == model_of(score, self.truth, part)
            ]
            named = [column for tier in tiers for column in tier]
            tiers = [
                [
                    column
                    for column in namesakes
                    if column in named or (self._is_another(column) and model_of(column, self.truth))
                ],
                *([column for column in tier if self._go_together(column, score, part, rivals)] for tier in tiers),
            ]
        return only("prediction", *tiers, self._alone(scores=False))

    def _is_another(self, column: Column) -> bool:
        """Whether it has the truth's labels, and is no copy of it."""
        has_them = could_be_labels(column) and shares_labels(column, self.truth, self.settings)
        return has_them and not is_copy(column, self.truth)

    def _go_together(self, labels: Column, score: Column, class_part: str, rivals: list[Column]) -> bool:
        """`rivals` are the other columns that could take the place of the one that was chosen first."""
        names = model_of(labels, self.truth), model_of(score, self.truth, class_part)
        if names[0] == names[1] or label_above_cut(labels, score):
            return True
        is_claimed = any(model_of(rival, self.truth) in names for rival in rivals)
        return not (is_claimed or (all(names) and not names[0] & names[1]))

    def _with_scores(self, prediction: Column | None, by_class: Family) -> Outputs:
        rivals = [column for tier in self._predictions() for column in tier]

        def is_own(score: Column, class_part: str = "") -> bool:
            return prediction is None or self._go_together(prediction, score, class_part, rivals)

        if by_class and is_own(*next(iter(by_class.items()))):
            return Outputs(prediction, list(by_class), by_class)
        families = other_families(self.columns, self.truth, self.settings)
        own = [family for family in families if is_own(*next(iter(family.items())))]
        if len(own) == 1:
            return Outputs(prediction, list(own[0]), own[0])
        if families:
            return Outputs(prediction)
        unnamed, tiers = unnamed_family(self.columns, self.truth), self._scores(prediction)
        if unnamed and (prediction or not unnamed[0].table.has_names) and is_own(unnamed[0], unnamed[0].name):
            return Outputs(prediction, unnamed, by_position=True)
        tiers = [[column for column in tier if is_own(column) and column not in unnamed] for tier in tiers]
        if prediction:
            model = model_of(prediction, self.truth)
            namesakes = [column for column in self._like_scores() if model and model_of(column, self.truth) == model]
            tiers = [*([column for column in tier if column in namesakes] for tier in tiers), namesakes[:1], *tiers]
            tiers = [[c for c in tier if tier[1:] and label_above_cut(prediction, c)] or tier for tier in tiers]
        score = only("score", *tiers, [] if prediction else self._alone(scores=True))
        return Outputs(prediction, [score] if score else [])

    def _scores(self, prediction: Column | None) -> list[list[Column]]:
        def numeric(role: str, *, loose: bool = False) -> list[Column]:
            return [column for column in self._named_like(role, loose=loose) if column.numeric or column.nested]

        return [
            # A probability says more than the margin that it was made from.
            [column for column in numeric("score") if not layouts.MARGIN.fullmatch(column.slug)],
            numeric("score"),
            [column for column in numeric("prediction") if holds_scores(column, self.truth)],
            numeric("confidence"),
            numeric("score", loose=True),
            [column for column in numeric("prediction", loose=True) if holds_scores(column, self.truth)],
            # Its values may begin further down, or be faulty. Reading it will tell.
            [column for column in self._named_like("score") if prediction is None or column.starts_late],
        ]

    def _like_scores(self) -> list[Column]:
        named = {column for column in self.columns if layouts.OUTPUT_HINT.search(column.slug)}
        named.update(*self._scores(None), *other_families(self.columns, self.truth, self.settings))
        named.update(unnamed_family(self.columns, self.truth))
        return [column for column in self.columns if column in named and holds_scores(column, self.truth)]

    def _alone(self, *, scores: bool) -> list[Column]:
        """Beside a truth file, a file of one column can only be the model's."""
        own = [column for column in self.columns if not is_identifier(column)]
        is_alone = len(own) == 1 and own[0].table is not self.truth.table and not self.given_scores
        return own if is_alone and holds_scores(own[0], self.truth) == scores else []

    def _coded_class(self, score: Column, labels: Column | None) -> tuple[str, ...]:
        """Where classes are numbered, the labels show which of them `prob_benign` is named after."""
        if labels is None or not self.truth.numeric or model_of(score, self.truth) <= model_of(labels, self.truth):
            return ()
        owner = label_above_cut(labels, score) if score.shares else None
        return (owner,) if owner in self.truth.distinct and len(self.truth.distinct) == 2 else ()

    def _level(self) -> tuple[str, ...]:
        """SAS says in `_LEVEL_` whose probability it gives."""
        level = next((column for column in self.columns if column.name.upper() == "_LEVEL_"), None)
        if level is None:
            return ()
        if len(level.distinct) > 1:
            raise InputError("several-levels", column=Private(level.name))
        return tuple(level.distinct)


def only(role: str, *tiers: list[Column]) -> Column | None:
    """The one column of the first tier that has any. Columns of labels that say the same count as one."""
    found = next((tier for tier in tiers if tier), [])
    if role in ("truth", "prediction") and all(is_copy(column, found[0]) for column in found[1:]):
        found = found[:1]
    if len(found) > 1:
        raise questions.which_one(found, role)
    return next(iter(found), None)
