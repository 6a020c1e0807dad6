"""Run the pipeline for each input, on all cores, keeping one file's failure from the others."""

import gc
import os
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .checks.status import Status
from .config.settings import Destination, Settings
from .errors import CHECK_FAILED, ReportgenError
from .notes import Private
from .output.files import INDEX_STEM, PARTIAL, file_name
from .output.stale import inputs_at_risk, record_failure
from .runtime.cores import cores, processes
from .sources import Source, distinct_stems

if TYPE_CHECKING:
    from .output.document import Document
    from .results import Comparison, Report

LONGEST_REASON = 300


class Order(NamedTuple):
    """`error` is what already stands in this job's way."""

    source: Source
    stem: str
    settings: Settings
    error: ReportgenError | None = None


@dataclass(frozen=True)
class Outcome:
    """How one job ended, in plain values that can cross between processes."""

    name: str
    exit_code: int = 0
    errors: tuple[ReportgenError, ...] = ()
    status: Status = Status.ERROR
    headline: str = ""
    approved: bool = False
    lines: list[str] = field(default_factory=list)
    paths: list[Path] = field(default_factory=list)

    def public_headline(self, lang: str) -> str:
        """For an index or a history, which hold nothing from the data."""
        return self.headline or self.public_errors(lang)

    def public_errors(self, lang: str | None = None) -> str:
        from .wording.language import Language

        return " ".join(map(Language.nearest_built_in(lang).public_error, self.errors))

    @classmethod
    def failure(cls, name: str, error: ReportgenError) -> "Outcome":
        return cls(name, error.exit_code, (error,))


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
    lines += [f"[{t('gate.passed' if gate.passed else 'gate.failed')}] {detail}" for gate, detail in short["gates"]]
    findings = [told for lead in short["findings"] for told in (lead, *lead.related)]
    findings.sort(key=lambda told: -told.severity.rank)
    lines += [f"[{t(f'severity.{told.severity}')}] {told.title}" for told in findings]
    lines += [t.say(remark, "note") for remark in result.remarks]
    gates_code = 0 if result.passed else CHECK_FAILED
    return Outcome(
        result.name,
        failure.exit_code if failure else gates_code,
        (failure,) if failure else (),
        short["verdict"].status,
        short["verdict"].headline,
        short["verdict"].approved,
        lines,
        paths,
    )


def run_one(source: Source, stem: str, settings: Settings, destination: Destination, inputs: list[Path]) -> Outcome:
    from .pipeline import make_report

    return run_job(source.name, stem, destination, inputs, lambda: make_report(source, settings))


def run_job(
    name: str, stem: str, destination: Destination, inputs: list[Path], make: Callable[[], "Report | Comparison"]
) -> Outcome:
    from .output.document import Document

    outcome = guarded(name, lambda: deliver(Document(make()), stem, destination, inputs))
    return on_record(outcome, stem, destination, inputs)


def on_record(outcome: Outcome, stem: str, destination: Destination, inputs: list[Path]) -> Outcome:
    """After an error, the files that CI reads say so."""
    if outcome.errors:
        cause, when = outcome.public_errors(), datetime.now(UTC).replace(microsecond=0)
        record_failure(destination.output, stem, destination.format, outcome.name, cause, when, inputs)
    return outcome


def guarded(name: str, job: Callable[[], Outcome]) -> Outcome:
    try:
        return job()
    except ReportgenError as error:
        return Outcome.failure(name, error)
    except MemoryError:
        return Outcome.failure(name, ReportgenError("out-of-memory").within(name))
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            raise
        unexpected = ReportgenError(
            "unexpected", kind=type(error).__name__, reason=Private(repr(str(error)[:LONGEST_REASON]))
        )
        return Outcome.failure(name, unexpected.within(name))


def jobs_for(sources: list[Source], settings: Settings, failures: Mapping[Source, ReportgenError]) -> list[Order]:
    """One for each source, or with --each for each value in each. `failures` are of sources that were not gathered."""
    if not settings.each:
        named = zip(sources, distinct_stems(sources, [INDEX_STEM]))
        return [Order(source, stem, settings, failures.get(source)) for source, stem in named]
    from .reading.loading import each_of

    orders = []
    for source in sources:
        try:
            if source in failures:
                raise failures[source]
            parts = each_of(source, settings)
        except ReportgenError as error:
            if len(sources) == 1:
                raise
            orders.append(Order(source, source.stem, settings, error))
        else:
            orders += [
                Order(part.source, f"{part.source.stem}-{file_name(part.name)}", part.settings) for part in parts
            ]
    stems = distinct_stems([Source(order.stem, "") for order in orders], [INDEX_STEM])
    return [order._replace(stem=stem) for order, stem in zip(orders, stems)]


def run_many(wanted: list[Order], destination: Destination) -> Generator[tuple[int, Outcome], None, None]:
    """Each outcome with its job's position, as they finish. Closing it ends the workers."""
    files = (path for source in dict.fromkeys(job.source for job in wanted) for path in source.files)
    inputs = inputs_at_risk(destination.output, (job.stem for job in wanted), files)
    jobs, tidy = dict(enumerate(wanted)), partial(_remove_partial_files, destination.output)
    with processes(min(cores(), len(jobs)), tidy) as pool:
        futures = {pool.submit(_run_order, job, destination, inputs[place]): place for place, job in jobs.items()}
        for future in as_completed(futures):
            if not isinstance(future.exception(), BrokenExecutor):
                del jobs[futures[future]]
                yield futures[future], future.result()
    # A worker that the system kills takes the pool with it. What was left runs alone, so only the culprit fails.
    for place, job in jobs.items():
        with processes(1, tidy) as pool:
            try:
                yield place, pool.submit(_run_order, job, destination, inputs[place]).result()
            except BrokenExecutor:
                killed = ReportgenError("killed").within(job.source.name)
                yield place, _run_order(job._replace(error=killed), destination, inputs[place])


def write_index(outcomes: list[Outcome], settings: Settings, destination: Destination) -> Path:
    from .output import index

    entries = [
        index.Entry(each.name, each.status, each.public_headline(settings.lang), [path.name for path in each.paths])
        for each in outcomes
    ]
    return index.write(destination.output, entries, settings)


def _run_order(job: Order, destination: Destination, inputs: list[Path]) -> Outcome:
    if job.error:
        return on_record(Outcome.failure(job.source.name, job.error), job.stem, destination, inputs)
    outcome = run_one(job.source, job.stem, job.settings, destination, inputs)
    gc.collect()  # the command collects rarely, and a laid-out PDF leaves many cycles behind
    _exempt_libraries_from_collection()
    return outcome


@cache
def _exempt_libraries_from_collection() -> None:
    """Once, after a worker's first job, when all that is left is what it has imported."""
    gc.freeze()


def _remove_partial_files(folder: Path, worker: int) -> None:
    """What `write_whole` had under way in a worker that was killed, in the folder or in a report's own."""
    name = f".reportgen-{worker}-*{PARTIAL}"
    for path in (*folder.glob(name), *folder.glob(f"*/{name}")):
        with suppress(OSError):
            path.unlink()
