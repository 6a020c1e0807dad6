"""What to say about a result, and in what order. The words themselves are in the language files."""

from dataclasses import dataclass

from .findings import Finding
from .language import Language
from .predictions import Note
from .results import Comparison, Report
from .stats.counts import ratio

HIGH = 0.8
_HEADLINES = {
    "binary": {
        "detect": ("sensitivity", "specificity", "ppv", "npv", "accuracy", "auc", "mcc"),
        "confirm": ("ppv", "sensitivity", "specificity", "npv", "accuracy", "auc", "mcc"),
        "balance": ("f1", "mcc", "sensitivity", "specificity", "ppv", "accuracy", "auc"),
    },
    "multiclass": {
        "detect": ("balanced_accuracy", "macro_ppv", "macro_f1", "accuracy", "weighted_kappa", "macro_auc", "mcc"),
        "confirm": ("macro_ppv", "balanced_accuracy", "macro_f1", "accuracy", "weighted_kappa", "macro_auc", "mcc"),
        "balance": ("macro_f1", "mcc", "balanced_accuracy", "macro_ppv", "accuracy", "weighted_kappa", "macro_auc"),
    },
}
_HARMS_OF_IMBALANCE = {
    "accuracy-paradox",
    "class-never-predicted",
    "poor-threshold",
    "false-alarms-dominate",
    "average-hides-class",
}


@dataclass(frozen=True)
class Told:
    """A finding in words."""

    id: str
    severity: str
    title: str
    seen: str
    why: str
    action: str
    related: list["Told"]

    @property
    def message(self) -> str:
        return f"{self.seen} {self.why} {self.action}"


@dataclass(frozen=True)
class Verdict:
    """`status` is `failed`, `critical`, `warning`, `clear`, or `neutral` for a comparison."""

    status: str
    headline: str
    sentences: list[str]


def tell(finding: Finding, t: Language, among: list[Finding] | None = None) -> Told:
    def part(name: str) -> str:
        special = f"finding.{finding.id}.{finding.variant}.{name}"
        return t(special if special in t.words else f"finding.{finding.id}.{name}", **finding.evidence)

    related = [tell(other, t) for other in among or () if other.explained_by == finding.id]
    return Told(finding.id, finding.severity, *map(part, ("title", "seen", "why", "action")), related)  # type: ignore[call-arg,arg-type]


def grouped_findings(report: Report, t: Language) -> list[Told]:
    return [tell(finding, t, report.findings) for finding in report.findings if finding.explained_by is None]


def headline_metrics(report: Report) -> list[str]:
    kind = "multiclass" if report.analysis.positive is None else "binary"
    keys = ("ppa", "npa", "opa", "kappa") if report.settings.agreement else _HEADLINES[kind][report.settings.goal]
    shown = [key for key in keys if key in report.analysis.evaluation.metrics]
    return shown[:6] if shown[-1] == "mcc" else shown


def verdict(result: Report | Comparison, t: Language) -> Verdict:
    if isinstance(result, Comparison):
        headline, *notes = result.experiment.recommendation if result.experiment else _comparison_notes(result)
        status = "neutral" if result.passed else "failed"
        return Verdict(
            status,
            t.say(headline, "verdict") if result.passed else _failed(result, t),
            [t.say(note, "verdict") for note in notes],
        )
    sentences = [
        t.say(note, "verdict")
        for note in (_multiclass_notes if result.analysis.positive is None else _binary_notes)(result)
    ]
    if not result.passed:
        return Verdict("failed", _failed(result, t), sentences)
    worst = next((finding for finding in result.findings if finding.severity != "note"), None)
    return (
        Verdict(worst.severity, tell(worst, t).title, sentences)
        if worst
        else Verdict("clear", t("verdict.clear"), sentences)
    )


def natural_frequencies(report: Report) -> Note:
    """Of 1,000 cases, or of as many more as it takes for nothing that happened to round to none."""
    evaluation, classes = report.analysis.evaluation, report.analysis.classes
    if report.analysis.positive is None:
        right = evaluation.value("opa" if report.settings.agreement else "accuracy") or 0
        shares, names = [right, 1 - right], ["right", "wrong"]
    else:
        cells = [evaluation.cell(truth, predicted) for truth in classes for predicted in classes]
        shares, names = [cell / sum(cells) for cell in cells], ["tp", "fn", "fp", "tn"]
    base = 1000
    while any(1e-15 < share * base < 0.95 for share in shares):
        base *= 10
    counts = [round(share * base) for share in shares]
    counts[counts.index(max(counts))] += base - sum(counts)
    values = {"base": base, "label": classes[0], **dict(zip(names, counts))}
    return Note(
        "multiclass" if len(names) == 2 else "binary",
        values | {"positives": sum(counts[:2]), "negatives": sum(counts[2:])},
    )


def precision_and_recall(report: Report) -> Note | None:
    evaluation = report.analysis.evaluation
    keys = ("macro_ppv", "balanced_accuracy") if report.analysis.positive is None else ("ppv", "sensitivity")
    precision, recall = map(evaluation.value, keys)
    if recall is None:
        return None
    names = {(True, True): "both", (True, False): "cautious", (False, True): "eager", (False, False): "neither"}
    return Note(
        "silent" if precision is None else names[precision >= HIGH, recall >= HIGH],
        {"precision": precision, "recall": recall, "high": HIGH},
    )


def imbalance_hurts(report: Report) -> bool:
    raised = {finding.id for finding in report.findings}
    return "class-imbalance" in raised and bool(raised & _HARMS_OF_IMBALANCE) and not report.settings.agreement


def _failed(result: Report | Comparison, t: Language) -> str:
    return t("verdict.failed", failed=sum(not gate.passed for gate in result.gates), gates=len(result.gates))


def _binary_notes(report: Report) -> list[Note]:
    analysis = report.analysis
    evaluation, (positive, negative) = analysis.evaluation, analysis.classes
    tp, fn, fp, tn = (evaluation.cell(truth, predicted) for truth in analysis.classes for predicted in analysis.classes)
    values = {"label": positive, "other": negative, "tp": tp, "fn": fn, "fp": fp, "tn": tn}
    values |= {"positives": tp + fn, "negatives": fp + tn, "called": tp + fp}
    values |= {
        name: float(ratio(top, top + rest))
        for name, top, rest in (("found", tp, fn), ("cleared", tn, fp), ("right", tp, fp))
    }
    finds = Note("no-positives" if not tp + fn else "finds-none" if not tp else "finds", values)
    calls = Note("calls" if tp + fp else "no-calls", values)
    clears = Note("clears" if fp + tn else "no-negatives", values)
    if report.settings.agreement:
        return [finds, clears, Note("agreement")]
    notes = [calls, finds] if report.settings.goal == "confirm" else [finds, calls]
    return [*notes, _against_guessing(report), *([Note("weighted")] if analysis.unweighted else [])]


def _multiclass_notes(report: Report) -> list[Note]:
    evaluation, agreement = report.analysis.evaluation, report.settings.agreement
    overall = evaluation.metrics["opa" if agreement else "accuracy"]
    key = "ppa" if agreement else "ppv" if report.settings.goal == "confirm" else "sensitivity"
    rates = {label: own[key] for label, own in evaluation.per_class.items() if own[key].value is not None}
    weakest = min(rates, key=lambda label: rates[label].value or 0)
    rate = rates[weakest]
    notes = [
        Note(
            "overall",
            {
                "right": overall.numerator,
                "cases": overall.denominator,
                "share": overall.value,
                "classes": len(evaluation.present),
            },
        )
    ]
    if rate.value != 1:
        notes.append(
            Note(
                "least-trusted" if key == "ppv" else "weakest",
                {"label": weakest, "right": rate.numerator, "cases": rate.denominator, "share": rate.value},
            )
        )
    return [*notes, Note("agreement") if agreement else _against_guessing(report)]


def _against_guessing(report: Report) -> Note:
    evaluation = report.analysis.evaluation
    values = {
        "accuracy": evaluation.value("accuracy"),
        "baseline": evaluation.value("no_information_rate"),
        "majority": report.analysis.majority,
    }
    return Note(
        "paradox" if any(finding.id == "accuracy-paradox" for finding in report.findings) else "guessing", values
    )


def _comparison_notes(comparison: Comparison) -> list[Note]:
    key, alpha = comparison.lead, 1 - comparison.settings.confidence
    scores = {name: model.analysis.evaluation.value(key) or 0 for name, model in comparison.models.items()}
    best = max(scores, key=scores.__getitem__)
    against = {
        each.second if each.first == best else each.first: each
        for each in comparison.contrasts
        if best in (each.first, each.second)
    }
    beaten = [name for name, contrast in against.items() if contrast.differences[key].p_holm < alpha]
    level = [name for name in against if name not in beaten]
    values = {"best": best, "metric": key, "value": scores[best], "beaten": beaten, "level": level}
    notes = [Note("better" if beaten else "no-difference", values)]
    if len(against) > 1:
        notes += [Note("highest", values), *([Note("level", values)] if level else [])]
    else:
        contrast = comparison.contrasts[0]
        for name, difference in contrast.differences.items():
            if name == key or (name in ("sensitivity", "specificity", "ppa", "npa") and difference.p_holm < alpha):
                named = {"metric": name, "first": contrast.first, "second": contrast.second}
                notes.insert(1 if name == key else len(notes), Note("difference", named | vars(difference)))
    notes += [] if beaten else [Note("not-equivalence")]
    return [*notes, *([Note("unpaired")] if comparison.pairing == "unpaired" else [])]
