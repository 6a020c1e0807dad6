"""Where predictions come from: a file, a folder of parts, standard input, or a table in memory."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_DATA_FILE = re.compile(
    r"\.(csv|tsv|tab|txt|dat|psv|jsonl?|ndjson|xls[xmb]?|ods|parquet|pq|arrows?|feather|ipc|z?sav|por|dta|sas7bdat|xpt"
    r"|np[yz]|rda|rdata|rds)(\.gz)?$",
    re.IGNORECASE,
)
# Spark and Dask number their parts; pandas and pyarrow put a random name before the number.
_PART = re.compile(r"part[-.].*(?<!\.crc)|[0-9a-f]{32}-\d+\.parquet")
_NOT_DATA = (".", "~$", "_")
_PARQUET = re.compile(r"[^._].*\.(parquet|pq)")


@dataclass(frozen=True)
class Source:
    """`name` is what a report shows; `typed` is what the user wrote, for messages.

    A query's rows have a `sha256` of their own, since their order and so their bytes may vary.
    """

    name: str
    typed: str
    path: Path | None = None
    data: Any = None
    sha256: str | None = None

    @classmethod
    def of(cls, given: Any) -> "Source":
        if isinstance(given, Source):
            return given
        if isinstance(given, str | Path):
            name = Path(given).absolute().name if Path(given).name in ("", ".") else Path(given).name
            return cls(name.encode(errors="replace").decode(), str(given), Path(given))
        return cls("data", "data", data=given)

    @property
    def place(self) -> str:
        """What an error calls it."""
        return self.name if self.typed == "-" else self.typed

    @property
    def stem(self) -> str:
        is_folder = self.path is not None and self.path.is_dir()
        return self.name if is_folder else _DATA_FILE.sub("", self.name) or "report"

    @property
    def files(self) -> list[Path]:
        if self.path is None:
            return []
        return files_of(self.path) if self.path.is_dir() else [self.path]


@dataclass(frozen=True)
class Input:
    """A source as a report records it."""

    name: str
    sha256: str


def parts_of(folder: Path) -> list[Path]:
    """The files of one data set, here or in subfolders named like `site=east`, where Parquet may have any name.

    Beside other data files only true parts count, so that a folder of separate inputs stays one.
    """
    has_others = any(_is_data_file(path) and not _PART.fullmatch(path.name) for path in folder.iterdir())
    return [
        path
        for path in _partitioned(folder)
        if _PART.fullmatch(path.name) or (not has_others and _PARQUET.fullmatch(path.name))
    ]


def files_of(folder: Path) -> list[Path]:
    """Of a folder that is read as one data set, as an audit reads its daily files."""
    return parts_of(folder) or [path for path in _partitioned(folder) if _is_data_file(path)]


def _partitioned(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_dir() and "=" in path.name:
            yield from _partitioned(path)
        elif path.is_file():
            yield path


def listed(arguments: Iterable[str]) -> list[Source]:
    """The sources by name alone, with no pipe read."""
    return [source for each in dict.fromkeys(arguments) for source in sources_in(each) or [Source.of(each)]]


def sources_in(argument: str) -> list[Source]:
    """A folder stands for the data files in it, unless they are parts."""
    path = Path(argument)
    if argument == "-":
        return [Source("stdin", argument)]
    if path.is_dir() and not parts_of(path):
        return [Source.of(each) for each in sorted(path.iterdir()) if _is_data(each)]
    return [Source.of(argument)]


def distinct_stems(sources: list[Source], reserved: Iterable[str] = ()) -> list[str]:
    """Inputs that share a stem are told apart by their folder or extension, or at worst by a number."""
    uses = Counter(source.stem.casefold() for source in sources)
    names = Counter(source.name for source in sources)
    taken, stems = set(reserved), []
    for source in sources:
        stem = source.stem
        if uses[stem.casefold()] > 1 and source.path:
            stem = (
                f"{source.path.absolute().parent.name}-{stem}"
                if names[source.name] > 1
                else source.name.replace(".", "-")
            )
        numbered = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(sources) + len(taken) + 2))
        stems.append(next(each for each in numbered if each.casefold() not in taken))
        taken.add(stems[-1].casefold())
    return stems


def digest_of(source: Source) -> str:
    return source.sha256 or sha256_of(source.files)


def sha256_of(files: list[Path]) -> str:
    """Of the files' bytes, one after another."""
    digest = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _is_data(path: Path) -> bool:
    if path.is_dir():
        return not path.name.startswith(_NOT_DATA) and bool(parts_of(path))
    return _is_data_file(path)


def _is_data_file(path: Path) -> bool:
    if path.name.startswith(_NOT_DATA) or not path.is_file():
        return False
    if path.suffix == ".json":
        with path.open("rb") as file:
            return b'"schema_version"' not in file.read(40)  # an earlier report, when outputs go beside inputs
    return _DATA_FILE.search(path.name) is not None
