"""What the user sees while a command runs and when it ends."""

import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NoReturn

import click

from ..batch import Order, Outcome, run_many, worst_exit_code
from ..checks.status import Status
from ..config.settings import Destination
from ..errors import ReportgenError
from .lines import show, show_error, spoken

_COLOURS = {Status.FAILED: "red", Status.CRITICAL: "red", Status.WARNING: "yellow"}
# A read shorter than this is over before a bar could be seen.
PATIENCE = 1.5
BAR_WIDTH = 36


def finish(outcomes: list[Outcome], *, quiet: bool, brief: bool = False) -> NoReturn:
    for outcome in outcomes:
        if outcome.headline and not quiet:
            show(
                f"{_shown(outcome.name)}: "
                + click.style(
                    outcome.headline, fg="green" if outcome.approved else _COLOURS.get(outcome.status), bold=True
                )
            )
            for line in () if brief else outcome.lines:
                show(textwrap.fill(_shown(line), 100, initial_indent="  ", subsequent_indent="  "))
            for path in () if brief else outcome.paths:
                show(f"  → {_shown(str(path))}")
        for error in outcome.errors:
            show_error(_naming(outcome.name, error) if len(outcomes) > 1 else error)
    sys.exit(worst_exit_code(outcomes))


def run_batch(jobs: list[Order], destination: Destination, *, quiet: bool) -> list[Outcome]:
    """Under a progress bar. The outcomes come in the order of the jobs."""
    hidden = quiet or not sys.stderr.isatty()
    with (
        closing(run_many(jobs, destination)) as finishing,
        click.progressbar(finishing, len(jobs), spoken()("index.title"), file=sys.stderr, hidden=hidden) as bar,
    ):
        return [outcome for _, outcome in sorted(bar, key=lambda done: done[0])]


@contextmanager
def read_progress() -> Iterator[None]:
    from ..runtime.progress import reporting

    started, shown = time.monotonic(), -1

    def draw(share: float) -> None:
        nonlocal shown
        percent = int(100 * share)
        if percent != shown and time.monotonic() - started > PATIENCE:
            shown = percent
            bar = ("#" * (percent * BAR_WIDTH // 100)).ljust(BAR_WIDTH, "-")
            click.echo(f"\r{label}  [{bar}] {percent:3d}%", err=True, nl=False)

    token = None
    if sys.stderr.isatty():
        label, token = spoken()("terminal.reading"), reporting.set(draw)
    try:
        yield
    finally:
        if token:
            reporting.reset(token)
        if shown >= 0:
            click.echo("\r\x1b[K", err=True, nl=False)


def _naming(name: str, error: ReportgenError) -> ReportgenError:
    """Among several jobs, an error must say whose it is."""
    return error if name in str(error.note.values.get("place", "")) else error.within(_shown(name))


def _shown(text: str) -> str:
    return "".join(char if char.isprintable() or char.isspace() else "\ufffd" for char in text)
