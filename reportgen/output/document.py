"""A result in any of its formats."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..config.choices import Format
from ..errors import InputError, ReportgenError
from ..results import Comparison, Report
from ..stored import ATTACHMENT
from ..wording.language import Language
from . import json_report
from .files import FIGURES, write_whole
from .stale import JUNIT, MARKDOWN, remove_own, signed, spare_stem

# A format's files, by the ending that each adds to the stem. An ending with a slash puts its file in a folder.
Files = dict[str, bytes]


@dataclass
class Document:
    """Keeps the formats that others are made from."""

    result: Report | Comparison

    @cached_property
    def language(self) -> Language:
        reports = list(self.result.reports.values())
        has_subjects = any(report.analysis.subjects for report in reports)
        language = Language.of(self.result.settings, self.result.task.voice, has_subjects=has_subjects)
        return language.naming(reports[0].label_names)

    @cached_property
    def json(self) -> bytes:
        return json_report.render(self.result, self.language)

    @cached_property
    def html(self) -> str:
        from . import html_report

        return signed(html_report.render(self.result, self.language))

    @cached_property
    def pdf(self) -> bytes:
        from . import pdf

        return pdf.render(self.html, {ATTACHMENT: self.json}, self.result.provenance.created)

    def save(
        self, folder: Path, stem: str, formats: Collection[Format], inputs: Collection[Path] = ()
    ) -> tuple[list[Path], ReportgenError | None]:
        """A format that cannot be made does not hold back the others; its error is returned with their paths.

        The figures count as one output, whose path is their folder.
        """
        contents: Files = {}
        failure = None
        for format in formats:
            try:
                contents |= REPORTERS[format](self)
            except InputError:
                raise
            except ReportgenError as error:
                failure = error
        stem = spare_stem(folder, stem, contents, inputs)
        paths = {folder / (stem + ending): content for ending, content in contents.items()}
        write_whole(paths)
        for format in formats:
            for ending, opening in _optional_files(format).items():
                if ending not in contents:
                    remove_own(folder / (stem + ending), opening, inputs)
        if Format.FIGURES in formats:
            from .figure_files import remove_outdated

            remove_outdated(folder / (stem + FIGURES), paths, inputs)
        outputs = dict.fromkeys(ending.partition("/")[0] for ending in contents)
        return [folder / (stem + ending) for ending in outputs], failure


def _optional_files(format: Format) -> dict[str, tuple[bytes, ...]]:
    """The files that a format does not write every time, each with the ways that it may begin."""
    if format is Format.CSV:
        from . import spreadsheet

        return spreadsheet.optional_files()
    return {".pdf": (b"%PDF",)} if format is Format.PDF else {}


def _word(document: Document) -> Files:
    from . import word

    result = document.result
    return {".docx": word.render(document.html, document.language, result.settings.paper, result.provenance.created)}


def _figures(document: Document) -> Files:
    from . import figure_files

    return {f"{FIGURES}/{name}": content for name, content in figure_files.render(document.html).items()}


def _markdown(document: Document) -> Files:
    from . import markdown

    return {MARKDOWN: markdown.render(document.result, document.language)}


def _junit(document: Document) -> Files:
    from . import junit

    return {JUNIT: junit.render(document.result, document.language)}


def _spreadsheets(document: Document) -> Files:
    from . import spreadsheet

    return spreadsheet.render(document.result, document.language)


REPORTERS: dict[Format, Callable[[Document], Files]] = {
    Format.HTML: lambda document: {".html": document.html.encode()},
    Format.PDF: lambda document: {".pdf": document.pdf},
    Format.WORD: _word,
    Format.FIGURES: _figures,
    Format.JSON: lambda document: {".json": document.json},
    Format.MARKDOWN: _markdown,
    Format.CSV: _spreadsheets,
    Format.JUNIT: _junit,
}
