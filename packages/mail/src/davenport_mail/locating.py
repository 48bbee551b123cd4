"""Finds the account and the folder that ids point to. Only a fetch tells if a message is there."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from davenport import Accounts, NotFound
from davenport_mail.folders import Folder
from davenport_mail.ids import Place, gone, split_id
from davenport_mail.mailbox import Mailbox


async def locate(mails: Accounts[Mailbox], id: str) -> tuple[Mailbox, Place]:
    for mail, (place,) in (await locate_all(mails, distinct([id]))).items():
        return mail, place
    raise gone()


async def locate_all(mails: Accounts[Mailbox], ids: Iterable[str]) -> dict[Mailbox, list[Place]]:
    """Without the ids that point nowhere."""

    async def folder_with(prefix: str) -> Folder | None:
        try:
            return await mails.find(lambda mail: mail.folder_with_prefix(prefix))
        except NotFound:
            return None

    wanted = list(filter(None, map(split_id, ids)))
    prefixes = list({prefix for prefix, _ in wanted})
    folders = dict(zip(prefixes, await asyncio.gather(*map(folder_with, prefixes)), strict=True))
    places = defaultdict(list)
    for prefix, uid in wanted:
        if folder := folders[prefix]:
            places[mails.with_key(folder.account)].append(Place(folder, uid))
    return places


def distinct(ids: Iterable[str]) -> list[str]:
    """The ids of a call, each once and without spaces around it."""
    return list(dict.fromkeys(id.strip() for id in ids))
