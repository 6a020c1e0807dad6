"""Options are declared once, as dataclass fields. The command line, TOML files and Python all read them here."""

import tomllib
from collections.abc import Mapping
from dataclasses import MISSING, Field, field, fields
from pathlib import Path
from typing import Any, TypeVar

from .errors import InputError, quote, unknown

Options = TypeVar("Options")
_KIND_NAMES = {str: "text", int: "a whole number", float: "a number", bool: "true or false", Path: "a path"}


def option(
    help: str,
    default: Any = None,
    *,
    kind: type = str,
    choices: tuple[str, ...] = (),
    many: bool = False,
    commas: bool = False,
    metavar: str | None = None,
    alias: str | None = None,
) -> Any:
    """`many` makes the option repeatable; `commas` also lets one value hold a comma list."""
    details = {"help": help, "kind": kind, "choices": choices, "metavar": metavar, "alias": alias}
    many = many or commas
    return field(
        default=() if many and default is None else default, metadata=details | {"many": many, "commas": commas}
    )


def column(help: str, *, many: bool = False) -> Any:
    return option(help, many=many, metavar="COL")


def flag(help: str) -> Any:
    return option(help, False, kind=bool)


def keys_of(declared: Any) -> dict[str, Field[Any]]:
    """Every spelling under which an option of this class may be given."""
    spellings = {spec.name: spec for spec in fields(declared)}
    return spellings | {spec.metadata["alias"]: spec for spec in fields(declared) if spec.metadata["alias"]}


def build(declared: type[Options], given: Mapping[str, Any], folder: Path = Path()) -> Options:
    """Check and convert the given values. Relative paths start at `folder`."""
    specs = keys_of(declared)
    values = {}
    for key, value in given.items():
        spec = specs.get(key.replace("-", "_"))
        if spec is None:
            raise unknown("key", key, specs)
        if spec.name in values:
            raise InputError(f"{quote(key)} is given twice, in two spellings.")
        if value is not None:
            values[spec.name] = _convert(key, spec.metadata, value, folder)
    for key, spec in specs.items():
        if spec.default is MISSING and spec.name not in values:
            raise InputError(f"the key {quote(spec.metadata['alias'] or key)} is missing: {spec.metadata['help']}")
    return declared(**values)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid UTF-8 TOML: {error}.") from None


def _convert(key: str, details: Mapping[str, Any], value: Any, folder: Path) -> Any:
    if not details["many"]:
        return _convert_one(key, details, value, folder)
    if isinstance(value, Mapping):
        value = [f"{name}={item}" for name, item in value.items()]
    if not isinstance(value, list | tuple):
        value = [value]
    # A list's items are taken whole, so that a label may contain a comma.
    if details["commas"] and len(value) == 1 and isinstance(value[0], str):
        value = [part.strip() for part in value[0].split(",")]
    return tuple(_convert_one(key, details, item, folder) for item in value)


def _convert_one(key: str, details: Mapping[str, Any], value: Any, folder: Path) -> Any:
    kind = details["kind"]
    if kind is str and not isinstance(value, list | tuple | Mapping):
        value = str(value)
    elif kind is Path and isinstance(value, str | Path) and "\0" not in str(value):
        value = folder / Path(value).expanduser() if str(value).startswith("~/") else folder / value
    elif kind is float and type(value) is int:
        value = float(value)
    if not isinstance(value, kind) or (kind is int and isinstance(value, bool)):
        raise InputError(f"{key} must be {_KIND_NAMES[kind]}, not {quote(value)}.")
    if details["choices"] and value not in details["choices"]:
        raise unknown(key, str(value), details["choices"])
    return value
