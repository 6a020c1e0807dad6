"""Judge an analysis. A warning needs an effect that is both large and beyond chance."""

from dataclasses import replace

from ..errors import unknown
from ..settings import SEVERITIES
from . import data, drift, imbalance, parts, scores  # noqa: F401  (importing registers their rules)
from .base import RULES, Facts, Finding

__all__ = ["RULES", "Facts", "Finding", "judge"]


def judge(facts: Facts) -> list[Finding]:
    """The findings, most severe first, with each cause ahead of its symptoms."""
    for name in facts.settings.ignore:
        if name not in RULES:
            raise unknown("finding", name, RULES)
    found = []
    for rule in RULES.values():
        applies = rule.id not in facts.settings.ignore and (rule.agreement or not facts.settings.agreement)
        if applies and (evidence := rule.check(facts)) is not None:
            severity, variant = evidence.pop("severity", rule.severity), evidence.pop("variant", "")
            found.append(Finding(rule.id, severity, evidence, variant))
    found.sort(
        key=lambda finding: (
            -SEVERITIES.index(finding.severity),
            -RULES[finding.id].urgency,
            -len(RULES[finding.id].explains),
        )
    )
    leaders: list[str] = []
    for index, finding in enumerate(found):
        cause = next((leader for leader in leaders if finding.id in RULES[leader].explains), None)
        found[index] = replace(finding, explained_by=cause)
        leaders += [] if cause else [finding.id]
    return found
