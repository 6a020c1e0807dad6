"""Run the pipeline for each input, on all cores, keeping one file's failure from the others."""

import gc
import os
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from .cores import cores, processes
from .errors import CHECK_FAILED, ReportgenError, quote
from .settings import Destination, Settings
from .sources import Source, distinct_stems

if TYPE_CHECKING:
    from .output.document import Document

INDEX = "index"


@dataclass(frozen=True)
class Outcome:
    """How one job ended, in plain values that can cross between processes."""

    name: str
    exit_code: int = 0
    error: str | None = None
    status: str = "error"
    headline: str = ""
    lines: list[str] = field(default_factory=list)
    figures: list[tuple[str, str, str]] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)

    @classmethod
    def failure(cls, name: str, error: ReportgenError) -> "Outcome":
        return cls(name, error.exit_code, str(error))


def worst_exit_code(outcomes: list[Outcome]) -> int:
    """A job that could not finish outranks bad input, which outranks a failed gate."""
    return min((outcome.exit_code for outcome in outcomes if outcome.exit_code), default=0)


def deliver(document: "Document", stem: str, destination: Destination, inputs: list[Path]) -> Outcome:
    from .output.brief import brief

    result, t = document.result, document.language
    given = [path for path in (result.settings.truth_file, result.settings.study) if path]
    paths, failure = document.save(destination.output, stem, destination.format, [*inputs, *given])
    short = brief(result, t)
    lines = [" ".join(short["verdict"].sentences)]
    lines += [
        f"[{t('gate.passed' if gate.passed else 'gate.failed')}] {gate.rule}: {detail}"
        for gate, detail in short["gates"]
    ]
    lines += [
        f"[{t(f'severity.{told.severity}')}] {told.title}"
        for lead in short["findings"]
        for told in (lead, *lead.related)
    ]
    exit_code = failure.exit_code if failure else 0 if result.passed else CHECK_FAILED
    return Outcome(
        result.name,
        exit_code,
        str(failure) if failure else None,
        short["verdict"].status,
        short["verdict"].headline,
        lines,
        short["figures"],
        paths,
    )


def run_one(source: Source, stem: str, settings: Settings, destination: Destination, inputs: list[Path]) -> Outcome:
    from .output.document import Document
    from .pipeline import make_report

    return guarded(source.name, lambda: deliver(Document(make_report(source, settings)), stem, destination, inputs))


def guarded(name: str, job: Callable[[], Outcome]) -> Outcome:
    try:
        return job()
    except ReportgenError as error:
        return Outcome.failure(name, error)
    except MemoryError:
        return Outcome.failure(name, ReportgenError(f"{name}: there is not enough memory."))
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            raise
        problem = f"{name}: unexpected {type(error).__name__}: {quote(error, 300)}. Set REPORTGEN_DEBUG=1 to see where."
        return Outcome.failure(name, ReportgenError(problem))


def run_many(sources: list[Source], settings: Settings, destination: Destination) -> Iterator[tuple[int, Outcome]]:
    """Each outcome with its source's position, as they finish."""
    inputs = [path for source in sources for path in source.files]
    jobs = {
        place: (source, stem, settings, destination, inputs)
        for place, (source, stem) in enumerate(zip(sources, distinct_stems(sources, [INDEX])))
    }
    with processes(min(cores(), len(jobs))) as pool:
        futures = {pool.submit(_run_and_tidy, *job): place for place, job in jobs.items()}
        for future in as_completed(futures):
            if not isinstance(future.exception(), BrokenExecutor):
                del jobs[futures[future]]
                yield futures[future], future.result()
    # A worker that the system kills takes the pool with it. What was left runs alone, so only the culprit fails.
    for place, job in jobs.items():
        with processes(1) as pool:
            try:
                yield place, pool.submit(run_one, *job).result()
            except BrokenExecutor:
                yield (
                    place,
                    Outcome.failure(
                        job[0].name,
                        ReportgenError(f"{job[0].name}: the process was killed, most likely for lack of memory."),
                    ),
                )


def write_index(outcomes: list[Outcome], settings: Settings, destination: Destination) -> Path:
    from .output import index

    entries = [
        (each.name, each.status, each.headline or each.error or "", [path.name for path in each.paths])
        for each in outcomes
    ]
    return index.write(destination.output / f"{INDEX}.html", entries, settings)


def _run_and_tidy(
    source: Source, stem: str, settings: Settings, destination: Destination, inputs: list[Path]
) -> Outcome:
    outcome = run_one(source, stem, settings, destination, inputs)
    gc.collect()  # the command collects rarely, and a laid-out PDF leaves many cycles behind
    return outcome
