"""What an earlier run left in the output folder must not pass for this run's result, nor others' files be lost."""

from bisect import bisect, bisect_left
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..config.choices import Format
from ..errors import ReportgenError
from .files import FIGURES, INDEX_STEM, write_whole

SIGNATURE = '<meta name="generator" content="reportgen">'
JUNIT, MARKDOWN = ".junit.xml", ".md"
# File names end at 255 bytes, and the ending needs some.
LONGEST_STEM = 200


class Saved(NamedTuple):
    """What a run has written, and the inputs that it must not touch."""

    folder: Path
    stem: str
    written: Collection[Path]
    inputs: Collection[Path]

    def path(self, ending: str) -> Path:
        return self.folder / (self.stem + ending)

    def remove_unwritten(self, optional: Mapping[str, tuple[bytes, ...]]) -> None:
        """Each ending comes with the ways that our file may begin."""
        for ending, openings in optional.items():
            if self.path(ending) not in self.written:
                remove_own(self.path(ending), openings, self.inputs)


def signed(page: str) -> str:
    """A page from the user's own templates may lack the mark by which it is later known as ours."""
    return page if SIGNATURE in page else f"{page}\n<!-- {SIGNATURE} -->\n"


def spare_stem(folder: Path, stem: str, endings: Iterable[str], inputs: Iterable[Path]) -> str:
    """A stem under which no output lands on an input, by name or through a link, or on someone else's index."""
    protected = [path for path in inputs if path.exists()]

    def is_spare(candidate: str) -> bool:
        if any(_is_in_the_way((folder / (candidate + ending)).parent) for ending in endings if "/" in ending):
            return False
        existing = [path for ending in endings if (path := folder / (candidate + ending)).exists()]
        return not any(_is_foreign_index(path) or any(map(path.samefile, protected)) for path in existing)

    return next(filter(is_spare, (_short(stem) + "-report" * repeats for repeats in count())))


def inputs_at_risk(folder: Path, stems: Iterable[str], inputs: Iterable[Path]) -> list[list[Path]]:
    """For each stem, the inputs that its outputs could land on. A job of a batch then looks at those alone."""
    by_identity = {_identity(path): path for path in inputs}
    present = sorted(
        (str(path.relative_to(folder)).casefold(), by_identity[identity])
        for pattern in ("*", f"*{FIGURES}/*")
        for path in folder.glob(pattern)
        if (identity := _identity(path)) and identity in by_identity
    )

    def beginning_with(start: str) -> list[Path]:
        first, last = (find(present, start, key=lambda entry: entry[0][: len(start)]) for find in (bisect_left, bisect))
        return [path for _, path in present[first:last]]

    return [beginning_with(_short(stem).casefold()) for stem in stems]


def remove_own(path: Path, openings: tuple[bytes, ...], inputs: Iterable[Path]) -> None:
    """Only if it begins as ours do, and is not an input."""
    with suppress(OSError):
        with path.open("rb") as file:
            is_ours = file.read(max(map(len, openings))).startswith(openings)
        if is_ours and not is_input(path, inputs):
            path.unlink()


def is_input(path: Path, inputs: Iterable[Path]) -> bool:
    return any(other.exists() and path.samefile(other) for other in inputs)


def record_failure(
    folder: Path, stem: str, formats: Iterable[Format], name: str, cause: str, when: datetime, inputs: Iterable[Path]
) -> None:
    """A CI job reads its JUnit file and its summary whatever their dates, so those say that the run failed."""
    from . import junit
    from .templating import markdown_text

    stem, contents = spare_stem(folder, stem, (JUNIT, MARKDOWN), inputs), {}
    if Format.JUNIT in formats:
        contents[folder / (stem + JUNIT)] = junit.render_failure(name, cause, when)
    if Format.MARKDOWN in formats and (folder / (stem + MARKDOWN)).exists():
        contents[folder / (stem + MARKDOWN)] = f"## {markdown_text(name)}\n\n{markdown_text(cause)}\n".encode()
    try:
        write_whole(contents)
    except ReportgenError:
        # On a full disk, no result is better than yesterday's.
        for path in contents:
            with suppress(OSError):
                path.unlink()


def _short(stem: str) -> str:
    return stem.encode()[:LONGEST_STEM].decode(errors="ignore")


def _identity(path: Path) -> tuple[int, int] | None:
    """What `samefile` compares."""
    with suppress(OSError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _is_in_the_way(folder: Path) -> bool:
    return folder.exists() and not folder.is_dir()


def _is_foreign_index(path: Path) -> bool:
    is_index = path.suffix == ".html" and path.name.casefold().startswith(INDEX_STEM)
    return is_index and not (path.is_file() and SIGNATURE.encode() in path.read_bytes())
