"""The log of additions, changes and removals that `changes_since` reads."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from davenport_mail.ids import Place

if TYPE_CHECKING:
    from davenport import Database

KEPT = 100_000

Kind = Literal["added", "changed", "removed"]


@dataclass(frozen=True)
class Event:
    number: int
    change: Kind
    place: Place


def record(db: Database, change: Kind, folder: int, uids: Iterable[int]) -> None:
    if listed := sorted(uids):
        db.execute(
            "INSERT INTO events (change, wire, uidvalidity, role, uid)"
            " SELECT ?, wire, uidvalidity, role, value FROM folders, json_each(?)"
            " WHERE row = ? AND watched",
            (change, json.dumps(listed), folder),
        )
        db.execute("DELETE FROM events WHERE number <= ?", (latest(db) - KEPT,))


def latest(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(number), 0) FROM events").fetchone()[0])
