"""What a message's header says: who, when, about what, and in answer to what."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from davenport_mail.mime.addresses import Address, parse_addresses
from davenport_mail.mime.charsets import few_guesses
from davenport_mail.mime.encodings import decode_words
from davenport_mail.mime.fields import Fields, first, parse_fields, token

HEADER_FIELDS = (
    *("From", "To", "Cc", "Bcc", "Reply-To", "Subject", "Date"),
    *("Message-ID", "In-Reply-To", "References"),
    *("List-Id", "List-Unsubscribe", "List-Post", "Precedence", "Auto-Submitted"),
)
"""All that `parse_headers` reads."""

MAX_REFERENCES = 50
MAX_SUBJECT = 1000

_ID = re.compile(r"<([^<>]{1,500}+)>")
_COMMENT = re.compile(r"\([^()]*+\)")
_YEARS = range(1970, 9999)


@dataclass(frozen=True, slots=True)
class Headers:
    subject: str
    authors: tuple[Address, ...]
    to: tuple[Address, ...]
    cc: tuple[Address, ...]
    bcc: tuple[Address, ...]
    reply_to: tuple[Address, ...]
    date: datetime | None
    message_id: str
    """Without its angle brackets, like the references."""
    references: tuple[str, ...]
    """The thread's first message first, and the one that this answers last."""
    bulk: bool

    @property
    def sender(self) -> Address | None:
        return self.authors[0] if self.authors else None


def parse_headers(block: bytes) -> Headers:
    return headers_of(parse_fields(block))


@few_guesses()
def headers_of(fields: Fields) -> Headers:
    own_id = first(fields, "message-id")
    return Headers(
        subject=decode_words(first(fields, "subject"))[:MAX_SUBJECT],
        authors=_addresses(fields, "from"),
        to=_addresses(fields, "to"),
        cc=_addresses(fields, "cc"),
        bcc=_addresses(fields, "bcc"),
        reply_to=_addresses(fields, "reply-to"),
        date=_date(first(fields, "date")),
        message_id=next(iter(_ids(own_id) or _ids(f"<{own_id}>")), ""),
        references=_references(fields),
        bulk=_is_bulk(fields),
    )


def _addresses(fields: Fields, name: str) -> tuple[Address, ...]:
    return parse_addresses(", ".join(fields[name])) if name in fields else ()


def _date(value: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(_COMMENT.sub(" ", value[:200]))
    except ValueError, IndexError, OverflowError:
        return None
    return date.replace(tzinfo=date.tzinfo or UTC) if date.year in _YEARS else None


def _ids(value: str) -> list[str]:
    return [id for found in _ID.findall(value) if (id := "".join(found.split()))]


def _references(fields: Fields) -> tuple[str, ...]:
    parent = _ids(first(fields, "in-reply-to"))[:1]
    earlier = dict.fromkeys(_ids(first(fields, "references")))
    chain = [id for id in earlier if id not in parent] + parent
    del chain[1 : 1 - MAX_REFERENCES]
    return tuple(chain)


def _is_bulk(fields: Fields) -> bool:
    return (
        "list-id" in fields
        or "list-unsubscribe" in fields
        or "list-post" in fields
        or token(first(fields, "precedence")) in ("bulk", "list", "junk", "auto_reply")
        or token(first(fields, "auto-submitted")) not in ("", "no")
    )
