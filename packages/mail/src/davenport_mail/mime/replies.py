"""What a reply or a forward takes from the original: its recipients, subject and quoted text."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from email.utils import format_datetime

from davenport_mail.mime.addresses import Address
from davenport_mail.mime.headers import Headers
from davenport_mail.mime.quotes import fold_quotes, forwarded_part

FORWARD_MARK = "---------- Forwarded message ----------"

_IS_REPLY = re.compile(r"(?:re|aw|sv|antw|odp|回复|答复)(?:\[\d+\])?\s?[:：]", re.IGNORECASE)
_IS_FORWARD = re.compile(r"fwd?\s?:", re.IGNORECASE)
_TAG = re.compile(r"\+[^@]*+(?=@)")
_NOBODY_READS = re.compile(
    r"(?:no|do[-_.]?not)[-_.]?reply|^(?:mailer-daemon|postmaster|bounces?)(?![a-z])"
)


def is_own(address: str, own: Sequence[str]) -> bool:
    """Of addresses in lower case. `sam+shop@example.org` is Sam's too."""
    return address in own or _TAG.sub("", address) in own


def is_other_person(address: str, own: Sequence[str]) -> bool:
    """Whether anyone else would read a reply to it."""
    return bool(address) and not (is_own(address, own) or _NOBODY_READS.search(address))


def reply_recipients(
    original: Headers, own: Sequence[str], *, everyone: bool
) -> tuple[list[Address], list[Address]]:
    """To and Cc. A reply to one's own message goes to whom that went."""

    def others(addresses: Iterable[Address]) -> list[Address]:
        return [address for address in addresses if not is_own(address.key, own)]

    if original.authors and not others(original.authors):
        to = others(original.to) or others(original.reply_to) or list(original.to)
    else:
        to = list(original.reply_to or original.authors)
    return to, others(original.to + original.cc) if everyone else []


def reply_subject(subject: str) -> str:
    return subject if _IS_REPLY.match(subject) else f"Re: {subject}"


def reply_references(original: Headers) -> list[str]:
    return [id for id in (*original.references, original.message_id) if id]


def forward_subject(subject: str) -> str:
    return subject if _IS_FORWARD.match(subject) else f"Fwd: {subject}"


def quoted(original: Headers, date: datetime, text: str) -> str:
    introduction = f"On {date:%a, %d %b %Y at %H:%M}, {original.sender or 'someone'} wrote:"
    lines = (f">{line}" if line[:1] in ("", ">") else f"> {line}" for line in text.split("\n"))
    return "\n".join((introduction, *lines)) if text else ""


def forward_introduction(original: Headers) -> str:
    return f"{FORWARD_MARK}\n{described(original)}"


def described(headers: Headers) -> str:
    """The lines that a person expects above a message within a message."""
    values = {
        "From": ", ".join(map(str, headers.authors)),
        "Date": format_datetime(headers.date) if headers.date else "",
        "Subject": headers.subject,
        "To": ", ".join(map(str, headers.to)),
        "Cc": ", ".join(map(str, headers.cc)),
    }
    return "\n".join(f"{name}: {value}" for name, value in values.items() if value)


def history_of(text: str) -> str:
    """What a draft quotes or forwards below its own words."""
    if mark := re.search(rf"^{FORWARD_MARK}\r?$", text, re.MULTILINE):
        return text[mark.start() :]
    # The word in front makes a draft that has none of its own yet fold too.
    whole = f"Hello\n\n{text}"
    own = fold_quotes(whole).split("\n")
    lines = whole.split("\n")
    start = next((n for n, line in enumerate(own) if line != lines[n]), len(own))
    end = len(lines) - (len(own) - start)
    return "\n".join(lines[start:end]).strip("\n") or forwarded_part(text)
