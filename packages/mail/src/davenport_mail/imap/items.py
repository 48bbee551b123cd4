"""What can be fetched of a message, and what comes back. No item here marks it as read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from davenport_mail.imap.commands import Atom
from davenport_mail.imap.responses import Response

SEEN, FLAGGED, ANSWERED = "\\Seen", "\\Flagged", "\\Answered"
DRAFT, DELETED = "\\Draft", "\\Deleted"

_SYSTEM_FLAGS = {flag.lower(): flag for flag in (SEEN, FLAGGED, ANSWERED, DRAFT, DELETED)}
_HARMLESS = re.compile(
    r"FLAGS|INTERNALDATE|RFC822\.SIZE|BODYSTRUCTURE|X-GM-MSGID"
    r"|BODY\.PEEK\[([\d.]*(\.MIME)?|HEADER|HEADER\.FIELDS \([\w -]+\))\](<\d+\.\d+>)?"
)
_EPOCH = datetime.fromtimestamp(0, UTC)


class Item(Atom):
    def __init__(self, text: str) -> None:
        if not _HARMLESS.fullmatch(text):
            raise ValueError("Not an item that leaves a message unchanged")


FLAGS = Item("FLAGS")
INTERNALDATE = Item("INTERNALDATE")
SIZE = Item("RFC822.SIZE")
STRUCTURE = Item("BODYSTRUCTURE")
GMAIL_ID = Item("X-GM-MSGID")
HEADER = Item("BODY.PEEK[HEADER]")


def header_fields(names: Iterable[str]) -> Item:
    return Item(f"BODY.PEEK[HEADER.FIELDS ({' '.join(names)})]")


def section(number: str, limit: int, start: int = 0) -> Item:
    """At most `limit` bytes of a part. The number "" is the whole message."""
    return Item(f"BODY.PEEK[{number}]<{start}.{limit}>")


def flag_set(words: Iterable[bytes]) -> frozenset[str]:
    """Without `\\Recent`, which describes a connection and not the message."""
    names = (word.decode(errors="replace") for word in words)
    return frozenset(_SYSTEM_FLAGS.get(n.lower(), n) for n in names if n.lower() != "\\recent")


def keywords(flags: Iterable[str]) -> list[str]:
    return sorted(flag for flag in flags if not flag.startswith("\\"))


@dataclass(frozen=True, slots=True)
class Fetched:
    uid: int
    items: dict[bytes, Any] = field(repr=False)

    @property
    def flags(self) -> frozenset[str]:
        return flag_set(flag for flag in self.items.get(b"FLAGS") or () if type(flag) is bytes)

    @property
    def received(self) -> datetime:
        try:
            moment = parsedate_to_datetime(self.items[b"INTERNALDATE"].decode())
        except KeyError, AttributeError, ValueError, OverflowError:
            return _EPOCH
        return moment.replace(tzinfo=moment.tzinfo or UTC)

    @property
    def size(self) -> int:
        return number(self.items.get(b"RFC822.SIZE"))

    @property
    def gmail_id(self) -> int:
        return number(self.items.get(b"X-GM-MSGID"), 2**64 - 1)

    @property
    def structure(self) -> object:
        return self.items.get(b"BODYSTRUCTURE")

    @property
    def header(self) -> bytes | None:
        return next((data for name, data in self._bodies() if name.startswith("HEADER")), None)

    @property
    def sections(self) -> dict[str, bytes]:
        return {name: data for name, data in self._bodies() if not name.startswith("HEADER")}

    def _bodies(self) -> list[tuple[str, bytes]]:
        return [
            (name[5:].partition(b"]")[0].decode("latin-1"), data)
            for name, data in self.items.items()
            if name.startswith(b"BODY[") and type(data) is bytes
        ]


def number(value: object, most: int = 2**63 - 1) -> int:
    """0 for anything else, also for more than RFC 9051 allows and the mirror can store."""
    found = int(value) if type(value) is bytes and len(value) <= 20 and value.isdigit() else 0
    return found if found <= most else 0


def read_fetches(responses: Iterable[Response]) -> dict[int, Fetched]:
    """By UID. A server may send a message's items in any order, and in several responses."""
    messages: dict[int, Fetched] = {}
    for response in responses:
        match response.parse():
            case [_, _, _, list(pairs), *_]:
                named = zip(pairs[::2], pairs[1::2], strict=False)
                items = {name.upper(): value for name, value in named if type(name) is bytes}
                if (uid := number(items.get(b"UID"))) in messages:
                    messages[uid].items.update(items)
                elif uid:
                    messages[uid] = Fetched(uid, items)
    return messages
