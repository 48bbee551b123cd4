"""Turns a call's ids or criteria into messages that exist."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence

from davenport import Accounts, NotFound, counted
from davenport_mail.folders import Folder
from davenport_mail.ids import Place
from davenport_mail.imap import items
from davenport_mail.imap.items import Fetched
from davenport_mail.locating import distinct, locate_all
from davenport_mail.mailbox import Mailbox
from davenport_mail.mime import parse_headers

IDS_NAMED = 5

DESCRIPTION = (items.FLAGS, items.header_fields(["From", "Subject"]))


async def existing(mails: Accounts[Mailbox], ids: Sequence[str]) -> dict[Place, Fetched]:
    """Each message with its flags. If any is missing that is an error, and nothing is done."""
    wanted = distinct(ids)
    places = await locate_all(mails, wanted)
    fetches = (mail.fetch(dict.fromkeys(own, DESCRIPTION)) for mail, own in places.items())
    found = {place: part[place] for part in await asyncio.gather(*fetches) for place in part}
    known = {place.id for place in found}
    if missing := [id for id in wanted if id not in known]:
        raise NotFound(
            f"Nothing was changed, because {counted(len(missing), 'id')} matched no message: "
            f"{', '.join(id[:20] for id in missing[:IDS_NAMED])}. See mail_find."
        )
    return found


def by_folder(places: Iterable[Place]) -> dict[Folder, list[int]]:
    grouped = defaultdict(list)
    for place in sorted(places, key=lambda place: (place.folder.rank, place.uid)):
        grouped[place.folder].append(place.uid)
    return grouped


def describe(message: Fetched) -> str:
    headers = parse_headers(message.header or b"")
    return f"{headers.sender or 'No sender'}: {headers.subject}"
