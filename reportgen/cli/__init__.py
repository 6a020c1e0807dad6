"""Parse, call, exit. Each command imports what it needs when it runs, so that `--help` stays instant."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import click

from ..config.choices import Format
from ..config.settings import Destination, Settings
from ..errors import CHECK_FAILED, ReportgenError
from ..experiment.plan import SHARED_OPTIONS, Plan
from ..remote.addresses import shown
from ..remote.gathering import gathered
from ..sources import Source, distinct_stems, listed
from ..version import VERSION
from .help_page import TopicalCommand, write_examples
from .lines import show, show_error, speak, spoken
from .parameters import given_for, options_of, parse
from .topics import FIRST_EXAMPLES
from .usage import WordedGroup

quiet_option = click.option("--quiet", "-q", is_flag=True, help="Print errors only.")
inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)


class Commands(WordedGroup):
    command_class = TopicalCommand

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(FIRST_EXAMPLES, formatter)
        super().format_options(ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="replace")  # cron's locale may be plain ASCII
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # from `--help | head`, which click ends quietly
        except (ReportgenError, OSError) as error:
            show_error(error)
            sys.exit(getattr(error, "exit_code", 1))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(VERSION)
def cli() -> None:
    """Diagnostic-accuracy reports that say in words where the numbers mislead.

    Exit codes: 0 done; 1 could not finish; 2 bad input or usage; 3 a gate or a verification failed.
    """


@cli.command()
@inputs_argument
@options_of(Destination)
@options_of(Settings)
@quiet_option
def report(inputs: tuple[str, ...], quiet: bool, **options: Any) -> None:
    """Write a report on each prediction file.

    INPUT is a file, a folder of files, a folder of part-* files, an s3:// URL, or - for standard input. With --query
    it is a SQLite file or a database URL.
    """
    from .. import batch
    from .terminal import finish, run_batch

    destination = parse(Destination, options)
    failures: dict[Source, ReportgenError] = {}
    with (
        _failures_on_record(inputs, destination),
        _gathered(inputs, options, failures if len(set(inputs)) > 1 else None) as (sources, settings),
    ):
        if len(sources) == 1 and sources[0].typed == shown(inputs[0]) and not settings.each:
            with _single_job(destination):
                outcome = batch.run_one(sources[0], sources[0].stem, settings, destination, sources[0].files)
            finish([outcome], quiet=quiet)
        outcomes = run_batch(batch.jobs_for(sources, settings, failures), destination, quiet=quiet)
    index = batch.write_index(outcomes, settings, destination)
    if not quiet:
        show(f"→ {index}")
    finish(outcomes, quiet=quiet, brief=True)


@cli.command()
@inputs_argument
@options_of(Destination)
@options_of(Settings)
@quiet_option
def compare(inputs: tuple[str, ...], quiet: bool, **options: Any) -> None:
    """Compare models on the same cases.

    Give one file with several --score or --prediction columns, or one file for each model.
    """
    from .. import batch
    from .terminal import finish

    destination = parse(Destination, options)
    with (
        _failures_on_record(inputs, destination, "comparison"),
        _single_job(destination),
        _gathered(inputs, options) as (sources, settings),
    ):
        from ..pipeline import make_comparison

        stem = _joint_stem(sources, "comparison")
        files = [path for source in sources for path in source.files]
        outcome = batch.run_job(stem, stem, destination, files, lambda: make_comparison(sources, settings))
    finish([outcome], quiet=quiet)


@cli.command()
@click.argument("config", type=Path)
@options_of(Destination)
@options_of(Settings, ["as_of"])
@click.option("--dry-run", is_flag=True, help="Write the reports and the .eml, but record and send nothing.")
@quiet_option
def audit(config: Path, dry_run: bool, quiet: bool, **options: Any) -> None:
    """Run a scheduled audit: report, gates, history and email."""
    from ..audit.audit_file import load
    from .terminal import finish

    with _failures_on_record((str(config),), parse(Destination, options)):
        audits = load(config, given_for(Destination, options), parse(Settings, options).as_of)
    speak(audits[0].settings.lang)
    with _single_job(audits[0].destination):
        from ..audit.auditor import expanded_audits, run

        outcomes = [run(each, dry_run=dry_run) for each in expanded_audits(audits)]
    finish(outcomes, quiet=quiet)


@cli.command()
@click.argument("source", metavar="INPUT")
@click.option("--config", "-c", type=Path, default="audit.toml", show_default=True, help="The file to write.")
@options_of(Settings)
def init(source: str, config: Path, **options: Any) -> None:
    """Write a commented audit file that fits INPUT."""
    from ..audit.starter import write_starter

    write_starter(source, config, parse(Settings, options))
    show(spoken()("terminal.wrote", config=config))


@cli.command()
@click.argument("stored", metavar="REPORT", type=Path)
@inputs_argument
@options_of(Settings, ["truth_file", "templates"])
def verify(stored: Path, inputs: tuple[str, ...], **options: Any) -> None:
    """Recompute a PDF or JSON report and say whether it agrees."""
    from .. import verification

    given = given_for(Settings, options)
    found = verification.verify(stored, inputs, given.get("truth_file"), parse(Settings, options).templates)
    show("\n  ".join(found.lines(stored)), err=bool(found.differences))
    sys.exit(CHECK_FAILED if found.differences else 0)


@cli.command()
@click.argument("data")
@options_of(Plan)
@options_of(Destination)
@options_of(Settings, SHARED_OPTIONS)
@quiet_option
def experiment(data: str, quiet: bool, **options: Any) -> None:
    """Cross-validate models and imbalance remedies on a feature table."""
    from .. import batch
    from .terminal import finish

    destination = parse(Destination, options)
    with _failures_on_record((data,), destination, "experiment"), _gathered((data,), options) as (sources, settings):
        plan = parse(Plan, options)
        try:
            from ..experiment.conduct import run
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in ("sklearn", "imblearn", "joblib"):
                raise
            raise ReportgenError("needs-extra", what="experiment", extra="experiment") from None
        outcome = batch.guarded(data, lambda: run(sources[0], plan, settings, destination, quiet=quiet))
        batch.on_record(outcome, _joint_stem(sources, "experiment"), destination, sources[0].files)
    finish([outcome], quiet=quiet)


def _gathered(
    inputs: tuple[str, ...], options: dict[str, Any], failures: dict[Source, ReportgenError] | None = None
) -> AbstractContextManager[tuple[list[Source], Settings]]:
    return gathered(dict.fromkeys(inputs), parse(Settings, options), failures=failures)


def _joint_stem(sources: list[Source], job: str) -> str:
    return f"{sources[0].stem}-{job}" if len(sources) == 1 else job


@contextmanager
def _failures_on_record(inputs: tuple[str, ...], destination: Destination, job: str | None = None) -> Iterator[None]:
    """For errors that come before any job starts, such as a faulty option."""
    try:
        yield
    except ReportgenError as error:
        from .. import batch
        from ..output.files import INDEX_STEM

        sources = listed(map(shown, inputs))
        stems = [_joint_stem(sources, job)] if job else distinct_stems(sources, [INDEX_STEM] * (len(sources) > 1))
        files = [path for source in sources for path in source.files]
        for stem in stems:
            batch.on_record(batch.Outcome.failure(stem, error), stem, destination, files)
        raise


@contextmanager
def _single_job(destination: Destination) -> Iterator[None]:
    from ..output.pdf import loading_in_background
    from .terminal import read_progress

    with ExitStack() as stack:
        if Format.PDF in destination.format:
            stack.enter_context(loading_in_background())
        stack.enter_context(read_progress())
        yield
