"""Diagnostic-accuracy reports that say in words where the numbers mislead."""

from typing import TYPE_CHECKING, Any

from .errors import InputError, ReportgenError
from .version import VERSION as __version__

if TYPE_CHECKING:
    from .api import Estimate, Result, compare, report, report_arrays, verify

__all__ = [
    "Estimate",
    "InputError",
    "ReportgenError",
    "Result",
    "__version__",
    "compare",
    "report",
    "report_arrays",
    "verify",
]


def __getattr__(name: str) -> Any:
    """The numerical libraries load on first use, so that the command starts without them."""
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    from . import api

    return getattr(api, name)
