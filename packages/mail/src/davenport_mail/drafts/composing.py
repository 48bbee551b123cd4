"""Turn what a call gives into a draft's bytes. What it does not name stays as it was."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime
from uuid import uuid4

from davenport import InvalidInput, html_to_text, one_line, visible_html
from davenport_mail.attachments import Attached
from davenport_mail.mime import Address, parse_addresses, writing
from davenport_mail.mime.body import as_markup
from davenport_mail.mime.writing import Entity

_LOCAL_PART = re.compile(r"""[\w!#$%&'*+/=?^`{|}~.-]{1,64}|"[ !#-\[\]-~]{1,62}\"""", re.ASCII)
_DOMAIN = re.compile(r"(?=.{1,253}\Z)[\w-]+(?:\.[\w-]+)*", re.ASCII)


@dataclass(frozen=True)
class Envelope:
    """None leaves a field alone; an empty value removes it."""

    sender: Address | None = None
    to: Sequence[Address] | None = None
    cc: Sequence[Address] | None = None
    bcc: Sequence[Address] | None = None
    subject: str | None = None
    references: Sequence[str] | None = None


@dataclass(frozen=True)
class History:
    """What a draft quotes or forwards below its own words."""

    text: str = ""
    markup: str = ""
    """The same as HTML that has been through `visible_html`, if the original had HTML."""


NO_HISTORY = History()


def recipients(entries: Iterable[str]) -> list[Address]:
    """The addresses that a call names. Anything else is refused, never dropped."""
    found = []
    for entry in entries:
        parsed = parse_addresses(entry.strip())
        checked = usable(parsed)
        if not checked or len(checked) < len(parsed) or re.search(r"[\0-\x1f]", entry.strip()):
            raise InvalidInput(
                f"{one_line(entry)!r} is not a mail address. Write name@example.org or "
                "Name <name@example.org>, with only ASCII before the @."
            )
        found += checked
    return found


def usable(addresses: Iterable[Address]) -> list[Address]:
    """Those that a header can hold as they are, with their domains in ASCII."""
    found = []
    for each in addresses:
        local, _, domain = each.address.rpartition("@")
        try:
            # IDNA 2003 would turn straße.de into another domain, strasse.de.
            domain = domain if re.search("[ßς]", domain) else domain.encode("idna").decode()
        except UnicodeError:
            continue
        if _LOCAL_PART.fullmatch(local) and _DOMAIN.fullmatch(domain) and "=?" not in local:
            found.append(Address(each.name, f"{local}@{domain}"))
    return found


def addressed(draft: Entity, envelope: Envelope, now: datetime) -> Entity:
    """Every version gets a Message-ID of its own: Gmail takes two with the same for one."""
    domain = envelope.sender.domain if envelope.sender else "davenport.invalid"
    fields = {"Date": format_datetime(now), "Message-ID": f"<{uuid4().hex}@{domain}>"}
    lists = {"To": envelope.to, "Cc": envelope.cc, "Bcc": envelope.bcc}
    if envelope.sender:
        fields["From"] = writing.encode_addresses([envelope.sender])
    for name, addresses in lists.items():
        if addresses is not None:
            fields[name] = writing.encode_addresses(addresses)
    if envelope.subject is not None:
        fields["Subject"] = writing.encode_text(envelope.subject)
    if envelope.references is not None:
        fields["In-Reply-To"] = writing.encode_ids(envelope.references[-1:])
        fields["References"] = writing.encode_ids(envelope.references)
    return draft.with_fields(fields | {"MIME-Version": "1.0"})


def text_payload(body: str, markup: str = "", history: History = NO_HISTORY) -> Entity:
    """Plain text, and HTML beside it if there is any, each with the history below."""
    body = (body or (html_to_text(markup, links=True).text if markup else "")).rstrip()
    plain = writing.text_part(f"{body}\n\n{history.text}")
    if not (markup or history.markup):
        return plain
    # A remote image would carry data away as soon as the draft is opened, and hidden text would
    # pass the person who reads it before sending.
    markup = visible_html(markup) if markup else as_markup(body)
    if history.text:
        markup += f"<br>{history.markup or as_markup(history.text)}"
    return writing.multipart("alternative", plain, writing.text_part(markup, "html"))


def with_files(payload: Entity, files: Iterable[Attached]) -> Entity:
    return writing.extended(payload, [writing.file_part(each.file, each.charset) for each in files])
