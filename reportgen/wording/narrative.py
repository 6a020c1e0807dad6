"""What to say of a report's findings and figures. The words themselves are in the language files."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ..analysis.evaluation import Estimates
from ..analysis.model import Analysis
from ..analysis.panel import NOT_OVER_READERS
from ..checks.findings import Finding
from ..config.choices import Scale, Severity
from ..notes import Note
from ..results import Comparison, Report
from ..stats.estimate import Estimate
from ..stats.metrics import treat_all
from .language import Language

# From here a precision or a recall is called high.
HIGH = 0.8
MOST_MODELS_TOLD = 3
_HARMS_OF_IMBALANCE = {
    "accuracy-paradox",
    "class-never-predicted",
    "poor-threshold",
    "false-alarms-dominate",
    "average-hides-class",
}


@dataclass(frozen=True)
class Told:
    """A finding in words. `brief` is what page one has room for of `seen`."""

    id: str
    severity: Severity
    title: str
    seen: str
    brief: str
    why: str
    action: str
    related: list["Told"]

    @property
    def message(self) -> str:
        return f"{self.seen} {self.why} {self.action}"


def tell(finding: Finding, t: Language, among: list[Finding] | None = None) -> Told:
    named = t.naming_outcome(finding.outcomes[0], finding.evidence) if finding.outcomes else t

    def part(*names: str) -> str:
        """The first of these that has a wording, preferring the variant's."""
        owners = f"finding.{finding.id}.{finding.variant}", f"finding.{finding.id}"
        key = next(key for name in names for owner in owners if (key := f"{owner}.{name}") in t.words)
        return named(key, **finding.evidence)

    def of_the_first(text: str) -> str:
        return t("format.of-model", model=finding.outcomes[0], text=text) if finding.outcomes[1:] else text

    title = part("title")
    if finding.outcomes:
        title = t("format.of-outcomes", outcomes=finding.outcomes, text=part("title-of-outcomes", "title"))
    related = [tell(other, t) for other in among or () if _cause_of(other, among or []) is finding]
    return Told(
        finding.id,
        finding.severity,
        title,
        of_the_first(part("seen")),
        of_the_first(part("brief", "seen")),
        part("why"),
        part("action"),
        related,
    )


def _cause_of(symptom: Finding, findings: list[Finding]) -> Finding | None:
    """With several outcomes a finding can stand more than once, each time about other outcomes."""
    causes = [finding for finding in findings if finding.id == symptom.explained_by]
    return max(causes, key=lambda cause: len({*cause.outcomes} & {*symptom.outcomes}), default=None)


def grouped_findings(report: Report, t: Language) -> list[Told]:
    return [tell(finding, t, report.findings) for finding in report.findings if finding.explained_by is None]


def headline_metrics(report: Report) -> list[str]:
    metrics = report.analysis.evaluation.metrics
    return list(metrics) if report.analysis.is_early else report.task.headline(applicable(metrics))


def on_fairness(analysis: Analysis, column: str) -> list[Note]:
    """Only the differences that are beyond chance, and why they cannot all be removed."""
    own, groups = analysis.fairness[column], analysis.subgroups[column]
    notes = []
    for key in ("fpr", "sensitivity", "positive_rate"):
        if own[key].is_clear and (lowest := own[key].lowest) and (highest := own[key].highest):
            worst, best = (lowest, highest) if key == "sensitivity" else (highest, lowest)
            shown = "fnr" if key == "sensitivity" else key
            values = {"value": groups[worst].value(shown), "other": groups[best].value(shown)}
            notes.append(Note(key, values | {"column": column, "worst": worst, "best": best}))
    if not notes:
        notes.append(Note("none-shown"))
    return [*notes, Note("impossible" if own["prevalence"].is_clear else "impossible-if")]


def applicable(metrics: Estimates) -> Estimates:
    return {key: estimate for key, estimate in metrics.items() if estimate.reason != NOT_OVER_READERS}


def natural_frequencies(report: Report) -> Note:
    """Of 1,000 cases, or of as many more as it takes for nothing that happened to round to none."""
    evaluation, classes = report.analysis.evaluation, report.analysis.classes
    if report.analysis.positive is None:
        right = evaluation.value(report.task.overall) or 0
        shares, names = [right, 1 - right], ["right", "wrong"]
    else:
        cells = [evaluation.cell(truth, predicted) for truth in classes for predicted in classes]
        shares, names = [cell / sum(cells) for cell in cells], ["tp", "fn", "fp", "tn"]
    base = 1000
    while any(1e-15 < share * base < 0.95 for share in shares):
        base *= 10
    counts = [round(share * base) for share in shares]
    counts[counts.index(max(counts))] += base - sum(counts)
    weighted = Note("frequencies.weighted") if report.analysis.unweighted else ""
    values = {"base": base, "label": classes[0], "weighted": weighted, **dict(zip(names, counts))}
    return Note(
        "multiclass" if len(names) == 2 else "binary",
        values | {"positives": sum(counts[:2]), "negatives": sum(counts[2:])},
    )


def precision_and_recall(report: Report) -> Note | None:
    evaluation = report.analysis.evaluation
    precision, recall = map(evaluation.value, report.task.precision_and_recall)
    if recall is None:
        return None
    names = {(True, True): "both", (True, False): "cautious", (False, True): "eager", (False, False): "neither"}
    return Note(
        "silent" if precision is None else names[precision >= HIGH, recall >= HIGH],
        {"precision": precision, "recall": recall, "high": HIGH},
    )


def imbalance_hurts(report: Report) -> bool:
    raised = {finding.id for finding in report.findings}
    # The remedies are ways to train a model, which is no help with a test or a marker.
    can_retrain = not report.task.is_clinical and report.analysis.cut.scale is not Scale.MARKER
    return (
        "class-imbalance" in raised and bool(raised & _HARMS_OF_IMBALANCE) and can_retrain and report.task.has_reference
    )


def on_risks(report: Report) -> list[Note]:
    """For a clinical reader: whether a risk model's risks can be believed, and whether acting on them helps."""
    analysis = report.analysis
    known = {key: own for key, own in analysis.evaluation.metrics.items() if own.value is not None}
    if not report.task.is_clinical or "observed_expected" not in known:
        return []
    notes = [Note("risks.expected", _ends(known["observed_expected"]) | {"label": analysis.positive})]
    if slope := known.get("calibration_slope"):
        notes.append(Note("risks.slope", _ends(slope)))
    threshold, stated = analysis.cut.threshold, analysis.stated_prevalence
    if threshold and (benefit := known.get("adjusted_net_benefit" if stated else "net_benefit")):
        everyone = float(treat_all(threshold, stated or known["prevalence"].value or 0))
        values = _ends(benefit) | {"threshold": threshold, "everyone": everyone, "stated": stated}
        notes.append(Note("risks.benefit-in-use" if stated else "risks.benefit", values | {"metric": "net_benefit"}))
    return notes


def _ends(estimate: Estimate) -> dict[str, object]:
    return {"value": estimate.value, "low": estimate.low, "high": estimate.high}


def of_models(comparison: Comparison, t: Language) -> list[Told]:
    """A finding that holds for several models is told once, with each one's own figures where they differ."""
    discussed = [comparison.experiment.summary.recommended] if comparison.experiment else list(comparison.models)
    alike: dict[tuple[str, str], dict[str, Told]] = defaultdict(dict)
    for name in discussed:
        for told in grouped_findings(comparison.models[name], t):
            alike[told.id, told.title][name] = told
    merged = [_as_one(each, t, is_of_all=len(each) == len(comparison.models)) for each in alike.values()]
    return sorted(merged, key=lambda told: -told.severity.rank)


def _as_one(by_model: dict[str, Told], t: Language, *, is_of_all: bool) -> Told:
    def joined(part: str) -> str:
        texts = {name: getattr(told, part) for name, told in by_model.items()}
        if len(set(texts.values())) == 1:
            return str(texts.popitem()[1])
        shown = list(texts.items())[:MOST_MODELS_TOLD]
        return " ".join(t("format.of-model", model=name, text=text) for name, text in shown)

    first = next(iter(by_model.values()))
    title = first.title if is_of_all else t("format.of-models", models=list(by_model), text=first.title)
    related = list({other.id: other for told in by_model.values() for other in told.related}.values())
    return replace(first, title=title, seen=joined("seen"), brief=joined("brief"), related=related)
