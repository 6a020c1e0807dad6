"""Errors that reach the user as a message and an exit code, never as a traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

CHECK_FAILED = 3


class ReportgenError(Exception):
    """The job could not be finished: a full disk, a missing library, a mail server that is down."""

    exit_code = 1


class InputError(ReportgenError):
    """The input or the options are wrong. The message says where, and what would work."""

    exit_code = 2


def quote(text: object, longest: int = 80) -> str:
    """A user's text, made safe and short enough for a terminal."""
    shown = str(text)
    return repr(shown if len(shown) <= longest else shown[:longest] + "…")


def listing(names: Iterable[object], most: int = 12) -> str:
    quoted = [quote(name) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a suggestion."""
    known = list(known)
    nearest = get_close_matches(name, known, n=1)
    hint = f" Did you mean {quote(nearest[0])}?" if nearest else ""
    return InputError(f"unknown {what} {quote(name)}.{hint} Choose from {listing(known, 20)}.")


def without_data(message: str) -> str:
    """An error as it may be mailed or published. Whatever `quote` wrapped may be someone's data, so it goes."""
    return re.sub(r"""(?<!\w)('(\\.|[^'\\])*'|"(\\.|[^"\\])*")""", "‘…’", message.partition("\n")[0])
