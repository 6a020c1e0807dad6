"""Which column is which: by name, checked against the values. Where two readings are possible, ask."""

import shlex
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from re import Pattern

from ..errors import InputError, listing, quote
from ..predictions import Stage
from ..settings import Settings
from . import layouts
from .cells import Request, collect
from .labels import Speller, positive_of
from .table import Column, Kind
from .text import is_number, slug


@dataclass
class Roles:
    """`class_scores` gives, for each score column that is named after a class, that part of its name."""

    truth: Column
    prediction: Column | None = None
    scores: list[Column] = field(default_factory=list)
    class_scores: dict[Column, str] = field(default_factory=dict)
    count: Column | None = None
    weight: Column | None = None
    subject: Column | None = None
    split: Column | None = None
    fold: Column | None = None
    date: Column | None = None
    by: list[Column] = field(default_factory=list)


def named(columns: list[Column], name: str, option: str) -> Column:
    """By exact name, then ignoring case and punctuation, then by position."""
    found = [column for column in columns if column.name == name.strip()]
    found = found or [column for column in columns if column.slug == slug(name) != ""]
    found = found or [column for column in columns if str(column.index + 1) == name][:1]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are named {quote(name)}. Give {option} the position of one, from 1.")
    if not found:
        raise InputError(f"there is no column {quote(name)} for {option}.\n{_describe(columns)}")
    return found[0]


class RoleFinder:
    """`truths` are the columns that may hold the truth: all of them, or those of a separate truth file."""

    def __init__(self, columns: list[Column], truths: list[Column], settings: Settings, command: str) -> None:
        self.columns, self.truths, self.settings, self.command = columns, truths, settings, command
        given = [
            ("--truth", settings.truth, truths),
            *(
                (f"--{key}", getattr(settings, key), columns)
                for key in ("count", "weight", "subject", "split", "fold", "date")
            ),
        ]
        self.given = {option: named(among, name, option) for option, name, among in given if name and name != "none"}
        self.by = list(dict.fromkeys(named(columns, name, "--by") for name in settings.by))
        self.predictions = [named(columns, name, "--prediction") for name in settings.prediction if name != "none"]
        self.scores = [named(columns, name, "--score") for name in settings.score if name != "none"]
        self.taken = {*self.given.values(), *self.predictions, *self.scores}
        if len(self.taken) < len(self.given) + len(self.predictions) + len(self.scores):
            raise InputError("one column is given two roles. Each option needs a column of its own.")

    def find(self) -> Roles:
        truth = self.given.get("--truth") or self._truth()
        self.taken.add(truth)
        if len(self.predictions) > 1:
            raise InputError("a report takes one --prediction. To set several side by side, use: reportgen compare")
        roles = Roles(truth, by=self.by, weight=self.given.get("--weight"), date=self.given.get("--date"))
        refuse_if_continuous(truth)
        roles.class_scores = self._class_scores(truth)
        self.taken |= roles.class_scores.keys()
        roles.prediction = next(iter(self.predictions), None) or self._prediction(truth)
        self.taken |= {roles.prediction} if roles.prediction else set()
        roles.scores = self.scores or list(roles.class_scores) or self._score(truth)
        if roles.prediction is None and not roles.scores:
            raise self._unclear("no column is named like a prediction or a score", truth)
        if roles.prediction is None and len(roles.scores) == 1:
            refuse_if_continuous(truth, lenient=False)
        roles.count = self._optional("count", layouts.COUNT, self._may_count)
        roles.subject = self._optional("subject", layouts.SUBJECT, is_subject)
        roles.split = self._optional(
            "split", layouts.SPLIT, lambda column: any(Stage.named(cell) is not None for cell in set(column.sample))
        )
        roles.fold = self._optional("fold", layouts.FOLD, lambda column: not column.fractions)
        return roles

    def _free(self, among: list[Column] | None = None) -> list[Column]:
        return [column for column in among or self.columns if column not in self.taken and column.slug]

    def _only(self, tiers: list[list[Column]], option: str) -> Column | None:
        found = next((tier for tier in tiers if tier), [])
        if len(found) > 1:
            names = [column.name for column in found]
            choice = str(found[0].index + 1) if names[0] in names[1:] else names[0]
            rivals = (
                ""
                if option == "--truth"
                else f"\nTo set them side by side, use reportgen compare with one {option} for each."
            )
            raise InputError(
                f"several columns could be the {option[2:]}: {listing(names)}.\n{_describe(found)}\n"
                f"Choose one, as in: {self.command} {option} {shlex.quote(choice)}{rivals}"
            )
        return next(iter(found), None)

    def _truth(self) -> Column:
        free = self._free(self.truths)
        referred_to = {name for column in self.columns for name in layouts.truths_named_by(column.slug)}
        tiers = [
            [column for column in free if layouts.matches("truth", column.slug)],
            [column for column in free if column.slug in referred_to and not column.fractions],
            [column for column in free if layouts.matches("truth", column.slug, loose=True)],
        ]
        # Beside `score` and no other prediction, `label` may be Hugging Face's output, if a second candidate is the truth.
        if len(tiers[2]) > 1 and any(column.slug == "score" for column in self.columns):
            tiers[2] = [column for column in tiers[2] if column.slug != "label"]
        if self.truths is not self.columns and len(free) == 1:
            tiers.append(free)
        truth = self._only(tiers, "--truth")
        if truth is None:
            raise self._unclear("no column is named like the truth", None)
        if truth.slug == "label" and not self.settings.score:
            self._refuse_hugging_face(truth)
        return truth

    def _refuse_hugging_face(self, label: Column) -> None:
        """`label` and `score` are as often a pipeline's own answer and its confidence as the truth and a score."""
        score = next((column for column in self.columns if column.slug == "score" and column.fractions), None)
        if score is None or any(layouts.matches("prediction", column.slug) for column in self.columns):
            return
        if len(score.sample) >= 10 and all(0.5 <= value <= 1 for value in _plain_numbers(score)):
            raise self._unclear("'label' seems to be the prediction, since every 'score' is 0.5 or more", None, label)

    def _holds_scores(self, column: Column, truth: Column) -> bool:
        if column.nested:
            return True
        return (
            column.numeric
            and bool(column.fractions)
            and len(column.fractions & truth.fractions) * 2 < len(column.fractions)
        )

    def _prediction(self, truth: Column) -> Column | None:
        if self.settings.prediction:
            return None
        labels = {slug(cell) for cell in set(truth.sample)}
        tiers = []
        for loose in (False, True):
            found = [
                c
                for c in self._free()
                if layouts.matches("prediction", c.slug, truth.slug, loose=loose) and not self._holds_scores(c, truth)
            ]
            # A loose name, such as pred_id, must also hold labels.
            tiers.append([c for c in found if not loose or self._resembles(c, truth, labels)])
        tiers.append(
            [c for c in self._free() if c.slug == "decision" and not c.fractions and self._resembles(c, truth, labels)]
        )
        return self._only(tiers, "--prediction")

    @staticmethod
    def _resembles(column: Column, truth: Column, labels: set[str]) -> bool:
        values = {slug(cell) for cell in set(column.sample)}
        few = len(values) <= 2 * len(labels) + 2 and column.slug.rpartition("_")[2] not in ("id", "date", "time")
        return few and bool(values & labels or positive_of(set(column.sample)))

    def _score(self, truth: Column) -> list[Column]:
        if self.settings.score:
            return []

        def tier(loose: bool, *roles: str) -> list[Column]:
            found = (
                c for c in self._free() if any(layouts.matches(role, c.slug, truth.slug, loose=loose) for role in roles)
            )
            return [
                c
                for c in found
                if (self._holds_scores(c, truth) if roles == ("prediction",) else c.numeric or c.nested)
            ]

        firm = tier(False, "score")
        # A probability says more than the margin that it was made from.
        tiers = [
            [c for c in firm if not layouts.MARGIN.fullmatch(c.slug)],
            firm,
            tier(False, "prediction"),
            tier(False, "confidence"),
        ]
        score = self._only([*tiers, tier(True, "score"), tier(True, "prediction")], "--score")
        return [score] if score else []

    def _class_scores(self, truth: Column) -> dict[Column, str]:
        """The largest family of columns that follow one pattern and name the classes."""
        if self.settings.score and not self.scores:
            return {}
        families: dict[int, dict[Column, str]] = defaultdict(dict)
        for column in self.scores or self._free():
            for pattern, part in layouts.classes_named_by(column.slug, truth.slug).items():
                families[pattern][column] = part
        best = self._best_family(families, truth, set(truth.sample))
        others = (
            column
            for family in families.values()
            for column, part in family.items()
            if column not in best and (best or part != column.slug)
        )
        if len(truth.sample) >= 50 and any(
            _are_shares(column) and not layouts.is_role(column.slug) for column in others
        ):
            # A file sorted by class shows few of them in its first rows.
            labels = collect(truth.table, Request({truth: Kind.LABEL})).spellings[truth]
            best = self._best_family(families, truth, set(labels))
        return best

    def _best_family(
        self, families: dict[int, dict[Column, str]], truth: Column, labels: set[str]
    ) -> dict[Column, str]:
        known = class_slugs(Speller(labels, self.settings, truth.table.value_labels.get(truth.name)), labels)
        ranked = []
        for family in families.values():
            naming = {column: part for column, part in family.items() if part in known and column.numeric}
            bare = any(column.slug in (part, f"x{part}") for column, part in naming.items())
            if not naming or (
                bare and not self.scores and not all(_are_shares(column) and column.fractions for column in naming)
            ):
                continue
            whole = {
                column: part for column, part in family.items() if not bare and _are_shares(column) and column.fractions
            } | naming
            # A class that never occurs still has its column, which is known by the probabilities adding up to one.
            chosen = (
                whole if len(whole) > len(naming) and _add_up(list(whole)) and not _add_up(list(naming)) else naming
            )
            if not bare or self.scores or len(chosen) == 1 or _add_up(list(chosen)):
                ranked.append((len(naming), all(map(_are_shares, chosen)), not bare, chosen))
        return max(ranked, key=lambda entry: entry[:3])[3] if ranked else {}

    def _optional(self, key: str, names: Pattern[str], fits: Callable[[Column], bool]) -> Column | None:
        if getattr(self.settings, key):
            return self.given.get(f"--{key}")
        found = [column for column in self._free() if names.fullmatch(column.slug) and fits(column)]
        if len(found) > 1:
            raise InputError(
                f"several columns could be the {key}: {listing(c.name for c in found)}. Pass --{key} with one, or none."
            )
        return next(iter(found), None)

    @staticmethod
    def _may_count(column: Column) -> bool:
        if not column.numeric:
            return False
        if is_row_number(column):
            return False
        values = _plain_numbers(column)
        if any(value < 0 or not value.is_integer() for value in values) and not all(
            len(cell.partition(".")[2]) == 3 for cell in column.fractions
        ):
            raise InputError(
                f"column {quote(column.name)} is named like a count but is not whole. Pass --count none, or --weight."
            )
        return True

    def _unclear(self, problem: str, truth: Column | None, prediction: Column | None = None) -> InputError:
        free = [
            column for column in self.columns if column not in self.taken and column is not prediction and column.name
        ]
        free.sort(key=lambda column: (len(set(column.sample)) < 2, len(set(column.sample))))
        labels = [column for column in free if not column.fractions and not column.nested]
        outputs = [
            column
            for column in free
            if layouts.is_role(column.slug) or layouts.matches("prediction", column.slug, loose=True)
        ]
        if output := prediction or next((column for column in labels if column in outputs), None):
            labels.sort(key=lambda column: set(column.sample) != set(output.sample))
        guess = truth or next((column for column in labels if column not in outputs), None)
        options = ["--truth", guess.name if guess else "COLUMN"]
        if not (outputs and truth is None) and not self.predictions and not self.scores:
            second = next(
                (c for c in labels if c is not guess and guess and set(c.sample) <= set(guess.sample) | {"0", "1"}),
                None,
            )
            score = next((column for column in free if column.fractions), None)
            options += (
                ["--score", score.name]
                if score and not second
                else ["--prediction", second.name if second else "COLUMN"]
            )
        return InputError(
            f"{problem}.\n{_describe(self.columns)}\nIf this guess is right, run: {self.command} {shlex.join(options)}"
        )


def is_row_number(column: Column) -> bool:
    values = _plain_numbers(column) if column.numeric and not column.fractions else []
    return len(values) > 1 and values == [values[0] + step for step in range(len(values))]


def is_subject(column: Column) -> bool:
    """`subject` alone may be a topic and `patient` a yes or no, so without `id` the values must be many."""
    many = len(set(column.sample)) >= min(10, len(column.sample) / 3 + 2)
    return bool(layouts.SUBJECT.fullmatch(column.slug)) and ("id" in column.slug or many)


def refuse_if_continuous(truth: Column, *, lenient: bool = True) -> None:
    """Diagnosis codes such as 250.1 are fractions too, but they repeat."""
    if len(truth.fractions) > (max(20, len(truth.sample) / 2) if lenient else 2):
        raise InputError(
            f"column {quote(truth.name)} holds continuous values such as {listing(truth.sample[:3])}, as in "
            "regression. A report needs classes: cut the values into classes first, or name another column."
        )


def class_slugs(speller: Speller, labels: set[str]) -> dict[str, set[str]]:
    """Each way that a column's name could spell a class, with the keys of the classes it could mean."""
    slugs = defaultdict(set)
    for label in labels:
        key = speller.key(label)
        for form in (label, speller.unrenamed(label), speller.display(label), key, f"{key}.0"):
            slugs[slug(form)].add(key)
    if pair := positive_of({speller.key(label) for label in labels if label.strip()}):
        for key, words in zip(pair, ("1 pos positive positivo yes si true", "0 neg negative negativo no false")):
            slugs.update({word: {key} for word in (*words.split(), slug(key)) if word not in slugs})
    slugs.pop("", None)
    return dict(slugs)


def _plain_numbers(column: Column) -> list[float]:
    cells = (cell.replace(",", ".").replace("%", "e-2").replace(" ", "") for cell in column.sample if is_number(cell))
    return [
        float(cell)
        for cell in cells
        if cell.count(".") < 2 and cell.isascii() and "'" not in cell and cell.count("e") < 2
    ]


def _are_shares(column: Column) -> bool:
    return column.numeric and all(0 <= value <= 1 for value in _plain_numbers(column))


def _add_up(columns: list[Column]) -> bool:
    means = [sum(values) / len(values) for column in columns if (values := _plain_numbers(column))]
    return abs(sum(means) - 1) < 0.02


def _describe(columns: list[Column], most: int = 30) -> str:
    lines = [
        f"  {column.index + 1:>3}  {quote(column.name)}: {listing(list(dict.fromkeys(column.sample))[:3])}"
        for column in columns[:most]
    ]
    return "\n".join(["The columns are:", *lines, *([f"  and {len(columns) - most:,} more"] if columns[most:] else [])])
