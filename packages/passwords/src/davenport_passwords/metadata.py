"""The allow-list: the only fields of a vault that are listed, searched or kept between calls."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from davenport import fold

if TYPE_CHECKING:
    from davenport_passwords.session import Row

ROOT = "00000000-0000-0000-0000-000000000000"
NO_SUCH_TAG = "The vault has no such tag. passwords_list_tags lists them."

_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_PASSWORD_IN_URL = re.compile(r"(?<=://)([^/:\s]*):(?!\d+[/?#])(\S{0,512})@")
_SORTED_CHARACTERS = 48


def as_id(text: str) -> str | None:
    return found[0] if (found := _ID.fullmatch(text.strip().lower())) else None


def order(name: str, item_id: str) -> tuple[str, str]:
    """A key for sorting by name that is short enough for a cursor."""
    return fold(name)[:_SORTED_CHARACTERS], item_id


def passwords_in(url: str) -> list[str]:
    return [found[2] for found in _PASSWORD_IN_URL.finditer(url)]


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
    searched: str
    """Label, username and URL, folded."""
    order: tuple[str, str]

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
            searched=fold("\0".join((label, username, url))),
            order=order(label, row["id"]),
        )


@dataclass(frozen=True)
class Folder:
    id: str
    label: str
    parent: str
    favorite: bool
    hidden: bool
    trashed: bool
    updated: int

    @classmethod
    def of(cls, row: Row) -> Self:
        return cls(
            id=row["id"],
            label=row["label"].strip(),
            parent=row["parent"],
            favorite=bool(row["favorite"]),
            hidden=bool(row["hidden"]),
            trashed=bool(row["trashed"]),
            updated=int(row["updated"]),
        )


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
