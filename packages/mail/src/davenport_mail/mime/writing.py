"""Write MIME. Every header value goes through an encoder here, so no text can start a field.

`EmailMessage` is not used: it decodes any encoded word in a value that it is given, line breaks
included (CVE-2024-6923), and it rewrites the parts of a draft that an edit must leave alone.
"""

import base64
import binascii
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from email.header import Header
from email.utils import quote as quote_phrase
from typing import Self
from urllib.parse import quote

from davenport import topics
from davenport_mail.mime.addresses import Address
from davenport_mail.mime.charsets import to_text
from davenport_mail.mime.fields import first, join_parameters, parse_fields, split_parameters, token
from davenport_mail.mime.parts import Part

_FIELD = re.compile(rb"^([!-9;-~]++)[ \t]*+:.*+(?:\n[ \t].*+)*+", re.MULTILINE)
_LINE_END = re.compile(rb"\r\n|\r|\n")
_SAFE_TEXT = re.compile(r"(?!.*=\?)[!-~]{0,200}(?: [!-~]{1,200})*")
_SAFE_ID = re.compile(r"[!-;=?-~]+")
_SAFE_TYPE = re.compile(r"(?!multipart/|message/)[\w.+-]+/[\w.+-]+", re.ASCII)
_UNFIT_FOR_8BIT = re.compile(rb"\0|^[^\n]{999}", re.MULTILINE)
_NAME_SEGMENT = 20  # Characters, each of which may take twelve once it is escaped.


@dataclass(frozen=True)
class Entity:
    """A message or a part: whole header lines with their lower-case names, and the content."""

    fields: tuple[tuple[str, bytes], ...] = ()
    content: bytes = b""

    @classmethod
    def parse(cls, raw: bytes) -> Self:
        header, _, content = (b"\r\n" + _crlf(raw)).partition(b"\r\n\r\n")
        lines = _FIELD.finditer(header)
        return cls(
            tuple((line[1].decode().lower(), line[0].rstrip(b"\r")) for line in lines), content
        )

    def __bytes__(self) -> bytes:
        return b"".join(line + b"\r\n" for _, line in self.fields) + b"\r\n" + self.content

    def with_fields(self, values: Mapping[str, str]) -> Entity:
        """With these encoded values in place of any of the same name. An empty one removes."""
        replaced = {name.lower() for name in values}
        kept = [field for field in self.fields if field[0] not in replaced]
        new = [
            (name.lower(), f"{name}: {value}".encode()) for name, value in values.items() if value
        ]
        return Entity((*kept, *new), self.content)

    @property
    def payload(self) -> Entity:
        """A message's content as a part, without who it is from and to."""
        fields = tuple(field for field in self.fields if field[0].startswith("content-"))
        return Entity(fields, self.content)

    def with_payload(self, part: Entity) -> Entity:
        envelope = [field for field in self.fields if not field[0].startswith("content-")]
        return Entity((*envelope, *part.fields), part.content)


def encode_text(text: str) -> str:
    line = " ".join(text.split())
    charset = "us-ascii" if _SAFE_TEXT.fullmatch(line) else "utf-8"
    return Header(line, charset, header_name="Subject").encode(linesep="\r\n") if line else ""


def encode_addresses(addresses: Iterable[Address]) -> str:
    """The addresses themselves have passed `drafts.composing.usable`."""
    return ",\r\n ".join(map(_encode_address, addresses))


def _encode_address(mailbox: Address) -> str:
    name = " ".join(mailbox.name.split())[:200]
    if not name:
        return mailbox.address
    if not _SAFE_TEXT.fullmatch(name):
        # One long word, because some programs put a space where two words meet.
        name = Header(name, "utf-8").encode(maxlinelen=900, linesep="\r\n")
    elif not re.fullmatch(r"[\w '-]+", name):
        name = f'"{quote_phrase(name)}"'
    return f"{name} <{mailbox.address}>"


def encode_ids(ids: Iterable[str]) -> str:
    return "\r\n ".join(f"<{id}>" for id in ids if _SAFE_ID.fullmatch(id))


def text_part(text: str, subtype: str = "plain") -> Entity:
    data = _LINE_END.sub(b"\n", text.rstrip().encode(errors="replace")) + b"\n"
    fields = {
        "Content-Type": f"text/{subtype}; charset=utf-8",
        "Content-Transfer-Encoding": "quoted-printable",
    }
    return Entity(content=_crlf(binascii.b2a_qp(data))).with_fields(fields)


def same_part(part: Part, section: bytes) -> Entity:
    """A text part of another message, with the same words."""
    text = to_text(part.decode(section), part.charset)
    return text_part(text, "html" if part.type == "text/html" else "plain")


def file_part(file: topics.File, charset: str = "") -> Entity:
    if file.type == "message/rfc822" and not _UNFIT_FOR_8BIT.search(file.content):
        # RFC 2046, 5.2.1 forbids base64 here.
        kind, encoding, content = file.type, "8bit", _crlf(file.content)
    else:
        kind = file.type if _SAFE_TYPE.fullmatch(file.type) else "application/octet-stream"
        encoding, content = "base64", base64.encodebytes(file.content).replace(b"\n", b"\r\n")
    if kind.startswith("text/") and re.fullmatch(r"[\w-]+", charset, re.ASCII):
        kind += f"; charset={charset}"
    fields = {
        "Content-Type": kind,
        "Content-Disposition": f"attachment;\r\n {_filename(file.name)}",
        "Content-Transfer-Encoding": encoding,
    }
    return Entity(content=content).with_fields(fields)


def _filename(name: str) -> str:
    name = " ".join(name.split())
    if _SAFE_TEXT.fullmatch(name):
        return f'filename="{quote_phrase(name)}"'
    starts = range(0, len(name), _NAME_SEGMENT)
    segments = [quote(name[at : at + _NAME_SEGMENT], safe="", errors="replace") for at in starts]
    segments[0] = f"utf-8''{segments[0]}"
    return ";\r\n ".join(f"filename*{number}*={text}" for number, text in enumerate(segments))


def multipart(subtype: str, *parts: Entity) -> Entity:
    """The parts in one container, which a single part does without."""
    if len(parts) == 1:
        return parts[0]
    boundary = f"=_{secrets.token_hex(16)}"
    kind = f'multipart/{subtype};\r\n boundary="{boundary}"'
    return Entity(content=_delimited(parts, boundary)).with_fields({"Content-Type": kind})


def extended(payload: Entity, parts: Sequence[Entity]) -> Entity:
    """The payload with more parts after its own, which keep their bytes."""
    kind = first(parse_fields(bytes(Entity(payload.fields))), "content-type")
    boundary = join_parameters(split_parameters(kind)).get("boundary", "")
    end = payload.content.rfind(f"\n--{boundary}--".encode()) + 1
    clashes = any(f"--{boundary}".encode() in part.content for part in parts)
    if parts and end and token(kind) == "multipart/mixed" and not clashes:
        return Entity(payload.fields, payload.content[:end] + _delimited(parts, boundary))
    return multipart("mixed", payload, *parts)


def _delimited(parts: Iterable[Entity], boundary: str) -> bytes:
    delimiter = f"--{boundary}".encode()
    return b"".join(b"%s\r\n%s\r\n" % (delimiter, bytes(p)) for p in parts) + delimiter + b"--\r\n"


def _crlf(data: bytes) -> bytes:
    return _LINE_END.sub(b"\r\n", data)
