"""One message of the week, as a mail program would have written it."""

from dataclasses import dataclass
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from textwrap import indent

from davenport_demo.week.people import NORA, Person


@dataclass(frozen=True)
class Attachment:
    name: str
    type: str
    data: bytes


@dataclass(frozen=True)
class Letter:
    date: datetime
    sender: Person
    subject: str
    text: str
    to: Person = NORA
    cc: tuple[Person, ...] = ()
    html: str = ""
    attachment: Attachment | None = None
    headers: tuple[tuple[str, str], ...] = ()
    flags: str = r"\Seen"
    folder: str = "INBOX"
    parent: Letter | None = None

    @property
    def message_id(self) -> str:
        return f"<{self.date.timestamp():.0f}.{self.sender.email}>"

    @property
    def references(self) -> tuple[str, ...]:
        return (*self.parent.references, self.parent.message_id) if self.parent else ()

    def reply(self, date: datetime, text: str, flags: str = r"\Seen") -> Letter:
        quote = indent(self.text, "> ", lambda _: True)
        return Letter(
            date,
            self.to,
            f"Re: {self.subject.removeprefix('Re: ')}",
            f"{text}\n\nOn {self.date:%d %b %Y at %H:%M}, {self.sender.name} wrote:\n{quote}",
            to=self.sender,
            cc=self.cc,
            flags=flags,
            folder="Sent" if self.to == NORA else "INBOX",
            parent=self,
        )

    def __bytes__(self) -> bytes:
        message = EmailMessage(SMTP)
        headers = {
            "From": self.sender.address,
            "To": self.to.address,
            "Cc": [person.address for person in self.cc],
            "Subject": self.subject,
            "Date": format_datetime(self.date),
            "Message-ID": self.message_id,
            "In-Reply-To": self.parent and self.parent.message_id,
            "References": " ".join(self.references),
        }
        for name, value in (*headers.items(), *self.headers):
            if value:
                message[name] = value
        if self.html:
            message.set_content(self.html, subtype="html")
        else:
            message.set_content(self.text)
        if file := self.attachment:
            message.add_attachment(file.data, *file.type.split("/"), filename=file.name)
        return bytes(message)
