"""Click options made from the dataclasses that declare them."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, TypeVar

import click

from ..config.options import Declaration, build, typed_name
from ..config.settings import Destination, Settings
from ..config.study import under_protocol
from ..errors import InputError
from .lines import speak

Command = TypeVar("Command", bound=Callable[..., Any])
Options = TypeVar("Options")


def options_of(declared: Any, only: Iterable[str] | None = None) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for spec in reversed([spec for spec in fields(declared) if only is None or spec.name in only]):
            details, default = Declaration.of(spec), spec.default
            names = [typed_name(spec.name), *(["-o"] if spec.name == "output" else [])]
            shown = ", ".join(default) if isinstance(default, tuple) else default
            help = details.help + (f"  [default: {shown}]" if shown else "")
            if details.kind is bool:
                command = click.option(*names, is_flag=True, default=None, help=help)(command)
                continue
            kind = details.kind if details.kind in (int, float) else str
            metavar = details.metavar or "|".join(details.choices) or None
            command = click.option(*names, type=kind, multiple=True, metavar=metavar, help=help)(command)
        return command

    return decorate


def given_for(declared: Any, values: dict[str, Any]) -> dict[str, Any]:
    """The options of this class that were typed."""
    given = {}
    for spec in fields(declared):
        details, value = Declaration.of(spec), values.get(spec.name)
        if value in (None, ()):
            continue
        if isinstance(value, tuple) and not (details.repeats or details.per_model):
            # Click would keep only the last, and say nothing.
            if len(set(value)) > 1:
                raise InputError("given-twice", option=typed_name(spec.name), values=list(value))
            value = value[0]
        given[spec.name] = value
    return given


def parse(declared: type[Options], values: dict[str, Any]) -> Options:
    given = given_for(declared, values)
    if declared in (Settings, Destination):
        given = under_protocol(declared, given, given_for(Settings, values).get("study"))
    if "lang" in given:  # the study file may set it too
        speak(str(given["lang"]))
    return build(declared, given)
