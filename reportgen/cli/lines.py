"""Lines on the terminal, in the language of the report that was asked for."""

import os
import sys
from typing import TYPE_CHECKING

import click

from ..errors import ReportgenError

if TYPE_CHECKING:
    from ..wording.language import Language

_LANGUAGE = "reportgen.lang"


def speak(code: str) -> None:
    """For the rest of this command."""
    click.get_current_context().meta[_LANGUAGE] = code


def spoken() -> "Language":
    from ..wording.language import Language

    return Language.nearest_built_in(click.get_current_context().meta.get(_LANGUAGE))


def show(line: str, *, err: bool = False) -> None:
    """A reader that has left, as `head` does, costs the rest of the lines, but not the errors or the exit code."""
    try:
        click.echo(line, err=err)
    except BrokenPipeError:
        # Or Python would meet the same error when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def show_error(error: ReportgenError | OSError) -> None:
    show(f"Error: {spoken().error(error) if isinstance(error, ReportgenError) else error}", err=True)
