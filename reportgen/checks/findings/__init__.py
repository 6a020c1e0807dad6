"""Judge an analysis. A warning needs an effect that is both large and beyond chance.

What counts as large is a judgement, listed in docs/findings.md; `benchmarks/findings.py` measures the result.
"""

from collections.abc import Collection
from dataclasses import replace

from ...analysis.model import Analysis
from ...config.choices import Severity
from ...errors import unknown
from ...notes import Note

# Importing registers their rules, in the order that settles ties on the page.
from . import sampling, drift, imbalance, variation, scoring  # noqa: F401  # isort: skip
from .registry import RULES, Facts, Finding

__all__ = ["RULES", "Facts", "Finding", "judge", "judge_each_outcome"]


def judge(
    facts: Facts, ignored: Collection[str] = (), by_outcome: dict[str, list[Finding]] | None = None
) -> list[Finding]:
    """The findings, most severe first, with each cause ahead of its symptoms."""
    for name in ignored:
        if name not in RULES:
            raise unknown(Note("what.finding"), name, RULES)
    rules = [rule for rule in RULES.values() if rule.id not in ignored]
    if facts.analysis.outcomes:
        rules = [rule for rule in rules if rule.of_all_outcomes]
    found = [finding for rule in rules if (finding := rule.apply(facts))] + _merged(by_outcome or {})
    found.sort(key=_prominence, reverse=True)
    leaders: list[str] = []
    for index, finding in enumerate(found):
        cause = next((leader for leader in leaders if finding.id in RULES[leader].explains), None)
        found[index] = replace(finding, explained_by=cause)
        if cause is None:
            leaders.append(finding.id)
    return found


def judge_each_outcome(analysis: Analysis, ignored: Collection[str]) -> dict[str, list[Finding]]:
    """From the outcome that is found least often."""
    each, of_all = analysis.outcomes, [rule.id for rule in RULES.values() if rule.of_all_outcomes]
    return {
        name: judge(Facts(each[name], peers=len(each)), (*ignored, *of_all))
        for name in analysis.evaluation.weakest_first
        if name in each
    }


def _merged(by_outcome: dict[str, list[Finding]]) -> list[Finding]:
    """One of each kind, without those that only follow from another."""
    merged: dict[tuple[str, Severity, str], Finding] = {}
    for name, findings in by_outcome.items():
        for finding in (each for each in findings if each.explained_by is None and each.id != "class-imbalance"):
            first = merged.get(kind := (finding.id, finding.severity, finding.variant), finding)
            merged[kind] = replace(first, outcomes=(*first.outcomes, name))
    return list(merged.values())


def _prominence(finding: Finding) -> tuple[int, int, int]:
    rule = RULES[finding.id]
    return finding.severity.rank, rule.urgency, len(rule.explains)
