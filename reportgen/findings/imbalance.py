"""Where unequal classes make a good-looking number lie."""

from .base import Evidence, Facts, rule, value

_SYMPTOMS = (
    "class-never-predicted",
    "no-better-than-chance",
    "average-hides-class",
    "poor-threshold",
    "class-imbalance",
)


@rule("accuracy-paradox", "critical", explains=(*_SYMPTOMS, "f1-ignores-negatives"))
def accuracy_paradox(facts: Facts) -> Evidence:
    accuracy = value(facts.metrics["accuracy"])
    for label in sorted(facts.rare, key=lambda label: value(facts.recall(label))):
        recall = facts.recall(label)
        # Missing a class outright needs no test: the accuracy then owes it nothing, however few its cases.
        ignored = not facts.evaluation.per_class[label]["positive_rate"].value or (
            recall.value == 0 and len(facts.shares) == 2
        )
        beyond_chance = accuracy - facts.bounds(recall, len(facts.rare), 0.95)[1] > 0.2
        if accuracy >= 0.6 and accuracy - value(recall) >= 0.3 and (ignored or beyond_chance):
            cases = facts.evaluation.cases[label]
            return {
                "accuracy": accuracy,
                "label": label,
                "sensitivity": recall.value,
                "cases": cases,
                "missed": round(cases * (1 - value(recall))),
                "majority": facts.analysis.majority,
                "no_information_rate": facts.metrics["no_information_rate"].value,
            }
    return None


@rule("class-never-predicted", "critical", explains=_SYMPTOMS[1:], agreement=True)
def class_never_predicted(facts: Facts) -> Evidence:
    evaluation = facts.evaluation
    labels = [label for label in evaluation.present if not evaluation.per_class[label]["positive_rate"].value]
    return {"labels": labels, "cases": sum(evaluation.cases[label] for label in labels)} if labels else None


@rule(
    "no-better-than-chance",
    "critical",
    explains=("f1-ignores-negatives", "poor-threshold", "miscalibrated", "few-cases"),
)
def no_better_than_chance(facts: Facts) -> Evidence:
    key = "youden" if facts.binary else "kappa"
    skill = facts.metrics.get(key)
    if skill is None or len(facts.shares) < 2 or (skill.low or 0) > 0:
        return None
    evidence = {"metric": key, "value": skill.value, "low": skill.low, "high": skill.high}
    if (skill.high or 0) < 0:
        return evidence | {"variant": "worse"}
    return evidence | {"variant": "inconclusive", "severity": "warning"} if (skill.high or 0) > 0.25 else evidence


@rule("false-alarms-dominate", explains=("class-imbalance",))
def false_alarms_dominate(facts: Facts) -> Evidence:
    ppv = facts.metrics.get("ppv")
    looks_good = (facts.evaluation.value("balanced_accuracy") or 0) >= 0.7 or (
        facts.evaluation.value("auc") or 0
    ) >= 0.8
    if ppv is None or not ppv.value or not looks_good or facts.bounds(ppv, level=0.95)[1] >= 0.5:
        return None
    return {"ppv": ppv.value, "alarms": 1 / ppv.value - 1, "prevalence": facts.metrics["prevalence"].value}


@rule("f1-ignores-negatives", explains=("class-imbalance",))
def f1_ignores_negatives(facts: Facts) -> Evidence:
    if not facts.binary or len(facts.shares) < 2 or value(facts.metrics["f1"]) < 0.8:
        return None
    mcc = facts.metrics.get("mcc")
    if mcc and (value(mcc) >= 0.3 or facts.bounds(mcc, level=0.95)[1] >= 0.45):
        return None
    return {
        "f1": facts.metrics["f1"].value,
        "mcc": mcc and mcc.value,
        "specificity": facts.metrics["specificity"].value,
    }


@rule("average-hides-class", explains=("class-imbalance",))
def average_hides_class(facts: Facts) -> Evidence:
    if len(facts.shares) < 3:
        return None
    average = value(facts.metrics["accuracy"])
    recalls = {label: facts.recall(label) for label in facts.shares}
    weak = [
        label
        for label, recall in recalls.items()
        if average - value(recall) >= 0.2 and facts.bounds(recall, len(recalls))[1] < average - 0.1
    ]
    weak.sort(key=lambda label: value(recalls[label]))
    return (
        {"labels": weak, "label": weak[0], "sensitivity": recalls[weak[0]].value, "average": average} if weak else None
    )


@rule("class-imbalance", "note", agreement=True)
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
