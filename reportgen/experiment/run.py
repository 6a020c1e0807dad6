"""Run every candidate, write its predictions as an ordinary file, and compare those files."""

import sys
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed

from ..batch import Outcome, deliver
from ..cores import cores
from ..errors import InputError, listing
from ..output.document import Document, spare_stem
from ..output.files import write_whole
from ..output.spreadsheet import csv_bytes, inert
from ..pipeline import report_on_each
from ..predictions import Array
from ..results import Comparison, Input, Provenance
from ..settings import Destination, Settings
from ..sources import Source, sha256_of
from . import advice
from .advice import LEAD
from .candidates import Candidate
from .features import Features, read_features
from .jobs import Done, perform
from .plan import Plan
from .summary import Work, cross_validated, sum_up
from .validation import INNER_FOLDS, Sample

LONG_SECONDS = 120


def run(source: Source, plan: Plan, settings: Settings, destination: Destination, *, quiet: bool = False) -> Outcome:
    sources = [source, *([Source.of(plan.test)] if plan.test else [])]
    features = read_features(sources, plan, settings)
    folds = _folds(features, plan)
    candidates = [
        Candidate(model, remedy, plan, features.categorical)
        for model in dict.fromkeys(plan.model)
        for remedy in dict.fromkeys(plan.remedy)
    ]
    if unused := plan.grids.keys() - {name for candidate in candidates for name in candidate.grid[0]}:
        raise InputError(f"--param names {listing(sorted(unused))}, which none of the chosen models has.")
    skipped = {each.name: reason for each in candidates if (reason := _ruled_out(each, features))}
    done = _perform_all([each for each in candidates if each.name not in skipped], features, folds, quiet)
    skipped |= {name: job.skipped for name, jobs in done.items() for job in jobs if job.skipped}
    done = {name: jobs for name, jobs in done.items() if name not in skipped}
    if not done:
        raise InputError(f"no remedy could be applied ({', '.join(sorted(set(skipped.values())))}). Add --remedy none.")
    inputs = [path for each in sources for path in each.files]
    stem = f"{source.stem}-experiment"
    models = {
        name: _write_predictions(destination.output / stem, name, jobs, features, settings, inputs)
        for name, jobs in done.items()
    }
    provenance = Provenance.of("experiment", [Input(each.name, sha256_of(each.files)) for each in sources], settings)
    decisions, reports, _ = report_on_each(models, settings)
    rivals = {name: cross_validated(decisions[name], report) for name, report in reports.items()}
    experiment = sum_up(Work(plan, features, folds, done, skipped), rivals, reports, settings)
    contrasts = advice.against_none(rivals, settings)
    comparison = Comparison(source.name, settings, provenance, reports, contrasts, LEAD, "same-folds", experiment)
    outcome = deliver(Document(comparison), stem, destination, inputs)
    return replace(outcome, paths=[*outcome.paths, destination.output / stem])


def _folds(features: Features, plan: Plan) -> Array:
    sample = Sample(features.values, features.labels, features.subjects).take(~features.is_test)
    if len(features.classes) < 2 or len(np.unique(sample.labels)) < 2 or sample.fewest < INNER_FOLDS + 1:
        raise InputError(
            f"cross-validation needs two or more classes, each with at least {INNER_FOLDS + 1} cases or subjects."
        )
    folds = np.unique(sample.folds(min(plan.folds, sample.fewest), plan.seed), return_inverse=True)[1]
    if len(sample.usable(folds)) <= folds.max():
        raise InputError("a class falls wholly in one fold. Try another --seed, or fewer --folds.")
    return folds


def _ruled_out(candidate: Candidate, features: Features) -> str | None:
    if candidate.remedy == "threshold" and len(features.classes) > 2:
        return "two-classes-only"
    return "already-balanced" if candidate.model == "balanced-forest" and candidate.remedy == "weights" else None


def _perform_all(candidates: list[Candidate], features: Features, folds: Array, quiet: bool) -> dict[str, list[Done]]:
    """For each candidate, its final model's job and then each fold's."""
    jobs = [(candidate, fold) for candidate in candidates for fold in (None, *range(folds.max() + 1))]
    # A kernel machine's time grows with the square of the rows.
    fits = sum(
        1 + INNER_FOLDS * len(candidate.grid) * (len(candidate.grid) > 1) / 2
        for candidate, _ in jobs
        if candidate.model.startswith("svm")
    )
    seconds = fits * len(folds) ** 2 * (len(features.names) + 20) * 5e-10 / cores()
    if seconds > LONG_SECONDS:
        click.echo(
            f"A kernel SVM on {len(folds):,} rows will take very long: roughly {seconds / 60:,.0f} minutes. Fix "
            "values with --param, or try fewer remedies or --model logistic.",
            err=True,
        )
    # Starting workers takes longer than a small job does.
    workers = cores() if len(jobs) > 12 or features.values.size > 20_000 else 1
    results = Parallel(workers, return_as="generator")(
        delayed(perform)(candidate, features, folds, fold) for candidate, fold in jobs
    )
    done: dict[str, list[Done]] = {candidate.name: [] for candidate in candidates}
    with click.progressbar(
        results, len(jobs), "Training", file=sys.stderr, hidden=quiet or not sys.stderr.isatty()
    ) as bar:
        for result, (candidate, _) in zip(bar, jobs):
            done[candidate.name].append(result)
    return done


def _write_predictions(
    folder: Path, name: str, jobs: list[Done], features: Features, settings: Settings, inputs: list[Path]
) -> tuple[Source, Settings]:
    """The file, and the settings that read it."""
    classes, kind = features.classes, "decision" if name.startswith("svm") else "probability"
    scored = classes[:1] if features.positive is not None else classes
    columns = [f"{kind}_{label}" for label in scored]
    rows = []
    for fold, job in enumerate(jobs):
        for row, label, scores in zip(job.rows.tolist(), job.labels.tolist(), job.scores[:, : len(scored)].tolist()):
            split = "cv" if fold else "test" if features.is_test[row] else "train"
            subject = [] if features.subjects is None else [features.subjects[row] + 1]
            rows.append([row + 1, classes[features.labels[row]], classes[label], *scores, split, fold or "", *subject])
    header = [
        "row",
        "truth",
        "predicted",
        *columns,
        "split",
        "fold",
        *([] if features.subjects is None else ["subject_id"]),
    ]
    path = folder / f"{spare_stem(folder, name, ['.csv'], inputs)}.csv"
    write_whole({path: csv_bytes(header, rows)})
    reading = {
        "score": tuple(str(4 + place) for place in range(len(scored))),
        "score_of": tuple(scored),
        "positive": features.positive,
    }
    reading |= {
        "rename": tuple(f"{inert(label)}={label}" for label in classes if inert(label) != label),
        "indeterminate": ("none",),
    }
    return Source.of(path), replace(settings, **reading, subject=None, sheet=None, encoding=None, decimal="point")  # type: ignore[arg-type]
