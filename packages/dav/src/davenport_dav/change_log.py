"""What listings found added, changed and removed, in order."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from davenport import Database


Kind = Literal["added", "changed", "removed"]
Event = tuple[str, Kind]

SCHEMA = """
CREATE TABLE dav_log (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    kind TEXT NOT NULL
);
"""


def record(db: Database, events: Sequence[Event]) -> None:
    db.executemany("INSERT INTO dav_log (id, kind) VALUES (?, ?)", events)
