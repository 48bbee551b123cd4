"""What the tools return."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from davenport import Page
from davenport_passwords.metadata import ROOT, Metadata, Tag


def moment(seconds: int) -> datetime | None:
    try:
        return datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, OSError, ValueError):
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
