"""Questions about the whole mailbox that the mirror answers: who writes, and who is waiting."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from davenport import fold, instant, report_gap, topics
from davenport_mail import finding
from davenport_mail.criteria import Criteria
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import Address
from davenport_mail.mime.replies import is_other_person, is_own
from davenport_mail.mirror import people
from davenport_mail.mirror.messages import count_missing
from davenport_mail.mirror.scope import Scope
from davenport_mail.mirror.summaries import summaries
from davenport_mail.mirror.threads import Member, last_words
from davenport_mail.results.correspondence import Sender, Who
from davenport_mail.results.messages import Summary

if TYPE_CHECKING:
    from davenport import Database

_WHILE_COLD = 200
"""A briefing does not wait for more of a folder than this."""
_SEARCHED_FOR_NAMES = 50
_WORDS_OF_A_SEARCH = 6


@dataclass(frozen=True)
class Unread:
    ranked: Sequence[tuple[int, Summary]]
    """The lower a message's number, the more it matters."""
    personal: int
    bulk: int


async def awaiting(mail: Mailbox, who: Who, since: date) -> list[Summary]:
    """The last message of each thread in which it is the turn of `who`."""
    scope = await mail.check()
    await finding.cover(mail, scope, since=since)
    own = mail.account.addresses
    sent = {folder.row for folder in scope.folders if folder.role == "sent"}

    def turn(last: Member) -> Who | None:
        if last.bulk or last.answered:
            return None
        if last.folder in sent or is_own(last.sender, own):
            return "them" if any(is_other_person(to, own) for to in last.addressees) else None
        return "me" if is_other_person(last.sender, own) else None

    def query(db: Database) -> list[Summary]:
        threads = last_words(db, scope, _seconds(mail, since))
        return summaries(db, scope, [last.row for last in threads if turn(last) == who])

    return await mail.mirror.read(query)


async def senders(mail: Mailbox, folder: str, since: date | None) -> dict[str, Sender]:
    scope = await mail.check(folder)
    await finding.cover(mail, scope, since=since)
    own = [each for each in scope.folders if each.role in ("sent", "drafts") and not folder]
    return await mail.mirror.read(lambda db: people.senders(db, scope, _seconds(mail, since), own))


def added_up(accounts: Iterable[Mapping[str, Sender]]) -> Iterable[Sender]:
    """One entry for an address that writes to several accounts."""
    total: dict[str, Sender] = {}
    for address, new in chain.from_iterable(account.items() for account in accounts):
        if old := total.get(address):
            latest = max(old, new, key=lambda sender: sender.latest)
            new = replace(latest, count=old.count + new.count, unread=old.unread + new.unread)
        total[address] = new
    return total.values()


async def search(mail: Mailbox, query: str, limit: int) -> list[Summary]:
    """The newest messages with the query as a phrase, or failing that with all of its words."""
    scope = await mail.check()

    async def rows_with(text: str, most: int) -> list[int]:
        found = await finding.find(mail, scope, Criteria(text=text), limit=most)
        return [hit.row for hit in found.hits.first]

    rows = await rows_with(query, limit) if query.strip() else []
    words = sorted(set(query.split()), key=len, reverse=True)[:_WORDS_OF_A_SEARCH]
    if not rows and len(words) > 1:
        rows, *others = [await rows_with(word, people.SAMPLE) for word in words]
        in_all = set(rows).intersection(*others)
        rows = [row for row in rows if row in in_all]
    return await mail.mirror.read(lambda db: summaries(db, scope, rows[:limit], snippets=True))


async def unread(mail: Mailbox, limit: int) -> Unread:
    """The inbox's: first from those whom the person writes to, then flagged, then the newest."""
    scope = await mail.check()
    inbox = replace(scope, folders=[each for each in scope.folders if each.role == "inbox"])
    sent = replace(scope, folders=[each for each in scope.folders if each.role == "sent"])
    total = (await finding.find(mail, inbox, Criteria(unread=True), limit=_WHILE_COLD)).total
    await _load_newest(mail, sent, [Criteria()], _WHILE_COLD)

    def query(db: Database) -> Unread:
        latest, personal, bulk = people.unread(db, inbox)
        known = people.written_to(db, scope) if latest else set()
        ranks = [(2 * (sender not in known) + (not flag), row) for row, sender, flag in latest]
        best = sorted(ranks, key=lambda pair: pair[0])[:limit]
        shown = summaries(db, inbox, [row for _, row in best])
        return Unread([(rank, s) for (rank, _), s in zip(best, shown, strict=True)], personal, bulk)

    found = await mail.mirror.read(query)
    if total is None or total > found.personal + found.bulk:
        report_gap("Older unread mail is not mirrored yet, so it is neither ranked nor counted.")
    return found


async def exchanged_with(
    mail: Mailbox, addresses: Sequence[str], limit: int
) -> dict[str, list[Summary]]:
    """For each lower-case address, the latest mail from and to it."""
    scope = await mail.check()
    await _load_newest(mail, scope, _either_way(addresses), limit)

    def query(db: Database) -> dict[str, list[Summary]]:
        rows = {address: people.exchanged_with(db, scope, address, limit) for address in addresses}
        return {address: summaries(db, scope, found) for address, found in rows.items()}

    return await mail.mirror.read(query)


async def identify(mail: Mailbox, query: str) -> list[topics.Identity]:
    """Correspondents whose address this is, or whose words start with the query's."""
    wanted = _words(query)
    if not any(word.isalpha() for word in wanted) and "@" not in query:
        return []
    needle = query.strip() if "@" in query else max(wanted, key=len)
    scope = await mail.check()
    await _load_newest(mail, scope, _either_way([needle]), _SEARCHED_FOR_NAMES)
    mentions = await mail.mirror.read(partial(people.mentions, scope=scope, needle=needle))

    names: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for person, count in mentions.items():
        if _fits(person, query, wanted):
            names[person.key][person.name] += count
    identities = []
    for address, used in sorted(names.items(), key=lambda pair: -pair[1].total()):
        name = next((name for name, _ in used.most_common() if name), address)
        exact = address == query.strip().lower() or sorted(_words(name)) == sorted(wanted)
        identities.append(topics.Identity(name, [address], exact=exact))
    return sorted(identities, key=lambda identity: not identity.exact)


def _fits(person: Address, query: str, wanted: Sequence[str]) -> bool:
    if "@" in query:
        return person.key == query.strip().lower()
    words = _words(f"{person.name} {person.key.partition('@')[0]}")
    return all(any(word.startswith(start) for word in words) for start in wanted)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(text))


def _either_way(needles: Iterable[str]) -> list[Criteria]:
    return [each for needle in needles for each in (Criteria(from_=needle), Criteria(to=needle))]


async def _load_newest(mail: Mailbox, scope: Scope, asked: Iterable[Criteria], limit: int) -> None:
    """Have the mirror load what it lacks of the newest mail that meets each of the criteria."""
    if await mail.mirror.read(partial(count_missing, folders=scope.folders, texts=False)):
        for criteria in asked:
            await finding.find(mail, scope, criteria, limit=limit)


def _seconds(mail: Mailbox, moment: date | None) -> int:
    return int(instant(moment, mail.account.timezone).timestamp()) if moment else 0
