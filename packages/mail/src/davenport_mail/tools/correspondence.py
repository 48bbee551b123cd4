"""Who writes and who is waiting; and mail's part in `briefing`, `person` and `search`."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, Moment, Paging, instant, topics
from davenport_mail.plugin import provider
from davenport_mail.results.correspondence import (
    Awaiting,
    AwaitingBriefing,
    LatestMail,
    Messages,
    Senders,
    UnreadBriefing,
    Who,
)
from davenport_mail.results.messages import Summary

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox

RECENT = timedelta(days=30)
UNREAD_IN_BRIEFING = 5
AWAITING_IN_BRIEFING = 3
MESSAGES_OF_A_PERSON = 8


@provider.read("mail_awaiting")
async def awaiting(
    mails: Accounts[Mailbox],
    paging: Paging,
    who: Annotated[Who, "Who owes the reply"] = "me",
    since: Moment | None = None,
) -> Awaiting:
    """The last message of each thread that awaits a reply; by default from the past 30 days."""
    start = instant(since or mails.context.now().date() - RECENT, mails.context.timezone)
    return Awaiting(start, paging.default(25).cut(await _owed(mails, who, start), key=_recency))


@provider.read("mail_senders")
async def senders(
    mails: Accounts[Mailbox], paging: Paging, folder: str = "", since: Moment | None = None
) -> Senders:
    """Who sends the most mail, and how much of it is unread."""
    from davenport_mail import correspondence

    found = await mails.each(lambda mail: correspondence.senders(mail, folder, since))
    merged = correspondence.added_up(found)
    return Senders(paging.default(25).cut(merged, key=lambda s: (-s.count, s.from_[-200:])))


@provider.answers(topics.BRIEFING, needs="mail_find")
async def unread_in_briefing(mails: Accounts[Mailbox], _: date) -> UnreadBriefing:
    from davenport_mail import correspondence

    found = await mails.each(lambda mail: correspondence.unread(mail, UNREAD_IN_BRIEFING))
    ranked = sorted(chain(*(each.ranked for each in found)), key=lambda p: (p[0], _recency(p[1])))
    return UnreadBriefing(
        [message for _, message in ranked[:UNREAD_IN_BRIEFING]],
        unread_total=sum(each.personal for each in found),
        unread_bulk=sum(each.bulk for each in found),
    )


@provider.answers(topics.BRIEFING, needs="mail_awaiting")
async def awaiting_in_briefing(mails: Accounts[Mailbox], day: date) -> AwaitingBriefing:
    owed = await _owed(mails, "me", min(day, mails.context.now().date()) - RECENT)
    # What is unread has a section of its own, so what was read and then left comes first.
    owed.sort(key=lambda message: (message.unread, _recency(message)))
    return AwaitingBriefing(owed[:AWAITING_IN_BRIEFING], len(owed))


@provider.answers(topics.IDENTIFY, needs="mail_find")
async def identify(mails: Accounts[Mailbox], query: str) -> Sequence[topics.Identity]:
    from davenport_mail import correspondence

    return list(chain(*await mails.each(lambda mail: correspondence.identify(mail, query))))


@provider.answers(topics.PERSON, needs="mail_find")
async def person(mails: Accounts[Mailbox], someone: topics.Identity) -> Messages:
    found = await _exchanged(mails, someone.addresses, MESSAGES_OF_A_PERSON)
    return Messages(_latest(chain(*found.values()), MESSAGES_OF_A_PERSON))


@provider.answers(topics.ACQUAINTANCES, needs="mail_find")
async def acquaintances(mails: Accounts[Mailbox], addresses: Sequence[str]) -> Mapping[str, object]:
    found = await _exchanged(mails, addresses, 1)
    return {address: LatestMail(latest[0]) for address, latest in found.items() if latest}


@provider.answers(topics.SEARCH, needs="mail_find")
async def search(mails: Accounts[Mailbox], asked: topics.Search) -> Messages:
    from davenport_mail import correspondence

    found = await mails.each(lambda mail: correspondence.search(mail, asked.query, asked.limit))
    return Messages(_latest(chain(*found), asked.limit))


async def _owed(mails: Accounts[Mailbox], who: Who, since: date) -> list[Summary]:
    from davenport_mail import correspondence

    return list(chain(*await mails.each(lambda mail: correspondence.awaiting(mail, who, since))))


async def _exchanged(
    mails: Accounts[Mailbox], addresses: Sequence[str], limit: int
) -> dict[str, list[Summary]]:
    from davenport_mail import correspondence

    keys = [address.lower() for address in addresses]
    found = await mails.each(lambda mail: correspondence.exchanged_with(mail, keys, limit))
    return {key: _latest(chain(*(each[key] for each in found)), limit) for key in keys}


def _latest(messages: Iterable[Summary], limit: int) -> list[Summary]:
    return sorted({message.id: message for message in messages}.values(), key=_recency)[:limit]


def _recency(message: Summary) -> tuple[int, str]:
    return -int(message.date.timestamp()), message.id
