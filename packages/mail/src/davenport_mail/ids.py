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
    return NotFound("No message has that id. It may have been moved or deleted; use mail_find.")


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text.strip()))


class Decoder:
    """Knows only the folders that it is given, which are those inside the allow-list."""

    def __init__(self, allowed: Iterable[Folder]) -> None:
        self._folders: dict[str, list[Folder]] = {}
        for folder in allowed:
            self._folders.setdefault(folder.prefix, []).append(folder)

    def place(self, id: str) -> Place | None:
        """None if no known folder fits."""
        if not (found := _ID.fullmatch(id.strip())) or int(found[2]) > MAX_UID:
            return None
        match self._folders.get(found[1], []):
            case []:
                return None
            case [folder]:
                return Place(folder, int(found[2]))
            case _:
                raise Conflict("Two folders' ids collide. Rename either of them.")
