"""Cursors and markers: a few JSON values as one word, with a check that ties it to its purpose.

The check catches mix-ups and typos. It is no secret: such a word is a position, and grants nothing.
"""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from davenport.ids import digest

_CHECK = 4


def pack(values: Sequence[object], purpose: str) -> str:
    text = json.dumps(values, separators=(",", ":"))[1:-1]
    body = base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")
    return digest(purpose, body, length=_CHECK) + body


def unpack(word: str, purpose: str) -> list[Any] | None:
    """None unless `pack` made it for this purpose."""
    check, body = word[:_CHECK], word[_CHECK:]
    if check == digest(purpose, body, length=_CHECK):
        with suppress(ValueError, RecursionError):
            values = list(json.loads(b"[%s]" % base64.urlsafe_b64decode(body + "==")))
            return values if all(map(_is_plain, values)) else None
    return None


def _is_plain(value: object) -> bool:
    """What a position can be made of, all of which SQLite takes as a parameter."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode() == value
    return value is None or (isinstance(value, int | float) and -(2**63) <= value < 2**63)
