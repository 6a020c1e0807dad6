"""A result in any of its formats."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..config.choices import Format
from ..errors import InputError, ReportgenError
from ..results import Comparison, Report
from ..stored import ATTACHMENT
from ..wording.language import Language
from . import json_report
from .files import FIGURES, write_whole
from .stale import JUNIT, MARKDOWN, Saved, signed, spare_stem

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
                contents |= REPORTERS[format].render(self)
            except InputError:
                raise
            except ReportgenError as error:
                failure = error
        stem = spare_stem(folder, stem, contents, inputs)
        paths = {folder / (stem + ending): content for ending, content in contents.items()}
        write_whole(paths)
        for format in formats:
            REPORTERS[format].remove_outdated(Saved(folder, stem, paths.keys(), inputs))
        outputs = dict.fromkeys(ending.partition("/")[0] for ending in contents)
        return [folder / (stem + ending) for ending in outputs], failure


class Reporter(NamedTuple):
    """A format that does not write the same files every time removes those that an earlier run left."""

    render: Callable[[Document], Files]
    remove_outdated: Callable[[Saved], None] = lambda saved: None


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


def _remove_figures(saved: Saved) -> None:
    from .figure_files import remove_outdated

    remove_outdated(saved.path(FIGURES), saved.written, saved.inputs)


def _remove_spreadsheets(saved: Saved) -> None:
    from .spreadsheet import optional_files

    saved.remove_unwritten(optional_files())


REPORTERS = {
    Format.HTML: Reporter(lambda document: {".html": document.html.encode()}),
    Format.PDF: Reporter(
        lambda document: {".pdf": document.pdf}, lambda saved: saved.remove_unwritten({".pdf": (b"%PDF",)})
    ),
    Format.WORD: Reporter(_word),
    Format.FIGURES: Reporter(_figures, _remove_figures),
    Format.JSON: Reporter(lambda document: {".json": document.json}),
    Format.MARKDOWN: Reporter(_markdown),
    Format.CSV: Reporter(_spreadsheets, _remove_spreadsheets),
    Format.JUNIT: Reporter(_junit),
}
