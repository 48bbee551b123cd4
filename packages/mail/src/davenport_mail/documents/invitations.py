"""An iCalendar file with its lines unfolded, and without what only programs need."""

import re

from davenport_mail.mime.charsets import to_text

_FOLD = re.compile(rb"\r?\n[ \t]")
_NOISE = re.compile(r"(?:X-|PRODID|VERSION|CALSCALE|DTSTAMP|ATTACH;[^:]*+(?<=BINARY|BASE64))", re.I)
_ESCAPE = re.compile(r"\\([\\;,nN])")


def calendar_text(content: bytes, charset: str) -> str:
    lines: list[str] = []
    zone_start = 0
    # Bytes are unfolded first, because a fold may fall inside a character.
    for line in to_text(_FOLD.sub(b"", content), charset).replace("\r", "").split("\n"):
        if line == "BEGIN:VTIMEZONE":
            zone_start = len(lines)
        if line and not _NOISE.match(line):
            lines.append(_ESCAPE.sub(lambda found: "\n " if found[1] in "nN" else found[1], line))
        if line == "END:VTIMEZONE" and _is_named(lines[zone_start : zone_start + 3]):
            del lines[zone_start:]
    return "\n".join(lines)


def _is_named(zone: list[str]) -> bool:
    """`Europe/Berlin` says it all, while `Customized Time Zone` needs its rules."""
    return any(re.fullmatch(r"TZID:\w+/[\w/+-]+", line) for line in zone)
