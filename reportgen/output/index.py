"""A page of links to many reports."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from ..errors import without_data
from ..language import Language
from ..settings import Settings
from .files import write_whole
from .templating import fill

# A report's name, status, headline and file names.
Entry = tuple[str, str, str, list[str]]


def write(path: Path, entries: Iterable[Entry], settings: Settings) -> Path:
    t = Language.of(settings)
    rows = (
        (
            name,
            status,
            without_data(headline) if status == "error" else headline,
            [(_kind(file), quote(file)) for file in files],
        )
        for name, status, headline, files in entries
    )
    statuses = {status: t(f"status.{status}") for status in t.keys_under("status")}
    write_whole(
        {path: fill("index.html", settings.templates, t, entries=rows, statuses=statuses, settings=settings).encode()}
    )
    return path


def _kind(file: str) -> str:
    return ".".join(file.split(".")[-2 if file.endswith(".csv") else -1 :])
