"""Gates in words, for a page that someone signs."""

from ..analysis.measures import CASES
from ..checks.gate_rule import EVERY_SUBGROUP, Across, Bound, Gate
from ..checks.gates import GateResult
from ..config.settings import STANDARD_CONFIDENCE
from ..notes import Note
from ..stats.metrics import METRICS
from .language import Language, capitalised
from .narrative import tell

MOST_DIGITS = 12


def in_words(result: GateResult, t: Language, confidence: float = STANDARD_CONFIDENCE) -> str:
    """The requirement, what was found, and what could not be checked."""
    if result.gate is None:
        return _of_model(result, _of_findings(result, t), t)
    sentences = [t("gate.sentence", requirement=requirement(result, t, confidence), found=_found(result, t))]
    return _of_model(result, " ".join([*sentences, *remarks(result, t)]), t)


def remarks(result: GateResult, t: Language, *, with_finding: bool = False) -> list[str]:
    """What a figure alone would not tell. `with_finding` adds where it was found, or why there is none."""
    assert result.gate
    sentences = []
    if with_finding and (result.value is None or result.reason or _where(result, t)):
        sentences.append(capitalised(_found(result, t)) + ".")
    if result.worst is not None and result.worst != result.value:
        key = "gate.worst-difference" if result.gate.is_difference else "gate.worst"
        sentences.append(t(key, worst=figure(result.gate, result.worst, t)))
    if result.covers_unnamed:
        sentences.append(t("gate.unnamed"))
    if result.passed_over:
        places = [_place(scope.column, scope.group, t) for scope in result.passed_over]
        sentences.append(t("gate.passed-over", places=list(dict.fromkeys(places))))
    return sentences


def endpoint(result: GateResult, t: Language) -> str:
    gate = result.gate
    assert gate
    is_bare = not (gate.is_difference or gate.across or gate.label or f"gate.of-{gate.metric}" in t.words)
    measure = t(f"metric.{gate.metric}.name") if is_bare else _measure(result, t)
    return _of_model(result, capitalised(measure + _extent(result, t)), t)


def aim(gate: Gate, t: Language) -> str:
    return capitalised(t(f"criteria.{gate.bound}", goal=goal(gate, t)))


def requirement(result: GateResult, t: Language, confidence: float) -> str:
    assert result.gate
    parts = {"subject": _subject(result, t, confidence), "goal": goal(result.gate, t), "scope": _extent(result, t)}
    return capitalised(t("gate.requirement", **parts))


def _extent(result: GateResult, t: Language) -> str:
    gate = result.gate
    assert gate
    scope = ""
    if gate.across:
        return scope
    if gate.every_class or (gate.metric == "answered" and gate.label is None):
        scope = t("gate.every-outcome" if "outcome" in gate.rule.lower().split() else "gate.every-class")
    if gate.column:
        named = gate.column.lower() != EVERY_SUBGROUP
        scope += t("gate.every-group", column=result.scope.column or gate.column) if named else t("gate.every-subgroup")
    return scope


def shortfall(result: GateResult, t: Language, confidence: float) -> str:
    """A failed gate in a few words, for a headline."""
    gate = result.gate
    if gate is None:
        return _of_model(result, tell(result.findings[0], t).title, t)
    values = {"subject": _subject(result, t, confidence), "where": _where(result, t)}
    if result.value is not None and not gate.allows(result.value):
        text = t("gate.short", value=figure(gate, result.value, t), **values)
    elif result.worst is not None and not gate.allows(result.worst):
        text = t("gate.short-worst", value=figure(gate, result.worst, t), **values)
    else:
        text = t("gate.short-withheld" if result.withheld else "gate.short-undefined", **values)
    return _of_model(result, text, t)


def goal(gate: Gate, t: Language) -> str:
    if gate.metric == CASES:
        limit = t.count(gate.limit)
    elif not _is_in_percent(gate):
        limit = t.plain(gate.limit)
    elif gate.is_difference or gate.across:
        limit = t("format.points", amount=t.plain(100 * gate.limit))
    else:
        limit = t.level(gate.limit)
    return t(f"gate.{gate.sign.name.lower()}", limit=limit)


def figure(gate: Gate, number: float, t: Language, *, with_unit: bool = True) -> str:
    """With enough digits that it stands on its true side of the limit."""
    if gate.metric == CASES:
        return t.count(number)
    in_percent = _is_in_percent(gate)
    digits = 0 if gate.metric == "cost" else 3
    while digits < MOST_DIGITS and gate.allows(round(number, digits)) != gate.allows(number):
        digits += 1
    if not in_percent:
        return t.fixed(number, digits)
    if gate.is_difference or gate.across:
        amount = t.fixed(100 * number, digits - 2)
        return t("format.points", amount=amount) if with_unit else amount
    return t.percent(number, digits - 2)


def _is_in_percent(gate: Gate) -> bool:
    return METRICS[gate.metric].percent and gate.across is not Across.RATIO


def _subject(result: GateResult, t: Language, confidence: float) -> str:
    assert result.gate
    subject, bound = _measure(result, t), result.gate.bound
    return subject if bound is Bound.VALUE else t(f"gate.{bound}", subject=subject, level=confidence)


def _measure(result: GateResult, t: Language) -> str:
    gate = result.gate
    assert gate
    subject = t(f"gate.of-{gate.metric}") if f"gate.of-{gate.metric}" in t.words else t("gate.of", metric=gate.metric)
    if gate.label is not None:
        subject = t("format.metric-of", metric=subject, label=result.scope.label or gate.label)
    if gate.across:
        subject = t(f"gate.{gate.across}", subject=subject, column=gate.column)
    if gate.is_difference:
        subject = t("gate.difference", subject=subject, second=result.model, first=result.baseline)
    return subject


def _found(result: GateResult, t: Language) -> str:
    assert result.gate
    where = _where(result, t)
    if result.withheld:
        return t("gate.withheld-met" if result.passed else "gate.withheld", where=where)
    if result.value is None:
        return t("gate.no-figure", where=where, reason=t(f"reason.{result.reason}"))
    key = "gate.found-at-worst" if where and result.passed else "gate.found"
    text = t(key, value=figure(result.gate, result.value, t), where=where)
    return t("gate.no-worst", found=text) if result.reason else text


def _where(result: GateResult, t: Language) -> str:
    scope, places = result.scope, []
    if scope.label is not None and result.gate and result.gate.label is None:
        places.append(t("gate.for-class", label=scope.label))
    if scope.column is not None:
        place = _place(scope.column, scope.group, t)
        places.append(t("group.with-others", group=place) if scope.as_shown else place)
    return "".join(f" {place}" for place in places)


def _place(column: str | None, group: str | None, t: Language) -> str:
    return t("group.place", column=column, group=group)


def _of_findings(result: GateResult, t: Language) -> str:
    titles = [tell(finding, t).title for finding in result.findings]
    found = Note("gate.raised", {"titles": titles}) if titles else Note("gate.none-raised")
    return t("gate.sentence", requirement=t(f"gate.no-{result.severity}"), found=found)


def _of_model(result: GateResult, text: str, t: Language) -> str:
    """A difference names its models itself."""
    return t("format.of-model", model=result.model, text=text) if result.model and not result.baseline else text
