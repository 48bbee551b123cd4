"""Invented mail."""

from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime
from itertools import count

from tests.servers.imap_account import crlf

START = datetime(2026, 3, 1, 12, tzinfo=UTC)

_serial = count(1)


def day(number):
    return START + timedelta(days=number)


def message(
    subject="Hello",
    body="Some words.",
    *,
    sender="Ada Okafor <ada@example.org>",
    to="sam@example.test",
    date=None,
    html=None,
    attachments=(),
    **headers,
):
    """Each is a minute newer than the last, unless dated. An attachment is (name, bytes)."""
    number = next(_serial)
    mail = EmailMessage()
    fields = {"From": sender, "To": to, "Subject": subject, "Message-ID": f"<{number}@example.org>"}
    fields["Date"] = format_datetime(date or START + timedelta(minutes=number))
    fields |= {name.replace("_", "-"): value for name, value in headers.items()}
    for name, value in {name.lower(): (name, value) for name, value in fields.items()}.values():
        mail[name] = value
    mail.set_content(body)
    if html:
        mail.add_alternative(html, subtype="html")
    for name, content in attachments:
        mail.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return crlf(mail)


def quick(number, date, body="Some words.", sender="ada@example.org"):
    """For thousands at a time."""
    return (
        f"From: {sender}\r\nTo: sam@example.test\r\nSubject: Note {number}\r\n"
        f"Date: {format_datetime(date)}\r\nMessage-ID: <note{number}@example.org>\r\n"
        f"Content-Type: text/plain; charset=utf-8\r\n\r\n{body}\r\n"
    ).encode()


def subjects(result):
    return [found.get("subject", "") for found in result["messages"]]
