"""What the tools return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

from davenport import Own, Page, Paging, Secret
from davenport_passwords import custom_fields
from davenport_passwords.audit import Checked
from davenport_passwords.custom_fields import CustomField
from davenport_passwords.metadata import ROOT, Folder, Metadata, Tag
from davenport_passwords.stored import Stored


def moment(seconds: int) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except OverflowError, OSError, ValueError:
        return None


def unless_root(folder_id: str) -> str:
    return "" if folder_id == ROOT else folder_id


@dataclass(frozen=True)
class Listed:
    id: str
    label: str
    username: str
    url: str
    folder: str
    tags: Sequence[str]
    edited: datetime | None
    """When the secret last changed."""
    favorite: bool = False
    shared: bool = False

    @classmethod
    def of(cls, entry: Metadata, tags: Mapping[str, Tag]) -> Self:
        return cls(
            id=entry.id,
            label=entry.label,
            username=entry.username,
            url=entry.url,
            folder=unless_root(entry.folder),
            tags=sorted(tags[tag].label for tag in entry.tags if tag in tags),
            edited=moment(entry.edited),
            favorite=entry.favorite,
            shared=entry.shared,
        )


@dataclass(frozen=True)
class Passwords:
    passwords: Page[Listed]


@dataclass(frozen=True)
class Best:
    passwords: Sequence[Listed]


@dataclass(frozen=True)
class Tags:
    tags: Page[Tag]


@dataclass(frozen=True)
class Finding:
    id: str
    label: str
    username: str
    url: str
    problems: Sequence[str]
    reuse_group: int | None
    """Entries with the same number have the same password."""
    edited: datetime | None


@dataclass(frozen=True)
class Audit:
    checked: int
    breached: int
    reused: int
    old: int
    breach_status_unknown: int | None
    passwords: Page[Finding]

    @classmethod
    def of(cls, checked: Sequence[Checked], paging: Paging) -> Self:
        groups = {name: n for n, name in enumerate(sorted({c.group for c in checked} - {""}), 1)}
        page = paging.cut(
            (one for one in checked if one.problems),
            key=lambda one: (
                not one.breached,
                not one.group,
                groups.get(one.group, 0),
                *one.entry.order,
            ),
        )
        findings = [
            Finding(
                id=one.entry.id,
                label=one.entry.label,
                username=one.entry.username,
                url=one.entry.url,
                problems=one.problems,
                reuse_group=groups.get(one.group),
                edited=moment(one.entry.edited),
            )
            for one in page.items
        ]
        return cls(
            checked=len(checked),
            breached=sum(bool(one.breached) for one in checked),
            reused=sum(bool(one.group) for one in checked),
            old=sum(one.old for one in checked),
            breach_status_unknown=sum(one.breached is None for one in checked) or None,
            passwords=page.showing(findings),
        )


@dataclass(frozen=True)
class ListedFolder:
    id: str
    label: str
    path: str
    parent: str
    updated: datetime | None
    favorite: bool = False
    hidden: bool = False
    trashed: bool = False

    @classmethod
    def of(cls, folder: Folder, path: str) -> Self:
        return cls(
            id=folder.id,
            label=folder.label,
            path="" if path == folder.label else path,
            parent=unless_root(folder.parent),
            updated=moment(folder.updated),
            favorite=folder.favorite,
            hidden=folder.hidden,
            trashed=folder.trashed,
        )


@dataclass(frozen=True)
class Folders:
    folders: Page[ListedFolder]


@dataclass(frozen=True)
class OneFolder:
    folder: ListedFolder
    subfolders: int
    entries: int


@dataclass(frozen=True)
class WholeEntry:
    """Secrets are exact. Other text is cleaned, since a shared entry is someone else's writing."""

    id: str
    label: str
    username: str
    password: str
    url: str
    notes: str
    customFields: Sequence[CustomField]
    folder: str
    edited: datetime | None
    updated: datetime | None
    favorite: bool = False
    hidden: bool = False
    trashed: bool = False

    @classmethod
    def of(cls, entry: Stored) -> Self:
        return cls(
            id=entry.id,
            label=entry["label"],
            username=entry["username"],
            password=Secret(entry["password"]),
            url=entry["url"],
            notes=entry["notes"],
            customFields=[
                replace(field, value=Secret(field.value)) if field.type == "secret" else field
                for field in custom_fields.parse(entry["customFields"])
            ],
            folder=unless_root(entry["folder"]),
            edited=moment(entry["edited"]),
            updated=moment(entry["updated"]),
            favorite=entry["favorite"],
            hidden=entry["hidden"],
            trashed=entry["trashed"],
        )


@dataclass(frozen=True)
class Revealed:
    entry: WholeEntry


@dataclass(frozen=True)
class Copied:
    copied: bool
    next: Own
