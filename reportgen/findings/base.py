"""What a finding is, and the registry of the rules that raise them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..analysis import Analysis
from ..evaluation import Estimates, Evaluation, bounds_at
from ..settings import Settings
from ..stats import intervals
from ..stats.estimate import Estimate, normal_quantile
from ..stats.metrics import AGREEMENT_NAMES
from ..trend import Trend

# A report makes about ten checks that chance alone could set off, and together they should in under 5% of reports.
CERTAINTY = 0.994


@dataclass(frozen=True)
class Finding:
    """`variant` picks among wordings. `explained_by` names the finding that shares this one's cause and leads it."""

    id: str
    severity: str
    evidence: dict[str, Any]
    variant: str = ""
    explained_by: str | None = None


@dataclass(frozen=True)
class Facts:
    analysis: Analysis
    settings: Settings
    trend: Trend | None = None

    @property
    def evaluation(self) -> Evaluation:
        return self.analysis.evaluation

    @property
    def binary(self) -> bool:
        return self.analysis.positive is not None

    @cached_property
    def metrics(self) -> Estimates:
        """Only those that are defined, so that a rule can ask `in`."""
        return {key: estimate for key, estimate in self.evaluation.metrics.items() if estimate.value is not None}

    def key(self, name: str) -> str:
        return AGREEMENT_NAMES.get(name, name) if self.settings.agreement else name

    def recall(self, label: str) -> Estimate:
        return self.evaluation.per_class[label][self.key("sensitivity")]

    @cached_property
    def shares(self) -> dict[str, float]:
        totals = {label: self.recall(label).denominator or 0 for label in self.evaluation.present}
        overall = sum(totals.values())
        return {label: total / overall for label, total in totals.items()}

    @cached_property
    def rare(self) -> list[str]:
        """The classes under a quarter of the largest, rarest first."""
        largest = max(self.shares.values())
        return sorted(
            (label for label, share in self.shares.items() if share < largest / 4 - 1e-12), key=self.shares.__getitem__
        )

    def bounds(self, estimate: Estimate, tests: int = 1, level: float = CERTAINTY) -> tuple[float, float]:
        """The range that chance cannot explain away, allowing for the number of such tests."""
        level = 1 - (1 - level) / tests
        if estimate.denominator:
            low, high = intervals.wilson(*estimate.effective, normal_quantile((1 + level) / 2))
            return float(low), float(high)
        return bounds_at(estimate, level, self.settings.confidence)


def value(estimate: Estimate) -> float:
    assert estimate.value is not None
    return estimate.value


Check = Callable[[Facts], dict[str, Any] | None]


@dataclass(frozen=True)
class Rule:
    """`explains` lists the findings that follow from this one. `agreement` says if it applies without a reference.

    Among findings of one severity, the one with the highest `urgency` leads the report.
    """

    id: str
    severity: str
    check: Check
    explains: tuple[str, ...]
    agreement: bool
    urgency: int


RULES: dict[str, Rule] = {}


def rule(
    id: str, severity: str = "warning", *, explains: tuple[str, ...] = (), agreement: bool = False, urgency: int = 0
) -> Callable[[Check], Check]:
    """Register a check that returns its evidence, or None. The evidence may set `variant` and `severity`."""

    def register(check: Check) -> Check:
        RULES[id] = Rule(id, severity, check, explains, agreement, urgency)
        return check

    return register


Evidence = dict[str, Any] | None
