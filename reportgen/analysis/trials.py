"""What an experiment found, as its report holds it."""

from dataclasses import dataclass

from ..notes import Note
from ..stats import Array
from .evaluation import Evaluation

Parameters = dict[str, float]


@dataclass(frozen=True)
class Trial:
    """A setting's balanced error: the mean and standard deviation over the folds."""

    setting: Parameters
    error: float
    sd: float


@dataclass(frozen=True)
class Tuned:
    setting: Parameters
    tuning: list[Trial]
    threshold: float | None
    support_vectors: int | None


@dataclass(frozen=True)
class Summary:
    """`options` are the experiment's own, as they would be typed."""

    options: str
    winner: str
    recommended: str
    ranking: list[str]
    candidates: dict[str, Tuned]
    skipped: dict[str, str]
    multiclass: str
    folds: int
    seed: int
    features: int
    dropped: list[str]
    unlabelled: int


@dataclass(frozen=True)
class Boundary:
    model: str
    features: list[str]
    classes: list[str]
    xs: Array
    ys: Array
    regions: Array
    margin: Array | None
    points: Array
    labels: Array
    support: Array
    added: Array
    removed: Array


@dataclass(frozen=True)
class Experiment:
    summary: Summary
    ranking: dict[str, Evaluation]
    recommendation: list[Note]
    boundaries: list[Boundary]
