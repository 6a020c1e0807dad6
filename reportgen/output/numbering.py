"""The numbers of a page's tables and figures, in the order that they are laid out, and the text's references to them.

A paragraph is written before what it introduces has a number. So it leaves a mark, which `resolved` fills in.
"""

import re
from collections import Counter, defaultdict

from markupsafe import Markup, escape

from ..wording.language import Language

# A comment, which no text of the user's can imitate, since that is escaped.
_MARK, _MARKS = Markup("<!--{} {}-->"), re.compile(r"<!--(aside|see) (\d+)-->")
KINDS = ("table", "figure")


class Numbering:
    def __init__(self, t: Language) -> None:
        self._t, self._counts = t, Counter[str]()
        # For each mark, the numbers of each kind that were taken before the next one.
        self._introduced: list[dict[str, list[int]]] = [defaultdict(list)]

    def take(self, kind: str) -> str:
        self._counts[kind] += 1
        self._introduced[-1][kind].append(self._counts[kind])
        return self._t(f"numbered.{kind}", number=self._counts[kind])

    def referring(self, text: str) -> Markup:
        """With the tables and figures that follow it, in brackets at the end of its first sentence."""
        first, stop, rest = text.partition(". ") if ". " in text else text.rpartition(".")
        return escape(first) + self._mark("aside") + stop + rest

    def see(self) -> Markup:
        """A sentence of its own about those that follow."""
        return self._mark("see")

    def resolved(self, html: str) -> str:
        return _MARKS.sub(lambda mark: escape(self._reference(mark[1], self._introduced[int(mark[2])])), html)

    def _mark(self, form: str) -> Markup:
        self._introduced.append(defaultdict(list))
        return _MARK.format(form, len(self._introduced) - 1)

    def _reference(self, form: str, numbers: dict[str, list[int]]) -> str:
        items = [self._run(kind, numbers[kind]) for kind in KINDS if numbers[kind]]
        return " " + self._t(f"numbered.{form}", items="; ".join(items)) if items else ""

    def _run(self, kind: str, numbers: list[int]) -> str:
        first, *later = numbers
        if not later:
            return self._t(f"numbered.see-{kind}", number=first)
        last = later[-1]
        run = (
            self._t("format.range", low=first, high=last)
            if later[1:]
            else self._t("format.and", first=first, last=last)
        )
        return self._t(f"numbered.see-{kind}s", run=run.replace(" ", "\u00a0"))
