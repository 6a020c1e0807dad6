"""Wording and number formats. A language is one TOML file in `templates/`; docs/templates.md lists the format codes."""

import math
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from copy import copy
from datetime import datetime
from decimal import Decimal
from functools import cache
from importlib import resources
from string import Formatter
from typing import Any

from ..config.options import read_toml
from ..config.settings import PageSettings
from ..errors import InputError, ReportgenError, unknown
from ..notes import Note, Private
from ..predictions import Unnamed
from ..stats.estimate import Estimate
from ..stats.metrics import MetricKey
from .direction import ISOLATED, isolated, without_isolates

MOST_LISTED = 6
CLINICAL = "clinical"
# Other people's terms, and messages about files, stay as they are in every voice.
_NOT_SPOKEN = (
    "error.",
    "verify.",
    "stard.",
    "tripod.",
    "method.",
    "methods.readers",
    "methods.pooled",
    "methods.centres",
)
# The sentences that call a label by a more telling name, and their fields that hold a label.
_NAMING_LABELS = ("verdict.", "finding.", "frequencies.", "summary.", "figure.", "prevalence.", "errors.", "risks.")
_LABEL_FIELDS = ("label", "other", "majority")
# In an error: the characters of a user's text, the items of a list, and the choices that are shown.
LONGEST_QUOTE, MOST_QUOTED, MOST_CHOICES = 80, 12, 20
WITHHELD = "‘…’"
PERCENT_DIGITS, BOUNDED_DIGITS, UNBOUNDED_DIGITS = 1, 3, 2
# The bounds of a narrower interval would print alike, so it gets one digit more.
NARROW = 0.001
SMALLEST_P, ROUNDING_DUST = 0.001, 1e-9
# Beyond this many decimals, padding would show a float's rounding error. From this size, decimals say nothing.
MOST_PADDED, LARGE = 8, 1000
# Control characters break XML and terminals, and direction overrides would reorder the report's own words.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """An isolate that is closed again stays, since it cannot reorder anything outside itself."""
    pairs = {place for pair in ISOLATED.finditer(text) for place in (pair.start(), pair.end() - 1)}
    return _UNPRINTABLE.sub(lambda found: found[0] if found.start() in pairs else "\ufffd", text)


def quote(text: object) -> str:
    """A user's text, made safe and short enough for a terminal."""
    shown = str(text)
    return repr(shown if len(shown) <= LONGEST_QUOTE else shown[:LONGEST_QUOTE] + "…")


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


class _Withheld:
    """Stands for a private value, whatever its format code."""


class Language:
    """`terms` replace their keys in the `spoken` entries, which lets a voice say "the test" for "the model"."""

    def __init__(
        self, code: str, words: dict[str, Any], terms: Mapping[str, str] | None = None, spoken: Collection[str] = ()
    ) -> None:
        self.code, self.words, self._terms, self._spoken = code, words, terms or {}, spoken
        longest_first = sorted(map(re.escape, self._terms), key=len, reverse=True)
        self._term = re.compile(rf"(?<![\w-])({'|'.join(longest_first)})(?![\w-])")
        self._label_names: Mapping[str, str] = {}
        self._marks = str.maketrans({",": words["format.thousands"], ".": words["format.decimal"], "-": "−"})

    @classmethod
    def built_in(cls, code: str = "en") -> "Language":
        return cls(code, _built_in(code))

    @classmethod
    def nearest_built_in(cls, code: str | None) -> "Language":
        """For errors, which must be told even when the user's own wording is what failed."""
        return cls.built_in(code) if code in built_in_languages() else cls.built_in()

    @classmethod
    def of(cls, settings: PageSettings, voice: str | None = None, *, has_subjects: bool = False) -> "Language":
        """The entries of the clinical section replace their namesakes, then the user's own, then those of `voice`."""
        code, folder = settings.lang, settings.templates
        if folder and not folder.is_dir():
            raise InputError("templates-not-a-folder", folder=folder)
        own = {path.stem: path for path in folder.glob("*.toml")} if folder else {}
        if code not in (*built_in_languages(), *own):
            raise unknown(Note("what.language"), code, sorted({*built_in_languages(), *own}))
        words = dict(_built_in(code if code in built_in_languages() else "en"))
        theirs = _flatten(read_toml(own[code])) if code in own else {}
        terms = {}
        if settings.is_clinical:
            words |= _under(CLINICAL, words)
            terms = _under("terms", words | theirs) | _under(
                "terms-of-rows" if has_subjects else "terms-of-people", words | theirs
            )
            theirs |= _under(CLINICAL, theirs)
        spoken = {key for key in words if key not in theirs and not key.startswith(_NOT_SPOKEN)} if terms else ()
        words |= theirs
        return cls(code, words | _under(voice, words) if voice else words, terms, spoken)

    def naming(self, label_names: Mapping[str, str]) -> "Language":
        named = copy(self)
        named._label_names = label_names
        return named

    def naming_outcome(self, outcome: str, values: Mapping[str, Any]) -> "Language":
        """For a sentence with these values about one of several outcomes, whose labels alone say nothing."""
        return self.naming({values[name]: f"{outcome} = {values[name]}" for name in _LABEL_FIELDS if name in values})

    def __call__(self, key: str, /, **values: Any) -> str:
        if self._label_names and key.startswith(_NAMING_LABELS):
            values |= {
                name: self._label_names.get(values[name], values[name]) for name in _LABEL_FIELDS if name in values
            }
        parts, voiced = [], self._voiced if key in self._spoken else str
        try:
            for literal, name, code, _ in Formatter().parse(self.words[key]):
                forms = voiced(code) if code and "|" in code else code or ""
                parts += [voiced(literal), "" if name is None else self._format(values[name], forms, values)]
        except (KeyError, ValueError, TypeError) as error:
            raise InputError("faulty-wording", key=key, code=self.code, reason=repr(error)) from None
        return printable("".join(parts))

    def _voiced(self, text: str) -> str:
        return self._term.sub(lambda found: self._terms[found[0]], text)

    def say(self, note: Note, section: str) -> str:
        return self(f"{section}.{note.key}", **note.values)

    def error(self, error: ReportgenError) -> str:
        return "\n".join(self._error_line(note, public=False) for note in (error.note, *error.advice))

    def public_error(self, error: ReportgenError) -> str:
        """As it may be mailed or stored: with nothing from the data."""
        return self._error_line(error.note, public=True)

    def _error_line(self, note: Note, *, public: bool) -> str:
        def shown(value: Any) -> Any:
            if isinstance(value, Private):
                return _Withheld() if public else value.value
            if isinstance(value, str):
                return self.words.get(f"system.{value}", value)
            if isinstance(value, list):
                return [shown(item) for item in value]
            return self._error_line(value, public=public) if isinstance(value, Note) else value

        line = self(f"error.{note.key}", **{name: shown(value) for name, value in note.values.items()})
        return without_isolates(line)  # it may offer a command to copy

    def _quoted(self, items: Iterable[object], most: int) -> str:
        quoted = [quote(item) for item in items]
        shown = ", ".join(quoted[:most])
        return self("error.more", items=shown, count=len(quoted) - most) if quoted[most:] else shown

    def keys_under(self, section: str) -> list[str]:
        return [key.removeprefix(f"{section}.") for key in self.words if key.startswith(f"{section}.")]

    def count(self, number: float) -> str:
        """Weighted totals need not be whole."""
        is_whole = number >= 100 or abs(number - round(number)) < ROUNDING_DUST
        return self.fixed(number, 0 if is_whole else _digits_to_show(number, 1))

    def fixed(self, number: float, digits: int) -> str:
        text = f"{number:.2e}" if abs(number) >= 1e16 else f"{number:z,.{digits}f}"
        return text.translate(self._marks)

    def percent(self, share: float, digits: int = 1) -> str:
        """Only all is 100% and only none is 0%: anything else gets the digits that tell it from them."""
        digits = 0 if share in (0, 1) else _digits_to_show(100 * min(abs(share), abs(1 - share)), digits)
        return self.words["format.percent"].replace("{}", self.fixed(100 * share, digits))

    def number(self, number: float, digits: int = 2) -> str:
        if abs(number) >= LARGE:
            return self.fixed(number, 0)
        if abs(number) >= 10:
            return self.fixed(number, 1)
        near = min(abs(number), abs(1 - number))
        return self.fixed(number, _digits_to_show(near, digits) if near > ROUNDING_DUST else digits)

    def plain(self, number: float) -> str:
        """A tick or a setting: no more digits than it has."""
        return f"{number:z.8g}".translate(self._marks)

    def exact(self, number: float) -> str:
        """A threshold, with every digit that it needs to be typed back in."""
        return repr(float(number) + 0.0).removesuffix(".0").translate(self._marks)

    def exact_column(self, numbers: list[float | None]) -> list[str]:
        """Thresholds, each with the decimals of the longest."""
        digits = max(len(f"{Decimal(str(each or 0)).normalize():f}".partition(".")[2]) for each in numbers)
        shown = self.exact if digits > MOST_PADDED else lambda number: f"{number:z.{digits}f}".translate(self._marks)
        return ["–" if number is None else shown(number) for number in numbers]

    def group(self, name: str) -> str:
        return self(f"group.{name.name.lower()}") if isinstance(name, Unnamed) else name

    def level(self, share: float) -> str:
        """A percentage that is exact, such as a confidence level or a tick."""
        return self.words["format.percent"].replace("{}", self.plain(100 * share))

    def metric_value(self, key: str, number: float | None, width: float = 0.1) -> str:
        """A metric always has the same decimals, so that a column is even, unless it would round to its own limit."""
        if number is None:
            return self("undefined")
        metric, more = MetricKey.of(key).metric, int(width < NARROW)
        if metric.percent:
            return self.percent(number, PERCENT_DIGITS + more)
        digits = (BOUNDED_DIGITS if math.isfinite(metric.limits[1]) else UNBOUNDED_DIGITS) + more
        to_a_limit = min(abs(number - limit) for limit in metric.limits)
        if ROUNDING_DUST < to_a_limit < math.inf:
            digits = _digits_to_show(to_a_limit, digits)
        return self.fixed(number, 0 if abs(number) >= LARGE else digits)

    def value(self, key: str, estimate: Estimate) -> str:
        return self.metric_value(key, estimate.value, estimate.width)

    def interval(self, key: str, estimate: Estimate) -> str:
        low, high = (self.metric_value(key, bound, estimate.width) for bound in (estimate.low, estimate.high))
        if estimate.low is None:
            return ""
        return self("format.at-least", low=low) if estimate.high is None else self("format.range", low=low, high=high)

    def span(self, key: str, low: float, high: float) -> str:
        return self("format.range", low=self.metric_value(key, low), high=self.metric_value(key, high))

    def difference(self, key: str, amount: float, with_unit: bool = True) -> str:
        in_points = MetricKey.of(key).metric.percent
        size = abs(amount) * (100 if in_points else 1)
        text = self.fixed(size, _digits_to_show(size, 1 if in_points else 3))
        if abs(amount) > 1e-12:
            text = ("−" if amount < 0 else "+") + text
        return self("format.points", amount=text) if in_points and with_unit else text

    def p_value(self, p: float) -> str:
        return "<\u00a0" + self.fixed(SMALLEST_P, 3) if p < SMALLEST_P else self.fixed(p, 3)

    def metric_name(self, key: str, form: str = "short") -> str:
        """The `short` form fits in a sentence and the `label` heads a column."""
        key = MetricKey.of(key)
        words = self(f"metric.{key.name}.{form}")
        return words if key.label is None else self("format.metric-of", metric=words, label=key.label)

    def _with_article(self, key: str) -> str:
        article = self.words.get(f"article.{MetricKey.of(key).name}", self.words["article.usual"])
        return f"{article} {self.metric_name(key)}"

    def listing(self, items: list[str]) -> str:
        if len(items) > MOST_LISTED:
            items = [*items[: MOST_LISTED - 1], self("format.others", count=len(items) - MOST_LISTED + 1)]
        return self("format.and", first=", ".join(items[:-1]), last=items[-1]) if len(items) > 1 else "".join(items)

    def moment(self, when: datetime) -> str:
        return when.strftime("%Y-%m-%d %H:%M UTC")

    def _format(self, value: Any, code: str, values: Mapping[str, Any]) -> str:
        if value is None:
            return self("undefined")
        if isinstance(value, _Withheld):
            return WITHHELD
        if isinstance(value, Note):
            return self(value.key, **value.values)
        if "|" in code:
            return code.split("|")[(len(value) if isinstance(value, list | tuple) else value) != 1]
        match code:
            case "q":
                name = self.group(value) if isinstance(value, Unnamed) else str(value)
                return self.words["format.quote"].replace("{}", isolated(name))
            case "list":
                return self.listing([self._format(item, "q", values) for item in value])
            case "or":
                return self("format.or").join(self._format(item, "q", values) for item in value)
            case "rs":
                return self._quoted(value, MOST_QUOTED)
            case "choices":
                return self._quoted(value, MOST_CHOICES)
            case "notes":
                return ", ".join(self._format(item, "", values) for item in value)
            case "sentences":
                return " ".join(self._format(item, "", values) for item in value)
            case "and":
                return self.listing([self._format(item, "", values) for item in value])
            case "group":
                if isinstance(value, Unnamed):
                    return self(f"group.in-{value.name.lower()}", column=values["column"])
                return self("group.in-named", column=values["column"], group=value)
            case "causes":
                return ", ".join(f"{self(f'cause.{cause}')} ({self.count(cases)})" for cause, cases in value.items())
            case "m":
                return self.metric_value(values["metric"], value, 0.05)
            case "diff":
                return self.difference(values.get("metric", "sensitivity"), value)
            case "p":
                return ("p\u00a0" if value < SMALLEST_P else "p\u00a0=\u00a0") + self.p_value(value)
        formats = {
            "n": self.count,
            "pct": self.percent,
            "num": self.number,
            "plain": self.plain,
            "exact": self.exact,
            "whole": lambda share: self.percent(share, 0),
            "level": self.level,
            "metric": self.metric_name,
            "the": self._with_article,
            "The": lambda key: capitalised(self._with_article(key)),
            "r": quote,
            "": lambda text: isolated(str(text)),
        }
        return formats[code](value)  # type: ignore[operator]


def _under(section: str, words: Mapping[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(f"{section}."): text for key, text in words.items() if key.startswith(f"{section}.")}


def _digits_to_show(distance: float, digits: int) -> int:
    """At least `digits`, and enough that a distance does not round to nothing."""
    while distance > 1e-13 and round(distance, digits) == 0:
        digits += 1
    return digits


@cache
def built_in_languages() -> list[str]:
    return sorted(
        path.name.removesuffix(".toml")
        for path in resources.files("reportgen.templates").iterdir()
        if path.name.endswith(".toml")
    )


@cache
def _built_in(code: str) -> dict[str, Any]:
    return _flatten(tomllib.loads(resources.files("reportgen.templates").joinpath(f"{code}.toml").read_text("utf-8")))


def _flatten(table: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= _flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {prefix + key: value}
    return flat
