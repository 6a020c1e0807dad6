"""JSON with one top-level key to a line: easy to skim and to diff, and far shorter than with every level indented."""

import io
import operator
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
        text.write(orjson.dumps(value, operator.call, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS))
        return
    indent, ending = (b"", b"}") if depth else (b"\n ", b"\n}\n")
    for place, (key, item) in enumerate(value.items()):
        text.writelines([b"," if place else b"{", indent, orjson.dumps(str(key)), b": "])
        _write(item, text, depth + 1)
    text.write(ending)
