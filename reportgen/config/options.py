"""Options are declared once, as dataclass fields. The command line, TOML files and Python all read them here."""

import re
import shlex
import sys
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from ..errors import InputError, unknown
from ..notes import Note
from .backslashes import line_of_windows_path
from .choices import OFF

Declared = TypeVar("Declared")
_KIND_NAMES = {str: "text", int: "whole", float: "number", bool: "flag", Path: "path"}


@dataclass(frozen=True)
class Declaration:
    """`many` makes an option repeatable; `commas` also lets one value hold a list. `share` is its allowed range.

    An option that is `per_model` holds one value, or in a comparison a tuple with one for each model.
    """

    help: str
    kind: type = str
    choices: Iterable[str] = ()
    many: bool = False
    commas: bool = False
    per_model: bool = False
    metavar: str | None = None
    alias: str | None = None
    can_be_off: bool = False
    can_be_url: bool = False
    share: tuple[float, float] | None = None

    @classmethod
    def of(cls, spec: Field[Any]) -> "Declaration":
        declaration: Declaration = spec.metadata["declaration"]
        return declaration

    @property
    def repeats(self) -> bool:
        return self.many or self.commas


class Url(str):
    """In place of a path, which would spoil its slashes. `${NAME}` alone stands for one."""

    PATTERN = re.compile(r"[A-Za-z][\w+]+://.*|\$\{\w+\}", re.DOTALL)


def option(help: str, default: Any = None, **details: Any) -> Any:
    declaration = Declaration(help, **details)
    if declaration.repeats and default is None:
        default = ()
    return field(default=default, metadata={"declaration": declaration})


def column(help: str, *, many: bool = False) -> Any:
    return option(help, many=many, metavar="COL", can_be_off=True)


def flag(help: str) -> Any:
    return option(help, False, kind=bool)


def typed_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A set of options of the command line."""

    def __post_init__(self) -> None:
        for spec in fields(self):
            share, value = Declaration.of(spec).share, getattr(self, spec.name)
            if share and value is not None and not share[0] <= value <= share[1]:
                least, most, given = (f"{number:g}" for number in (*share, value))
                raise InputError("not-a-share", option=typed_name(spec.name), least=least, most=most, value=given)

    def _per_model(self) -> dict[str, Any]:
        return {spec.name: getattr(self, spec.name) for spec in fields(self) if Declaration.of(spec).per_model}

    def for_model(self, place: int, models: int) -> Self:
        """With each `per_model` option reduced to this model's own value."""
        several = {name: values for name, values in self._per_model().items() if isinstance(values, tuple)}
        for name, values in several.items():
            if models == 1:
                raise InputError("one-for-each-model", option=typed_name(name), values=list(values))
            if len(values) != models:
                raise InputError("not-one-each", option=typed_name(name), given=len(values), models=models)
        return replace(self, **{name: values[place] for name, values in several.items()})

    def without_per_model(self) -> Self:
        """For a model that has no score, which is what such options are about."""
        return replace(self, **dict.fromkeys(self._per_model()))

    def as_typed(self, stored: bool = False) -> str:
        """The options that differ from the defaults, as they would be typed."""
        values = self.stored() if stored else vars(self)
        arguments = []
        for spec in fields(self):
            value = values[spec.name]
            if value == spec.default:
                continue
            for item in value if isinstance(value, tuple) else (value,):
                arguments.append(typed_name(spec.name))
                if item is not True:
                    arguments.append(str(item))
        return shlex.join(arguments)

    def stored(self) -> dict[str, Any]:
        """The options as a report keeps them: files by name alone, since a path can reveal a person or a machine."""
        values = {spec.name: getattr(self, spec.name) for spec in fields(self)}
        return {name: _legible(value.name) if isinstance(value, Path) else value for name, value in values.items()}


def keys_of(declared: Any) -> dict[str, Field[Any]]:
    """Every spelling under which an option of this class may be given."""
    spellings = {spec.name: spec for spec in fields(declared)}
    return spellings | {alias: spec for spec in fields(declared) if (alias := Declaration.of(spec).alias)}


def build(declared: type[Declared], given: Mapping[str, Any], folder: Path = Path()) -> Declared:
    """Check and convert the given values. Relative paths start at `folder`."""
    specs = keys_of(declared)
    values = {}
    for key, value in given.items():
        spec = specs.get(key.replace("-", "_"))
        if spec is None:
            raise unknown(Note("what.key"), key, specs)
        if spec.name in values:
            raise InputError("key-twice", key=key)
        if value is not None:
            values[spec.name] = _convert(key, Declaration.of(spec), value, folder)
    for key, spec in specs.items():
        if spec.default is MISSING and spec.name not in values:
            raise InputError("key-missing", key=Declaration.of(spec).alias or key, help=Declaration.of(spec).help)
    return declared(**values)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
        if line := line_of_windows_path(text):
            raise InputError("toml-backslash", line=line).within(path)
        return tomllib.loads(text)
    except OSError as error:
        raise InputError("system", reason=error.strerror).within(path) from None
    except (ValueError, RecursionError) as error:
        raise InputError("not-toml", path=path, reason=str(error)) from None


def _convert(key: str, declaration: Declaration, value: Any, folder: Path) -> Any:
    if declaration.per_model and isinstance(value, list | tuple):
        values = tuple(_convert_one(key, declaration, item, folder) for item in value)
        return values if len(set(values)) > 1 else next(iter(values), None)
    if not declaration.repeats:
        return _convert_one(key, declaration, value, folder)
    if isinstance(value, Mapping):
        value = [f"{name}={item}" for name, item in value.items()]
    if not isinstance(value, list | tuple):
        value = [value]
    # A list's items are taken whole, so that a label may contain a comma.
    if declaration.commas and len(value) == 1 and isinstance(value[0], str):
        value = [part.strip() for part in value[0].split(",")]
    return tuple(_convert_one(key, declaration, item, folder) for item in value)


def _convert_one(key: str, declaration: Declaration, value: Any, folder: Path) -> Any:
    kind = declaration.kind
    if kind is str and not isinstance(value, list | tuple | Mapping):
        value = _legible(str(value))
    elif declaration.can_be_url and isinstance(value, str) and Url.PATTERN.fullmatch(value):
        return Url(value)
    elif kind is Path and isinstance(value, str | Path) and "\0" not in str(value):
        value = folder / Path(value).expanduser() if str(value).startswith("~/") else folder / value
    elif kind is float and type(value) is int and abs(value) <= sys.float_info.max:
        value = float(value)
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise InputError("wrong-kind", key=key, kind=Note(f"kind.{_KIND_NAMES[kind]}"), value=value)
    if declaration.can_be_off and value == OFF:
        return OFF
    choices = {str(choice): choice for choice in declaration.choices}
    if choices and value not in choices:
        raise unknown(key, str(value), choices)
    return choices[str(value)] if choices else value


def _legible(text: str) -> str:
    """Bytes of a command line or a file name that are not UTF-8 could be written into no report."""
    return text.encode(errors="replace").decode()
