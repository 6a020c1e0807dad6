"""Every input as a local file. A pipe, an object or a query's rows go to a private folder, to be read twice."""

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from ..config.options import Url
from ..config.settings import ReadSettings
from ..errors import InputError, ReportgenError
from ..sources import Source, parts_of, sources_in
from .addresses import is_database_url, is_object_url, shown

Chosen = TypeVar("Chosen", bound=ReadSettings)
_DAYS_AGO = re.compile(r":date_minus_(\d{1,4})\b")


@contextmanager
def gathered(
    inputs: Iterable[Any],
    settings: Chosen,
    *,
    whole_folders: bool = False,
    failures: dict[Source, ReportgenError] | None = None,
) -> Iterator[tuple[list[Source], Chosen]]:
    """The sources, and the settings with their own files made local. A folder is a batch, unless `whole_folders`.

    Given `failures`, an input that cannot be gathered stays among the sources by name, and its error is put there.
    """
    settings = settings.pinned()
    with ExitStack() as cleanup:
        private = cache(lambda: Path(cleanup.enter_context(tempfile.TemporaryDirectory())))

        def local(location: str) -> Path:
            if not is_object_url(location):
                raise InputError("url-needs-query" if is_database_url(location) else "url-unknown").within(
                    shown(location)
                )
            from .object_store import fetch_object

            return fetch_object(location, private())

        def sources_of(given: Any) -> list[Source]:
            if not isinstance(given, str | Path):
                return [Source.of(given)]
            typed = shown(str(given))
            path = local(str(given)) if _is_url(given, settings) else Path(given)
            if settings.query:
                from .database import fetch_query

                location = str(given) if is_database_url(str(given)) else str(path)
                rows = fetch_query(location, settings.query, _parameters(settings), private())
                return [Source(rows.name, typed, rows.path, sha256=rows.sha256)]
            if given == "-" or path.is_fifo():
                return [Source("stdin", typed, _copy_of_pipe(path, private()))]
            if path.is_dir() and not (whole_folders or parts_of(path)):
                return sources_in(str(path))
            return [replace(Source.of(path), typed=typed)]

        sources = []
        for given in inputs:
            try:
                found = sources_of(given)
                if not found or (found[0].path and not found[0].files):
                    raise InputError("no-data-files").within(shown(str(given)))
            except ReportgenError as error:
                if failures is None:
                    raise
                found = [Source.of(shown(str(given)))]
                failures[found[0]] = error
            sources += found
        values = {spec.name: getattr(settings, spec.name) for spec in fields(settings)}
        files: dict[str, Any] = {name: local(value) for name, value in values.items() if isinstance(value, Url)}
        yield sources, replace(settings, **files) if files else settings


def query_days(settings: ReadSettings) -> dict[str, date]:
    """The days that the query asks about."""
    if not settings.query:
        return {}
    from .statement import Statement

    return Statement.of(settings.query, _parameters(settings.pinned())).dates


def _is_url(given: str | Path, settings: ReadSettings) -> bool:
    """Other than that of a database which is to be queried."""
    return bool(Url.PATTERN.fullmatch(str(given))) and not (settings.query and is_database_url(str(given)))


def _copy_of_pipe(path: Path, folder: Path) -> Path:
    copy = Path(tempfile.mkdtemp(dir=folder)) / "stdin"
    with copy.open("wb") as kept, sys.stdin.buffer if str(path) == "-" else path.open("rb") as pipe:
        shutil.copyfileobj(pipe, kept)
    return copy


def _parameters(settings: ReadSettings) -> dict[str, date]:
    day, window = settings.today, settings.window
    days = {"date": day, "yesterday": day - timedelta(1)}
    days |= {f"date_minus_{ago}": day - timedelta(int(ago)) for ago in _DAYS_AGO.findall(settings.query or "")}
    if window and settings.since:
        days["since"] = window.first
    return days | {"until": window.last} if window else days
