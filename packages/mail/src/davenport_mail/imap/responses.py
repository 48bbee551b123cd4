"""What a server sends: a stream cut into responses, and a response read as nested lists."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

MAX_RESPONSE_BYTES = 100 << 20
MAX_DEPTH = 200

_LITERAL = re.compile(rb"~?\{(\d{1,12})\}\Z")
_PROSE = re.compile(rb"\+|\S+ (?:OK|NO|BAD|BYE|PREAUTH)\b", re.IGNORECASE)
_KIND = re.compile(rb"\* +(?:\d+ +)?([A-Za-z-]+)")
_CODE = re.compile(rb"\S+ [A-Za-z]+ \[([^\] ]+) ?([^\]]*)\]")
_TOKEN = re.compile(
    rb"""[()\n]|"(?:[^"\\\n]++|\\.)*+"|"""
    rb"""(?i:BODY)\[[\w.]*+(?: \([^()]*+\))?\](?:<\d+>)?|[^ ()\n]++"""
)
_ESCAPE = re.compile(rb"\\(.)")
_OPEN, _CLOSE, _QUOTE, _PLACEHOLDER = b'()"\n'


class ProtocolError(Exception):
    """The stream is not IMAP, or is past a limit. The message quotes none of it."""


class Oversized(ProtocolError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"The mail server's answer is larger than {limit >> 20} MB")


class Response(NamedTuple):
    line: bytes
    """With a line feed in place of each literal."""
    literals: Sequence[bytes] = ()

    @property
    def kind(self) -> bytes:
        """Of an untagged response, such as `FETCH`."""
        return found[1].upper() if (found := _KIND.match(self.line)) else b""

    @property
    def code(self) -> tuple[str, bytes]:
        """The name and the rest of what a status response has in square brackets."""
        found = _CODE.match(self.line)
        return (found[1].decode("latin-1").upper(), found[2]) if found else ("", b"")

    def parse(self) -> list[Any]:
        """Strings and atoms as bytes, NIL as None. Lists past MAX_DEPTH come out empty."""
        current: list[Any] = []
        outer: list[list[Any]] = []
        top, literals = current, iter(self.literals)
        for token in _TOKEN.findall(self.line):
            first = token[0]
            if first == _QUOTE:
                current.append(_ESCAPE.sub(rb"\1", token[1:-1]) if b"\\" in token else token[1:-1])
            elif first == _OPEN:
                outer.append(current)
                current = []
                if len(outer) <= MAX_DEPTH:
                    outer[-1].append(current)
            elif first == _CLOSE:
                current = outer.pop() if outer else current
            elif first == _PLACEHOLDER:
                current.append(next(literals))
            else:
                current.append(None if token == b"NIL" else token)
        return top


@dataclass(frozen=True)
class Reply:
    """A command's outcome, and the untagged responses that came while it was the oldest."""

    done: Response
    untagged: Sequence[Response] = field(repr=False)

    @property
    def ok(self) -> bool:
        return self.done.line.partition(b" ")[2][:2].upper() == b"OK"

    @property
    def text(self) -> str:
        """The server's own words."""
        return b"".join(self.done.line.split(b" ", 2)[2:])[:200].decode(errors="replace")

    def of(self, kind: bytes) -> list[Response]:
        return [response for response in self.untagged if response.kind == kind]

    def codes(self) -> dict[str, bytes]:
        return dict(response.code for response in (*self.of(b"OK"), self.done))


class Framer:
    """Cuts the stream by lines and literals, in time linear in its length."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._searched = 0
        self._lines: list[bytes] = []
        self._literals: list[bytes] = []
        self._awaited: int | None = None
        self._size = 0

    def feed(self, data: bytes) -> Iterator[Response]:
        buffer, start = self._buffer, 0
        buffer += data
        while True:
            if self._awaited is not None:
                if len(buffer) - start < self._awaited:
                    break
                self._literals.append(bytes(buffer[start : start + self._awaited]))
                start, self._awaited = start + self._awaited, None
            end = buffer.find(b"\n", max(start, self._searched))
            if end < 0:
                self._searched = len(buffer)
                break
            line, start = bytes(buffer[start:end]).removesuffix(b"\r"), end + 1
            if response := self._take(line):
                yield response
        del buffer[:start]
        self._searched = max(0, self._searched - start)
        if max(len(buffer), self._size) > MAX_RESPONSE_BYTES:
            raise Oversized(MAX_RESPONSE_BYTES)

    def _take(self, line: bytes) -> Response | None:
        literal = line.endswith(b"}") and _LITERAL.search(line, max(0, len(line) - 16))
        if literal and (self._lines or not _PROSE.match(line)):
            self._lines.append(line[: literal.start()])
            self._awaited = int(literal[1])
            self._size += len(line) + self._awaited
            return None
        if not self._lines:
            return Response(line) if line else None
        response = Response(b"\n".join([*self._lines, line]), self._literals)
        self._lines, self._literals, self._size = [], [], 0
        return response
