"""Finds messages where they arrived, for when the server does not say or its answer is lost."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from davenport import NotFound
from davenport_mail.folders import Folder
from davenport_mail.ids import Place, gone
from davenport_mail.imap import items
from davenport_mail.imap.commands import Atom
from davenport_mail.imap.visits import Search, Visit
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import parse_headers

_TELLING = (items.FLAGS, items.header_fields(["Message-ID", "Date", "From", "Subject"]))


@dataclass(frozen=True)
class Trace:
    target: Folder
    first_uid: int
    """No message that the write put there has a lower one."""
    marks: Sequence[object]

    async def follow(self, mail: Mailbox) -> list[Place]:
        since = Search([Atom(f"UID {self.first_uid}:*")])
        (visited,) = await mail.server.visit([Visit(self.target.wire, [since])])
        target = replace(self.target, uidvalidity=visited.status.uidvalidity)
        new = [Place(target, uid) for uid in sorted(visited.found) if uid >= self.first_uid]
        sought, arrived = Counter(self.marks), []
        for place, message in (await mail.fetch(dict.fromkeys(new, _TELLING))).items():
            if sought[mark := _mark(message.header)] > 0:
                sought[mark] -= 1
                arrived.append(place)
        return arrived


async def before_move(mail: Mailbox, places: Sequence[Place], target: Folder) -> Trace:
    """Raises NotFound if one is missing, since a server would move the rest and say OK."""
    fetched = await mail.fetch(dict.fromkeys(places, _TELLING))
    if len(fetched) < len(places):
        raise gone()
    marks = await asyncio.to_thread(lambda: [_mark(found.header) for found in fetched.values()])
    status = (await mail.server.statuses([target.wire])).get(target.wire)
    if not status:
        raise NotFound("The folder to put it in is no longer there. See mail_list_folders.")
    return Trace(target, status.uidnext or 1, marks)


def of_new(data: bytes, target: Folder) -> Trace:
    """Its Message-ID is its own, so nothing that was in the folder before can pass for it."""
    return Trace(target, 1, [_mark(data.partition(b"\r\n\r\n")[0])])


def _mark(header: bytes | None) -> object:
    headers = parse_headers(header or b"")
    return headers.message_id, headers.date, headers.authors, headers.subject
