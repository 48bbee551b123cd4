"""Fetches from messages in any number of folders, in one round trip."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence

from davenport_mail.folders import Folder
from davenport_mail.ids import Place
from davenport_mail.imap.items import Fetched, Item
from davenport_mail.imap.reader import Reader
from davenport_mail.imap.visits import Fetch, Visit, Visited

PARSED_IN_PLACE = 25
"""Messages. More are parsed in a thread."""

Wanted = Mapping[Place, Sequence[Item]]


async def fetch(server: Reader, wanted: Wanted, *, bulk: bool = False) -> dict[Place, Fetched]:
    """A message that is gone is absent, and so is any whose folder has a new UIDVALIDITY."""
    fetched, refused = await _fetch(server, wanted, bulk=bulk)
    # One message that the server cannot read ends the whole command.
    again = {p: items for p, items in wanted.items() if p.folder in refused and p not in fetched}
    if len(again) > 1:
        fetched |= (await _fetch(server, again, singly=True))[0]
    return fetched


async def _fetch(
    server: Reader, wanted: Wanted, *, singly: bool = False, bulk: bool = False
) -> tuple[dict[Place, Fetched], set[Folder]]:
    groups: dict[Folder, dict[tuple[int, tuple[Item, ...]], list[int]]]
    groups = defaultdict(lambda: defaultdict(list))
    for place, items in wanted.items():
        groups[place.folder][place.uid * singly, tuple(items)].append(place.uid)
    visits = [
        Visit(
            folder.wire,
            [Fetch(uids, items) for (_, items), uids in alike.items()],
            folder.uidvalidity,
            bulk,
        )
        for folder, alike in groups.items()
    ]
    answers: dict[Folder, Visited] = {
        folder: visited
        for folder, visited in zip(groups, await server.visit(visits), strict=True)
        if visited.opening.ok and visited.status.uidvalidity == folder.uidvalidity
    }

    def parse() -> dict[Place, Fetched]:
        return {
            place: message
            for place in wanted
            if place.folder in answers
            and (message := answers[place.folder].messages.get(place.uid))
        }

    fetched = parse() if len(wanted) <= PARSED_IN_PLACE else await asyncio.to_thread(parse)
    return fetched, {folder for folder, visited in answers.items() if not visited.ok}
