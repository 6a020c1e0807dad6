"""What the rows themselves allow: how many there are, which were left out, and who they stand for."""

from ...analysis.model import cases_needed
from ...config.choices import Severity
from ...predictions import NOT_HELD_OUT, UNANSWERED
from ...stats.estimate import Precision
from .registry import Evidence, Facts, Variant, rule, value

WIDEST = 0.2
FEWEST_UNANSWERED, MOST_UNANSWERED = 5, 1 / 5
# A result is suspect from here, given this many cases of each class.
ABOUT_PERFECT, PERFECT_BY_CLASS, ENOUGH_CASES = 0.999, 0.99, 30


@rule(
    "one-class-only",
    Severity.CRITICAL,
    explains=("few-cases", "unseen-label", "class-never-predicted"),
    agreement=True,
    voids_comparison=True,
)
def one_class_only(facts: Facts) -> Evidence:
    present = facts.evaluation.present
    return {"label": present[0], "cases": facts.evaluation.rows.used} if len(present) == 1 else None


@rule(
    "split-leakage",
    Severity.CRITICAL,
    explains=("too-good-to-be-true", "repeated-subjects"),
    agreement=True,
    voids_comparison=True,
    of_all_outcomes=True,
)
def split_leakage(facts: Facts) -> Evidence:
    return {"subjects": facts.analysis.leaked_subjects} if facts.analysis.leaked_subjects else None


@rule(
    "unanswered-cases",
    Severity.CRITICAL,
    explains=("excluded-rows", "one-class-only"),
    agreement=True,
    urgency=4,
    voids_comparison=True,
    of_all_outcomes=True,
)
def unanswered_cases(facts: Facts) -> Evidence:
    evaluation = facts.evaluation
    if facts.analysis.outcomes:
        lacking, used = evaluation.rows.left_out(UNANSWERED), evaluation.rows.used
        is_many = lacking >= FEWEST_UNANSWERED and lacking > MOST_UNANSWERED * (lacking + used)
        return Variant("outcomes", {"unanswered": lacking, "cases": lacking + used}) if is_many else None
    answered = {label: evaluation.per_class[label]["answered"] for label in evaluation.unanswered}
    silent = [
        label
        for label, cases in evaluation.unanswered.items()
        if cases >= FEWEST_UNANSWERED and cases > MOST_UNANSWERED * (answered[label].denominator or 0)
    ]
    if not silent:
        return None
    label = min(silent, key=lambda label: value(answered[label]))
    unanswered, cases = evaluation.unanswered[label], answered[label].denominator or 0
    found = facts.analysis.counted.cell(label, label)
    return {
        "label": label,
        "labels": silent,
        "unanswered": unanswered,
        "cases": cases,
        "found": found,
        "worst": found / cases,
    }


@rule("few-cases", explains=("class-imbalance",), agreement=True, urgency=-1)
def few_cases(facts: Facts) -> Evidence:
    vague = [label for label in facts.shares if facts.recall(label).width > WIDEST]
    if not vague:
        return None
    label = max(vague, key=lambda label: facts.recall(label).width)
    needs = cases_needed(facts.evaluation, WIDEST, Precision().z)
    need, recall = next(need for need in needs if need.label == label), facts.recall(label)
    evidence = {"label": label, "labels": vague, "metric": need.metric, "low": recall.low, "high": recall.high}
    evidence |= {"cases": need.have, "more": max(need.need - need.have, 1)}
    return Variant("several", evidence) if vague[1:] else evidence


@rule("unseen-label", agreement=True)
def unseen_label(facts: Facts) -> Evidence:
    evaluation = facts.analysis.counted
    rates = {label: own["positive_rate"] for label, own in evaluation.per_class.items() if not evaluation.cases[label]}
    unseen = {label: rate.numerator for label, rate in rates.items() if rate.numerator}
    return {"labels": list(unseen), "predictions": round(sum(unseen.values()))} if unseen else None


@rule("excluded-rows", agreement=True, urgency=-2, of_all_outcomes=True)
def excluded_rows(facts: Facts) -> Evidence:
    rows = facts.evaluation.rows
    causes = {cause: cases for cause, cases in rows.excluded.items() if cause not in NOT_HELD_OUT}
    return {"excluded": sum(causes.values()), "read": rows.read, "causes": causes} if causes else None


@rule("too-good-to-be-true")
def too_good_to_be_true(facts: Facts) -> Evidence:
    evaluation = facts.evaluation
    if len(evaluation.present) < 2 or min(evaluation.cases[label] for label in evaluation.present) < ENOUGH_CASES:
        return None
    # Under heavy imbalance a model that finds nothing is also 99.9% accurate, which is another finding.
    keys = ["auc", "macro_auc"] + (
        ["accuracy"] if value(facts.metrics["balanced_accuracy"]) >= PERFECT_BY_CLASS else []
    )
    key = next((key for key in keys if (evaluation.value(key) or 0) >= ABOUT_PERFECT), None)
    return {"metric": key, "value": evaluation.value(key)} if key else None


@rule("prevalence-shift", Severity.NOTE)
def prevalence_shift(facts: Facts) -> Evidence:
    stated, sample = facts.analysis.stated_prevalence, facts.metrics.get("prevalence")
    if stated is None or sample is None or (sample.low or 0) <= stated <= (sample.high or 1):
        return None
    shown = ("ppv", "npv", "adjusted_ppv", "adjusted_npv")
    return {"stated": stated, "sample": sample.value} | {key: facts.evaluation.value(key) for key in shown}


@rule("repeated-subjects", Severity.NOTE, agreement=True, of_all_outcomes=True)
def repeated_subjects(facts: Facts) -> Evidence:
    subjects, cases = facts.analysis.subjects, facts.evaluation.rows.used
    if not subjects or subjects == cases or facts.analysis.reader_study:
        return None
    return {"subjects": subjects, "cases": cases}
