"""Commands from typed arguments, so that nobody's text can become syntax.

An `Atom` is syntax. Any other `str` or `bytes` is data, sent quoted or as a literal. A tuple is a
parenthesised list.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date

from davenport import InvalidInput

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_SYNTAX = re.compile(r"[ -z|~]+")
_QUOTABLE = re.compile(rb"[ -~]{0,1000}")
_SPECIAL = re.compile(rb'["\\]')
_LITERAL_MINUS = 4096  # RFC 7888


class Atom(str):
    """Words of the protocol, sent as they are."""

    def __init__(self, text: str) -> None:
        if not _SYNTAX.fullmatch(text):
            raise ValueError("Not IMAP syntax")


class Literal(bytes):
    """Data that the grammar allows in no other form, such as a message."""


type Argument = str | bytes | int | date | tuple[Argument, ...]


@dataclass(frozen=True)
class Command:
    name: str
    arguments: Sequence[Argument] = field(default=(), repr=False)
    answers: Sequence[bytes] = field(default=(), repr=False)
    """Lines for the server's challenges, as in AUTHENTICATE."""

    def chunks(self, tag: bytes, capabilities: set[str]) -> list[bytes]:
        """The bytes to send. Each chunk after the first waits for the server's go-ahead."""
        chunks = [bytearray(tag + b" ")]
        for piece in _pieces((Atom(self.name), *self.arguments)):
            if isinstance(piece, Literal):
                small = "LITERAL-" in capabilities and len(piece) <= _LITERAL_MINUS
                if small or "LITERAL+" in capabilities:
                    chunks[-1] += b"{%d+}\r\n" % len(piece)
                else:
                    chunks[-1] += b"{%d}\r\n" % len(piece)
                    chunks.append(bytearray())
            chunks[-1] += piece
        chunks[-1] += b"\r\n"
        return [*map(bytes, chunks), *(answer + b"\r\n" for answer in self.answers)]


def command(name: str, *arguments: Argument) -> Command:
    return Command(name, arguments)


def _pieces(arguments: Iterable[Argument]) -> Iterator[bytes]:
    for position, argument in enumerate(arguments):
        if position:
            yield b" "
        match argument:
            case Atom() | int():
                yield str(argument).encode()
            case date():
                yield f"{argument.day}-{MONTHS[argument.month - 1]}-{argument.year:04}".encode()
            case tuple():
                yield from (b"(", *_pieces(argument), b")")
            case str():
                yield _string(argument.encode(errors="replace"))
            case bytes():
                yield _string(argument)


def _string(data: bytes) -> bytes:
    if b"\0" in data:
        raise InvalidInput("IMAP cannot carry a NUL character. Leave it out.")
    if isinstance(data, Literal) or not _QUOTABLE.fullmatch(data):
        return Literal(data)
    return b'"%s"' % _SPECIAL.sub(rb"\\\g<0>", data)
