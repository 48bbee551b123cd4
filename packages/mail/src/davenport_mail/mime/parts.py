"""A message's tree of parts, the same whether a server described it or we parsed it."""

import mimetypes
from collections.abc import Mapping
from dataclasses import dataclass

from davenport_mail.mime.encodings import undo_transfer
from davenport_mail.mime.fields import file_name

MAX_DEPTH = 30
MAX_PARTS = 500
MAX_NAME = 255
ENDING_BYTES = 200
"""Hold the last two lines of base64."""


@dataclass(frozen=True, slots=True)
class Part:
    """A leaf. An attached message is one too, whatever it holds."""

    number: str
    """Its IMAP section, such as `1.2`."""
    type: str
    size: int
    """As stored, so before its transfer encoding is undone."""
    encoding: str = ""
    charset: str = ""
    name: str = ""
    disposition: str = ""
    wrapping: str = ""
    """`flowed` or `delsp`, for text that RFC 3676 wrapped."""
    embedded: bool = False
    """It belongs to the body, as a logo does, and earns the message no paper clip."""

    def decoded_size(self, end: bytes = b"") -> int:
        """Given the section's end, which shows base64's line length and padding, it is exact."""
        if self.encoding != "base64":
            return self.size
        if len(end) == self.size:
            return len(self.decode(end))
        match end[-ENDING_BYTES:].rstrip().split(b"\n"):
            case [_, *_, full, last]:
                above = self.size - len(last) - (len(end) - len(end.rstrip()))
                lines, uneven = divmod(above, len(full) + 1)
                if not uneven:
                    return (lines * len(full.rstrip()) + len(last.rstrip(b"="))) * 3 // 4
        return (self.size - self.size // 78 * 2) // 4 * 3  # The usual 76 characters a line.

    @property
    def filename(self) -> str:
        """Its name, or one that suits its type."""
        return self.name or f"attachment{mimetypes.guess_extension(self.type) or ''}"

    def decode(self, section: bytes) -> bytes:
        return undo_transfer(section, self.encoding)


@dataclass(frozen=True, slots=True)
class Multipart:
    subtype: str
    children: tuple[Part | Multipart, ...]
    cut: bool = False
    """Children past MAX_DEPTH or MAX_PARTS are missing."""


def leaf(
    number: str,
    type: str,
    size: int,
    encoding: str,
    parameters: Mapping[str, str],
    disposition: str,
    disposition_parameters: Mapping[str, str],
) -> Part:
    name = disposition_parameters.get("filename") or parameters.get("name")
    wrapping = ""
    if parameters.get("format", "").lower() == "flowed":
        wrapping = "delsp" if parameters.get("delsp", "").lower() == "yes" else "flowed"
    return Part(
        number,
        type[:MAX_NAME],
        size,
        "" if encoding in ("7bit", "8bit", "binary") else encoding[:MAX_NAME],
        parameters.get("charset", "").lower()[:MAX_NAME],
        _shortened(file_name(name)) if name else "",
        disposition[:MAX_NAME],
        wrapping,
    )


def _shortened(name: str) -> str:
    """The end stays, since it tells what opening the file would do."""
    return name if len(name) <= MAX_NAME else f"{name[: MAX_NAME - 21]}…{name[-20:]}"


def child_number(parent: str, position: int) -> str:
    return f"{parent}.{position}" if parent else str(position)


class Allowance:
    """Counts the parts of one message against the limits."""

    def __init__(self) -> None:
        self._left = MAX_PARTS

    def admits(self, number: str) -> bool:
        self._left -= 1
        return self._left >= 0 and number.count(".") < MAX_DEPTH
