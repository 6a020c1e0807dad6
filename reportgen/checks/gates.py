"""Pass-or-fail rules on a report. Where the evidence is missing, a gate does not pass."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..analysis.measures import CASES, Measures, Scope
from ..config.choices import Severity
from ..config.settings import CheckSettings
from ..errors import InputError, unknown
from ..notes import Note
from ..predictions import Unnamed
from ..stats.estimate import Estimate
from ..stats.metrics import METRICS
from .findings import Finding
from .gate_rule import EVERY_SUBGROUP, Across, Bound, Gate

# These count the cases themselves, so no answer could change them.
_ABOUT_THE_ROWS = (CASES, "answered", "labelled")


@dataclass(frozen=True)
class GateResult:
    """`value` is the least favourable figure seen, in `scope`. `worst` is that with the unanswered cases counted wrong.

    An unnamed group fails only if its interval rules the limit out, and is `passed_over` if it has no figure. A
    figure that would reveal a small group is `withheld`. A --fail-on rule has no `gate`, and lists its `findings`.
    """

    rule: str
    passed: bool
    gate: Gate | None = None
    scope: Scope = Scope()  # noqa: RUF009
    value: float | None = None
    worst: float | None = None
    reason: str | None = None
    withheld: bool = False
    covers_unnamed: bool = False
    passed_over: tuple[Scope, ...] = ()
    model: str | None = None
    baseline: str | None = None
    severity: Severity | None = None
    findings: tuple[Finding, ...] = ()
    estimate: Estimate | None = None

    @property
    def where(self) -> str | None:
        places = [finding.id for finding in self.findings]
        if self.scope.column is not None:
            places.append(f"{self.scope.column} = {self.scope.group}")
        if self.scope.label is not None and self.gate and self.gate.label is None:
            places.append(f"class = {self.scope.label}")
        return ", ".join(places) or None


def parse_gates(settings: CheckSettings, columns: tuple[str, ...], models: list[str] | None = None) -> list[Gate]:
    """`models` are those of a comparison."""
    gates = []
    for rule in settings.gate:
        gate = Gate.parse(rule, columns)
        if models is None and (gate.is_difference or gate.model):
            raise InputError("gate-needs-compare", rule=rule)
        if models and gate.model:
            gate = replace(gate, model=_among("model", gate.model, models[1:] if gate.is_difference else models))
        gates.append(gate)
    return gates


def check(gates: list[Gate], measures: Measures, *, differences: bool = False) -> list[GateResult]:
    """`gates` are all those of one model. One on `answered` says how many unanswered cases the user accepts."""
    accepts_unanswered = any(gate.metric == "answered" for gate in gates)
    return [_apply(gate, measures, accepts_unanswered) for gate in gates if gate.is_difference == differences]


def check_findings(findings: list[Finding], least: Severity | None) -> list[GateResult]:
    if least is None:
        return []
    severe = tuple(finding for finding in findings if finding.severity.rank >= least.rank)
    return [GateResult(f"fail-on {least}", not severe, severity=least, findings=severe)]


def _apply(gate: Gate, measures: Measures, accepts_unanswered: bool) -> GateResult:
    if gate.across:
        return _across_groups(gate, measures)
    unmoved = gate.metric in _ABOUT_THE_ROWS or METRICS[gate.metric].better == 0
    counts_unanswered = not (accepts_unanswered or unmoved)
    judged = {scope: _judge(gate, measures, scope, counts_unanswered) for scope in _scopes(gate, measures)}
    results = [result for result in judged.values() if result]
    if not results:
        return GateResult(gate.rule, False, gate, reason="not-available")
    result = min(results, key=_favour)
    if result.passed and gate.every_class and (names := measures.analysis.never_scored):
        return GateResult(gate.rule, False, gate, Scope(label=names[0]), reason="never-scored")
    masked = measures.analysis.masks.get(result.scope.column or "")
    if masked and result.scope.group in masked.altered:
        result = _publishable(result, measures, counts_unanswered)
    return replace(
        result,
        covers_unnamed=any(isinstance(scope.group, Unnamed) for scope in judged),
        passed_over=tuple(scope for scope, each in judged.items() if each is None),
    )


def _across_groups(gate: Gate, measures: Measures) -> GateResult:
    """On the answered cases alone, in the groups as they are shown."""
    analysis = measures.analysis
    if not analysis.subgroups:
        raise InputError("gate-needs-by", rule=gate.rule)
    column = _among("by", gate.column or "", list(analysis.subgroups))
    gate, spread = replace(gate, column=column), analysis.fairness.get(column, {}).get(gate.metric)
    if spread is None:
        return GateResult(gate.rule, False, gate, reason="not-available")
    estimate = spread.gap if gate.across is Across.GAP else spread.ratio
    figure = gate.figure_of(estimate)
    return GateResult(
        gate.rule,
        figure is not None and gate.allows(figure),
        gate,
        value=figure,
        reason=estimate.reason,
        estimate=estimate,
    )


def _scopes(gate: Gate, measures: Measures) -> Iterator[Scope]:
    analysis = measures.analysis
    label = gate.label and _among("class", gate.label, list(analysis.classes))
    groups: list[tuple[str | None, str | None]] = [(None, None)]
    if gate.column is not None:
        columns = list(analysis.subgroups_apart)
        if not columns:
            raise InputError("gate-needs-by", rule=gate.rule)
        if gate.column.lower() != EVERY_SUBGROUP:
            columns = [_among("by", gate.column, columns)]
        groups = [(column, name) for column in columns for name in analysis.subgroups_apart[column]]
    for column, name in groups:
        if label is None and (gate.every_class or gate.metric == "answered"):
            own = analysis.evaluation if column is None or name is None else analysis.subgroups_apart[column][name]
            occurring = [each for each, estimates in own.per_class.items() if estimates["answered"].denominator]
            yield from (Scope(column, name, each) for each in occurring or [None])  # type: ignore[list-item]
        else:
            yield Scope(column, name, label)


def _judge(gate: Gate, measures: Measures, scope: Scope, counts_unanswered: bool) -> GateResult | None:
    """None for an unnamed group with no case that the metric needs."""
    metric, asked = gate.metric, scope
    if scope.label is None and (sided := measures.analysis.task.of_a_side(metric)):
        metric, asked = sided[0], scope._replace(label=sided[1])
    seen = measures.answered(metric, asked)
    worst = measures.at_worst(metric, asked) if counts_unanswered else None
    estimates = [seen, worst] if worst else [seen]
    figures = [gate.figure_of(estimate) for estimate in estimates]
    result = GateResult(gate.rule, False, gate, scope, figures[0], figures[1] if worst else None, estimate=seen)
    if gate.bound is not Bound.VALUE and measures.analysis.has_fixed_readers:
        return replace(result, value=None, worst=None, reason="not-crossed", estimate=None)
    if isinstance(scope.group, Unnamed):
        defined = [estimate for estimate in estimates if estimate.value is not None]
        if not defined:
            return None
        return replace(result, passed=not any(map(gate.is_ruled_out_by, defined)), reason=seen.reason)
    if None in figures:
        return replace(result, reason=estimates[figures.index(None)].reason or "not-available")
    return replace(result, passed=all(gate.allows(figure) for figure in figures if figure is not None))


def _favour(result: GateResult) -> tuple[bool, bool, bool, float]:
    """Least for the result to report: a failure, in a named group, with no figure or else the poorest."""
    assert result.gate
    figure = result.value if result.worst is None else result.worst
    direction = 1 if result.gate.sign.is_floor else -1
    return result.passed, isinstance(result.scope.group, Unnamed), result.value is not None, direction * (figure or 0)


def _publishable(result: GateResult, measures: Measures, counts_unanswered: bool) -> GateResult:
    """With the figure of the group as it is shown, if that tells the same story, and otherwise with none."""
    assert result.gate
    if not isinstance(result.scope.group, Unnamed):
        shown = _judge(result.gate, measures, result.scope._replace(as_shown=True), counts_unanswered)
        if shown and shown.passed == result.passed:
            return shown
    return GateResult(result.rule, result.passed, result.gate, result.scope, withheld=True)


def _among(what: str, name: str, known: list[str]) -> str:
    found = name if name in known else next((other for other in known if other.casefold() == name.casefold()), None)
    if found is None:
        raise unknown(Note(f"what.{what}"), name, known)
    return found
