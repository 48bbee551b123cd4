"""The allow-list: the only fields of a vault that are listed, searched or kept between calls."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from davenport import fold

if TYPE_CHECKING:
    from davenport_passwords.session import Row

ROOT = "00000000-0000-0000-0000-000000000000"

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PASSWORD_IN_URL = re.compile(r"(?<=://)([^/:\s]*):(?!\d+[/?#])\S*@")
_SORTED_CHARACTERS = 24


def as_id(text: str) -> str | None:
    return found[0] if (found := _ID.fullmatch(text.strip().lower())) else None


def without_password(url: str) -> str:
    return _PASSWORD_IN_URL.sub(r"\1@", url)


@dataclass(frozen=True, slots=True)
class Metadata:
    id: str
    revision: str
    label: str
    username: str
    url: str
    folder: str
    tags: tuple[str, ...]
    favorite: bool
    shared: bool
    edited: int
    updated: int
    searched: str
    """Label, username and URL, folded."""

    @classmethod
    def of(cls, row: Row) -> Self:
        label, username, url = row["label"], row["username"], without_password(row["url"])
        return cls(
            id=row["id"],
            revision=row["revision"],
            label=label,
            username=username,
            url=url,
            folder=row["folder"],
            tags=tuple(row["tags"]),
            favorite=bool(row["favorite"]),
            shared=bool(row["shared"] or row["share"]),
            edited=int(row["edited"]),
            updated=int(row["updated"]),
            searched=fold("\0".join((label, username, url))),
        )

    @property
    def order(self) -> tuple[str, str]:
        return self.searched[:_SORTED_CHARACTERS].partition("\0")[0], self.id


@dataclass(frozen=True)
class Folder:
    id: str
    revision: str
    label: str
    parent: str
    favorite: bool
    hidden: bool
    trashed: bool
    updated: int

    @classmethod
    def of(cls, row: Row) -> Self:
        flags = (bool(row[name]) for name in ("favorite", "hidden", "trashed"))
        favorite, hidden, trashed = flags
        names = row["id"], row["revision"], row["label"].strip(), row["parent"]
        return cls(*names, favorite, hidden, trashed, int(row["updated"]))


@dataclass(frozen=True)
class Tag:
    id: str
    label: str
    color: str

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(row["id"], row["label"].strip(), row["color"])

    def is_called(self, name: str) -> bool:
        return self.id == as_id(name) or fold(self.label) == fold(name.strip())
