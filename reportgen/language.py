"""Wording and number formats. A language is one TOML file in `templates/`; docs/templates.md lists the format codes."""

import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib import resources
from string import Formatter
from typing import Any

from .errors import InputError, unknown
from .options import read_toml
from .predictions import Note
from .settings import Settings
from .stats.estimate import Estimate
from .stats.metrics import METRICS

MOST_LISTED = 6
# Control characters break XML and terminals, and direction overrides would reorder the report's own words.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


class Language:
    def __init__(self, code: str, words: dict[str, Any]) -> None:
        self.code, self.words = code, words
        self._marks = str.maketrans({",": words["format.thousands"], ".": words["format.decimal"], "-": "−"})

    @classmethod
    def of(cls, settings: Settings) -> "Language":
        code, folder = settings.lang, settings.templates
        if folder and not folder.is_dir():
            raise InputError(f"--templates {folder} is not a folder.")
        own = {path.stem: path for path in folder.glob("*.toml")} if folder else {}
        if code not in (*built_in_languages(), *own):
            raise unknown("language", code, sorted({*built_in_languages(), *own}))
        words = _built_in(code if code in built_in_languages() else "en") | (
            _flatten(read_toml(own[code])) if code in own else {}
        )
        if settings.agreement:
            words |= {
                key.removeprefix("agreement."): text for key, text in words.items() if key.startswith("agreement.")
            }
        return cls(code, words)

    def __call__(self, key: str, /, **values: Any) -> str:
        parts = []
        try:
            for literal, name, code, _ in Formatter().parse(self.words[key]):
                parts += [literal, "" if name is None else self._format(values[name], code or "", values)]
        except (KeyError, ValueError, TypeError) as error:
            raise InputError(
                f"the wording {key!r} for language {self.code!r} is missing or faulty: {error!r}."
            ) from None
        return printable("".join(parts))

    def say(self, note: Note, section: str) -> str:
        return self(f"{section}.{note.key}", **note.values)

    def keys_under(self, section: str) -> list[str]:
        return [key.removeprefix(f"{section}.") for key in self.words if key.startswith(f"{section}.")]

    def count(self, number: float) -> str:
        """Weighted totals need not be whole."""
        return self.fixed(
            number, 0 if number >= 100 or abs(number - round(number)) < 1e-9 else _digits_to_show(number, 1)
        )

    def fixed(self, number: float, digits: int) -> str:
        text = f"{number:.2e}" if abs(number) >= 1e16 else f"{number:z,.{digits}f}"
        return text.translate(self._marks)

    def percent(self, share: float, digits: int = 1) -> str:
        """Only all is 100% and only none is 0%: anything else gets the digits that tell it from them."""
        digits = 0 if share in (0, 1) else _digits_to_show(100 * min(abs(share), abs(1 - share)), digits)
        return self.words["format.percent"].replace("{}", self.fixed(100 * share, digits))

    def number(self, number: float, digits: int = 2) -> str:
        near = min(abs(number), abs(1 - number))
        return self.fixed(
            number,
            0
            if abs(number) >= 1000
            else 1
            if abs(number) >= 10
            else _digits_to_show(near, digits)
            if near > 1e-9
            else digits,
        )

    def plain(self, number: float) -> str:
        """A threshold or a tick: no more digits than it has."""
        return f"{number:z.8g}".translate(self._marks)

    def level(self, share: float) -> str:
        """A percentage that is exact, such as a confidence level or a tick."""
        return self.words["format.percent"].replace("{}", self.plain(100 * share))

    def metric_value(self, key: str, number: float | None, width: float = 0.1) -> str:
        """The narrower the interval, the more digits are worth showing."""
        if number is None:
            return self("undefined")
        if METRICS[key.partition("[")[0]].percent:
            return self.percent(number, 0 if width >= 0.3 else 1 if width >= 0.002 else 2)
        return self.number(number, 2 if width >= 0.1 else 3 if width >= 0.002 else 4)

    def value(self, key: str, estimate: Estimate) -> str:
        return self.metric_value(key, estimate.value, estimate.width)

    def interval(self, key: str, estimate: Estimate) -> str:
        low, high = (self.metric_value(key, bound, estimate.width) for bound in (estimate.low, estimate.high))
        if estimate.low is None:
            return ""
        return self("format.at-least", low=low) if estimate.high is None else self("format.range", low=low, high=high)

    def difference(self, key: str, amount: float, with_unit: bool = True) -> str:
        in_points = METRICS[key.partition("[")[0]].percent
        size = abs(amount) * (100 if in_points else 1)
        text = ("−" if amount < -1e-12 else "+" if amount > 1e-12 else "") + self.fixed(
            size, _digits_to_show(size, 1 if in_points else 3)
        )
        return self("format.points", amount=text) if in_points and with_unit else text

    def p_value(self, p: float) -> str:
        return "<\u00a0" + self.fixed(0.001, 3) if p < 0.001 else self.fixed(p, 3)

    def metric_name(self, key: str, form: str = "short") -> str:
        """The `short` form fits in a sentence and the `label` heads a column."""
        name, _, label = key.partition("[")
        words = self(f"metric.{name}.{form}")
        return self("format.metric-of", metric=words, label=label[:-1]) if label else words

    def listing(self, items: list[str]) -> str:
        if len(items) > MOST_LISTED:
            items = [*items[: MOST_LISTED - 1], self("format.others", count=len(items) - MOST_LISTED + 1)]
        return self("format.and", first=", ".join(items[:-1]), last=items[-1]) if len(items) > 1 else "".join(items)

    def moment(self, when: datetime) -> str:
        return when.strftime("%Y-%m-%d %H:%M UTC")

    def _format(self, value: Any, code: str, values: Mapping[str, Any]) -> str:
        if value is None:
            return self("undefined")
        if "|" in code:
            return code.split("|")[(len(value) if isinstance(value, list | tuple) else value) != 1]
        match code:
            case "q":
                return self.words["format.quote"].replace("{}", str(value))
            case "list":
                return self.listing([self._format(item, "q", values) for item in value])
            case "causes":
                return "; ".join(f"{self(f'cause.{cause}')}: {self.count(cases)}" for cause, cases in value.items())
            case "m":
                return self.metric_value(values["metric"], value, 0.05)
            case "diff":
                return self.difference(values.get("metric", "sensitivity"), value)
            case "p":
                return ("p\u00a0" if value < 0.001 else "p\u00a0=\u00a0") + self.p_value(value)
        formats = {
            "n": self.count,
            "pct": self.percent,
            "num": self.number,
            "plain": self.plain,
            "metric": self.metric_name,
            "": str,
        }
        return formats[code](value)  # type: ignore[operator]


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
