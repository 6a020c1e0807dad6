"""JSON with one top-level key to a line: easy to skim and to diff, and far shorter than with every level indented."""

import io
import json
from typing import Any

import orjson

# This deep lies one group of one column. Encoding each alone spares a second and a third copy of a long report.
PIECE_DEPTH = 3


def encode(data: dict[str, Any]) -> bytes:
    """A value may be a function that gives it, so that it exists only while it is written."""
    text = io.BytesIO()
    _write(data, text, 0)
    return text.getvalue()


def _write(value: Any, text: io.BytesIO, depth: int) -> None:
    if depth == PIECE_DEPTH or not (value and isinstance(value, dict)):
        text.write(_encoded(value))
        return
    indent, ending = (b"", b"}") if depth else (b"\n ", b"\n}\n")
    for place, (key, item) in enumerate(value.items()):
        text.writelines([b"," if place else b"{", indent, orjson.dumps(str(key)), b": "])
        _write(item, text, depth + 1)
    text.write(ending)


def _encoded(value: Any) -> bytes:
    try:
        return orjson.dumps(value, _resolved, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:  # it takes no integer beyond 64 bits
        return json.dumps(value, allow_nan=False, default=_resolved).encode()


def _resolved(value: Any) -> Any:
    """A function, or NumPy's own number."""
    return value() if callable(value) else value.tolist()
