"""Every metric of some rows, with its interval. A subgroup, split, fold, period or rival model is another one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

from ..predictions import Cause
from ..stats.estimate import Estimate
from .tasks import Agreement, Binary, Multiclass, Outcomes, Task

Estimates = dict[str, Estimate]
# Up to this many classes, every evaluation has every class and every cell. Beyond it, nearly all would be empty.
FEW_CLASSES = 30
POPULATION = ("prevalence", "positive_rate")
FOLLOWED = {*Binary.tracked, *Multiclass.tracked, *Agreement.tracked, *Outcomes.tracked, *POPULATION}


class Detail(Enum):
    """How much to evaluate. Of many classes, a `GROUP` or a `PERIOD` has only those that it holds.

    A group's many classes have no intervals of their own, and a period has only the metrics that a trend follows.
    """

    WHOLE = auto()
    GROUP = auto()
    PERIOD = auto()

    def has(self, key: str) -> bool:
        return self is not Detail.PERIOD or key in FOLLOWED

    def has_every_class(self, task: Task) -> bool:
        return self is Detail.WHOLE or len(task.classes) <= FEW_CLASSES

    def has_class_intervals(self, task: Task) -> bool:
        return self is Detail.PERIOD or self.has_every_class(task)


@dataclass(frozen=True)
class RowCounts:
    read: int
    used: int
    excluded: dict[Cause, int]

    def left_out(self, causes: Iterable[Cause]) -> int:
        return sum(self.excluded.get(cause, 0) for cause in causes)


@dataclass(frozen=True)
class Evaluation:
    """`matrix[truth][predicted]` sums the weights, if any; `cases` is each true class's plain count.

    `unanswered` counts each class's further cases, which have no usable answer and are in no other figure.
    """

    task: Task
    rows: RowCounts
    matrix: dict[str, dict[str, float]]
    cases: dict[str, int]
    metrics: Estimates
    per_class: dict[str, Estimates]
    unanswered: dict[str, int]
    outcomes: dict[str, "Evaluation"] = field(default_factory=dict)

    def cell(self, truth: str, predicted: str) -> float:
        return self.matrix.get(truth, {}).get(predicted, 0)

    def value(self, key: str) -> float | None:
        return self.metrics[key].value if key in self.metrics else None

    @property
    def key_metrics(self) -> list[str]:
        return self.task.key_metrics(self.metrics)

    @cached_property
    def present(self) -> list[str]:
        return [label for label, cases in self.cases.items() if cases]

    @cached_property
    def weakest_first(self) -> list[str]:
        """The classes or outcomes by their recall, and last those with no case."""
        recalls = {label: own[self.task.recall].value for label, own in self.per_class.items()}
        return sorted(recalls, key=lambda label: (recalls[label] is None, recalls[label] or 0, -self.cases[label]))

    @cached_property
    def confusions(self) -> list[tuple[str, str, float]]:
        """The errors as (truth, predicted, cases), commonest first."""
        errors = [
            (truth, said, cases)
            for truth, row in self.matrix.items()
            for said, cases in row.items()
            if cases and said != truth
        ]
        return sorted(errors, key=lambda error: -error[2])
