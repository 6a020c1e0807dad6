"""From a source to a report, and from several to a comparison."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations

import numpy as np

from . import findings, gates
from .analysis import Analysis, analyse
from .comparison import Rival, contrasts, lead_metric
from .decision import Decision, decide
from .errors import InputError
from .evaluation import evaluate, precision_of
from .pairing import align, models_in
from .predictions import Predictions
from .reading import read
from .results import Comparison, Input, Provenance, Report
from .settings import Settings
from .sources import Source, sha256_of
from .study import Study
from .trend import Trend, trend_over_periods

History = Callable[[Analysis, Provenance], Trend]


def make_report(source: Source, settings: Settings, history: History | None = None) -> Report:
    study = Study.load(settings.study) if settings.study else None
    for rule in settings.gate:
        gates.Gate.parse(rule)  # before a long read, not after it
    with _naming(source):
        predictions, inputs = load(source, settings)
        return report_on(
            source.name,
            decide(predictions, settings),
            Provenance.of("report", inputs, settings),
            settings,
            history,
            study,
        )


def report_on(
    name: str,
    decision: Decision,
    provenance: Provenance,
    settings: Settings,
    history: History | None = None,
    study: Study | None = None,
) -> Report:
    analysis = analyse(decision, settings)
    trend = trend_over_periods(decision, settings)
    if history:
        over_runs = history(analysis, provenance)
        trend = replace(trend, stale_since=over_runs.stale_since) if trend else over_runs
    found = findings.judge(findings.Facts(analysis, settings, trend))
    return Report(
        name,
        settings,
        provenance,
        analysis,
        found,
        gates.check(analysis, found, settings),
        decision.headline.notes,
        trend,
        study,
    )


def make_comparison(sources: list[Source], settings: Settings) -> Comparison:
    if settings.study:
        raise InputError("a dossier is about one model: use --study with reportgen report.")
    decisions, reports, pairing = report_on_each(models_in(sources, settings), settings)
    inputs = list(dict.fromkeys(each for report in reports.values() for each in report.provenance.inputs))
    paired = pairing != "unpaired"
    found = contrasts(list(combinations(_rivals(decisions, reports, paired, settings), 2)), paired, settings)
    name, provenance = ", ".join(source.name for source in sources), Provenance.of("compare", inputs, settings)
    return Comparison(name, settings, provenance, reports, found, lead_metric(found, settings), pairing)


def report_on_each(
    models: dict[str, tuple[Source, Settings]], settings: Settings
) -> tuple[dict[str, Decision], dict[str, Report], str]:
    """Each model's report on the cases that they share, and how those were paired."""
    rows, inputs = {}, {}
    for name, (source, own) in models.items():
        with _naming(source):
            rows[name], inputs[name] = load(source, own, keep_rows=True)
    one_file = len({id(source) for source, _ in models.values()}) == 1
    rows, pairing = align(rows, by_id=bool(settings.id), one_file=one_file)
    decisions = {name: decide(each, settings) for name, each in rows.items()}
    reports = {
        name: report_on(name, decisions[name], Provenance.of("compare", inputs[name], own), own)
        for name, (_, own) in models.items()
    }
    return decisions, reports, pairing


def load(source: Source, settings: Settings, *, keep_rows: bool = False) -> tuple[Predictions, list[Input]]:
    files = [source, *([Source.of(settings.truth_file)] if settings.truth_file else [])]

    def stamps() -> list[tuple[int, int]]:
        return [
            (stat.st_size, stat.st_mtime_ns)
            for each in files
            for path in each.files
            if path.exists() and (stat := path.stat())
        ]

    before = stamps()
    # Hashing releases the interpreter, so it runs beside the read at no cost.
    with ThreadPoolExecutor(1) as hashing:
        digests = [hashing.submit(sha256_of, each.files) for each in files]
        predictions = read(source, settings, keep_rows=keep_rows)
    if stamps() != before:
        raise InputError("it changed while it was being read. Run again once it is written.")
    return predictions, [
        Input(each.name, digest.result() if each.path else _fingerprint(predictions))
        for each, digest in zip(files, digests)
    ]


def _rivals(
    decisions: dict[str, Decision], reports: dict[str, Report], paired: bool, settings: Settings
) -> list[Rival]:
    """A case that is indeterminate for one model is left out of every difference."""
    rows = {name: decision.headline for name, decision in decisions.items()}
    shared = align(rows, by_id=True, one_file=True)[0] if paired else rows
    evaluations = {
        name: reports[name].analysis.evaluation
        if shared[name].cases == rows[name].cases
        else evaluate(shared[name], settings)
        for name in rows
    }
    return [Rival(name, shared[name], evaluations[name], precision_of(settings)) for name in rows]


def _fingerprint(predictions: Predictions) -> str:
    """A table in memory has no bytes of its own, so the values that were read from it stand in."""
    digest = hashlib.sha256(repr(predictions.classes).encode())
    for values in (predictions.truth, predictions.predicted, predictions.scores, predictions.count, predictions.weight):
        digest.update(b"" if values is None else np.ascontiguousarray(values).data)
    return digest.hexdigest()


@contextmanager
def _naming(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{source.name if source.typed == '-' else source.typed}: {error}") from None
