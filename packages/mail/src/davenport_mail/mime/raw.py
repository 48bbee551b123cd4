"""Read a whole message: an attached one, or one that its server describes badly.

Parts are cut out by position. The standard library's parser would re-serialise an attached
message, where we need its exact bytes, and it overflows the stack on deep nesting.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from davenport_mail.mime.charsets import few_guesses
from davenport_mail.mime.fields import (
    MAX_HEADER_BYTES,
    Fields,
    first,
    join_parameters,
    parse_fields,
    split_parameters,
    token,
)
from davenport_mail.mime.headers import Headers, headers_of
from davenport_mail.mime.layout import Layout, lay_out
from davenport_mail.mime.parts import Allowance, Multipart, Part, child_number, leaf

MAX_RAW_BYTES = 70 << 20
"""Holds a file of 50 MB in base64."""

_BLANK_LINE = re.compile(rb"(?:\A|\n)\r?\n")
_STARTS_WITH_FIELD = re.compile(rb"[ \t]*+(?:\r?\n|From |[!-9;-~]++[ \t]*+:)")


@dataclass(frozen=True)
class Message:
    fields: Fields = field(repr=False)
    layout: Layout
    sections: Mapping[str, bytes] = field(repr=False)
    """Each part as a server would send it, by number."""

    @property
    def headers(self) -> Headers:
        return headers_of(self.fields)


@few_guesses()
def parse_message(raw: bytes) -> Message:
    fields, content = _split(raw)
    walk = _Walk()
    layout = lay_out(walk.node(fields, content, "", "text/plain"))
    layout = replace(layout, raw=True, cut=layout.cut or len(raw) >= MAX_RAW_BYTES)
    return Message(fields, layout, walk.sections)


def describe(fields: Fields, number: str, size: int, default_type: str = "text/plain") -> Part:
    """A part, from its own header."""
    content_type, disposition = first(fields, "content-type"), first(fields, "content-disposition")
    return leaf(
        number,
        kind if "/" in (kind := token(content_type)) else default_type,
        size,
        token(first(fields, "content-transfer-encoding")),
        _parameters(content_type),
        token(disposition),
        _parameters(disposition),
    )


class _Walk:
    def __init__(self) -> None:
        self.sections: dict[str, bytes] = {}
        self._allowance = Allowance()

    def node(
        self, fields: Fields, content: bytes, number: str, default_type: str
    ) -> Part | Multipart:
        content_type = first(fields, "content-type")
        major, _, subtype = token(content_type).partition("/")
        if major == "multipart":
            pieces = _pieces(content, _parameters(content_type).get("boundary", ""))
            multipart = self._multipart(subtype, pieces, number)
            if multipart.children or multipart.cut:
                return multipart
            fields = {}  # Its boundary never comes, so all of it is text.
        number = number or "1"
        self.sections[number] = content
        return describe(fields, number, len(content), default_type)

    def _multipart(self, subtype: str, pieces: Iterator[bytes], number: str) -> Multipart:
        default_type = "message/rfc822" if subtype == "digest" else "text/plain"
        children: list[Part | Multipart] = []
        for position, piece in enumerate(pieces, 1):
            if not self._allowance.admits(inner := child_number(number, position)):
                return Multipart(subtype, tuple(children), cut=True)
            children.append(self.node(*_split(piece), inner, default_type))
        return Multipart(subtype, tuple(children))


def _parameters(value: str) -> dict[str, str]:
    return join_parameters(split_parameters(value))


def _split(entity: bytes) -> tuple[Fields, bytes]:
    if not _STARTS_WITH_FIELD.match(entity, 0, MAX_HEADER_BYTES):
        return {}, entity
    if blank := _BLANK_LINE.search(entity):
        return parse_fields(entity[: blank.start()]), entity[blank.end() :]
    return parse_fields(entity), b""


def _pieces(content: bytes, boundary: str) -> Iterator[bytes]:
    """What lies between the delimiters (RFC 2046, 5.1.1). The closing one may be missing."""
    if not boundary:
        return
    content = b"\n" + content
    delimiter = re.compile(rb"\n--%s(--)?[ \t\r]*+(?=\n|\Z)" % re.escape(boundary.encode()))
    start = None
    for found in delimiter.finditer(content):
        if start is not None:
            yield content[start : found.start()].removesuffix(b"\r")
        if found[1]:
            return
        start = found.end() + 1
    if start is not None:
        yield content[start:]
