"""In a report of another release, the counts and point estimates decide, and the gates must follow from its figures.

Intervals, findings and wording may have been improved since.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ..analysis.measures import CASES
from ..checks.gate_rule import EVERY_SUBGROUP, Gate
from ..checks.status import Status
from ..config.choices import Severity
from ..config.settings import Settings
from ..errors import InputError
from ..notes import Note
from ..output.document import Document
from ..predictions import Unnamed
from ..stats.calibration import FITTED
from ..stored import Json, estimate_from
from .mismatch import Route, agree, mismatches

# A fit is found step by step, and releases may stop at different steps.
FIT_TOLERANCE = 1e-6


def differences(stored: Json, fresh: Json) -> Iterator[Note]:
    if "models" not in stored:
        yield from _of_report(stored, fresh, ())
        return
    for name, model in stored["models"].items():
        yield from _of_report(model, fresh["models"].get(name, {}), ("models", name))
    for place, (contrast, again) in enumerate(zip(stored["comparisons"], fresh["comparisons"])):
        yield from _of_estimates(contrast["differences"], again["differences"], ("comparisons", place, "differences"))


def inconsistencies(stored: Json) -> Iterator[Note]:
    reports = stored["models"].values() if "models" in stored else [stored]
    for report in reports:
        yield from _of_gates(report)
        yield from _of_status(report)
    if "models" in stored:
        on_differences = [gate for gate in stored["gates"] if _parsed(gate["rule"], stored, is_difference=True)]
        of_models = [gate for report in reports for gate in report["gates"]]
        yield from mismatches(stored["gates"], [*on_differences, *of_models], ("gates",))
        yield from _of_status(stored)


def overturned(stored: Json, settings: Settings, recompute: Callable[[Settings], Document]) -> Iterator[Note]:
    """Gates that passed then and fail now, as when unanswered cases were not yet counted against them."""
    passed = {gate["rule"] for gate in stored["gates"]} - {
        gate["rule"] for gate in stored["gates"] if not gate["passed"]
    }
    rules = tuple(rule for rule in settings.gate if _parsed(rule, stored))
    for gate in recompute(replace(settings, gate=rules, fail_on=None)).result.gates:
        if gate.rule in passed and not gate.passed:
            yield Note("gate-overturned", {"rule": gate.rule})


def _of_report(stored: Json, fresh: Json, route: Route) -> Iterator[Note]:
    for key in ("classes", "positive"):
        yield from mismatches(stored[key], fresh.get(key), (*route, key))
    if not (agree(stored["threshold"], fresh.get("threshold")) or "rule" in stored["cut"]):
        yield from mismatches(stored["threshold"], fresh.get("threshold"), (*route, "threshold"))
    yield from _of_evaluation(stored, fresh, route)
    parts: dict[Route, tuple[Json, Json]] = {
        (key,): (stored.get(key, {}), fresh.get(key, {})) for key in ("splits", "folds", "indeterminate")
    }
    for column, groups in stored.get("subgroups", {}).items():
        parts["subgroups", column] = groups, fresh.get("subgroups", {}).get(column, {})
    for place, (groups, again) in parts.items():
        for name, group in groups.items():
            if name not in set(Unnamed) and not group.get("includes_others"):
                yield from _of_evaluation(group, again.get(name, {}), (*route, *place, name), whole=False)


def _of_evaluation(stored: Json, fresh: Json, route: Route, *, whole: bool = True) -> Iterator[Note]:
    """Of a part, only the rows used are compared: release 0.1.0 did not count the others part by part."""
    for key in ("read", "used", "excluded") if whole else ("used",):
        yield from mismatches(stored["rows"][key], fresh.get("rows", {}).get(key), (*route, "rows", key))
    if not whole:
        stored = _without_classes_not_held(stored, fresh)
    for key in ("matrix", "cases"):
        yield from mismatches(stored[key], fresh.get(key), (*route, key))
    yield from _of_estimates(stored["metrics"], fresh.get("metrics", {}), (*route, "metrics"))
    for label, own in stored["per_class"].items():
        yield from _of_estimates(own, fresh.get("per_class", {}).get(label, {}), (*route, "per_class", label))


def _without_classes_not_held(stored: Json, fresh: Json) -> Json:
    """Of many classes, release 0.1.0 gave a group an entry even for those that it neither had nor was said to have."""
    held = {*fresh.get("cases", ()), *(label for label, cases in stored["cases"].items() if cases)}
    held |= {label for label, row in stored["matrix"].items() if any(row.values())}
    return stored | {
        key: {label: own for label, own in stored[key].items() if label in held}
        for key in ("matrix", "cases", "per_class")
    }


def _of_estimates(stored: Json, fresh: Json, route: Route) -> Iterator[Note]:
    for key, estimate in stored.items():
        for part in ("value", "numerator", "denominator"):
            was, now = estimate.get(part), fresh.get(key, {}).get(part)
            if not (key in FITTED and _fits_agree(was, now)):
                yield from mismatches(was, now, (*route, key, part))


def _fits_agree(was: Any, now: Any) -> bool:
    are_numbers = isinstance(was, float) and isinstance(now, float)
    return are_numbers and math.isclose(was, now, rel_tol=FIT_TOLERANCE, abs_tol=FIT_TOLERANCE)


def _of_gates(report: Json) -> Iterator[Note]:
    settings, results = report["provenance"]["settings"], {gate["rule"]: gate for gate in report["gates"]}
    for rule in settings["gate"]:
        gate = _parsed(rule, report)
        if gate and (gate.is_difference or gate.model not in (None, report["name"])):
            continue
        if rule not in results:
            yield Note("gate-missing", {"rule": rule})
        elif gate and not _follows(results[rule], gate, report):
            yield Note("gate-does-not-follow", {"rule": rule})
    if least := settings.get("fail_on"):
        severe = any(Severity(each["severity"]).rank >= Severity(least).rank for each in report["findings"])
        if results.get(rule := f"fail-on {least}", {}).get("passed") is not (not severe):
            yield Note("gate-does-not-follow", {"rule": rule})


def _of_status(report: Json) -> Iterator[Note]:
    if (report["verdict"]["status"] == Status.FAILED) == all(gate["passed"] for gate in report["gates"]):
        yield Note("verdict-does-not-follow")


def _follows(result: Json, gate: Gate, report: Json) -> bool:
    figures = [
        None if estimate is None else gate.figure_of(estimate_from(estimate)) for estimate in _covered(gate, report)
    ]
    holds = bool(figures) and all(figure is not None and gate.allows(figure) for figure in figures)
    # Some failures rest on figures that a report does not hold: the worst case, or those of a small group.
    hidden = "worst" in result or result.get("withheld") or any(name in result.get("where", "") for name in Unnamed)
    if hidden:
        return holds or not result["passed"] or bool(result.get("withheld"))
    return result["passed"] is holds and (
        "value" not in result or any(agree(result["value"], each) for each in figures)
    )


def _covered(gate: Gate, report: Json) -> Iterator[Any]:
    """The stored estimates that a gate is about, with None for one that is lacking."""
    if gate.across:
        across = {name.casefold(): own for name, own in report.get("fairness", {}).items()}
        yield across.get(str(gate.column).casefold(), {}).get(gate.metric, {}).get(gate.across)
        return
    evaluations = [report]
    if gate.column:
        wanted = gate.column.casefold()
        columns = [
            groups for name, groups in report["subgroups"].items() if wanted in (EVERY_SUBGROUP, name.casefold())
        ]
        evaluations = [group for groups in columns for name, group in groups.items() if name not in set(Unnamed)]
    for evaluation in evaluations:
        labels: list[str | None] = [None]
        if gate.label:
            labels = [
                min(
                    evaluation["cases"],
                    key=lambda label: (label != gate.label, label.casefold() != str(gate.label).casefold()),
                )
            ]
        elif gate.every_class or gate.metric == "answered":
            labels = [label for label, cases in evaluation["cases"].items() if cases]
        for label in labels:
            if gate.metric == CASES:
                cases = evaluation["rows"]["used"] if label is None else evaluation["cases"][label]
                yield dict.fromkeys(("value", "low", "high"), cases)
            else:
                yield (evaluation["metrics"] if label is None else evaluation["per_class"][label]).get(gate.metric)


def _parsed(rule: str, report: Json, *, is_difference: bool = False) -> Gate | None:
    """None for a rule that this release refuses, or that is not of the kind asked for."""
    try:
        gate = Gate.parse(rule, report["provenance"]["settings"]["by"])
    except InputError:
        return None
    return None if is_difference and not gate.is_difference else gate
