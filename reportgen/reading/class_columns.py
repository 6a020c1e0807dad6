"""Score columns that are named after the classes, such as `prob_cat` and `prob_dog`."""

from collections import defaultdict

from ..config.settings import ReadSettings
from . import layouts
from .cells import Request, collect
from .likeness import SUM_TOLERANCE, add_up_to_one
from .spelling import Speller, positive_of
from .table import Column, Kind
from .text import slug

# Each column, with the part of its name that should be a class.
Family = dict[Column, str]
# What a column's name may call the positive and the negative class of a usual pair.
_PAIR_WORDS = (
    ("1", "pos", "positive", "positivo", "yes", "si", "true"),
    ("0", "neg", "negative", "negativo", "no", "false"),
)
# A sample shorter than this is the whole file.
WHOLE_FILE_ROWS = 50


def find_class_columns(columns: list[Column], truth: Column, settings: ReadSettings) -> Family:
    """The largest family of columns that follow one pattern and name the classes."""
    by_pattern: dict[int, Family] = defaultdict(dict)
    for column in (column for column in columns if column.table.has_names):
        for pattern, part in layouts.classes_named_by(column.slug, truth.slug).items():
            by_pattern[pattern][column] = part
    families = list(by_pattern.values())

    known = _slugs(truth.distinct, truth, settings)
    # A file sorted by class shows few of them in its first rows, so a column that names none may still name one.
    if len(truth.sample) >= WHOLE_FILE_ROWS and any(_may_name_unseen_class(family, known) for family in families):
        known = _slugs(_every_label(truth), truth, settings)
    usable = [found for family in families if (found := _usable(family, known, truth, chosen=bool(settings.score)))]
    return max(usable, key=lambda found: (len(found), all(c.shares for c in found), not _is_bare(found)), default={})


def other_families(columns: list[Column], truth: Column, settings: ReadSettings) -> list[Family]:
    """Columns that name every class after a prefix or before a suffix of their own, such as `cnn_cat` and `cnn_dog`."""
    known = _slugs(truth.distinct, truth, settings)
    by_affix: dict[tuple[str, str], Family] = defaultdict(dict)
    for column in columns:
        words = column.slug.split("_")
        for cut in range(1, len(words)):
            head, tail = "_".join(words[:cut]), "_".join(words[cut:])
            if tail in known:
                by_affix[head, ""][column] = tail
            if head in known:
                by_affix["", tail][column] = head
    return [family for family in by_affix.values() if _name_every_class(family, known, truth)]


def unnamed_family(columns: list[Column], truth: Column) -> list[Column]:
    """Neighbouring columns that must be the scores of the classes, though their names do not say of which."""
    if len(columns) > 1 and not columns[0].table.has_names and all(column.has_fractions for column in columns):
        return columns
    runs: list[list[Column]] = []
    for column in (column for column in columns if column.shares and column.has_fractions):
        if runs and runs[-1][-1].index + 1 == column.index:
            runs[-1].append(column)
        else:
            runs.append([column])
    found = [run for run in runs if len(run) >= max(len(truth.distinct), 2) and add_up_to_one(run)]
    return found[0] if len(found) == 1 else []


def class_slugs(speller: Speller, labels: set[str]) -> dict[str, set[str]]:
    """Each way that a column's name could spell a class, with the keys of the classes it could mean."""
    slugs = defaultdict(set)
    for label in labels:
        key = speller.key(label)
        for form in (label, speller.unrenamed(label), speller.display(label), key, f"{key}.0"):
            slugs[slug(form)].add(key)
    for key, words in zip(positive_of({speller.key(label) for label in labels if label.strip()}) or (), _PAIR_WORDS):
        slugs.update({word: {key} for word in (*words, slug(key)) if word not in slugs})
    slugs.pop("", None)
    return dict(slugs)


def _slugs(labels: set[str], truth: Column, settings: ReadSettings) -> dict[str, set[str]]:
    return class_slugs(Speller(labels, settings, truth.value_labels), labels)


def _every_label(truth: Column) -> set[str]:
    return set(collect(truth.table, Request({truth: Kind.LABEL})).spellings[truth])


def _name_every_class(family: Family, known: dict[str, set[str]], truth: Column) -> bool:
    """Features are numbered too, so the columns of numbered classes must add up to one, or be in a file apart."""
    classes = set().union(*known.values())
    if len(family) < 2 or set().union(*map(known.__getitem__, family.values())) != classes:
        return False
    if not all(column.numeric and column.has_fractions for column in family):
        return False
    is_numbered = any(part.isdigit() for part in family.values())
    return not is_numbered or next(iter(family)).table is not truth.table or add_up_to_one(list(family))


def _is_bare(family: Family) -> bool:
    """Named by the class alone, with nothing to say that it is a score."""
    return any(column.slug in (part, f"x{part}") for column, part in family.items())


def _may_name_unseen_class(family: Family, known: dict[str, set[str]]) -> bool:
    if _is_bare(family) and not known.keys() & family.values():
        return False
    unknown = (column for column, part in family.items() if part not in known)
    return any(column.shares and not layouts.is_role(column.slug) for column in unknown)


def _usable(family: Family, known: dict[str, set[str]], truth: Column, *, chosen: bool) -> Family:
    naming = {column: part for column, part in family.items() if part in known and column.numeric}
    if not naming or chosen:
        return naming
    if _is_bare(naming):
        probabilities = all(column.shares and column.has_fractions for column in naming)
        if probabilities and (len(naming) == 1 or _add_up(naming)):
            return naming
        return naming if _name_every_class(naming, known, truth) else {}
    # A class that never occurs still has its column, which is known by the probabilities adding up to one.
    whole = {column: part for column, part in family.items() if column.shares and column.has_fractions} | naming
    return whole if _add_up(whole) and not _add_up(naming) else naming


def _add_up(family: Family) -> bool:
    means = (sum(column.numbers) / len(column.numbers) for column in family if column.numbers)
    return abs(sum(means) - 1) < SUM_TOLERANCE
