"""All that the unattended job can do with an account: four operations, and no fifth."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from davenport import Accounts, Change, Unreachable, digest
from davenport_mail import finding
from davenport_mail.criteria import Criteria
from davenport_mail.drafts.composing import Envelope, addressed, text_payload, usable
from davenport_mail.drafts.saving import author_of
from davenport_mail.folders import with_role
from davenport_mail.ids import Place
from davenport_mail.imap import items
from davenport_mail.imap.items import Fetched
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import HEADER_FIELDS, Headers, parse_headers, replies
from davenport_mail.mime.writing import Entity
from davenport_mail.mirror import arrivals
from davenport_mail.rules.rule import Position
from davenport_mail.triage import marking
from davenport_mail.triage.steps import Append

_WANTED = (items.FLAGS, items.INTERNALDATE, items.header_fields(HEADER_FIELDS))


@dataclass(frozen=True)
class Arrival:
    place: Place
    fetched: Fetched
    headers: Headers

    @property
    def identity(self) -> str:
        """The same after a move out of the inbox and back, and after a renumbering."""
        received = self.fetched.received.timestamp()
        facts = (self.headers.message_id, self.headers.subject, self.headers.sender, received)
        return digest(self.place.folder.account, *map(str, facts), length=24)


@dataclass(frozen=True)
class View:
    whats_new: Callable[[Sequence[Position]], Awaitable[list[Place]]]
    """The inbox's messages from the furthest of these positions on, in order of arrival."""
    read_headers: Callable[[Sequence[Place]], Awaitable[list[Arrival]]]
    flag: Callable[[Arrival], Change | None]
    draft_reply: Callable[[Arrival, str, datetime | None], Awaitable[Change | None]]
    """Takes the text, and when an attempt began that may have left this draft already."""


def view_of(mails: Accounts[Mailbox]) -> View:
    mail = mails.one
    return View(
        partial(_whats_new, mail),
        partial(_read_headers, mail),
        _flag,
        partial(_draft_reply, mails, mail),
    )


async def _whats_new(mail: Mailbox, positions: Sequence[Position]) -> list[Place]:
    (inbox,) = (await mail.check("inbox", stale=False)).folders
    first = max(position.next_in(inbox.uidvalidity) for position in positions)
    uids = await mail.mirror.read(lambda db: arrivals.uids_from(db, inbox, first))
    return [Place(inbox, uid) for uid in uids]


async def _read_headers(mail: Mailbox, places: Sequence[Place]) -> list[Arrival]:
    fetched = await mail.fetch(dict.fromkeys(places, _WANTED))
    return [
        Arrival(place, message, parse_headers(message.header or b""))
        for place in places
        if (message := fetched.get(place))
    ]


def _flag(arrival: Arrival) -> Change | None:
    if items.FLAGGED in arrival.fetched.flags:
        return None
    change = marking.mark({arrival.place: arrival.fetched}, [f"+{items.FLAGGED}"])
    return replace(change, acts_as=["mail_mark"])


async def _draft_reply(
    mails: Accounts[Mailbox], mail: Mailbox, arrival: Arrival, text: str, tried: datetime | None
) -> Change | None:
    """To the sender alone, whatever Reply-To says, and quoting nothing."""
    headers = arrival.headers
    folders = await mail.folders()
    author = await author_of(mails, mail, folders)
    own = [*author.addresses, *(known.key for known in author.known_as)]
    senders = [
        each for each in usable(headers.authors[:1]) if replies.is_other_person(each.key, own)
    ]
    if not senders or headers.bulk or items.ANSWERED in arrival.fetched.flags:
        return None
    me = author.sender((*headers.to, *headers.cc))
    message_id = f"{arrival.identity}@{me.domain if me else 'davenport.invalid'}"
    if tried and await _exists(mail, message_id, tried):
        return None
    envelope = Envelope(
        sender=me,
        to=senders,
        subject=replies.reply_subject(headers.subject),
        references=replies.reply_references(headers),
    )
    draft = addressed(Entity(), envelope, author.now).with_fields({"Message-ID": f"<{message_id}>"})
    step = Append(with_role(folders, "drafts"), bytes(draft.with_payload(text_payload(text))))
    return Change("Save 1 draft", [step], about=envelope.subject or "", acts_as=["mail_draft"])


async def _exists(mail: Mailbox, message_id: str, since: datetime) -> bool:
    """Anywhere, since the person may have sent or trashed the draft by now."""
    scope = await mail.check(everywhere=True, stale=False)
    recent = Criteria(since=since - timedelta(days=1))
    if not (await finding.find(mail, scope, recent, limit=None)).certain:
        raise Unreachable("Whether an earlier run saved its draft cannot be told yet.")
    return await mail.mirror.read(lambda db: arrivals.has_message_id(db, scope, message_id))
