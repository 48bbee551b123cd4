"""Split a header block into fields, and a field into its parameters."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

from davenport_mail.mime.charsets import few_guesses, to_text
from davenport_mail.mime.encodings import decode_words

MAX_HEADER_BYTES = 256_000

_FIELD = re.compile(r"^([!-9;-~]++)[ \t]*+:(.*+(?:\n[ \t].*+)*+)", re.MULTILINE)
_PARAMETER = re.compile(
    r"""(?<=[;\s"])([^\s;="]++)\s*+=\s*+(?:"((?:\\.|[^"])*+)"?|((?:(?!\s[\w*-]++=)[^;])*+))"""
)
_SEGMENT = re.compile(r"([^*]+)\*(\d{0,4})(\*?)")
_COMMENT_AT_END = re.compile(r"\s\([^()]*+\)\s*+$")
_TOKEN = re.compile(r"""[\s"]*+([^\s;("]*+)""")

Fields = dict[str, list[str]]


@few_guesses()
def parse_fields(block: bytes) -> Fields:
    """The unfolded values by lower-case name, with encoded words left as they are."""
    fields: Fields = {}
    for name, value in _FIELD.findall(block[:MAX_HEADER_BYTES].decode("latin-1")):
        text = value if value.isascii() else to_text(value.encode("latin-1"))
        fields.setdefault(name.lower(), []).append(text.replace("\r", "").replace("\n", "").strip())
    return fields


def first(fields: Fields, name: str) -> str:
    return fields[name][0] if name in fields else ""


def token(value: str) -> str:
    """What a value such as `Text/Plain; charset=utf-8` starts with, in lower case."""
    found = _TOKEN.match(value)
    return found[1].lower() if found else ""


def split_parameters(value: str) -> list[tuple[str, str]]:
    # Only these two escapes are undone: old programs write Windows paths without any.
    return [
        (name, re.sub(r'\\(["\\])', r"\1", quoted) or _COMMENT_AT_END.sub("", bare).strip())
        for name, quoted, bare in _PARAMETER.findall(value)
    ]


def join_parameters(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Parameters by lower-case name, with the continuations and charsets of RFC 2231 resolved."""
    parameters: dict[str, str] = {}
    segments: dict[str, dict[int, tuple[str, bool]]] = {}
    for name, value in pairs:
        if "*" in name and (segment := _SEGMENT.fullmatch(name.lower())):
            base, number, star = segment.groups()
            segments.setdefault(base, {})[int(number or 0)] = (value, bool(star) or not number)
        else:
            parameters.setdefault(name.lower(), value)
    for name, numbered in segments.items():
        parameters[name] = _joined([numbered[number] for number in sorted(numbered)])
    return parameters


def _joined(segments: list[tuple[str, bool]]) -> str:
    charset = ""
    start, escaped = segments[0]
    if escaped and start.count("'") >= 2:
        charset, _language, start = start.split("'", 2)
    data = b"".join(
        unquote_to_bytes(value) if is_escaped else value.encode()
        for value, is_escaped in [(start, escaped), *segments[1:]]
    )
    return to_text(data, charset.lower())


def file_name(parameter: str) -> str:
    """Most programs write encoded words here, against RFC 2047; Apple's decompose accents."""
    return unicodedata.normalize("NFC", decode_words(parameter))
