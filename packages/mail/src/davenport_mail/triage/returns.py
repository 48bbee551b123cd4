"""Which UID a message has since an undo brought it back, so that earlier changes still find it."""

import secrets
from collections.abc import Iterable, Mapping

from davenport_mail.folders import Folder
from davenport_mail.mailbox import Mailbox

KEPT_SECONDS = 30 * 86_400
"""As long as the journal keeps the changes that name the old UIDs."""

_KIND = "returns"


async def note(mail: Mailbox, folder: Folder, renumbered: Mapping[int, int]) -> None:
    value = {"folder": [folder.id, folder.uidvalidity], "uids": list(renumbered.items())}
    await mail.account.records(_KIND).put(secrets.token_hex(8), value, seconds=KEPT_SECONDS)


async def current(mail: Mailbox, folder: Folder, uids: Iterable[int]) -> dict[int, int]:
    """For each UID, the latest one that its message had in this folder."""
    later: dict[int, int] = {}
    for value in (await mail.account.records(_KIND).all()).values():
        if value["folder"] == [folder.id, folder.uidvalidity]:
            later.update(value["uids"])

    def latest(uid: int) -> int:
        while later.get(uid, 0) > uid:
            uid = later[uid]
        return uid

    return {uid: latest(uid) for uid in uids}
