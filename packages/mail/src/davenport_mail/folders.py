"""Folders, and the names by which people and the allow-list mean them."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from davenport import InvalidInput, NotFound, digest, fold, quoted
from davenport_mail.imap.names import decode_name

PREFIX_LENGTH = 7

ROLES = ("inbox", "drafts", "sent", "archive", "junk", "trash", "all")
DISCARDED = ("trash", "junk")


@dataclass(frozen=True)
class Folder:
    account: str
    wire: bytes
    """Its path exactly as the server spells it."""
    uidvalidity: int = 0
    """0 until the server has been asked."""
    delimiter: str = field(default="", compare=False)
    role: str = field(default="", compare=False)
    view: bool = field(default=False, compare=False)
    """The server fills it with other folders' messages, as Gmail does All Mail and Starred."""
    row: int = field(default=0, compare=False)

    @property
    def name(self) -> str:
        return decode_name(self.wire)

    @property
    def leaf(self) -> str:
        return self.name.rpartition(self.delimiter)[2] if self.delimiter else self.name

    @property
    def id(self) -> str:
        return digest(self.account, self.wire.hex(), length=8)

    @cached_property
    def prefix(self) -> str:
        """How its messages' ids start. A new UIDVALIDITY retires them all."""
        return digest(self.account, self.wire.hex(), self.uidvalidity, length=PREFIX_LENGTH)

    @property
    def aliases(self) -> frozenset[str]:
        """Its role, id and path, the last also with `/` between the levels."""
        path = plain_name(self.name)
        return frozenset({self.role, self.id, path, path.replace(self.delimiter or "/", "/")})

    @property
    def collection(self) -> str:
        """What the journal keeps, so that a later allow-list can judge it without the server."""
        return "\n".join(sorted(self.aliases))

    def dump(self) -> list[Any]:
        return [self.wire.decode("latin-1"), self.uidvalidity, self.delimiter, self.role]

    @classmethod
    def load(cls, account: str, dumped: Sequence[Any]) -> Folder:
        return cls(account, dumped[0].encode("latin-1"), *dumped[1:])

    @property
    def rank(self) -> tuple[bool, int, bytes]:
        """The order for listing and filling, and for choosing among copies of one message."""
        return self.view, ROLES.index(self.role) if self.role else len(ROLES), self.wire


def plain_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


@dataclass(frozen=True)
class Allowed:
    """The allow-list. An entry is a role, an id or a whole path, and admits no subfolder."""

    entries: Sequence[str] | None

    def admits(self, aliases: Iterable[str]) -> bool:
        return self.entries is None or not set(map(plain_name, self.entries)).isdisjoint(aliases)

    def among(self, folders: Iterable[Folder]) -> list[Folder]:
        admitted = (f for f in folders if self.entries is None or self.admits(f.aliases))
        return sorted(admitted, key=lambda folder: folder.rank)


def candidates(folders: Sequence[Folder], name: str) -> list[Folder]:
    """The folders that fit a name best. Gmail's archive is All Mail."""
    plain, loose = plain_name(name), fold(name.strip())
    tests = (
        lambda folder: plain == folder.role != "",
        lambda folder: name == folder.name,
        lambda folder: plain in folder.aliases - {""},
        lambda folder: plain == "archive" and folder.role == "all",
        lambda folder: plain == plain_name(folder.leaf),
        lambda folder: loose in (fold(folder.name), fold(folder.leaf)),
    )
    return next(filter(None, (list(filter(test, folders)) for test in tests)), [])


def pick(folders: Sequence[Folder], name: str) -> Folder:
    match candidates(folders, name):
        case [folder]:
            return folder
        case []:
            raise NotFound("No folder has that name or role. See mail_list_folders.")
        case several:
            paths = ", ".join(quoted(folder.name) for folder in several[:10])
            raise InvalidInput(f"Several folders have that name. Give the whole path: {paths}.")


def with_role(folders: Sequence[Folder], role: str) -> Folder:
    if folder := next((folder for folder in folders if folder.role == role), None):
        return folder
    raise NotFound(
        f"This account has no {role} folder, or IMAP_FOLDERS leaves it out. "
        f"mail_save_folder can create one named {role.capitalize()}."
    )
