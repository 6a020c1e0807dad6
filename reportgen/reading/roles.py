"""Which column is which: by name, checked against the values. Where two readings are possible, ask."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..config.choices import OFF
from ..config.numerals import parse_count, parse_number
from ..config.options import typed_name
from ..config.settings import ReadSettings
from ..errors import InputError
from ..notes import Note, Private
from ..predictions import Stage
from . import guesses, layouts, questions
from .groupers import Factor, factors_of
from .likeness import ENOUGH_TO_TELL, has_many_values, is_copy, is_identifier, is_row_number, names_cases, shares_labels
from .naming import named
from .outputs import OutputFinder, Outputs, only
from .table import Column
from .text import slug

# Up to this many fractions in a truth column may be codes.
FEW_CODES = 20
# What may join several labels in one cell.
SEPARATORS = "|;,+/"
# Short texts name the cases if this share of them differ, which allows for ten models stacked.
VARIED, LONGEST_NAME = 0.09, 100
_NEED_THE_COLUMNS = ("no-truth-column", "only-predictions", "label-is-the-prediction", "no-output-column")


@dataclass(kw_only=True)
class Roles(Outputs):
    """`case` is the column that tells the cases apart, if it has no other role."""

    truth: Column
    case: Column | None = None
    count: Column | None = None
    weight: Column | None = None
    subject: Column | None = None
    split: Column | None = None
    fold: Column | None = None
    date: Column | None = None
    by: dict[str, list[Factor]] = field(default_factory=dict)
    centre: str | None = None
    described: list[Column] = field(default_factory=list)
    explored: list[Column] = field(default_factory=list)
    costs: list[Column | float] = field(default_factory=list)
    reader: Column | None = None

    @property
    def searchable(self) -> list[Column]:
        """Never an identifier or free text, whose values would name a case."""
        own = (self.truth, self.prediction, self.subject, self.case, *self.scores)
        return [column for column in dict.fromkeys(self.explored) if column not in own and not names_cases(column)]

    @property
    def features(self) -> list[Column]:
        priced = (cost for cost in self.costs if isinstance(cost, Column))
        return list(dict.fromkeys([*self.described, *self.searchable, *priced]))

    @property
    def grouped_by(self) -> list[Column]:
        return [factor.column for factors in self.by.values() for factor in factors]


class RoleFinder:
    """`truths` are the columns that may hold the truth: all of them, or those of a separate truth file."""

    def __init__(self, columns: list[Column], truths: list[Column], settings: ReadSettings) -> None:
        self.columns, self.truths, self.settings = columns, truths, settings
        self.given = {
            role: named(truths if role == "truth" else columns, name, f"--{role}")
            for role in ("truth", "count", "weight", "subject", "split", "fold", "date")
            if (name := getattr(settings, role)) and name is not OFF
        }
        self.predictions = [named(columns, name, "--prediction") for name in settings.prediction if name is not OFF]
        self.scores = [named(columns, name, "--score") for name in settings.score if name is not OFF]
        self.taken = {*self.given.values(), *self.predictions, *self.scores}
        if len(self.taken) < len(self.given) + len(self.predictions) + len(self.scores):
            raise InputError("two-roles")
        if len(self.predictions) > 1:
            raise InputError("one-prediction")

    def find(self) -> Roles:
        try:
            return self._found()
        except InputError as error:
            shows_columns = error.note.key in _NEED_THE_COLUMNS
            error.advice = (*(questions.describe(self.columns) if shows_columns else ()), *error.advice)
            raise

    def _found(self) -> Roles:
        truth = self.given.get("truth") or self.truth_column()
        refuse_if_continuous(truth)
        self.taken.add(truth)
        prediction = next(iter(self.predictions), None)
        outputs = OutputFinder(self._own(), truth, prediction, self.scores, self.settings).find()
        if not self.settings.multilabel:
            refuse_if_joined(truth, outputs.prediction)
        self.taken.update(filter(None, (outputs.prediction, *outputs.scores)))
        if outputs.prediction is None and len(outputs.scores) == 1:
            refuse_if_continuous(truth, lenient=False)
        centre = [factors_of(self.columns, self.settings.centre, "--centre")] if self.settings.centre else []
        return Roles(
            **vars(outputs),
            truth=self._in_codes_of(outputs.prediction, truth),
            case=case_column(self._own(unnamed=True)),
            count=self._optional("count", _is_count),
            weight=self.given.get("weight"),
            subject=self._optional("subject", is_subject),
            split=self._optional("split", _is_split),
            fold=self._optional("fold", lambda c: bool(layouts.FOLD.fullmatch(c.slug)) and not c.has_fractions),
            date=self.given.get("date"),
            by=dict(factors_of(self.columns, text, "--by") for text in self.settings.by) | dict(centre),
            centre=next((name for name, _ in centre), None),
            described=[named(self.columns, name, "--describe") for name in self.settings.describe],
            explored=[named(self.columns, name, "--explore") for name in self.settings.explore],
            costs=[self._cost(option) for option in ("miss_cost", "alarm_cost") if self.settings.miss_cost],
            reader=self._reader(),
        )

    def _cost(self, option: str) -> Column | float:
        text = getattr(self.settings, option)
        amount = None if any(column.name == text for column in self.columns) else parse_number(text)
        return named(self.columns, text, typed_name(option)) if amount is None else amount

    def _reader(self) -> Column | None:
        if self.settings.reader:
            return None if self.settings.reader[0] is OFF else named(self.columns, self.settings.reader[0], "--reader")
        by = {slug(name) for name in self.settings.by}
        found = [column for column in self._own() if layouts.READER.fullmatch(column.slug) and column.slug not in by]
        return found[0] if len(found) == 1 and not (self.settings.weight or self.settings.count) else None

    def _free(self) -> list[Column]:
        return [column for column in self.columns if column not in self.taken and column.slug]

    def _own(self, *, unnamed: bool = False) -> list[Column]:
        """The free columns that are not a truth file's."""
        own = (column for column in self.columns if column.table is self.columns[0].table)
        return [column for column in own if column not in self.taken and (column.slug or unnamed)]

    def _in_codes_of(self, prediction: Column | None, truth: Column) -> Column:
        """Where the truth is there twice, in words and in codes, the one that the prediction uses."""
        if "truth" in self.given or not prediction or shares_labels(prediction, truth, self.settings):
            return truth
        twins = (column for column in self.truths if column not in self.taken and is_copy(column, truth))
        return next((twin for twin in twins if shares_labels(prediction, twin, self.settings)), truth)

    def _no_truth(self, key: str) -> InputError:
        truths = [column for column in self.truths if column not in self.taken and column.slug]
        outputs = [*self.predictions, *self.scores]
        if key == "label-is-the-prediction":
            outputs = [column for column in truths if column.slug in ("label", "score")]
        return guesses.no_truth(key, self._own(), truths, outputs, self.settings)

    def truth_column(self) -> Column:
        free = [column for column in self.truths if column not in self.taken and column.slug]
        referred_to = {name for column in self.columns for name in layouts.truths_named_by(column.slug)}
        loose = [column for column in free if layouts.matches("truth", column.slug, loose=True) and not column.nested]
        alone = [column for column in free if not is_identifier(column)] or free
        # Hugging Face calls its answer `label` and its confidence `score`; others mean the truth and a score.
        score = next((column for column in self.columns if column.slug == "score"), None)
        truth = only(
            "truth",
            [column for column in free if layouts.matches("truth", column.slug)],
            [column for column in free if column.slug in referred_to and not column.has_fractions],
            [column for column in loose if not (score and column.slug == "label")],
            loose,
            alone if self.truths is not self.columns and len(alone) == 1 else [],
        )
        if truth is None:
            raise self._no_truth("no-truth-column")
        is_predicted = any(layouts.matches("prediction", column.slug, truth.slug) for column in self.columns)
        guessed = truth.slug == "label" and not (self.settings.score or is_predicted) and self.truths is self.columns
        if guessed and score and len(score.numbers) >= ENOUGH_TO_TELL and score.shares and min(score.numbers) >= 0.5:
            raise self._no_truth("label-is-the-prediction")
        return truth

    def _optional(self, role: str, fits: Callable[[Column], bool]) -> Column | None:
        if getattr(self.settings, role):
            return self.given.get(role)
        return only(role, list(filter(fits, self._free())))


def lacks_truth(columns: list[Column], settings: ReadSettings) -> bool:
    """Whether no column is the truth, nor likely to be."""
    if settings.truth:
        return not settings.truth.isdigit() and all(column.slug != slug(settings.truth) for column in columns)
    try:
        RoleFinder(columns, columns, settings).truth_column()
    except InputError as error:
        return not error.offers
    return False


def case_column(columns: list[Column]) -> Column | None:
    """The finest id: of the case, else of its subject, else whatever numbers or names the rows."""
    for pattern in (layouts.CASE, layouts.SUBJECT, layouts.ROW_NAME):
        for column in columns:
            if (
                pattern.fullmatch(column.slug)
                and has_many_values(column)
                and not (column.has_fractions or column.nested)
            ):
                return column
    return next(filter(_is_a_name, columns), None)


def _is_a_name(column: Column) -> bool:
    is_varied = has_many_values(column) and len(column.distinct) > VARIED * len(column.sample)
    if not is_varied or column.numeric or column.nested or layouts.REPEATED_MEASURE.fullmatch(column.slug):
        return False
    return max(map(len, column.distinct)) <= LONGEST_NAME


def is_subject(column: Column) -> bool:
    """`subject` alone may be a topic and `patient` a yes or no, so without `id` the values must be many."""
    if not layouts.SUBJECT.fullmatch(column.slug):
        return False
    return "id" in column.slug or has_many_values(column)


def refuse_if_continuous(truth: Column, *, lenient: bool = True) -> None:
    """Diagnosis codes such as 250.1 are fractions too, but they repeat."""
    if len(truth.fractions) > (max(FEW_CODES, len(truth.sample) / 2) if lenient else 2):
        raise InputError("continuous-truth", column=Private(truth.name), values=Private(truth.sample[:3]))


def _is_split(column: Column) -> bool:
    return bool(layouts.SPLIT.fullmatch(column.slug)) and any(Stage.named(cell) is not None for cell in column.distinct)


def _is_count(column: Column) -> bool:
    if not layouts.COUNT.fullmatch(column.slug) or not column.numeric or is_row_number(column):
        return False
    if any(parse_count(cell) is None for cell in column.fractions) or min(column.numbers, default=0) < 0:
        raise InputError("count-not-whole", column=Private(column.name))
    return True


def refuse_if_joined(truth: Column, prediction: Column | None) -> None:
    """A class may have a comma in its name, but its parts are then no classes themselves."""
    texts = truth.distinct | (prediction.distinct if prediction else set())
    for separator in SEPARATORS:
        joined = [parts for text in texts if len(parts := [part.strip() for part in text.split(separator)]) > 1]
        alone = {text for text in texts if separator not in text}
        known = [parts for parts in joined if alone.issuperset(parts)]
        if known and 2 * len(known) >= len(joined) and not truth.numeric:
            error = InputError("labels-are-joined", text=Private(separator.join(known[0])))
            error.offer(Note("if-several-labels"), multilabel=separator)
            raise error.offer(Note("if-one-class-each"), multilabel=OFF)
