"""The inbox: short mail from the address book's people, one in five also as HTML."""

import base64
import quopri
import textwrap
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

from benchmarks.world.book import Person
from benchmarks.world.language import paragraph, phrase, title

_BETWEEN_MESSAGES = timedelta(minutes=80)
_ATTACHMENT_BYTES = 5_000_000
_STYLE = "font-family:Helvetica,Arial,sans-serif;font-size:15px;line-height:22px;color:#333333"


@dataclass(frozen=True)
class Message:
    uid: int
    subject: str
    data: bytes
    says: tuple[str, ...]
    """What a faithful reading of it must contain."""

    @property
    def message_id(self):
        return f"<{self.uid}@mail.example>"


class Mailbox:
    """`inbox` is oldest first. Its oldest messages are the ones that get read."""

    sender = Person("Tobias", "Quennell", "Orchard")
    rare_word = "marzipan"

    def __init__(self, chance, count, people, address):
        self._chance, self._address = chance, address
        self._first_date = datetime.now(UTC).replace(microsecond=0) - count * _BETWEEN_MESSAGES
        self.plain = self.letter(1, people[0], self._prose(6))
        self.newsletter = self._newsletter(2)
        self.heavy = self._with_attachment(3, people[1])
        self.inbox = [self.plain, self.newsletter, self.heavy]
        self.from_sender, self.with_rare_word = [], []
        planted = chance.sample(range(4, count + 1), 37)
        for uid in range(4, count + 1):
            person = people[int(len(people) * chance.random() ** 3)]
            text = self._prose(chance.randint(3, 24))
            if uid in planted[:25]:
                self.from_sender.append(message := self.letter(uid, self.sender, text))
            elif uid in planted:
                text += f"\n\nAnd bring the {self.rare_word}."
                self.with_rare_word.append(message := self.letter(uid, person, text))
            else:
                message = self.letter(uid, person, text)
            self.inbox.append(message)

    def letter(self, uid, person, text):
        part = _text("plain", text)
        if uid % 5 == 0:
            html = "".join(f'<p style="{_STYLE}">{block}</p>\n' for block in text.split("\n\n"))
            part = _multipart("alternative", part, _text("html", html))
        return self._message(uid, person, part, [text.splitlines()[0], text.splitlines()[-1]])

    def _prose(self, sentences):
        blocks = (paragraph(self._chance, 3) for _ in range(sentences // 3))
        return "\n\n".join(textwrap.fill(block, 72) for block in blocks)

    def _message(self, uid, person, part, says, more=""):
        subject = title(self._chance, uid)
        date = self._first_date + uid * _BETWEEN_MESSAGES
        data = (
            f"From: {person.name} <{person.address}>\nTo: {self._address}\nSubject: {subject}\n"
            f"Date: {format_datetime(date)}\nMessage-ID: <{uid}@mail.example>\n"
            f"MIME-Version: 1.0\n{more}{part}"
        )
        return Message(uid, subject, data.encode(), (subject, *says))

    def _with_attachment(self, uid, person):
        text = self._prose(3)
        content = base64.encodebytes(b"%PDF-1.4\n" + self._chance.randbytes(_ATTACHMENT_BYTES))
        file = (
            "Content-Type: application/pdf\nContent-Transfer-Encoding: base64\n"
            f'Content-Disposition: attachment; filename="survey.pdf"\n\n{content.decode()}'
        )
        part = _multipart("mixed", _text("plain", text), file)
        return self._message(uid, person, part, [text.splitlines()[0], "survey.pdf"])

    def _newsletter(self, uid):
        """HTML only, as mailing services build it: tables, inline styles and tracked links."""
        chance = self._chance

        def link(label):
            tracked = base64.urlsafe_b64encode(chance.randbytes(60)).decode()
            return (
                f'<a href="https://click.digest.example/c/{tracked}" style="{_STYLE}">{label}</a>'
            )

        def row(content):
            return (
                '<tr><td align="center" style="padding:12px 24px"><table role="presentation" '
                'width="600" cellpadding="0" cellspacing="0" border="0"><tr>'
                f'<td valign="top" style="{_STYLE}">{content}</td></tr></table></td></tr>\n'
            )

        stories = [(phrase(chance, 6).capitalize(), paragraph(chance, 4)) for _ in range(14)]
        picture = '<img src="https://digest.example/story.jpg" width="552" alt="" border="0">'
        rows = [row(link("View in your browser"))]
        for heading, text in stories:
            rows += row(link(picture)), row(f"<h2>{heading}</h2><p>{text}</p>{link('Read more')}")
        rows.append(row(f"{link('Preferences')} | {link('Unsubscribe')}"))
        html = f'<html><body><table width="100%">{"".join(rows)}</table></body></html>'
        return self._message(
            uid,
            Person("Weekly", "Digest", "Digest"),
            _text("html", html),
            [text for _, text in stories],
            "List-Unsubscribe: <https://digest.example/leave>\n",
        )


def _text(kind, text):
    return (
        f"Content-Type: text/{kind}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
        f"{quopri.encodestring(text.encode()).decode()}\n"
    )


def _multipart(kind, *parts):
    inner = "".join(f"--{kind}\n{part}" for part in parts)
    return f"Content-Type: multipart/{kind}; boundary={kind}\n\n{inner}--{kind}--\n"
