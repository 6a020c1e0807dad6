"""Differences between parts of the data: subgroups, splits and folds."""

from ..predictions import Stage
from ..stats import significance
from .base import CERTAINTY, Evidence, Facts, rule, value

NOTABLE = 0.05
# Half of a report's allowance for false alarms goes to its subgroups.
SUBGROUP_ALPHA = 0.025


def _rates(facts: Facts) -> list[str]:
    return [facts.key(name) for name in (("sensitivity", "specificity") if facts.binary else ("accuracy",))]


@rule("subgroup-gap", agreement=True)
def subgroup_gap(facts: Facts) -> Evidence:
    gaps = []
    for column, groups in facts.analysis.subgroups.items():
        for key in _rates(facts):
            rates = {name: group.metrics[key] for name, group in groups.items() if group.metrics[key].denominator}
            trials = sum(rate.effective[1] for rate in rates.values())
            top, bottom = sum(rate.numerator or 0 for rate in rates.values()), sum(rate.denominator or 0 for rate in rates.values())
            # Two groups make one comparison, seen from the weaker.
            for name in sorted(rates, key=lambda name: value(rates[name]))[: {1: 0, 2: 1}.get(len(rates))]:
                rate = rates[name]
                others = (top - (rate.numerator or 0)) / max(bottom - (rate.denominator or 0), 1e-300)
                other_trials = trials - rate.effective[1]
                p = significance.two_proportions(rate.effective, (others * other_trials, other_trials))
                gaps.append({"column": column, "group": name, "metric": key, "value": rate.value, "others": others, "p": p})
    for gap, adjusted in zip(gaps, significance.holm([gap["p"] for gap in gaps])):
        gap["p"] = adjusted
    real = [gap for gap in gaps if gap["p"] < SUBGROUP_ALPHA and abs(gap["value"] - gap["others"]) >= NOTABLE]
    real.sort(key=lambda gap: gap["value"] - gap["others"])
    return real[0] | {"gaps": real} if real else None


@rule("overfitting")
def overfitting(facts: Facts) -> Evidence:
    for name, training in facts.analysis.splits.items():
        if Stage.named(name) != Stage.TRAINING:
            continue
        keys = [key for key in ("auc", "macro_auc", "balanced_accuracy", "accuracy") if key in facts.metrics]
        for key in (key for key in keys if training.value(key) is not None):
            trained, held_out = training.metrics[key], facts.metrics[key]
            gap = value(trained) - value(held_out)
            by_chance = (value(trained) - facts.bounds(trained)[0]) ** 2 + (facts.bounds(held_out)[1] - value(held_out)) ** 2
            if gap >= NOTABLE and gap**2 > by_chance:
                return {"metric": key, "training": trained.value, "held_out": held_out.value}
    return None


@rule("unstable-folds", agreement=True)
def unstable_folds(facts: Facts) -> Evidence:
    keys = _rates(facts)
    for key in keys:
        rates = [fold.metrics[key] for fold in facts.analysis.folds.values() if fold.metrics[key].denominator]
        values = [value(rate) for rate in rates]
        if len(rates) > 1 and max(values) - min(values) >= NOTABLE:
            p = significance.equal_proportions([rate.effective for rate in rates])
            if p < (1 - CERTAINTY) / len(keys):
                return {"metric": key, "lowest": min(values), "highest": max(values), "p": p}
    return None
