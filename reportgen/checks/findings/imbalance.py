"""Where unequal classes make a good-looking number lie."""

from ...analysis.tasks import Binary
from ...config.choices import Goal, Severity
from .registry import USUAL_CERTAINTY, Evidence, Facts, Variant, rule, value

# The paradox: an accuracy that looks good, its lead over a rare class's recall, and the lead beyond chance.
GOOD_ACCURACY, PARADOX_LEAD, SURE_PARADOX_LEAD = 0.6, 0.3, 0.2
# An interval that reaches both chance and this much skill settles nothing.
USEFUL_SKILL = 0.25
GOOD_BALANCED_ACCURACY, GOOD_AUC, GOOD_F1 = 0.7, 0.8, 0.8
# A poor MCC, and the value that its interval must stay under.
POOR_MCC, SURELY_POOR_MCC = 0.3, 0.45
# How far a weak class lies below the average, and how far beyond chance.
WEAK_CLASS_GAP, SURE_WEAK_CLASS_GAP = 0.2, 0.1
_SYMPTOMS = (
    "class-never-predicted",
    "no-better-than-chance",
    "average-hides-class",
    "poor-threshold",
    "misses-most",
    "class-imbalance",
)


@rule("accuracy-paradox", Severity.CRITICAL, explains=(*_SYMPTOMS, "f1-ignores-negatives"))
def accuracy_paradox(facts: Facts) -> Evidence:
    accuracy = value(facts.metrics["accuracy"])
    for label in sorted(facts.rare, key=lambda label: value(facts.recall(label))):
        recall = facts.recall(label)
        # Missing a class outright needs no test: the accuracy then owes it nothing, however few its cases.
        never_predicted = not facts.evaluation.per_class[label]["positive_rate"].value
        ignored = never_predicted or (recall.value == 0 and len(facts.shares) == 2)
        beyond_chance = accuracy - facts.bounds(recall, len(facts.rare), USUAL_CERTAINTY)[1] > SURE_PARADOX_LEAD
        if accuracy >= GOOD_ACCURACY and accuracy - value(recall) >= PARADOX_LEAD and (ignored or beyond_chance):
            cases = facts.evaluation.cases[label]
            evidence = {
                "accuracy": accuracy,
                "label": label,
                "sensitivity": recall.value,
                "cases": cases,
                "missed": cases - round(facts.analysis.counted.cell(label, label)),
                "majority": facts.analysis.majority,
                "no_information_rate": facts.metrics["no_information_rate"].value,
            }
            return Variant("weighted", evidence) if facts.analysis.unweighted else evidence
    return None


@rule("class-never-predicted", Severity.CRITICAL, explains=_SYMPTOMS[1:], agreement=True)
def class_never_predicted(facts: Facts) -> Evidence:
    evaluation = facts.evaluation
    labels = [label for label in evaluation.present if not evaluation.per_class[label]["positive_rate"].value]
    return {"labels": labels, "cases": sum(evaluation.cases[label] for label in labels)} if labels else None


@rule(
    "no-better-than-chance",
    Severity.CRITICAL,
    explains=("f1-ignores-negatives", "poor-threshold", "miscalibrated", "few-cases", "misses-most"),
)
def no_better_than_chance(facts: Facts) -> Evidence:
    key = facts.task.skill
    skill = facts.metrics.get(key)
    if skill is None or len(facts.shares) < 2 or (skill.low or 0) > 0:
        return None
    evidence = {"metric": key, "value": skill.value, "low": skill.low, "high": skill.high}
    if (skill.high or 0) < 0:
        return Variant("worse", evidence)
    return Variant("inconclusive", evidence, Severity.WARNING) if (skill.high or 0) > USEFUL_SKILL else evidence


@rule("misses-most", explains=("poor-threshold", "class-imbalance"), urgency=1)
def misses_most(facts: Facts) -> Evidence:
    """A test that is meant to confirm may miss most cases, and one that is meant to detect may flag most others."""
    task = facts.task
    if len(task.classes) != 2:
        return None
    excused = {Goal.CONFIRM: "sensitivity", Goal.DETECT: "specificity"}.get(task.goal) if task.positive else None
    for label in facts.shares:
        rate, cases = facts.recall(label), facts.evaluation.cases[label]
        if task.rate_of(label) != excused and rate.high is not None and rate.high < 0.5:
            missed = cases - round(facts.analysis.counted.cell(label, label))
            evidence = {"label": label, "cases": cases, "missed": missed, "metric": task.rate_of(label)}
            evidence |= {"value": rate.value, "high": rate.high}
            return evidence if task.rate_of(label) == task.recall else Variant("negatives", evidence)
    return None


@rule("false-alarms-dominate", explains=("class-imbalance",))
def false_alarms_dominate(facts: Facts) -> Evidence:
    stated = facts.analysis.stated_prevalence
    ppv = facts.metrics.get("adjusted_ppv" if stated else "ppv")
    balanced, auc = (facts.evaluation.value(key) or 0 for key in ("balanced_accuracy", "auc"))
    looks_good = balanced >= GOOD_BALANCED_ACCURACY or auc >= GOOD_AUC
    if ppv is None or not ppv.value or not looks_good or facts.bounds(ppv, level=USUAL_CERTAINTY)[1] >= 0.5:
        return None
    evidence = {
        "ppv": ppv.value,
        "alarms": 1 / ppv.value - 1,
        "prevalence": stated or facts.metrics["prevalence"].value,
    }
    return Variant("stated", evidence) if stated else evidence


@rule("f1-ignores-negatives", task=Binary, explains=("class-imbalance",))
def f1_ignores_negatives(facts: Facts) -> Evidence:
    if len(facts.shares) < 2 or value(facts.metrics["f1"]) < GOOD_F1:
        return None
    mcc = facts.metrics.get("mcc")
    if mcc and (value(mcc) >= POOR_MCC or facts.bounds(mcc, level=USUAL_CERTAINTY)[1] >= SURELY_POOR_MCC):
        return None
    return {
        "f1": facts.metrics["f1"].value,
        "mcc": mcc and mcc.value,
        "specificity": facts.metrics["specificity"].value,
    }


@rule("average-hides-class", explains=("class-imbalance",), of_all_outcomes=True)
def average_hides_class(facts: Facts) -> Evidence:
    if len(facts.shares) < (2 if facts.analysis.outcomes else 3):
        return None
    recalls = {label: facts.recall(label) for label in facts.shares}
    average = sum(share * value(recalls[label]) for label, share in facts.shares.items())
    weak = [
        label
        for label, recall in recalls.items()
        if average - value(recall) >= WEAK_CLASS_GAP
        and facts.bounds(recall, len(recalls))[1] < average - SURE_WEAK_CLASS_GAP
    ]
    weak.sort(key=lambda label: value(recalls[label]))
    if not weak:
        return None
    evidence = {"labels": weak, "label": weak[0], "sensitivity": recalls[weak[0]].value, "average": average}
    return (
        Variant("outcomes", evidence | {"cases": facts.evaluation.cases[weak[0]]})
        if facts.analysis.outcomes
        else evidence
    )


@rule("class-imbalance", Severity.NOTE, agreement=True)
def class_imbalance(facts: Facts) -> Evidence:
    if not facts.rare:
        return None
    label, majority = facts.rare[0], facts.analysis.majority
    return {
        "label": label,
        "cases": facts.evaluation.cases[label],
        "share": facts.shares[label],
        "majority": majority,
        "majority_share": facts.shares[majority],
    }
