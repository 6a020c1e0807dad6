"""What the user asked for. Nothing heavy is imported here, so that `--help` answers at once."""

import math
import re
import shlex
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from .errors import InputError, quote
from .options import column, flag, option

FORMATS = ("html", "pdf", "json", "md", "csv", "junit")
SEVERITIES = ("note", "warning", "critical")


@dataclass(frozen=True)
class ThresholdRule:
    """`fixed` at a value, the best `youden`, `f1`, `mcc` or `cost`, or a required `sensitivity` or `specificity`."""

    name: str
    value: float = 0.0

    @classmethod
    def parse(cls, text: str) -> "ThresholdRule":
        compact = "".join(text.lower().split()).replace("≥", ">=")
        if compact in ("youden", "f1", "mcc"):
            return cls(compact)
        parts = re.fullmatch(r"(?:(sensitivity|specificity)>=|(cost)=)?(.*)", compact)
        assert parts
        name, value = parts[1] or parts[2] or "fixed", parse_number(parts[3])
        if value is None or not (name == "fixed" or 0 < value <= (1e9 if name == "cost" else 1)):
            raise InputError(
                f"--threshold {quote(text)} is not understood. Give a number, youden, f1, mcc, "
                "'sensitivity>=0.95', 'specificity>=0.9', or cost=5 when a miss costs five false alarms."
            )
        return cls(name, value)


def parse_number(text: str) -> float | None:
    """A finite number as typed in an option: 0.8, 0,8 or 80%."""
    digits = text.strip().replace(",", ".")
    try:
        number = float(digits[:-1].strip() + "e-2" if digits.endswith("%") else digits)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


@dataclass(frozen=True)
class Settings:
    """Everything that shapes a report. Each field is a command-line option and an audit key."""

    truth: str | None = column("The reference result: a name, or a position from 1.")
    prediction: tuple[str, ...] = column("The predicted label.", many=True)
    score: tuple[str, ...] = column("The score. Repeat for one column per class; 'none' ignores scores.", many=True)
    count: str | None = column("How many cases each row stands for, or 'none'.")

    positive: str | None = option("The class to be detected.", metavar="LABEL")
    score_of: tuple[str, ...] = option("The class that a score belongs to; one per score.", many=True, metavar="LABEL")
    threshold: str | None = option(
        "Score ≥ T is positive. Or youden, f1, mcc, 'sensitivity>=0.95', 'specificity>=0.9', cost=5.", metavar="T"
    )

    confidence: float = option("Level of every interval.", 0.95, kind=float)
    proportion_interval: str = option("Method for proportions.", "wilson", choices=("wilson", "exact"))
    auc_interval: str = option("Method for the AUC.", "score", choices=("score", "delong"))

    lang: str = option("Language of the report: en or es.", "en", metavar="CODE")
    goal: str = option("Lead with sensitivity, PPV or F1.", "balance", choices=("detect", "confirm", "balance"))
    title: str | None = option("Title of the report.")
    paper: str = option("Size of the PDF's pages.", "a4", choices=("a4", "letter"))
    templates: Path | None = option("Folder whose files replace the built-in templates.", kind=Path, metavar="DIR")
    ignore: tuple[str, ...] = option("Leave out this finding.", commas=True, metavar="FINDING")

    sheet: str | None = option("Sheet of a workbook: a name, or a position from 1.")
    encoding: str | None = option("Text encoding, if not UTF-8, UTF-16 or Windows-1252.")
    decimal: str | None = option("Decimal mark, where 1,234 could be read two ways.", choices=("point", "comma"))
    missing: tuple[str, ...] = option("Marks a missing value; replaces the default markers.", many=True)
    rename: tuple[str, ...] = option("Read one label as another.", many=True, metavar="OLD=NEW")
    case_sensitive: bool = flag("Keep labels apart that differ only in letter case.")
    truth_file: Path | None = option("Take the truth from this file, joined by --id.", kind=Path, metavar="FILE")
    id: str | None = column("Identifies a case across files.")
    matrix: str | None = option("The input is a confusion matrix.", choices=("truth-rows", "predicted-rows"))

    prevalence: float | None = option("Prevalence where the test will be used.", kind=float, metavar="P")
    by: tuple[str, ...] = column("Report each subgroup of this column.", many=True)
    min_group: int = option("Mask groups with fewer cases.", 10, kind=int, metavar="N")
    subject: str | None = column("Identifies a subject with several rows, or 'none'.")
    weight: str | None = column("Sampling weight.")
    split: str | None = column("Marks training, validation and test rows, or 'none'.")
    fold: str | None = column("Cross-validation fold, or 'none'.")
    indeterminate: tuple[str, ...] = option("A result that is neither class, or 'none'.", many=True, metavar="LABEL")
    ordinal: tuple[str, ...] = option("The classes, from lowest to highest.", commas=True, metavar="A,B,C")
    agreement: bool = flag("The truth column is only a comparator: report percent agreement.")
    interval_width: float | None = option("Give the cases needed for intervals this wide.", kind=float, metavar="W")
    study: Path | None = option("Write a validation dossier for this study.", kind=Path, metavar="FILE")

    date: str | None = column("Show the trend over this date column.")
    period: str | None = option("Step of the trend; by default it suits the span.", choices=("day", "week", "month"))
    date_order: str | None = option("How to read 01/02/2026.", choices=("day-first", "month-first"))

    gate: tuple[str, ...] = option("Exit 3 unless it holds: 'sensitivity.low >= 0.8'.", many=True, alias="gates")
    fail_on: str | None = option("Exit 3 on a finding this severe.", choices=SEVERITIES[1:])

    def __post_init__(self) -> None:
        for name, least, most in (
            ("confidence", 0.5, 0.9999),
            ("prevalence", 1e-9, 1 - 1e-9),
            ("interval_width", 1e-4, 0.9),
        ):
            value = getattr(self, name)
            if value is not None and not least <= value <= most:
                raise InputError(
                    f"--{name.replace('_', '-')} must be a share from {least:g} to {most:g}, not {value:g}."
                )
        for pair in self.rename:
            if "=" not in pair:
                raise InputError(f"--rename takes OLD=NEW, not {quote(pair)}.")
        if self.truth_file and not self.id:
            raise InputError("--truth-file needs --id, the column that both files share.")
        if (self.period or self.date_order) and not self.date:
            raise InputError("--period and --date-order need --date, the column that holds the dates.")
        tuned = self.rule is not None and self.rule.name != "fixed"
        if self.agreement and (self.prevalence or tuned):
            raise InputError("--prevalence and threshold rules need a reference standard, and --agreement has none.")

    @cached_property
    def rule(self) -> ThresholdRule | None:
        return None if self.threshold is None else ThresholdRule.parse(self.threshold)

    def as_typed(self, stored: bool = False) -> str:
        """The options that differ from the defaults, as they would be typed."""
        arguments, values = [], self.stored() if stored else vars(self)
        for spec in fields(self):
            value, name = values[spec.name], "--" + spec.name.replace("_", "-")
            for item in () if value == spec.default else value if isinstance(value, tuple) else (value,):
                arguments += [name] if item is True else [name, str(item)]
        return shlex.join(arguments)

    def stored(self) -> dict[str, Any]:
        """The settings as a report keeps them: files by name alone, since a path can reveal a person or a machine."""
        values = {spec.name: getattr(self, spec.name) for spec in fields(self)}
        return {name: value.name if isinstance(value, Path) else value for name, value in values.items()}


@dataclass(frozen=True)
class Destination:
    """Where the outputs go. Kept apart from `Settings` because it changes nothing in them."""

    output: Path = option("Folder for the outputs.", Path("reports"), kind=Path, metavar="DIR")
    format: tuple[str, ...] = option("Outputs to write, as a comma list.", FORMATS[:3], choices=FORMATS, commas=True)
