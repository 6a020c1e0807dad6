"""Names for labels that say nothing alone, such as 1 in a column called `fraud`."""

from collections.abc import Iterable, Sequence

from ..notes import Note
from . import layouts
from .spelling import positive_of
from .text import words_of

LONGEST_COLUMN_NAME = 24


def telling_names(classes: Sequence[str], notes: Iterable[Note]) -> dict[str, str]:
    columns = [name for note in notes if note.key == "column-truth" for name in note.values["names"]]
    return named_after(columns[0], classes) if len(columns) == 1 else {}


def named_after(column: str, classes: Sequence[str]) -> dict[str, str]:
    """Empty where the labels speak for themselves, or the truth column's name would add nothing."""
    if positive_of(classes) is None or len(column) > LONGEST_COLUMN_NAME or all(map(_says_nothing, words_of(column))):
        return {}
    return {label: f"{column} = {label}" for label in classes}


def _says_nothing(word: str) -> bool:
    return len(word) == 1 or word.isdigit() or layouts.is_role_word(word) or layouts.is_role(word)
