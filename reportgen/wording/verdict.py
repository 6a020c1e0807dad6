"""The verdict: what page one, the terminal and the email lead with. It approves only what met stated criteria."""

from dataclasses import dataclass

from ..analysis.evaluation import Evaluation
from ..analysis.tasks import Binary
from ..checks.findings import RULES
from ..checks.status import Status
from ..config.choices import Goal, Severity
from ..notes import Note
from ..predictions import NOT_HELD_OUT, Cause
from ..results import Comparison, Report
from ..stats.estimate import Estimate
from . import criteria
from .language import Language
from .narrative import tell
from .rivalry import comparison_notes


@dataclass(frozen=True)
class Verdict:
    """`approved` means that criteria were stated and met, with no warning. Nothing else may look like approval."""

    status: Status
    headline: str
    sentences: list[str]
    approved: bool = False


def verdict_of(result: Report | Comparison, t: Language) -> Verdict:
    if isinstance(result, Comparison):
        status, headline, sentences = _of_comparison(result, t)
    else:
        status, headline, sentences = _of_report(result, t)
    if failed := [gate for gate in result.gates if not gate.passed]:
        first = criteria.shortfall(failed[0], t, result.settings.confidence)
        headline = t("verdict.failed", failed=len(failed), gates=len(result.gates), first=first)
        return Verdict(Status.FAILED, headline, sentences)
    stated = sum(gate.gate is not None for gate in result.gates)
    if stated:
        sentences.append(t("verdict.criteria-met", gates=stated))
    is_early = any(own.analysis.is_early for own in result.reports.values())
    warned = any(each.severity is not Severity.NOTE for own in result.reports.values() for each in own.findings)
    return Verdict(status, headline, sentences, approved=bool(stated) and not (warned or is_early))


def _of_report(report: Report, t: Language) -> tuple[Status, str, list[str]]:
    if report.analysis.is_early:
        headline, *notes = _early_notes(report)
    else:
        headline, *notes = _result_notes(report)
        notes = [
            *_of_readers(report),
            *notes,
            *_of_never_scored(report),
            *_of_centres(report),
            *_of_costs(report),
            *_accounting(report.analysis.evaluation),
        ]
    sentences = [t.say(note, "verdict") for note in notes]
    worst = next((finding for finding in report.findings if finding.severity is not Severity.NOTE), None)
    if worst and worst.severity is Severity.CRITICAL:
        return Status.CRITICAL, tell(worst, t).title, sentences
    if report.analysis.is_early and not worst:
        return Status.NEUTRAL, t.say(headline, "verdict"), sentences
    return Status.WARNING if worst else Status.CLEAR, t.say(headline, "verdict"), sentences


def _of_comparison(comparison: Comparison, t: Language) -> tuple[Status, str, list[str]]:
    experiment = comparison.experiment
    headline, *notes = experiment.recommendation if experiment else comparison_notes(comparison)
    sentences = [t.say(note, "verdict") for note in notes]
    if experiment:
        if experiment.summary.unlabelled:
            sentences.append(t("experiment.unlabelled", rows=experiment.summary.unlabelled))
        return Status.NEUTRAL, t.say(headline, "verdict"), sentences
    sentences += [t.say(note, "verdict") for note in _of_readers(next(iter(comparison.models.values())))]
    sentences += [t.say(note, "verdict") for note in _of_never_scored(next(iter(comparison.models.values())))]
    sentences += _accounts(comparison, t)
    for name, model in comparison.models.items():
        if void := next((each for each in model.findings if RULES[each.id].voids_comparison), None):
            told = tell(void, t)
            cause = t("format.of-model", model=name, text=f"{told.title}. {told.seen}")
            return Status.CRITICAL, t("verdict.no-winner", model=name, cause=told.title), [cause, *sentences]
    return Status.NEUTRAL, t.say(headline, "verdict"), sentences


def _accounts(comparison: Comparison, t: Language) -> list[str]:
    """Models that rest on the same cases share one sentence, and each then gives only its own losses."""
    notes = {
        name: own[0] for name, model in comparison.models.items() if (own := _accounting(model.analysis.evaluation))
    }
    told = {name: t.say(note, "verdict") for name, note in notes.items()}
    if len(told) == len(comparison.models) and len(set(told.values())) == 1:
        return [told.popitem()[1]]
    if (
        len(told) < len(comparison.models)
        or len({(note.values["used"], note.values["read"]) for note in notes.values()}) > 1
    ):
        return [t("format.of-model", model=name, text=text) for name, text in told.items()]
    own_losses = {
        name: {cause: cases for cause, cases in note.values["causes"].items() if cause is not Cause.NOT_IN_EVERY_MODEL}
        for name, note in notes.items()
    }
    shared = t("verdict.accounting-shared", **next(iter(notes.values())).values)
    return [shared, *(t("verdict.accounting-of", model=name, causes=own) for name, own in own_losses.items() if own)]


def _accounting(evaluation: Evaluation) -> list[Note]:
    rows = evaluation.rows
    if not rows.excluded:
        return []
    # What shaped the model comes last, since it is no loss.
    causes = dict(sorted(rows.excluded.items(), key=lambda entry: entry[0] in NOT_HELD_OUT))
    return [Note("accounting", {"used": rows.used, "read": rows.read, "causes": causes})]


def _result_notes(report: Report) -> list[Note]:
    if report.analysis.outcomes:
        return _outcome_notes(report)
    return _binary_notes(report) if isinstance(report.task, Binary) else _multiclass_notes(report)


def _outcome_notes(report: Report) -> list[Note]:
    evaluation, counted = report.analysis.evaluation, report.analysis.counted
    found = [name for name in evaluation.weakest_first if evaluation.cases[name]]
    exact = counted.metrics["exact_match"]
    whole = {"right": exact.numerator, "cases": exact.denominator, "outcomes": len(evaluation.outcomes)}
    notes = [Note("exact-match", whole | {"estimate": _share(evaluation.metrics["exact_match"], report)})]
    if not found:
        return [Note("no-outcome-occurs"), *notes]
    weakest, best = (evaluation.per_class[name]["sensitivity"] for name in (found[0], found[-1]))
    real = counted.per_class[found[0]]["sensitivity"]
    values = whole | {"label": found[0], "lowest": weakest.value, "highest": best.value}
    worst = {"label": found[0], "right": real.numerator, "cases": real.denominator, "estimate": _share(weakest, report)}
    return [Note("result-outcomes", values), Note("weakest", worst), *notes]


def _of_costs(report: Report) -> list[Note]:
    bill, cost = report.analysis.bill, report.analysis.evaluation.metrics.get("cost")
    if bill is None or cost is None:
        return []
    notes = [Note("cost", vars(bill) | {"value": cost.value, "low": cost.low, "high": cost.high})]
    if bill.cheapest and bill.cheapest[1] < (cost.value or 0):
        notes.append(Note("cheapest", {"threshold": bill.cheapest[0], "value": bill.cheapest[1]}))
    return notes


def _of_never_scored(report: Report) -> list[Note]:
    names = report.analysis.never_scored
    return [Note("never-scored", {"names": list(names)})] if names else []


def _of_readers(report: Report) -> list[Note]:
    study = report.analysis.reader_study
    return [Note("readers", {"readers": study.readers, "cases": study.cases})] if study and study.is_crossed else []


def _of_centres(report: Report) -> list[Note]:
    key, pooled = next(iter(report.analysis.pooled.items()), (None, None))
    return [Note("centres", vars(pooled) | {"metric": key, "level": report.settings.confidence})] if pooled else []


def _early_notes(report: Report) -> list[Note]:
    evaluation, trend = report.analysis.evaluation, report.trend
    notes = [Note("early"), Note("early-rows", {"cases": evaluation.rows.read})]
    if (rate := evaluation.metrics.get("positive_rate")) and rate.value is not None:
        notes.append(Note("early-rate", {"label": report.analysis.positive, "share": _share(rate, report)}))
    is_compared = trend and (trend.score_shift or trend.changes)
    return [*notes, Note("early-compared" if is_compared else "early-alone")]


def _share(estimate: Estimate, report: Report) -> Note:
    values = {"value": estimate.value, "low": estimate.low, "high": estimate.high, "level": report.settings.confidence}
    return Note("verdict.weighted-share" if report.analysis.unweighted else "verdict.share", values)


def _binary_notes(report: Report) -> list[Note]:
    """The headline, then the sentences. Every count is of real cases, even where the shares are weighted."""
    analysis, task = report.analysis, report.task
    metrics, (positive, negative) = analysis.evaluation.metrics, task.classes
    tp, fn, fp, tn = (analysis.counted.cell(truth, predicted) for truth in task.classes for predicted in task.classes)
    values = {"label": positive, "other": negative, "tp": tp, "fn": fn, "fp": fp, "tn": tn}
    values |= {"positives": tp + fn, "negatives": fp + tn, "called": tp + fp}
    values |= {"found": metrics[task.recall].value, "cleared": metrics[task.clearance].value}
    values |= {"right": analysis.evaluation.value("ppv")}

    def sentence(key: str, metric: str, possible: float, otherwise: str) -> Note:
        if not possible:
            return Note(otherwise, values)
        return Note(key, values | {"share": _share(metrics[metric], report)})

    finds = sentence("finds" if tp else "finds-none", task.recall, tp + fn, "no-positives")
    clears = sentence("clears", task.clearance, fp + tn, "no-negatives")
    headline = Note("result", values)
    if not task.has_reference:
        return [headline, finds, clears, Note("agreement")]
    calls = [sentence("calls", "ppv", tp + fp, "no-calls")]
    if (adjusted := analysis.evaluation.value("adjusted_ppv")) is not None:
        calls.append(Note("calls-in-use", {"stated": analysis.stated_prevalence, "adjusted": adjusted}))
    if task.is_clinical and fn + tn:
        calls.append(Note("rules-out", values | {"uncalled": fn + tn, "share": _share(metrics["npv"], report)}))
    notes = [*calls, finds, clears] if task.goal is Goal.CONFIRM else [finds, clears, *calls]
    return [headline, *notes, _against_guessing(report)]


def _multiclass_notes(report: Report) -> list[Note]:
    evaluation, counted, task = report.analysis.evaluation, report.analysis.counted, report.task

    def fraction(estimate: Estimate, real: Estimate) -> dict[str, object]:
        counts = {"right": real.numerator, "cases": real.denominator}
        return counts | {"share": estimate.value, "estimate": _share(estimate, report)}

    overall = fraction(evaluation.metrics[task.overall], counted.metrics[task.overall])
    overall["classes"] = len(evaluation.present)
    key = "ppv" if task.has_reference and task.goal is Goal.CONFIRM else task.recall
    rates = {label: own[key] for label, own in evaluation.per_class.items() if own[key].value is not None}
    weakest = min(rates, key=lambda label: rates[label].value or 0)
    notes = [Note("result-overall", overall), Note("overall", overall)]
    if rates[weakest].value != 1:
        values = {"label": weakest} | fraction(rates[weakest], counted.per_class[weakest][key])
        notes.append(Note("least-trusted" if key == "ppv" else "weakest", values))
        if key == task.recall:
            notes[0] = Note("result-classes", overall | {"label": weakest, "weakest": rates[weakest].value})
    if (kappa := evaluation.metrics.get("weighted_kappa")) and kappa.value is not None:
        grades = {"kappa": kappa.value, "low": kappa.low, "high": kappa.high, "level": report.settings.confidence}
        grades |= {"share": evaluation.value(task.overall), "near": evaluation.value("within_one_grade")}
        notes[:1] = [Note("result-grades", grades), Note("grades", grades)]
    return [*notes, _against_guessing(report) if task.has_reference else Note("agreement")]


def _against_guessing(report: Report) -> Note:
    evaluation = report.analysis.evaluation
    values = {
        "accuracy": evaluation.value("accuracy"),
        "baseline": evaluation.value("no_information_rate"),
        "majority": report.analysis.majority,
    }
    is_paradox = any(finding.id == "accuracy-paradox" for finding in report.findings)
    return Note("paradox" if is_paradox else "guessing", values)
