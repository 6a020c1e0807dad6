"""The options of a report. Users see one flat list, `Settings`; each stage takes only the class that holds its own."""

import datetime
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from ..errors import InputError
from .choices import Audience, DateOrder, DecimalMark, Direction, Format, Goal, MatrixLayout, Scale, Severity, Step
from .days import Span, parse_as_of, parse_day, today
from .numerals import rising_numbers
from .options import Options, column, flag, option
from .threshold_rule import ThresholdRule

STANDARD_CONFIDENCE = 0.95


@dataclass(frozen=True)
class SharedSettings(Options):
    """What both reading and analysis need."""

    threshold: str | tuple[str, ...] | None = option(
        "Score ≥ T is positive, or give '<=T'. Or youden, f1, mcc, 'sensitivity>=0.95', 'ppv>=0.2', top=200, cost=5.",
        metavar="T",
        per_model=True,
    )
    min_group: int = option("Pool groups with fewer subjects, unnamed.", 10, kind=int, metavar="N")

    @cached_property
    def rules(self) -> list[ThresholdRule]:
        given = (self.threshold,) if isinstance(self.threshold, str) else self.threshold
        return [ThresholdRule.parse(text) for text in given or ()]

    @property
    def rule(self) -> ThresholdRule | None:
        return next(iter(self.rules), None)


@dataclass(frozen=True)
class ModelSettings(SharedSettings):
    """Which columns hold a model's answers and the truth, and what they mean."""

    truth: str | None = column("The reference result: a name, or a position from 1.")
    prediction: tuple[str, ...] = column("The predicted label.", many=True)
    score: tuple[str, ...] = column("The score. Repeat for one column per class; 'none' ignores scores.", many=True)
    count: str | None = column("How many cases each row stands for, or 'none'.")
    positive: str | None = option("The class to be detected.", metavar="LABEL")
    score_of: tuple[str, ...] = option("The class that a score belongs to; one per score.", many=True, metavar="LABEL")
    scale: Scale | None = option("What the score is. A marker keeps its own units.", choices=Scale, per_model=True)
    unit: str | None = option("The marker's unit, such as ng/mL.", per_model=True)

    @property
    def side(self) -> Direction | None:
        return self.rule.side if self.rule else None


@dataclass(frozen=True)
class ReadSettings(ModelSettings):
    query: str | None = option("INPUT is a SQLite file or a database URL; read this query's rows.", metavar="SQL")
    sheet: str | None = option("Sheet of a workbook: a name, or a position from 1.")
    encoding: str | None = option("Text encoding, if not UTF-8, UTF-16 or Windows-1252.")
    decimal: DecimalMark | None = option("Decimal mark, where 1,234 could be read two ways.", choices=DecimalMark)
    missing: tuple[str, ...] = option("Marks a missing value; replaces the default markers.", many=True)
    rename: tuple[str, ...] = option("Read one label as another.", many=True, metavar="OLD=NEW")
    rename_predicted: tuple[str, ...] = option("The same, in the predictions alone.", many=True, metavar="OLD=NEW")
    case_sensitive: bool = flag("Keep labels apart that differ only in letter case.")
    truth_file: Path | None = option(
        "Take the truth from this file, by --id or by row.", kind=Path, metavar="FILE", can_be_url=True
    )
    id: str | None = column("Identifies a case across files.")
    matrix: MatrixLayout | None = option("The input is a confusion matrix.", choices=MatrixLayout)
    multilabel: str | None = option(
        "A cell holds several labels, parted by this; or 'none'.", metavar="SEPARATOR", can_be_off=True
    )
    where: tuple[str, ...] = option("Use only the rows with this value.", many=True, metavar="COL=VALUE")
    each: tuple[str, ...] = column("Write one report for each value of this column.", many=True)
    models: tuple[str, ...] = column("In compare: one model for each value of this column.", many=True)

    by: tuple[str, ...] = column("Report each subgroup: COL, bands as in age:40,65, or crossed as in 'a*b'.", many=True)
    centre: str | None = column("Report each centre, and pool them with random effects.")
    explore: tuple[str, ...] = option("Search these columns for weak segments.", commas=True, metavar="A,B,C")
    miss_cost: str | None = option("What a miss costs: a number, or a column.", metavar="COST")
    alarm_cost: str | None = option("What a false alarm costs: a number, or a column.", metavar="COST")
    describe: tuple[str, ...] = column("Describe the participants by this column.", many=True)
    reader: tuple[str, ...] = column("Names the reader. Repeat it for one column per reader; or 'none'.", many=True)
    subject: str | None = column("Identifies a subject with several rows, or 'none'.")
    weight: str | None = column("Sampling weight.")
    split: str | None = column("Marks training, validation and test rows, or 'none'.")
    fold: str | None = column("Cross-validation fold, or 'none'.")
    indeterminate: tuple[str, ...] = option(
        "A result that is neither class, or 'none'.", many=True, metavar="LABEL", can_be_off=True
    )
    ordinal: tuple[str, ...] = option("The classes, from lowest to highest.", commas=True, metavar="A,B,C")

    date: str | None = column("Show the trend over this date column.")
    period: Step | None = option(
        "Step of the trend; by default it suits the span.", choices=(Step.DAY, Step.WEEK, Step.MONTH)
    )
    date_order: DateOrder | None = option("How to read 01/02/2026.", choices=DateOrder)
    since: str | None = option("With --date, the first day used: a date, or an offset such as -30d.", metavar="DAY")
    until: str | None = option("With --date, the last day used.", metavar="DAY")
    as_of: str | None = option("Count days from this one, not from today. An audit then sends no mail.", metavar="DAY")

    def __post_init__(self) -> None:
        super().__post_init__()
        for pair in (*self.rename, *self.rename_predicted):
            if "=" not in pair:
                raise InputError("rename-syntax", text=pair)
        if bool(self.miss_cost) != bool(self.alarm_cost):
            raise InputError("needs-both-costs")
        for pair in self.where:
            if "=" not in pair:
                raise InputError("where-syntax", text=pair)
        if (self.period or self.date_order) and not self.date:
            raise InputError("period-needs-date")
        if (self.since or self.until) and not (self.date or self.query):
            raise InputError("window-needs-date")
        if self.window and self.window.first > self.window.last:
            raise InputError("window-is-empty", since=str(self.window.first), until=str(self.window.last))

    @property
    def today(self) -> datetime.date:
        return parse_as_of(self.as_of) if self.as_of else today()

    @property
    def window(self) -> Span | None:
        """A run for an earlier day sees nothing after it."""
        if not (self.since or self.until or self.as_of):
            return None
        first = parse_day(self.since, "--since", self.today) if self.since else datetime.date.min
        if self.until:
            return Span(first, parse_day(self.until, "--until", self.today))
        return Span(first, self.today if self.as_of else datetime.date.max)

    @property
    def group_columns(self) -> tuple[str, ...]:
        return (*self.by, self.centre) if self.centre else self.by

    def pinned(self) -> Self:
        """With today's date written in, so that the same rows can be chosen again later."""
        counts_days = self.since or self.until or self.as_of or (self.query and ":" in self.query)
        return replace(self, as_of=str(self.today)) if counts_days else self


@dataclass(frozen=True)
class VoiceSettings(Options):
    """Whom the report is for, which decides both its words and its leading metrics."""

    study: Path | None = option("Write a dossier. Any option may be a key in this file.", kind=Path, metavar="FILE")
    agreement: bool = flag("The truth column is only a comparator: report percent agreement.")
    audience: Audience | None = option("Clinical by default with --study or --agreement.", choices=Audience)

    @property
    def is_clinical(self) -> bool:
        return self.audience is Audience.CLINICAL if self.audience else bool(self.study or self.agreement)


@dataclass(frozen=True)
class AnalysisSettings(VoiceSettings, SharedSettings):
    confidence: float = option("Level of every interval.", STANDARD_CONFIDENCE, kind=float, share=(0.5, 0.9999))
    proportion_interval: str = option("Method for proportions.", "wilson", choices=("wilson", "exact"))
    auc_interval: str = option("Method for the AUC.", "score", choices=("score", "delong"))
    goal: Goal = option("Lead with sensitivity, PPV or F1.", Goal.BALANCE, choices=Goal)
    prevalence: float | None = option(
        "Prevalence where the test will be used.", kind=float, metavar="P", share=(1e-9, 1 - 1e-9)
    )
    outcome_threshold: tuple[str, ...] = option("One outcome's own threshold.", many=True, metavar="OUTCOME=T")
    zones: tuple[str, ...] = option("Cut-offs between result bands.", commas=True, metavar="A,B")
    interval_width: float | None = option(
        "Give the cases needed for intervals this wide.", kind=float, metavar="W", share=(1e-4, 0.9)
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        tuned = any(rule.is_tuned for rule in self.rules)
        if self.agreement and (self.prevalence or self.zones or tuned):
            raise InputError("agreement-has-no-reference")
        if self.zones and not self.zone_edges:
            raise InputError("zones-syntax", values=list(self.zones))

    @property
    def zone_edges(self) -> list[float]:
        return rising_numbers(self.zones)

    def at_standard_level(self) -> Self:
        """For tests and alarms, which `confidence` must not move."""
        return self if self.confidence == STANDARD_CONFIDENCE else replace(self, confidence=STANDARD_CONFIDENCE)


@dataclass(frozen=True)
class CheckSettings(Options):
    baseline: Path | None = option(
        "Judge change against this stored report.", kind=Path, metavar="REPORT", can_be_url=True
    )
    ignore: tuple[str, ...] = option("Leave out this finding.", commas=True, metavar="FINDING")
    gate: tuple[str, ...] = option("Exit 3 unless it holds: 'sensitivity.low >= 0.8'.", many=True, alias="gates")
    fail_on: Severity | None = option("Exit 3 on a finding this severe.", choices=(Severity.WARNING, Severity.CRITICAL))


@dataclass(frozen=True)
class PageSettings(VoiceSettings):
    lang: str = option("Language of the report: en or es.", "en", metavar="CODE")
    title: str | None = option("Title of the report.")
    paper: str = option("Size of the PDF's pages.", "a4", choices=("a4", "letter"))
    templates: Path | None = option("Folder whose files replace the built-in templates.", kind=Path, metavar="DIR")


# Options are listed from the last of these classes to the first.
@dataclass(frozen=True)
class Settings(CheckSettings, ReadSettings, PageSettings, AnalysisSettings, ModelSettings):
    """Everything that shapes a report. Each field is a command-line option, an audit key and a Python keyword."""


@dataclass(frozen=True)
class Destination(Options):
    """Where the outputs go. Kept apart from `Settings` because it changes nothing in them."""

    output: Path = option("Folder for the outputs.", Path("reports"), kind=Path, metavar="DIR")
    format: tuple[Format, ...] = option(
        "Outputs to write, as a comma list.", (Format.HTML, Format.PDF, Format.JSON), choices=Format, commas=True
    )
