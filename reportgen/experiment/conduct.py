"""Run every candidate, write its predictions as an ordinary file, and compare those files."""

import sys
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from joblib import Parallel, delayed

from ..analysis.pairing import Pairing
from ..batch import Outcome, deliver
from ..config.choices import OFF, DecimalMark
from ..config.settings import Destination, Settings
from ..errors import InputError
from ..notes import Note
from ..output.document import Document
from ..output.files import write_whole
from ..output.spreadsheet import ENCODING, csv_bytes, inert
from ..output.stale import remove_own, spare_stem
from ..pipeline import report_on_each
from ..reading.label_names import named_after
from ..reading.loading import Model
from ..results import Comparison, Provenance
from ..runtime.cores import cores
from ..sources import Input, Source, sha256_of
from ..stats import Array
from ..wording.language import Language
from . import advice
from .advice import LEAD
from .candidates import Candidate
from .cross_validation import INNER_FOLDS, Examples
from .features import Features, read_features
from .jobs import Done, perform
from .plan import MODELS, REMEDIES, Plan, Recipe
from .standings import Work, cross_validated, sum_up

OWN_HEADER = "row,truth,predicted,".encode(ENCODING)
LONG_SECONDS = 120
# A kernel machine's rough seconds for each pair of rows and each feature, with this many features' worth on top.
KERNEL_SECONDS, KERNEL_OVERHEAD = 5e-10, 20
FEW_JOBS, FEW_VALUES = 12, 20_000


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
        raise InputError("param-unused", names=sorted(unused))
    skipped = {each.name: reason for each in candidates if (reason := _ruled_out(each, features))}
    viable = [each for each in candidates if each.name not in skipped]
    done = _perform_all(viable, features, folds, Language.nearest_built_in(settings.lang), quiet)
    skipped |= {name: job.skipped for name, jobs in done.items() for job in jobs if job.skipped}
    done = {name: jobs for name, jobs in done.items() if name not in skipped}
    if not done:
        raise InputError("no-remedy-applies", reasons=[Note(f"skipped.{why}") for why in sorted({*skipped.values()})])
    inputs = [path for each in sources for path in each.files]
    stem = f"{source.stem}-experiment"
    recipes: dict[str, Recipe] = {each.name: each for each in candidates}
    models = [
        _write_predictions(destination.output / stem, recipes[name], jobs, features, settings, inputs)
        for name, jobs in done.items()
    ]
    for recipe in (Recipe(model, remedy) for model in MODELS for remedy in REMEDIES):
        if recipe.name not in done:
            remove_own(destination.output / stem / f"{recipe.name}.csv", (OWN_HEADER,), inputs)
    provenance = Provenance.of("experiment", [Input(each.name, sha256_of(each.files)) for each in sources], settings)
    decisions, reports, _ = report_on_each(models, settings, [])
    label_names = named_after(plan.target or "", features.classes)
    reports = {name: replace(report, label_names=label_names) for name, report in reports.items()}
    rivals = {name: cross_validated(decisions[name], report) for name, report in reports.items()}
    experiment = sum_up(Work(plan, features, folds, recipes, done, skipped), rivals, reports, settings)
    contrasts = advice.against_none(rivals, recipes, settings.confidence)
    comparison = Comparison(source.name, settings, provenance, reports, contrasts, LEAD, Pairing.SAME_FOLDS, experiment)
    outcome = deliver(Document(comparison), stem, destination, inputs)
    return replace(outcome, paths=[*outcome.paths, destination.output / stem])


def _folds(features: Features, plan: Plan) -> Array:
    sample = Examples(features.values, features.labels, features.subjects).take(~features.is_test)
    if len(features.classes) < 2 or len(np.unique(sample.labels)) < 2 or sample.fewest < INNER_FOLDS + 1:
        raise InputError("too-few-to-validate", least=INNER_FOLDS + 1)
    folds = np.unique(sample.folds(min(plan.folds, sample.fewest), plan.seed), return_inverse=True)[1]
    if len(sample.usable(folds)) <= folds.max():
        raise InputError("class-in-one-fold")
    return folds


def _ruled_out(candidate: Candidate, features: Features) -> str | None:
    if candidate.remedy == "threshold" and len(features.classes) > 2:
        return "two-classes-only"
    return "already-balanced" if candidate.model == "balanced-forest" and candidate.remedy == "weights" else None


def _perform_all(
    candidates: list[Candidate], features: Features, folds: Array, t: Language, quiet: bool
) -> dict[str, list[Done]]:
    """For each candidate, its final model's job and then each fold's."""
    jobs = [(candidate, fold) for candidate in candidates for fold in (None, *range(folds.max() + 1))]
    # A kernel machine's time grows with the square of the rows.
    fits = sum(
        1 + INNER_FOLDS * len(candidate.grid) * (len(candidate.grid) > 1) / 2
        for candidate, _ in jobs
        if candidate.is_svm
    )
    seconds = fits * len(folds) ** 2 * (len(features.names) + KERNEL_OVERHEAD) * KERNEL_SECONDS / cores()
    if seconds > LONG_SECONDS:
        click.echo(t("terminal.slow-svm", rows=len(folds), minutes=round(seconds / 60)), err=True)
    # Starting workers takes longer than a small job does.
    workers = cores() if len(jobs) > FEW_JOBS or features.values.size > FEW_VALUES else 1
    results = Parallel(workers, return_as="generator")(
        delayed(perform)(candidate, features, folds, fold) for candidate, fold in jobs
    )
    done: dict[str, list[Done]] = {candidate.name: [] for candidate in candidates}
    with click.progressbar(
        results, len(jobs), t("terminal.training"), file=sys.stderr, hidden=quiet or not sys.stderr.isatty()
    ) as bar:
        for result, (candidate, _) in zip(bar, jobs):
            done[candidate.name].append(result)
    return done


def _write_predictions(
    folder: Path, recipe: Recipe, jobs: list[Done], features: Features, settings: Settings, inputs: list[Path]
) -> Model[Settings]:
    classes, kind = features.classes, "decision" if recipe.is_svm else "probability"
    scored = classes[:1] if features.positive is not None else classes
    columns = [f"{kind}_{label}" for label in scored]
    rows = []
    for fold, job in enumerate(jobs):
        for row, label, scores in zip(job.rows.tolist(), job.labels.tolist(), job.scores[:, : len(scored)].tolist()):
            final_split = "test" if features.is_test[row] else "train"
            split = "cv" if fold else final_split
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
    path = folder / f"{spare_stem(folder, recipe.name, ['.csv'], inputs)}.csv"
    write_whole({path: csv_bytes(header, rows)})
    reading = replace(
        settings,
        score=tuple(str(header.index(name) + 1) for name in columns),
        score_of=tuple(scored),
        positive=features.positive,
        rename=tuple(f"{inert(label)}={label}" for label in classes if inert(label) != label),
        indeterminate=(OFF,),
        subject=None,
        sheet=None,
        encoding=None,
        decimal=DecimalMark.POINT,
    )
    return Model(recipe.name, Source.of(path), reading)
