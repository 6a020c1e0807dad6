"""The Jinja environment: the user's folder first, then the built-in templates."""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from ..errors import InputError
from ..figures.sparkline import sparkline
from ..notes import Note
from ..wording.direction import has_right_to_left, isolated
from ..wording.language import Language, printable

# A day, month or week, or an option or negative number as typed. A line would otherwise break at their hyphens.
_HYPHENATED = re.compile(r"\b\d{4}-W?\d\d(?:-\d\d)?\b|(?<!\S)--?\w[\w-]{0,24}")


def fill(name: str, folder: Path | None, t: Language, /, **context: Any) -> str:
    try:
        return _environment(folder.absolute() if folder else None).get_template(name).render(t=t, **context)
    except jinja2.TemplateError as error:
        if folder is None:
            raise
        place: Note | str = name
        if isinstance(error, jinja2.TemplateSyntaxError):
            place = Note("template-line", {"name": error.name or name, "line": error.lineno})
        raise InputError("faulty-template", folder=folder, place=place, reason=error.message) from None


def markdown_text(text: object) -> str:
    """Escapes whatever a Markdown viewer would act on: markup, links, maths and mentions."""
    return re.sub(r"([\\`*_\[\]<>|$~&@#!]|(?<=\w):(?=//))", r"\\\1", " ".join(str(text).split()))


def unbroken(text: str) -> str:
    if has_right_to_left(text):  # its isolates must not be split between elements
        return text
    return Markup(_HYPHENATED.sub(r'<span class="whole">\g<0></span>', str(escape(printable(text)))))


@cache
def _environment(folder: Path | None) -> jinja2.Environment:
    built_in = jinja2.PackageLoader("reportgen.templates", "")
    own = [jinja2.FileSystemLoader(folder)] if folder else []
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*own, built_in, jinja2.PrefixLoader({"built-in": built_in})]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: isolated(printable(value)) if type(value) is str else value,
        bytecode_cache=_compiled_templates(),
    )
    environment.filters |= {"md": markdown_text, "sparkline": sparkline, "unbroken": unbroken}
    return environment


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """Compiling takes several times as long as rendering. A read-only or full disk only costs that time."""

    class Optional(jinja2.FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: Any) -> None:
            with suppress(OSError):
                super().dump_bytecode(bucket)

    try:
        return Optional(pattern="reportgen-%s.cache")
    except (OSError, RuntimeError):
        return None
