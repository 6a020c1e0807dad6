"""The JSON report. `templates/report.schema.json` describes it."""

import json
import math
from dataclasses import MISSING, Field, fields
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np

from .. import narrative
from ..language import Language
from ..results import Comparison, Report

SCHEMA_VERSION = 1


def as_data(result: Report | Comparison, t: Language) -> dict[str, Any]:
    said = {"schema_version": SCHEMA_VERSION, "name": result.name, "verdict": plain(narrative.verdict(result, t))}
    ending = {"gates": plain(result.gates), "provenance": plain(result.provenance)}
    if isinstance(result, Comparison):
        models = {name: as_data(model, t) for name, model in result.models.items()}
        compared = {
            "models": models,
            "comparisons": plain(result.contrasts),
            "lead": result.lead,
            "pairing": result.pairing,
        }
        return (
            said | compared | ({"experiment": plain(result.experiment.summary)} if result.experiment else {}) | ending
        )
    analysis = plain(result.analysis)
    meaning = {key: analysis.pop(key) for key in ("classes", "positive")} | {"threshold": result.analysis.cut.threshold}
    findings = [
        {"id": each.id, "severity": each.severity, "title": told.title, "message": told.message}
        | {"evidence": plain(each.evidence), "explained_by": each.explained_by}
        for each, told in ((each, narrative.tell(each, t)) for each in result.findings)
    ]
    notes = [{"id": note.key, "message": t.say(note, "note")} for note in result.notes]
    extras = {"trend": plain(result.trend), "study": result.study and plain(result.study.stored())}
    evaluation = analysis.pop("evaluation")
    return (
        said
        | meaning
        | evaluation
        | {"findings": findings}
        | analysis
        | {key: value for key, value in extras.items() if value}
        | {"reading": notes}
        | ending
    )


def render(result: Report | Comparison, t: Language) -> bytes:
    """One top-level key to a line: easy to skim and to diff, yet written by the fast encoder, which cannot indent."""
    entries = (
        f' "{key}": {json.dumps(value, ensure_ascii=False, allow_nan=False)}'
        for key, value in as_data(result, t).items()
    )
    return ("{\n" + ",\n".join(entries) + "\n}\n").encode(errors="replace")


def plain(value: Any) -> Any:
    """JSON's types. A field that has its default value is left out, and a gap in a curve is null."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, datetime):
        return value.isoformat()
    kind: Any = type(value)
    return {
        name: plain(item)
        for name, default in _defaults(kind)
        if (item := getattr(value, name)) is not default and not (default is not MISSING and item == default)
    }


@cache
def _defaults(kind: Any) -> list[tuple[str, Any]]:
    def default(spec: Field[Any]) -> Any:
        return spec.default if spec.default_factory is MISSING else spec.default_factory()

    return [(spec.name, default(spec)) for spec in fields(kind)]
