"""What a finding is, and the registry of the rules that raise them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...analysis.evaluation import Estimates, Evaluation
from ...analysis.model import Analysis
from ...analysis.tasks import Task
from ...analysis.trend import Trend
from ...config.choices import Severity
from ...config.settings import STANDARD_CONFIDENCE
from ...stats import intervals
from ...stats.estimate import Estimate, bounds_at, normal_quantile

# A report makes about ten checks that chance alone could set off, and together they should in under 5% of reports.
CERTAINTY = 0.994
# For checks that a sound model is too far from to set off by chance.
USUAL_CERTAINTY = 0.95
# A class is rare below this share of the largest.
RARE = 1 / 4


@dataclass(frozen=True)
class Finding:
    """`variant` picks among wordings. `explained_by` names the finding that shares this one's cause and leads it.

    Among several `outcomes` that raised it, the evidence is the first one's.
    """

    id: str
    severity: Severity
    evidence: dict[str, Any]
    variant: str = ""
    explained_by: str | None = None
    outcomes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Facts:
    """`analysis` is at the standard level, so that no alarm depends on the level that the report shows."""

    analysis: Analysis
    trend: Trend | None = None
    # The outcomes that are judged alike, and so share the chance of a false warning.
    peers: int = 1

    @property
    def evaluation(self) -> Evaluation:
        return self.analysis.evaluation

    @property
    def task(self) -> Task:
        return self.analysis.task

    @cached_property
    def metrics(self) -> Estimates:
        """Only those that are defined, so that a rule can ask `in`."""
        return {key: estimate for key, estimate in self.evaluation.metrics.items() if estimate.value is not None}

    def recall(self, label: str) -> Estimate:
        return self.evaluation.per_class[label][self.task.recall]

    @cached_property
    def shares(self) -> dict[str, float]:
        totals = {label: self.recall(label).denominator or 0 for label in self.evaluation.present}
        overall = sum(totals.values())
        return {label: total / overall for label, total in totals.items()}

    @cached_property
    def rare(self) -> list[str]:
        """Rarest first."""
        largest = max(self.shares.values())
        return sorted(
            (label for label, share in self.shares.items() if share < largest * RARE - 1e-12),
            key=self.shares.__getitem__,
        )

    def bounds(self, estimate: Estimate, tests: int = 1, level: float = CERTAINTY) -> tuple[float, float]:
        """The range that chance cannot explain away, allowing for the number of such tests."""
        level = 1 - (1 - level) / (tests * self.peers)
        if estimate.denominator:
            low, high = intervals.wilson(*estimate.effective, normal_quantile((1 + level) / 2))
            return float(low), float(high)
        return bounds_at(estimate, level, STANDARD_CONFIDENCE)


def value(estimate: Estimate) -> float:
    assert estimate.value is not None
    return estimate.value


@dataclass(frozen=True)
class Variant:
    """Evidence that has a wording of its own, and perhaps a severity of its own."""

    name: str
    evidence: dict[str, Any]
    severity: Severity | None = None


Evidence = dict[str, Any] | Variant | None
Check = Callable[[Facts], Evidence]


@dataclass(frozen=True)
class Rule:
    """`explains` lists the findings that follow from this one. `agreement` says if it applies without a reference.

    Among findings of one severity, the one with the highest `urgency` leads the report. One that
    `voids_comparison` makes it unsafe to name a winner. An `early` one needs no truth. Of several outcomes, each
    is judged alone, unless the rule is about the cases or is otherwise `of_all_outcomes`.
    """

    id: str
    severity: Severity
    check: Check
    explains: tuple[str, ...] = ()
    task: type[Task] = Task
    agreement: bool = False
    urgency: int = 0
    voids_comparison: bool = False
    early: bool = False
    of_all_outcomes: bool = False

    def apply(self, facts: Facts) -> Finding | None:
        if not isinstance(facts.task, self.task) or not (self.agreement or facts.task.has_reference):
            return None
        if not (self.early or facts.evaluation.rows.used):
            return None
        seen = self.check(facts)
        if isinstance(seen, Variant):
            return Finding(self.id, seen.severity or self.severity, seen.evidence, seen.name)
        return None if seen is None else Finding(self.id, self.severity, seen)


RULES: dict[str, Rule] = {}


def rule(id: str, severity: Severity = Severity.WARNING, **details: Any) -> Callable[[Check], Check]:
    """Register a check that returns its evidence, or None. `details` are the other fields of `Rule`."""

    def register(check: Check) -> Check:
        RULES[str(id)] = Rule(str(id), severity, check, **details)
        return check

    return register
