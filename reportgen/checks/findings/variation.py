"""Differences between parts of the data: subgroups, splits and folds."""

import math

from ...analysis.parts import Gap
from ...config.choices import Severity
from ...notes import Note
from ...predictions import Stage
from ...stats import significance
from .registry import CERTAINTY, Evidence, Facts, Variant, rule, value

NOTABLE = 0.05
# Half of a report's allowance for false alarms goes to its subgroups.
SUBGROUP_ALPHA = 0.025
GAPS_ON_PAGE_ONE = 3
# Errors lean one way from this ratio, with a p under this.
LEAN_RATIO, LEAN_LEVEL = 1.5, 0.01


def is_real(gap: Gap) -> bool:
    return gap.p_holm < SUBGROUP_ALPHA and abs(gap.value - gap.others) >= NOTABLE


@rule("subgroup-gap", agreement=True, urgency=1, of_all_outcomes=True)
def subgroup_gap(facts: Facts) -> Evidence:
    """Groups that do worse come first, and among those the gaps that touch the most cases."""
    real = sorted(filter(is_real, facts.analysis.subgroup_tests), key=lambda gap: (gap.value > gap.others, -gap.cases))
    if not real:
        return None
    each = [_published(gap) for gap in real]
    evidence = each[0].values | {"gaps": len(real), "all": each}
    if len(real) <= GAPS_ON_PAGE_ONE:
        return evidence
    return Variant("many", evidence | {"first": each[:GAPS_ON_PAGE_ONE], "more": len(real) - GAPS_ON_PAGE_ONE})


def _published(gap: Gap) -> Note:
    named: dict[str, object] = {"column": gap.column, "group": gap.group, "metric": gap.metric}
    figures = {"value": gap.value, "others": gap.others, "p": gap.p, "p_holm": gap.p_holm}
    if gap.withheld:
        return Note("gap.higher" if gap.value > gap.others else "gap.lower", named | dict.fromkeys(figures))
    return Note("gap.figures", named | figures)


@rule("overfitting")
def overfitting(facts: Facts) -> Evidence:
    for name, training in facts.analysis.splits.items():
        if Stage.named(name) != Stage.TRAINING:
            continue
        keys = [key for key in ("auc", "macro_auc", "balanced_accuracy", "accuracy") if key in facts.metrics]
        for key in (key for key in keys if training.value(key) is not None):
            trained, held_out = training.metrics[key], facts.metrics[key]
            gap = value(trained) - value(held_out)
            by_chance = math.hypot(
                value(trained) - facts.bounds(trained)[0], facts.bounds(held_out)[1] - value(held_out)
            )
            if gap >= NOTABLE and gap > by_chance:
                return {"metric": key, "training": trained.value, "held_out": held_out.value}
    return None


@rule("unstable-folds", agreement=True)
def unstable_folds(facts: Facts) -> Evidence:
    keys = facts.task.rates
    for key in keys:
        rates = [fold.metrics[key] for fold in facts.analysis.folds.values() if fold.metrics[key].denominator]
        values = [value(rate) for rate in rates]
        if len(rates) > 1 and max(values) - min(values) >= NOTABLE:
            p = significance.equal_proportions([rate.effective for rate in rates])
            if p < (1 - CERTAINTY) / len(keys):
                return {"metric": key, "lowest": min(values), "highest": max(values), "p": p}
    return None


@rule("systematic-disagreement", agreement=True, urgency=1)
def systematic_disagreement(facts: Facts) -> Evidence:
    lean = facts.analysis.lean
    if lean is None or lean.p >= LEAN_LEVEL or max(lean.above, lean.below) < LEAN_RATIO * min(lean.above, lean.below):
        return None
    counted = facts.analysis.counted
    places = {label: place for place, label in enumerate(facts.task.classes)}
    later = round(sum(cases for truth, said, cases in counted.confusions if places[said] > places[truth]))
    earlier = round(sum(cases for *_, cases in counted.confusions)) - later
    more, fewer = (later, earlier) if lean.above > lean.below else (earlier, later)
    evidence = {"more": more, "fewer": fewer, "p": lean.p}
    if facts.task.positive is not None:
        return evidence | {"label": facts.task.classes[lean.above > lean.below]}
    return Variant("higher" if lean.above > lean.below else "lower", evidence)


@rule("readers-not-crossed", Severity.CRITICAL, explains=("repeated-subjects",), agreement=True, voids_comparison=True)
def readers_not_crossed(facts: Facts) -> Evidence:
    study = facts.analysis.reader_study
    if study is None or study.is_crossed:
        return None
    return {"readers": study.readers, "cases": study.cases, "least": study.least, "most": study.most}


@rule("weak-segment", agreement=True, urgency=1, of_all_outcomes=True)
def weak_segment(facts: Facts) -> Evidence:
    if not (segments := facts.analysis.segments):
        return None
    weakest = segments[0]
    return {
        "where": [
            Note("segments.is", {"column": column, "values": list(own)}) for column, own in weakest.where.items()
        ],
        "metric": weakest.metric,
        "value": weakest.evaluation.value(weakest.metric),
        "elsewhere": weakest.elsewhere,
        "share_of_errors": weakest.share_of_errors,
        "segments": len(segments),
    }
