"""The JSON report, which `templates/report.schema.json` describes.

It is a stored format, so every key is written out here, and no internal name reaches it by itself.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..analysis.changes import Change
from ..analysis.clinical import Clinical, Zone
from ..analysis.contrasts import Contrast
from ..analysis.decision import Cut
from ..analysis.evaluation import Evaluation
from ..analysis.model import Analysis
from ..analysis.participants import Amounts, Participants
from ..analysis.parts import FOLD, Parts
from ..analysis.points import Point
from ..analysis.segments import Segment
from ..analysis.stakes import FAIRNESS
from ..analysis.sweeps import Sweeps
from ..analysis.trend import Trend
from ..analysis.trials import Experiment, Tuned
from ..checks.findings import Finding
from ..checks.gates import GateResult
from ..config.threshold_rule import ThresholdRule
from ..notes import Note
from ..results import Comparison, Provenance, Report
from ..stats.curves import Sketch
from ..stats.estimate import Estimate
from ..stored import SCHEMA_VERSION, Json
from ..wording import criteria, narrative
from ..wording.language import Language
from ..wording.verdict import verdict_of
from . import json_text


def render(result: Report | Comparison, t: Language) -> bytes:
    return json_text.encode(_result(result, t))


def _result(result: Report | Comparison, t: Language) -> Json:
    verdict = verdict_of(result, t)
    return {
        "schema_version": SCHEMA_VERSION,
        "name": result.name,
        "verdict": {
            "status": verdict.status,
            "headline": verdict.headline,
            "sentences": verdict.sentences,
            "approved": verdict.approved,
        },
        **(_report(result, t) if isinstance(result, Report) else _comparison(result, t)),
        "gates": [_gate(gate, t, result.settings.confidence) for gate in result.gates],
        "provenance": _provenance(result.provenance),
    }


def _report(report: Report, t: Language) -> Json:
    analysis = report.analysis
    return {
        "classes": analysis.classes,
        "positive": analysis.positive,
        "threshold": analysis.cut.ruler.turned(analysis.cut.threshold),
        **_evaluation(analysis.evaluation),
        "findings": [_finding(finding, t) for finding in report.findings],
        **_analysis(analysis),
        **_if_any(outcomes={name: _outcome(report, name, t) for name in analysis.outcomes}),
        **_if_any(trend=report.trend and _trend(report.trend), study=report.study and report.study.stored()),
        "reading": [{"id": note.key, "message": t.say(note, "note")} for note in report.notes],
    }


def _outcome(report: Report, name: str, t: Language) -> Json:
    own = report.analysis.outcomes[name]
    return {
        "threshold": own.cut.ruler.turned(own.cut.threshold),
        "cut": _cut(own.cut),
        **_evaluation(own.evaluation),
        "findings": [_finding(finding, t) for finding in report.findings_by_outcome.get(name, ())],
    }


def _comparison(comparison: Comparison, t: Language) -> Json:
    return {
        "models": {name: _result(model, t) for name, model in comparison.models.items()},
        "comparisons": [_contrast(contrast) for contrast in comparison.contrasts],
        "lead": comparison.lead,
        "pairing": comparison.pairing,
        **_if_any(experiment=comparison.experiment and _experiment(comparison.experiment)),
        **_if_any(study=comparison.study and comparison.study.stored()),
    }


def _analysis(analysis: Analysis) -> Json:
    needs = [
        {
            "label": need.label,
            "metric": need.metric,
            "width": need.width,
            "have": need.have,
            "need": need.need,
            "in_all": need.in_all,
        }
        for need in analysis.sample_size
    ]
    return {
        "cut": _cut(analysis.cut),
        "majority": analysis.majority,
        "baseline": analysis.baseline,
        **_if_any(
            unweighted=analysis.unweighted and _evaluation(analysis.unweighted),
            subjects=analysis.subjects,
            leaked_subjects=analysis.leaked_subjects,
        ),
        **_sweeps(analysis),
        **_parts(analysis),
        **_clinical(analysis),
        **_stakes(analysis),
        **_if_any(sample_size=needs),
    }


def _sweeps(sweeps: Sweeps) -> Json:
    return _if_any(
        curves=_plain(sweeps.curves),
        class_curves=_plain(sweeps.class_curves),
        pairs=[{"first": pair.first, "second": pair.second, "auc": _estimate(pair.auc)} for pair in sweeps.pairs],
        operating_points=[
            {"rule": _rule(point.rule), "threshold": point.threshold, "metrics": _estimates(point.metrics)}
            for point in sweeps.operating_points
        ],
        by_share_answered=_plain(sweeps.by_share_answered),
        sketch=sweeps.sketch and _sketch(sweeps.sketch),
    )


def _parts(parts: Parts) -> Json:
    tests = [
        {
            "column": gap.column,
            "group": gap.group,
            "metric": gap.metric,
            "value": gap.value,
            "others": gap.others,
            "p": gap.p,
            "p_holm": gap.p_holm,
        }
        for gap in parts.subgroup_tests
        if not gap.withheld
    ]
    return _if_any(
        subgroups={column: _groups(groups, parts.masks[column].hosts) for column, groups in parts.subgroups.items()},
        subgroup_tests=tests,
        splits=_evaluations(parts.splits),
        folds=_groups(parts.folds, parts.masks[FOLD].hosts if parts.folds else []),
        fold_summary={
            key: {"mean": spread.mean, "sd": spread.sd, "folds": spread.folds}
            for key, spread in parts.fold_summary.items()
        },
        indeterminate=_evaluations(parts.indeterminate),
        masked=parts.masked,
    )


def _stakes(analysis: Analysis) -> Json:
    bill, turned = analysis.bill, analysis.cut.ruler.turned
    fairness = {
        column: {key: _estimates({"gap": own[key].gap, "ratio": own[key].ratio}) for key in FAIRNESS}
        for column, own in analysis.fairness.items()
    }
    gains = [
        {
            "budget": gain.budget,
            "threshold": turned(gain.threshold),
            "flagged": gain.flagged,
            "found": gain.found,
            "share_found": gain.share_found,
            "ppv": gain.ppv,
            "lift": gain.lift,
        }
        for gain in analysis.gains
    ]
    costs = bill and {"flagging_none": bill.flagging_none, "flagging_all": bill.flagging_all}
    if bill and costs and bill.cheapest:
        costs |= {"cheapest_threshold": bill.cheapest[0], "cheapest": bill.cheapest[1]}
    searched = {"segments": list(map(_segment, analysis.segments))} if analysis.explored else {}
    return _if_any(fairness=fairness, gains=gains, costs=costs) | searched


def _segment(segment: Segment) -> Json:
    return {
        "where": {column: values if values[1:] else values[0] for column, values in segment.where.items()},
        "metric": segment.metric,
        "elsewhere": segment.elsewhere,
        "share_of_errors": segment.share_of_errors,
        "p": segment.p,
        **_evaluation(segment.evaluation),
    }


def _clinical(found: Clinical) -> Json:
    study, lean = found.reader_study, found.lean
    pooled = {
        key: {
            "value": each.value,
            "low": each.low,
            "high": each.high,
            "prediction_low": each.prediction_low,
            "prediction_high": each.prediction_high,
            "tau2": each.tau2,
            "centres": each.centres,
        }
        for key, each in found.pooled.items()
    }
    return _if_any(
        readers=study and _evaluations(study.evaluations),
        reader_study=study and {"crossed": study.is_crossed, "readers": study.readers, "cases": study.cases},
        centre=found.centre,
        pooled=pooled,
        participants=found.participants and _participants(found.participants),
        zones=[_zone(zone) for zone in found.zones],
        lean=lean and {"above": lean.above, "below": lean.below, "p": lean.p},
    )


def _participants(found: Participants) -> Json:
    def amounts(own: Amounts) -> Json:
        return dict(zip(("q1", "median", "q3"), own.quartiles or [None] * 3)) | {"missing": own.missing}

    columns: Json = {name: {label: amounts(own) for label, own in each.items()} for name, each in found.amounts.items()}
    columns |= found.counts
    # "all" goes in last, so that it is the total even beside a class of that name.
    return {
        name: {label: own for label, own in columns[name].items() if label} | {"all": columns[name][None]}
        for name in found.columns
    }


def _zone(zone: Zone) -> Json:
    estimates = {"share": zone.share, "likelihood_ratio": zone.likelihood_ratio, "probability": zone.after}
    if zone.adjusted_after:
        estimates["adjusted_probability"] = zone.adjusted_after
    return {"from": zone.low, "to": zone.high, "cases": zone.cases} | _estimates(estimates)


def _groups(named: Mapping[str, Evaluation], hosts: list[str]) -> Json:
    def group(name: str) -> Json:
        return _evaluation(named[name]) | _if_any(includes_others=name in hosts)

    return {name: partial(group, name) for name in named}


def _evaluations(named: Mapping[str, Evaluation]) -> Json:
    return {name: _evaluation(evaluation) for name, evaluation in named.items()}


def _evaluation(evaluation: Evaluation) -> Json:
    rows = evaluation.rows
    # Classes with the same counts share their estimates, and stay shared here.
    distinct = {id(own): own for own in evaluation.per_class.values()}
    written = {identity: _estimates(own) for identity, own in distinct.items()}
    return {
        "rows": {"read": rows.read, "used": rows.used, "excluded": rows.excluded},
        "matrix": evaluation.matrix,
        "cases": evaluation.cases,
        "metrics": _estimates(evaluation.metrics),
        "per_class": {label: written[id(own)] for label, own in evaluation.per_class.items()},
        **_if_any(unanswered=evaluation.unanswered),
    }


def _estimates(named: Mapping[Any, Estimate]) -> Json:
    return {key: _estimate(estimate) for key, estimate in named.items()}


def _estimate(estimate: Estimate) -> Json:
    """Step by step, since a report may have a million of these."""
    written: Json = {"value": estimate.value}
    if estimate.low is not None:
        written["low"] = estimate.low
    if estimate.high is not None:
        written["high"] = estimate.high
    if estimate.method:
        written["method"] = estimate.method
    if estimate.reason:
        written["reason"] = estimate.reason
    if estimate.se is not None:
        written["se"] = estimate.se
    if estimate.denominator is not None:
        written["numerator"], written["denominator"] = estimate.numerator, estimate.denominator
    if estimate.design_effect != 1:
        written["design_effect"] = estimate.design_effect
    if estimate.without:
        written["without"] = estimate.without
    if estimate.rests_on is not None:
        written["rests_on"] = estimate.rests_on
    return written


def _cut(cut: Cut) -> Json:
    return {"source": cut.source, "direction": cut.ruler.direction} | _if_known(
        threshold=cut.ruler.turned(cut.threshold),
        unit=cut.ruler.unit,
        rule=cut.rule and _rule(cut.rule),
        implied=cut.implied and sorted(map(cut.ruler.turned, cut.implied)),
        optimism=cut.optimism or None,
    )


def _rule(rule: ThresholdRule) -> Json:
    return {"name": rule.name} | _if_any(value=rule.value)


def _sketch(sketch: Sketch) -> Json:
    return {"edges": sketch.edges, "below": sketch.below}


def _finding(finding: Finding, t: Language) -> Json:
    told = narrative.tell(finding, t)
    return {
        "id": finding.id,
        "severity": finding.severity,
        "title": told.title,
        "message": told.message,
        "evidence": _plain(finding.evidence),
        "explained_by": finding.explained_by,
        **_if_any(outcomes=finding.outcomes),
    }


def _gate(gate: GateResult, t: Language, confidence: float) -> Json:
    return {
        "rule": gate.rule,
        "passed": gate.passed,
        **_if_known(value=gate.value, worst=gate.worst, where=gate.where, reason=gate.reason, model=gate.model),
        **_if_any(withheld=gate.withheld),
        "message": criteria.in_words(gate, t, confidence),
    }


def _trend(trend: Trend) -> Json:
    move = trend.cut_move
    return {"unit": trend.unit, "points": [_point(point) for point in trend.points]} | _if_any(
        changes={key: _change(change) for key, change in trend.changes.items()},
        score_shift=trend.score_shift and _change(trend.score_shift),
        other_positive=trend.other_positive,
        other_threshold=trend.other_threshold,
        masked=trend.masked,
        stale_since=trend.stale_since,
        baseline=trend.baseline and _point(trend.baseline),
        departures={
            key: {"now": each.now, "least": each.least, "most": each.most, "runs": each.runs}
            for key, each in trend.departures.items()
        },
        cut_move=move and {"before": move.before, "now": move.now, "relabelled": move.relabelled},
        run=trend.run and _point(trend.run),
    )


def _point(point: Point) -> Json:
    return {
        "label": point.label,
        "cases": point.cases,
        "metrics": _estimates(point.metrics),
        "positive": point.positive,
        **_if_any(cut=point.cut, sketch=point.sketch and _sketch(point.sketch)),
        **_if_any(volume=point.volume, span=point.span and point.span.stored()),
    }


def _change(change: Change) -> Json:
    return {"before": change.before, "now": change.now, "p": change.p, "runs": change.runs}


def _contrast(contrast: Contrast) -> Json:
    differences = {
        key: {
            "value": each.value,
            "low": each.low,
            "high": each.high,
            "p": each.p,
            "p_holm": each.p_holm,
            "method": each.method,
            "test": each.test,
        }
        for key, each in contrast.differences.items()
    }
    named = {"first": contrast.first, "second": contrast.second, "paired": contrast.paired, "differences": differences}
    return named | _if_any(
        ratios=_estimates(contrast.ratios),
        tables={
            label: {
                "both": own.both,
                "only_first": own.only_first,
                "only_second": own.only_second,
                "neither": own.neither,
            }
            for label, own in contrast.tables.items()
        },
        subgroups={
            column: {name: _estimates(own) for name, own in groups.items()}
            for column, groups in contrast.subgroups.items()
        },
    )


def _experiment(experiment: Experiment) -> Json:
    summary = experiment.summary
    return {
        "options": summary.options,
        "winner": summary.winner,
        "recommended": summary.recommended,
        "ranking": summary.ranking,
        "candidates": {name: _tuned(tuned) for name, tuned in summary.candidates.items()},
        "skipped": summary.skipped,
        "multiclass": summary.multiclass,
        "folds": summary.folds,
        "seed": summary.seed,
        "features": summary.features,
        "dropped": summary.dropped,
        "unlabelled": summary.unlabelled,
    }


def _tuned(tuned: Tuned) -> Json:
    return {
        "setting": tuned.setting,
        "tuning": [{"setting": trial.setting, "error": trial.error, "sd": trial.sd} for trial in tuned.tuning],
        "threshold": tuned.threshold,
        "support_vectors": tuned.support_vectors,
    }


def _provenance(provenance: Provenance) -> Json:
    return {
        "command": provenance.command,
        "inputs": [{"name": each.name, "sha256": each.sha256} for each in provenance.inputs],
        "settings": provenance.settings,
        "versions": provenance.versions,
        "created": provenance.created.isoformat(),
        **_if_any(audit=provenance.audit),
    }


def _if_any(**entries: Any) -> Json:
    return {key: value for key, value in entries.items() if value}


def _if_known(**entries: Any) -> Json:
    return {key: value for key, value in entries.items() if value is not None}


def _plain(value: Any) -> Any:
    """Arrays as lists, with null for a gap in a curve."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Note):
        value = value.values
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
