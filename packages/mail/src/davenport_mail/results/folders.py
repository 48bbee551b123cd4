"""Folders in lists."""

from dataclasses import dataclass

from davenport import Page


@dataclass(frozen=True)
class FolderSummary:
    id: str
    name: str
    role: str = ""
    messages: int | None = None
    unread: int | None = None
    account: str = ""


@dataclass(frozen=True)
class Folders:
    folders: Page[FolderSummary]
