"""What an experiment is asked to try. This module needs no extra, so that `--help` can show it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..config.numerals import parse_number
from ..config.options import Options, column, option
from ..errors import InputError, unknown
from ..notes import Note

MODELS = (
    "svm-linear",
    "svm-poly",
    "svm-rbf",
    "logistic",
    "bagging",
    "forest",
    "balanced-forest",
    "adaboost",
    "boosting",
)
REMEDIES = ("none", "threshold", "weights", "oversample", "smote", "adasyn", "undersample", "tomek")
PARAMETERS = ("cost", "gamma", "degree", "c", "trees")
SHARED_OPTIONS = (
    *("positive", "subject", "confidence", "lang", "title", "paper", "templates"),
    *("sheet", "encoding", "decimal", "missing", "rename", "case_sensitive"),
)


@dataclass(frozen=True)
class Recipe:
    model: str
    remedy: str

    @property
    def name(self) -> str:
        return f"{self.model}+{self.remedy}"

    @property
    def is_svm(self) -> bool:
        return self.model in ("svm-linear", "svm-poly", "svm-rbf")


@dataclass(frozen=True)
class Plan(Options):
    target: str | None = column("The class to predict. Required.")
    test: Path | None = option("Rows to be used once, at the end.", kind=Path, metavar="FILE")
    drop: tuple[str, ...] = column("Not a feature.", many=True)
    model: tuple[str, ...] = option("Models to try.", ("logistic", "boosting"), choices=MODELS, commas=True)
    remedy: tuple[str, ...] = option("Remedies to try.", REMEDIES, choices=REMEDIES, commas=True, metavar="NAME")
    multiclass: str = option("How an SVM handles more than two classes.", "ovo", choices=("ovo", "ova", "dag"))
    param: tuple[str, ...] = option(
        "A value or a grid for cost, gamma, degree, c or trees.", many=True, metavar="NAME=1,10"
    )
    folds: int = option("Folds of the cross-validation.", 5, kind=int, metavar="K")
    seed: int = option("Seed of every random choice.", 0, kind=int, metavar="N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is None:
            raise InputError("needs-target")
        if not 2 <= self.folds <= 50 or not 0 <= self.seed < 2**32:
            raise InputError("folds-and-seed")

    @cached_property
    def grids(self) -> dict[str, tuple[float, ...]]:
        grids = {}
        for text in self.param:
            name, _, listed = (part.strip() for part in text.partition("="))
            if name not in PARAMETERS:
                raise unknown(Note("what.parameter"), name, PARAMETERS)
            values = [parse_number(item) for item in listed.split(",")]
            whole = name in ("degree", "trees")
            usable = [
                value
                for value in values
                if value is not None and (value > 0 or (name == "c" and value == 0)) and not (whole and value % 1)
            ]
            if len(usable) < len(values):
                raise InputError("param-whole" if whole else "param-positive", text=text, name=name)
            grids[name] = tuple(dict.fromkeys(usable))
        return grids
