"""From spellings to classes: which spellings are one class, which class is positive, and which is no result."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import InputError, listing, quote
from ..predictions import Note
from ..settings import Settings
from .text import is_fraction, natural_order, slug, tidy

# Each pair is (positive, negative). TRUE and FALSE have become 1 and 0 by the time these are consulted.
PAIRS = (
    *(("1", "0"), ("1", "-1"), ("yes", "no"), ("y", "n"), ("sí", "no"), ("s", "n"), ("t", "f"), ("+", "-")),
    *(("positive", "negative"), ("pos", "neg"), ("positivo", "negativo"), ("positiva", "negativa")),
)
_SYNONYMS = {"true": "1", "false": "0", "verdadero": "1", "falso": "0", "si": "sí"}
_INDETERMINATE = re.compile(
    r"indetermin(ate|ad[oa])|equivoc(al|o|a)|inconclus(ive|o|a)|invalid[oa]?|uninterpretable|undetermined|uncertain|"
    r"dudos[oa]|(no|not|non|un)_?(concluyente|valorable|evaluable|interpretable|diagnostic)"
)
_WHOLE = re.compile(r"[-+]?(0|[1-9]\d{0,14})([.,]0*)?|[-+]?\d(\.\d+)?e[-+]?\d\d?", re.IGNORECASE)


class Speller:
    """Gives each spelling its display form, and the key that all spellings of one class share."""

    def __init__(
        self, spellings: Iterable[str], settings: Settings, value_labels: dict[str, str] | None = None
    ) -> None:
        texts = {tidy(text) for text in spellings} - {"", "?"}
        self.case_sensitive = settings.case_sensitive
        # Beside codes such as 250.1, 250.00 is a code too and not the number 250.
        self.codes = any(map(is_fraction, texts))
        self.numbered = bool(texts) and all(
            re.match(r"\d+:\D|\d+:-?\d$|\d+:\?", text) for text in texts
        )  # Weka's 1:yes
        self.labels = {self._key(self._plain(code)): label for code, label in (value_labels or {}).items()}
        pairs = [self._split(pair, texts) for pair in settings.rename]
        self.exact = dict(pairs)
        self.renames = {self._key(self._plain(old)): new for old, new in pairs}

    def display(self, spelling: str) -> str:
        text = self.unrenamed(spelling)
        labelled = self.labels.get(self._key(text), text)
        renamed = (
            self.exact.get(tidy(spelling)) or self.renames.get(self._key(text)) or self.renames.get(self._key(labelled))
        )
        return self._plain(renamed or labelled)

    def key(self, spelling: str) -> str:
        return self._key(self.display(spelling))

    def key_as_typed(self, spelling: str) -> str:
        return self._key(self.unrenamed(spelling))

    def unrenamed(self, spelling: str) -> str:
        return self._plain(re.sub(r"^\s*\d+:", "", spelling) if self.numbered else spelling)

    def _plain(self, spelling: str) -> str:
        text = tidy(spelling)
        signed = text.replace("−", "-")
        if _WHOLE.fullmatch(signed) and not (self.codes and text.endswith("00") and "." in text):
            number = float(signed.replace(",", "."))
            return str(int(number)) if number.is_integer() and abs(number) < 1e15 else text
        return text

    def _key(self, text: str) -> str:
        folded = text if self.case_sensitive else text.casefold()
        return _SYNONYMS.get(folded, folded)

    @staticmethod
    def _split(pair: str, texts: set[str]) -> tuple[str, str]:
        """A label may hold an equals sign itself, as `<=50K` does."""
        splits = [(tidy(pair[: at.start()]), tidy(pair[at.end() :])) for at in re.finditer("=", pair)]
        return next((split for split in splits if split[0] in texts), splits[0])


def positive_of(keys: Iterable[str]) -> tuple[str, str] | None:
    """The conventional pair that these one or two classes belong to."""
    known = {_SYNONYMS.get(key.casefold(), key.casefold()): key for key in keys}
    pair = next((pair for pair in PAIRS if known and known.keys() <= set(pair)), None)
    return None if pair is None else (known.get(pair[0], pair[0]), known.get(pair[1], pair[1]))


@dataclass
class Classes:
    """`names` maps each class's key to its name. `conventional` is the positive class that the labels imply."""

    speller: Speller
    names: dict[str, str]
    conventional: str | None
    indeterminate: set[str]
    notes: list[Note]

    def find(self, label: str, option: str) -> str:
        """The key of a class that the user named. With one class in the file, the other may be named too."""
        key = self.speller.key(label)
        if key not in self.names:
            if len(self.names) > 1 or not key:
                raise InputError(
                    f"{option} {quote(label)} is not one of the classes, which are {listing(self.names.values())}."
                )
            self.names[key] = self.speller.display(label)
        return key

    def ordered(self, positive: str | None, ordinal: tuple[str, ...]) -> list[str]:
        keys = sorted(self.names, key=lambda key: natural_order(self.names[key]))
        if ordinal:
            graded = {self.speller.key(label): self.speller.display(label) for label in ordinal}
            if len(graded) < len(ordinal) or self.names.keys() - graded.keys():
                raise InputError(
                    f"--ordinal must list each class once. The classes are {listing(self.names.values())}."
                )
            self.names = graded | self.names
            keys = list(graded)
        return sorted(keys, key=lambda key: key != positive)


def classes_of(truth: dict[str, int], predicted: dict[str, int], speller: Speller, settings: Settings) -> Classes:
    """`truth` and `predicted` give the number of cases with each spelling."""
    truths, predictions = (_forms(tally, speller) for tally in (truth, predicted))
    for forms in (*truths.values(), *predictions.values()):
        _refuse_lookalikes(forms)
    indeterminate = _indeterminate(truths, predictions, speller, settings)
    # The truth's commonest spelling names the class.
    names = {key: _commonest(forms) for key, forms in (predictions | truths).items() if key not in indeterminate}
    pair = positive_of(names)
    shared = truths.keys() & predictions.keys() - indeterminate
    if predictions.keys() - indeterminate and not shared and not pair:
        own, other = ([_commonest(forms) for forms in side.values()] for side in (truths, predictions))
        raise InputError(
            f"the truth ({listing(own)}) and the predictions ({listing(other)}) share no label. "
            f"Say what each prediction means, as in --rename {quote(f'{other[0]}={own[0]}')}."
        )
    if pair:
        names |= {
            key: {"1": "True", "0": "False"}.get(key, key) if _spelt_as_words(names) else key
            for key in pair
            if key not in names
        }
    conventional = pair[0] if pair else _positive_before_renaming(truth, speller) if len(names) == 2 else None
    notes = []
    for key, name in names.items():
        others = (
            {tidy(text) for text in (*truth, *predicted) if speller.key(text) == key} - {name}
            if len(names) <= 50
            else ()
        )
        if others and not speller.numbered:
            notes.append(Note("merged", {"spellings": sorted(others), "label": name}))
    return Classes(speller, names, conventional, indeterminate, notes)


def _forms(tally: dict[str, int], speller: Speller) -> dict[str, Counter[str]]:
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for spelling, cases in tally.items():
        forms[speller.key(spelling)][speller.display(spelling)] += cases
    return forms


def _commonest(forms: Counter[str]) -> str:
    return min(forms, key=lambda form: (-forms[form], form))


def _spelt_as_words(names: dict[str, str]) -> bool:
    return any(name.casefold() in ("true", "false") for name in names.values())


def _refuse_lookalikes(forms: Counter[str]) -> None:
    """In a word, case is a slip of typing. In `a` and `A`, or the genotypes `Aa` and `AA`, it may be the meaning."""
    first, *others = sorted(forms)
    if others and len(first) <= 2 and first.isalpha() and not positive_of([first]):
        raise InputError(
            f"the labels {listing(sorted(forms))} differ only in case. Pass --case-sensitive if they are different "
            f"classes, or --rename {quote(f'{others[0]}={first}')} if they are one."
        )


def _indeterminate(
    truths: dict[str, Counter[str]], predictions: dict[str, Counter[str]], speller: Speller, settings: Settings
) -> set[str]:
    if settings.indeterminate:
        return {speller.key(label) for label in settings.indeterminate if settings.indeterminate != ("none",)}
    usual = {key for key in (*truths, *predictions) if _INDETERMINATE.fullmatch(slug(key))}
    usual -= {speller.key(label) for label in (*settings.ordinal, settings.positive or "")}
    rest = truths.keys() - usual
    # Among the true classes such a word is a class like any other, unless the rest make a two-class test.
    return usual if positive_of(rest) or (settings.positive and len(rest) == 2) else usual - truths.keys()


def _positive_before_renaming(truth: dict[str, int], speller: Speller) -> str | None:
    typed = {speller.key_as_typed(spelling): speller.key(spelling) for spelling in truth}
    pair = positive_of(typed) if len(set(typed.values())) == 2 else None
    return pair and typed[pair[0]]
