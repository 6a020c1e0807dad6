"""A result in any of its formats."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from ..errors import ReportgenError
from ..language import Language
from ..results import Comparison, Report
from . import data
from .files import write_whole


@dataclass
class Document:
    result: Report | Comparison

    @cached_property
    def language(self) -> Language:
        return Language.of(self.result.settings)

    @cached_property
    def json(self) -> bytes:
        return data.render(self.result, self.language)

    @cached_property
    def html(self) -> str:
        from . import page

        return page.render(self.result, self.language)

    @cached_property
    def pdf(self) -> bytes:
        from . import pdf

        return pdf.render(self.html, self.json, self.result.provenance.created)

    def files(self, format: str) -> dict[str, bytes]:
        """A format's files, by the ending that each adds to the stem."""
        if format in ("json", "pdf", "html"):
            return {f".{format}": self.html.encode() if format == "html" else getattr(self, format)}
        if format == "csv":
            from . import spreadsheet

            return spreadsheet.render(self.result, self.language)
        from . import ci

        return (
            {".md": ci.markdown(self.result, self.language)}
            if format == "md"
            else {".junit.xml": ci.junit(self.result, self.language)}
        )

    def save(
        self, folder: Path, stem: str, formats: Iterable[str], inputs: Iterable[Path] = ()
    ) -> tuple[list[Path], ReportgenError | None]:
        """A format that cannot be made does not hold back the others; its error is returned with their paths."""
        contents: dict[str, bytes] = {}
        failure = None
        for format in formats:
            try:
                contents |= self.files(format)
            except ReportgenError as error:
                if error.exit_code != 1:
                    raise
                failure = error
        stem = spare_stem(folder, stem, contents, inputs)
        paths = {folder / (stem + ending): content for ending, content in contents.items()}
        write_whole(paths)
        return list(paths), failure


def spare_stem(folder: Path, stem: str, endings: Iterable[str], inputs: Iterable[Path]) -> str:
    """A stem under which no output lands on an input, by name or through a link."""
    protected = [path for path in inputs if path.exists()]

    def is_spare(candidate: str) -> bool:
        existing = [path for ending in endings if (path := folder / (candidate + ending)).exists()]
        return not any(path.samefile(other) for path in existing for other in protected)

    short = stem.encode()[:200].decode(errors="ignore")  # file names end at 255 bytes
    return next(filter(is_spare, (short + "-report" * repeats for repeats in count())))
