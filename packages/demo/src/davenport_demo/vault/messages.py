"""Requests and replies, and the app's way of reading arguments and reporting errors."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl

API = "/index.php/apps/passwords/api/1.0/"
REQUIRED: Any = object()

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


@dataclass(frozen=True)
class Reply:
    status: int
    body: Any
    """A string is sent as HTML, anything else as JSON."""
    headers: Mapping[str, str] = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status: int, message: str, error_id: int | None = None) -> None:
        # The id of a message is PHP's "crc32", which has its bits in the opposite order to zlib's.
        checksum = zlib.crc32(message.encode().translate(_MIRRORED)).to_bytes(4)
        name = checksum.translate(_MIRRORED).hex() if error_id is None else error_id
        self.reply = Reply(status, {"status": "error", "id": name, "message": message})


def not_found() -> Refusal:
    return Refusal(404, "Resource not found", 404)


def internal_error() -> Refusal:
    """Also the answer to a missing argument, a wrong type and malformed JSON."""
    return Refusal(503, "Unable to complete request", 0)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    """With names in lower case."""
    content: bytes = b""

    @property
    def route(self) -> str:
        return self.path.removeprefix(API)

    @cached_property
    def body(self) -> Any:
        if "json" not in self.headers.get("content-type", ""):
            return dict(parse_qsl(self.content.decode()))
        try:
            return json.loads(self.content or b"{}")
        except ValueError:
            return {}

    @cached_property
    def arguments(self) -> Arguments:
        body = self.body if isinstance(self.body, dict) else {}
        return Arguments(dict(parse_qsl(self.query)) | body)


@dataclass(frozen=True)
class Arguments:
    given: Mapping[str, Any]

    def text(self, name: str, default: Any = "") -> Any:
        return self._typed(name, str, default)

    def items(self, name: str) -> Any:
        return self._typed(name, list, [])

    def flag(self, name: str, default: bool = False) -> bool:
        return self.given.get(name, default) not in (None, False, "", "0", "false")

    def number(self, name: str, default: int = 0) -> int:
        return int(self.given.get(name, default) or 0)

    def _typed(self, name: str, kind: type, default: Any) -> Any:
        value = default if self.given.get(name) is None else self.given[name]
        if value is not None and not isinstance(value, kind):
            raise internal_error()
        return value
