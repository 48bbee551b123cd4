"""Plans a new folder, or a new path for one."""

import unicodedata

from davenport import Asks, Change, Conflict, Difference, Forbidden, InvalidInput
from davenport_mail.folders import Folder
from davenport_mail.imap.names import decode_name, encode_name
from davenport_mail.mailbox import Mailbox
from davenport_mail.triage.steps import SaveFolder


async def save_folder(mail: Mailbox, name: str, folder: str) -> Change:
    old = await mail.folder(folder) if folder else None
    prefix, delimiter = await mail.server.namespace()
    path = _path(name, decode_name(prefix), delimiter)
    return await saving(mail, Folder(mail.key, encode_name(path), delimiter=delimiter), old)


async def saving(mail: Mailbox, new: Folder, old: Folder | None) -> Change:
    if not mail.allowed.admits(new.aliases):
        raise Forbidden("That name is outside IMAP_FOLDERS, the folders that this server may use.")
    await mail.folders()
    others = [folder for folder in await mail.every_folder() if not old or folder.wire != old.wire]
    if any(folder.name.casefold() == new.name.casefold() for folder in others):
        raise Conflict("A folder of that name exists already.")
    if not old:
        return Change("Create 1 mail folder", [SaveFolder(new)], new.name, undoable=False)
    below = [f for f in others if old.delimiter and f.name.startswith(old.name + old.delimiter)]
    if old.role or any(folder.role for folder in below):
        raise Forbidden("Mail programs rely on that folder's name, so it cannot be renamed.")
    if below and mail.allowed.entries is not None:
        raise Forbidden("That would move its subfolders too, and out of IMAP_FOLDERS.")
    return Change(
        "Rename 1 mail folder",
        [SaveFolder(new, old)],
        old.name,
        [Difference("name", old.name, new.name)],
        asks=Asks.CONFIRM,
        caveat="The messages in it get new ids.",
    )


def _path(name: str, prefix: str, delimiter: str) -> str:
    levels = [level.strip() for level in unicodedata.normalize("NFC", name).strip("/ ").split("/")]
    odd = any(char in "*%" or unicodedata.category(char) in ("Cc", "Cs") for char in name)
    if odd or any(level in ("", ".", "..") for level in levels):
        raise InvalidInput("A folder's name cannot hold * % or control characters, nor be empty.")
    path = (delimiter or "/").join(levels)
    # Some servers keep every folder below the inbox.
    return path if path.casefold().startswith(prefix.casefold()) else prefix + path
