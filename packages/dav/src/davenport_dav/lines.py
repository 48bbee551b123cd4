"""One content line of a vCard or an iCalendar object (RFC 6350 3.3, RFC 5545 3.1).

A line is its original bytes, folds and line ending included. Everything else is decoded on demand,
so a photo that nobody asks for costs nothing, and a line that nobody edits never changes.
"""

import binascii
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import Self
from urllib.parse import unquote_to_bytes

import webencodings
from vobject.base import parseParams

from davenport import InvalidInput

CRLF = b"\r\n"
FOLD_AT = 75
_USUAL_HEAD_BYTES = 1000

Params = Mapping[str, str | Sequence[str]]

_FOLD = re.compile(rb"[\r\n]++[ \t]?")
_SOFT_BREAK = re.compile(rb"=[ \t]*+(?:\r*+\n|\r)")  # RFC 2045 6.7 allows the padding.
# Up to the first colon outside quotes; failing that (a quote left open), up to the first colon.
_HEAD = re.compile(rb'(?:[^":]++|"[^"]*+")*+:|[^:]*+:')
_NAME = re.compile(r"(?:([\w.-]+)\.)?([\w-]+)[ \t]*(?=;|$)", re.ASCII)
_PARAM = re.compile(r';(?:[^";]++|"[^"]*+"|")*+')
_TOKEN = re.compile(r"[\w-]+", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_NEWLINE = re.compile(r"\r\n|[\r\x0b\x0c]")
# Colons and quotes need no escape, but Apple and Google give them one.
_ESCAPED = re.compile(r'\\([\\;,:"nN])')
_CARET = re.compile(r"\^[n^']")
_CARETS = {"^n": "\n", "^^": "^", "^'": '"'}
_SEPARATORS = {"N": ";", "ADR": ";", "ORG": ";", "CATEGORIES": ","}
_BARE_ENCODINGS = {"QUOTED-PRINTABLE", "BASE64", "8BIT", "7BIT"}


def escape(text: str) -> str:
    """Text as a value. Control characters, which the formats cannot carry, are dropped."""
    text = re.sub(r"[\\;,]", r"\\\g<0>", _NEWLINE.sub("\n", text))
    return _CONTROL.sub("", text.replace("\n", "\\n"))


def unescape(value: str) -> str:
    if "\\" not in value:
        return value
    return _ESCAPED.sub(lambda found: "\n" if found[1] in "nN" else found[1], value)


@dataclass(frozen=True, slots=True)
class _Head:
    """All that stands before the colon."""

    text: str
    group: str
    name: str
    params: Mapping[str, tuple[str, ...]]
    encoding: str


_UNREADABLE = _Head("", "", "", MappingProxyType({}), "")


class Line:
    """A logical line. One that cannot be read has the name "", and is kept as it is."""

    __slots__ = ("_head", "_value_at", "name", "raw")

    def __init__(self, raw: bytes) -> None:
        found = _HEAD.match(raw)
        self.raw = raw
        self._value_at = found.end() if found else len(raw)
        read = _usual_head if self._value_at <= _USUAL_HEAD_BYTES else _read_head
        self._head = read(raw[: self._value_at - 1]) if found else _UNREADABLE
        self.name = self._head.name

    @classmethod
    def new(cls, name: str, value: str, params: Params | None = None, *, group: str = "") -> Self:
        """A line from a value that is already in the format's syntax, such as a date or a URI."""
        if _CONTROL.search(value):
            raise InvalidInput("A line break or control character is not allowed in this value.")
        head = f"{_token(group)}.{_token(name)}" if group else _token(name)
        for key, values in (params or {}).items():
            head += _write_param(key, [values] if isinstance(values, str) else values)
        return cls._write(head, value)

    @classmethod
    def of_text(
        cls, name: str, text: str, params: Params | None = None, *, group: str = ""
    ) -> Self:
        return cls.new(name, escape(text), params, group=group)

    @classmethod
    def of_fields(
        cls, name: str, fields: Iterable[str], params: Params | None = None, *, group: str = ""
    ) -> Self:
        return cls.new(name, ";".join(map(escape, fields)), params, group=group)

    def __bytes__(self) -> bytes:
        return self.raw

    def __repr__(self) -> str:
        return f"<Line {self.name}>"

    @property
    def group(self) -> str:
        """The `item1` of `item1.TEL`, in lower case."""
        return self._head.group

    @property
    def params(self) -> Mapping[str, tuple[str, ...]]:
        """Values by upper-case name. vCard 2.1's bare words count as TYPE or ENCODING."""
        return self._head.params

    def param(self, name: str) -> str | None:
        values = self._head.params.get(name)
        return ",".join(values) if values else None

    @property
    def types(self) -> tuple[str, ...]:
        """Every TYPE in lower case, however the list was quoted or repeated."""
        words = (word.strip() for word in (self.param("TYPE") or "").lower().split(","))
        return tuple(dict.fromkeys(filter(None, words)))

    @property
    def is_quoted_printable(self) -> bool:
        return self._head.encoding == "QUOTED-PRINTABLE"

    @property
    def is_base64(self) -> bool:
        return self._head.encoding in ("B", "BASE64")

    @property
    def value(self) -> str:
        """The value unfolded and decoded, with its backslashes still in place."""
        data = self.raw[self._value_at :]
        if self.is_quoted_printable:
            data = binascii.a2b_qp(_FOLD.sub(b"", _SOFT_BREAK.sub(b"", data)))
            return _decode(data, self.param("CHARSET")).replace("\r\n", "\n")
        # Bytes are unfolded first: writers fold in the middle of a UTF-8 sequence.
        return _decode(_FOLD.sub(b"", data), self.param("CHARSET"))

    @property
    def text(self) -> str:
        return unescape(self.value)

    @property
    def items(self) -> list[str]:
        """A list such as CATEGORIES."""
        return [unescape(item) for item in split(self.value, ",") if item]

    @property
    def fields(self) -> list[str]:
        """A structured value such as N or ADR."""
        return [unescape(field) for field in split(self.value, ";")]

    @property
    def structured(self) -> list[list[str]]:
        """A structured value whose fields are lists."""
        fields = split(self.value, ";")
        return [[unescape(item) for item in split(field, ",") if item] for field in fields]

    @property
    def binary(self) -> bytes | None:
        """Inline data, as base64 or a `data:` URI. None for a link, or if it is damaged."""
        data = self.text.strip()
        if data[:5].lower() == "data:":
            media_type, _, data = data.partition(",")
            if not media_type.lower().endswith(";base64"):
                return unquote_to_bytes(data) or None
        elif not self.is_base64:
            return None
        try:
            return binascii.a2b_base64(data + "==") or None
        except ValueError:
            return None

    def with_value(self, value: str) -> Self:
        """This line with another value. Its group and parameters stay as they were spelled."""
        head = self._head.text
        if "CHARSET" in self.params or (self.is_quoted_printable and not value.isascii()):
            head = _set_param(head, "CHARSET", ["UTF-8"])
        return self._write(head, value)

    def with_text(self, text: str) -> Self:
        return self.with_value(escape(text))

    def with_fields(self, changed: Mapping[int, str]) -> Self:
        """This line with some fields, by position, replaced by text. The others stay as written."""
        fields = split(self.value, ";")
        fields += [""] * (max(changed, default=0) + 1 - len(fields))
        for position, text in changed.items():
            fields[position] = escape(text)
        return self.with_value(";".join(fields))

    def with_param(self, name: str, *values: str) -> Self:
        """This line with one parameter set or, given no value, removed."""
        return self._with_head(_set_param(self._head.text, name, values))

    def with_group(self, group: str) -> Self:
        rest = self._head.text[len(self.group) :].removeprefix(".")
        return self._with_head(f"{_token(group)}.{rest}" if group else rest)

    def for_vcard21(self) -> Self:
        """This line as vCard 2.1 has it: bare types, and quoted-printable beyond plain ASCII."""
        # It escapes only what would otherwise cut the value in two.
        separator = _SEPARATORS.get(self.name)
        plain = {"n": "\n", "N": "\n"} | {mark: mark for mark in ",;" if mark != separator}
        value = _ESCAPED.sub(lambda found: plain.get(found[1], found[0]), self.value)
        head = self._head.text
        if all(_TOKEN.fullmatch(word) for word in self.types):
            head = _set_param(head, "TYPE", ()) + "".join(f";{word.upper()}" for word in self.types)
        if "\n" in value or not value.isascii():
            head = _set_param(head, "CHARSET", ["UTF-8"])
            head = _set_param(head, "ENCODING", ["QUOTED-PRINTABLE"])
        return self._write(head, value)

    def _with_head(self, head: str) -> Self:
        if self.is_quoted_printable:
            return type(self)(head.encode() + self.raw[self._value_at - 1 :])
        return type(self)(_fold(head.encode() + _FOLD.sub(b"", self.raw[self._value_at - 1 :])))

    @classmethod
    def _write(cls, head: str, value: str) -> Self:
        start = head.encode()
        if _read_head(start).encoding == "QUOTED-PRINTABLE":
            encoded = binascii.b2a_qp(value.replace("\n", "\r\n").encode(), True, False)
            return cls(start + b":" + re.sub(rb"\r?\n", CRLF, encoded) + CRLF)
        if "\n" in value or "\r" in value:
            raise InvalidInput("A line break is not allowed in this value.")
        return cls(_fold(start + b":" + value.encode()))


def split(value: str, separator: str) -> list[str]:
    """Cut a value at each separator that is not escaped. The parts keep their escapes."""
    if "\\" not in value:
        return value.split(separator)
    parts, start = [], 0
    for found in re.finditer(rf"\\.|{separator}", value):
        if found[0] == separator:
            parts.append(value[start : found.start()])
            start = found.end()
    return [*parts, value[start:]]


def _decode(data: bytes, label: str | None) -> str:
    """Both formats are UTF-8 unless a line says otherwise, or Outlook wrote it as Windows-1252."""
    if label and (encoding := webencodings.lookup(label)):
        return str(webencodings.decode(data, encoding)[0])
    try:
        return data.decode()
    except UnicodeDecodeError:
        # A line is too short to detect anything from: detectors read "René" as Chinese.
        return data.decode("cp1252", "replace")


def _read_head(raw: bytes) -> _Head:
    text = _decode(_FOLD.sub(b"", raw), None).lstrip()
    found = _NAME.match(text)
    if not found:
        return _UNREADABLE
    gathered: dict[str, list[str]] = {}
    for written in _PARAM.findall(text):
        if param := _read_param(written):
            gathered.setdefault(param[0], []).extend(param[1])
    params = {name: tuple(values) for name, values in gathered.items()}
    encoding = params.get("ENCODING", ("",))[0].upper()
    group, name = (found[1] or "").lower(), found[2].upper().replace("_", "-")
    return _Head(text, group, name, MappingProxyType(params), encoding)


_usual_head = lru_cache(maxsize=2048)(_read_head)


def _read_param(written: str) -> tuple[str, tuple[str, ...]] | None:
    for name, *values in parseParams(";" + written[1:].lstrip()):
        if not values:
            return "ENCODING" if name.upper() in _BARE_ENCODINGS else "TYPE", (name,)
        return name.upper(), tuple(_CARET.sub(lambda c: _CARETS[c[0]], value) for value in values)
    return None


def _write_param(name: str, values: Sequence[str]) -> str:
    def quoted(value: str) -> str:
        value = _NEWLINE.sub("\n", value).replace("^", "^^").replace('"', "^'")  # RFC 6868
        value = _CONTROL.sub("", value.replace("\n", "^n"))
        return f'"{value}"' if re.search("[;:,=]", value) else value

    return f";{_token(name)}={','.join(map(quoted, values))}" if values else ""


def _set_param(head: str, name: str, values: Sequence[str]) -> str:
    """Put the parameter where it first stood, or last, and leave the others as they are."""
    pending = [_write_param(name, values)]

    def replace(found: re.Match[str]) -> str:
        param = _read_param(found[0])
        if not param or param[0] != name.upper():
            return found[0]
        return pending.pop() if pending else ""

    return _PARAM.sub(replace, head) + "".join(pending)


def _token(word: str) -> str:
    if not _TOKEN.fullmatch(word):
        raise InvalidInput("A name may hold only letters, digits and hyphens.")
    return word


_FIRST_ROW = re.compile(rb".{1,%d}(?![\x80-\xbf])|.{1,%d}" % (FOLD_AT, FOLD_AT), re.DOTALL)
_NEXT_ROW = re.compile(rb".{1,%d}(?![\x80-\xbf])|.{1,%d}" % (FOLD_AT - 1, FOLD_AT - 1), re.DOTALL)


def _fold(data: bytes) -> bytes:
    """At most 75 octets a row, never cut inside a character."""
    first = _FIRST_ROW.match(data)
    assert first
    return b"\r\n ".join([first[0], *_NEXT_ROW.findall(data, first.end())]) + CRLF
