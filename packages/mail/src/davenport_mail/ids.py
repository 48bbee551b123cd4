"""A message's id: letters that stand for account, folder and UIDVALIDITY, and then its UID."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from davenport import Conflict, NotFound
from davenport_mail.folders import PREFIX_LENGTH, Folder
from davenport_mail.imap.uids import MAX_UID

_ID = re.compile(rf"([a-z]{{{PREFIX_LENGTH}}})([1-9][0-9]{{0,9}})")


@dataclass(frozen=True)
class Place:
    folder: Folder
    uid: int

    @property
    def id(self) -> str:
        return f"{self.folder.prefix}{self.uid}"


def gone() -> NotFound:
    return NotFound("No message has that id. It may have been moved or deleted. See mail_find.")


def split_id(id: str) -> tuple[str, int] | None:
    """Its folder's prefix and its UID. None if it is no message's id."""
    found = _ID.fullmatch(id)
    return (found[1], int(found[2])) if found and int(found[2]) <= MAX_UID else None


def owner(allowed: Iterable[Folder], prefix: str) -> Folder | None:
    """Knows only the folders that it is given, which are those inside the allow-list."""
    found = [folder for folder in allowed if folder.prefix == prefix]
    if len(found) > 1:
        raise Conflict("Two folders' ids collide. Rename either of them.")
    return found[0] if found else None
