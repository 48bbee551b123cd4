"""Address lists. They are split before they are decoded, since a name may hide a comma.

`email.utils.getaddresses` is not used: one flaw empties the whole list.
"""

import re
from dataclasses import dataclass, field

from davenport_mail.mime.charsets import few_guesses
from davenport_mail.mime.encodings import decode_words

_MAX_SHOWN = 320

_SIMPLE = re.compile(
    r"""\s*+(?:(?:"([^"\\]*+)"\s*+|([^"(),:;<>@\\]*+))<([^\s"(),:;<>]++)>"""
    r"""|([^\s"(),:;<>@]++@[^\s"(),:;<>]++))\s*+(?:,|$)"""
)
_TOKEN = re.compile(
    r"""(?P<quoted>"(?:\\.|[^"\\])*+")"""
    r"""|(?P<comment>\((?:\\.|[^()\\]|\((?:\\.|[^()\\])*+\))*+\))"""
    r"""|(?P<angle><(?:"[^"<]*+"|[^<>])*+>?)"""
    r"""|(?P<mark>[,;:])"""
    r"""|(?P<text>=\?[^?\s]*+\?[bBqQ]\?[^?\s<>@]*+\?=|[^"(<,;:=\\]++|\\?.)"""
)
_NOT_ADDRESS = re.compile(r"""("[^"]*+")|\([^()]*+\)|\s++""")
_ESCAPE = re.compile(r"\\(.)")
_PASSES_FOR_AN_ADDRESS = re.compile("[<>@]")


@dataclass(frozen=True, slots=True)
class Address:
    name: str
    address: str
    """Empty where a header gives only a name."""

    def __str__(self) -> str:
        name, address = self.name[:_MAX_SHOWN], self.address[-_MAX_SHOWN:]
        if not name or name == address:
            return address
        if _PASSES_FOR_AN_ADDRESS.search(name):
            name = '"' + name.replace('"', "'") + '"'
        return f"{name} <{address}>" if address else name

    @property
    def key(self) -> str:
        """The address as it is compared."""
        return self.address.lower()

    @property
    def domain(self) -> str:
        return self.key.rpartition("@")[2]


@few_guesses()
def parse_addresses(value: str) -> tuple[Address, ...]:
    """The mailboxes of a header, with groups flattened."""
    addresses, position = [], 0
    while position < len(value):
        if not (simple := _SIMPLE.match(value, position)):
            return _parse_any(value)
        quoted, phrase, angle, bare = simple.groups()
        addresses.append(Address(decode_words(quoted or phrase or ""), angle or bare))
        position = simple.end()
    return tuple(addresses)


@dataclass(slots=True)
class _Mailbox:
    """The tokens of one list entry."""

    phrase: list[str] = field(default_factory=list)
    spelling: list[str] = field(default_factory=list)
    comment: str = ""
    angle: str | None = None

    def add(self, kind: str | None, text: str) -> None:
        if kind == "angle":
            if self.angle:  # Only the last is the address.
                self.phrase.append(f"<{self.angle}>")
            self.angle = text.strip("<>")
        elif kind == "comment":
            self.comment = _ESCAPE.sub(r"\1", text[1:-1])
            if self.angle is None and "@" in text:  # Programs show it, so it can mislead.
                self.phrase.append(text)
        else:
            self.spelling.append(text)
            self.phrase.append(_ESCAPE.sub(r"\1", text[1:-1]) if kind == "quoted" else text)

    def address(self) -> Address:
        name, spelling = decode_words("".join(self.phrase)), "".join(self.spelling)
        if self.angle is not None:
            routed = self.angle.lstrip().startswith("@")  # RFC 5322, 4.4
            return Address(name, _bare(self.angle.partition(":")[2] if routed else self.angle))
        if "@" in spelling and not spelling.rstrip().endswith(('"', "?=")):
            return Address(decode_words(self.comment), _bare(spelling))
        return Address(name, "")


def _bare(address: str) -> str:
    return _NOT_ADDRESS.sub(lambda found: found[1] or "", address)


def _parse_any(value: str) -> tuple[Address, ...]:
    mailboxes = [_Mailbox()]
    for token in _TOKEN.finditer(value):
        mailbox = mailboxes[-1]
        if token.lastgroup != "mark":
            mailbox.add(token.lastgroup, token[0])
        elif token[0] == ":" and mailbox.angle is None and _opens_group(value, token.end()):
            mailboxes[-1] = _Mailbox()
        elif token[0] == ":":
            mailbox.add("text", ":")
        else:
            mailboxes.append(_Mailbox())

    addresses: list[Address] = []
    for found in (mailbox.address() for mailbox in mailboxes):
        if found.name and found.address and addresses and not addresses[-1].address:
            # An unquoted `Doe, Jane <jane@example.org>` is one person.
            found = Address(f"{addresses.pop().name}, {found.name}", found.address)
        if found.name or found.address:
            addresses.append(found)
    return tuple(addresses)


def _opens_group(value: str, position: int) -> bool:
    return value.rfind(";") >= position
