"""Reading a stored report back, from its JSON file or from a PDF's attachment."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .analysis.changes import Change
from .analysis.evaluation import FOLLOWED
from .analysis.points import Baseline, Point
from .analysis.trend import Trend
from .analysis.usual import CutMove, Departure
from .config.choices import Direction, Step
from .config.days import Span
from .config.settings import STANDARD_CONFIDENCE
from .errors import InputError
from .predictions import Ruler
from .stats.curves import Sketch
from .stats.estimate import Estimate, bounds_at
from .stats.metrics import MetricKey

Json = dict[str, Any]
SCHEMA_VERSION = 1
# The name of the JSON inside a PDF.
ATTACHMENT = "report.json"
# No total of cases or weights lies beyond these.
LEAST_TOTAL, LARGEST_TOTAL = 1e-30, 1e30


def load_report(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
        stored = json.loads(_attachment(path) if content.startswith(b"%PDF") else content)
    except OSError as error:
        raise InputError("system", reason=error.strerror).within(path) from None
    except ValueError:
        raise InputError("not-a-report", path=path) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("schema_version"), int):
        raise InputError("report-lacks", path=path, key="schema_version")
    if stored["schema_version"] > SCHEMA_VERSION:
        raise InputError("newer-report", path=path)
    return stored


@contextmanager
def malformed_as_error(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, AttributeError, IndexError, ValueError, ZeroDivisionError):
        raise InputError("malformed-report", path=path) from None


def estimate_from(stored: Json) -> Estimate:
    return Estimate(
        stored["value"],
        stored.get("low"),
        stored.get("high"),
        stored.get("method"),
        stored.get("reason"),
        stored.get("se"),
        stored.get("numerator"),
        stored.get("denominator"),
        stored.get("design_effect", 1.0),
        tuple(stored.get("without", ())),
        stored.get("rests_on"),
    )


def trend_from(stored: Json) -> Trend:
    departures, move = stored.get("departures", {}), stored.get("cut_move")
    return Trend(
        Step(stored["unit"]),
        [_point(point) for point in stored["points"]],
        {MetricKey.of(key): _change(change) for key, change in stored.get("changes", {}).items()},
        _change(stored["score_shift"]) if "score_shift" in stored else None,
        stored.get("other_positive", 0),
        stored.get("other_threshold", 0),
        stored.get("masked", 0),
        stored.get("stale_since"),
        _point(stored["baseline"]) if "baseline" in stored else None,
        {key: Departure(each["now"], each["least"], each["most"], each["runs"]) for key, each in departures.items()},
        CutMove(_ends(move["before"]), _ends(move["now"]), move["relabelled"]) if move else None,
        _point(stored["run"]) if "run" in stored else None,
    )


def load_baseline(path: Path) -> Baseline:
    stored = load_report(path)
    with malformed_as_error(path):
        if "models" in stored:
            raise InputError("baseline-of-models", path=path)
        provenance, cut = stored["provenance"], stored["cut"]
        tables = {None: stored["metrics"]} | ({} if stored["positive"] else stored["per_class"])
        metrics = {
            MetricKey(key, label): _at_standard_level(estimate_from(estimate), provenance["settings"]["confidence"])
            for label, table in tables.items()
            for key, estimate in table.items()
            if estimate["value"] is not None and key in FOLLOWED
        }
        ends = cut.get("implied") or [cut.get("threshold")] * 2
        turned = Ruler(Direction(cut.get("direction", Direction.HIGHER))).turned
        point = Point(
            provenance["created"][:10],
            stored["rows"]["used"],
            metrics,
            stored["positive"],
            None if None in ends else _ends(sorted(map(turned, ends))),
            _sketch(stored.get("sketch")),
        )
        if not (_is_sound(point) and all(isinstance(label, str) for label in stored["classes"])):
            raise InputError("malformed-report", path=path)
        return Baseline(point, tuple(stored["classes"]), "study" in stored)


def _is_sound(point: Point) -> bool:
    """Whether a report could have given these figures. One that is no number raises `TypeError`."""
    sketch = point.sketch or Sketch((), ())
    return (
        0 <= point.cases <= LARGEST_TOTAL
        and all(map(math.isfinite, (*(point.cut or ()), *sketch.edges)))
        and len(sketch.below) == len(sketch.edges)
        and all(0 <= share <= 1 for share in sketch.below)
        and all(_is_a_sound_estimate(estimate, key.metric.limits) for key, estimate in point.metrics.items())
    )


def _is_a_sound_estimate(estimate: Estimate, limits: tuple[float, float]) -> bool:
    given: list[Any] = [estimate.value] if estimate.method is None else [estimate.low, estimate.value, estimate.high]
    hits, trials = estimate.effective
    rising = [limits[0], *given, limits[1]]
    return (
        all(map(math.isfinite, [*given, estimate.se or 0, estimate.design_effect]))
        and rising == sorted(rising)
        and (0 <= hits <= trials <= LARGEST_TOTAL and (trials >= LEAST_TOTAL or estimate.denominator is None))
    )


def _at_standard_level(estimate: Estimate, stated: float) -> Estimate:
    if stated == STANDARD_CONFIDENCE or estimate.low is None or estimate.high is None:
        return estimate
    low, high = bounds_at(estimate, STANDARD_CONFIDENCE, stated)
    return replace(estimate, low=low, high=high)


def _ends(stored: list[float]) -> tuple[float, float]:
    return stored[0], stored[1]


def _sketch(stored: Json | None) -> Sketch | None:
    return Sketch(tuple(stored["edges"]), tuple(stored["below"])) if stored else None


def _point(stored: Json) -> Point:
    metrics = {MetricKey.of(key): estimate_from(estimate) for key, estimate in stored["metrics"].items()}
    return Point(
        stored["label"],
        stored["cases"],
        metrics,
        stored["positive"],
        _ends(stored["cut"]) if "cut" in stored else None,
        _sketch(stored.get("sketch")),
        stored.get("volume"),
        Span.of(stored["span"]) if "span" in stored else None,
    )


def _change(stored: Json) -> Change:
    return Change(stored["before"], stored["now"], stored["p"], stored["runs"])


def _attachment(path: Path) -> bytes:
    import pypdf

    try:
        return bytes(pypdf.PdfReader(path).attachments[ATTACHMENT][0])
    except (pypdf.errors.PyPdfError, KeyError, IndexError):
        raise InputError("no-attachment", path=path, name=ATTACHMENT) from None
