"""The log of additions, changes and removals that `changes_since` reads."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from davenport_mail.folders import Allowed, Folder
from davenport_mail.ids import Place

if TYPE_CHECKING:
    from davenport import Database

KEPT = 100_000

Kind = Literal["added", "changed", "removed"]


@dataclass(frozen=True)
class Event:
    change: Kind
    place: Place


def record(db: Database, change: Kind, folder: int, uids: Iterable[int]) -> None:
    if listed := sorted(uids):
        db.execute(
            "INSERT INTO events (change, wire, uidvalidity, delimiter, role, uid)"
            " SELECT ?, wire, uidvalidity, delimiter, role, value FROM folders, json_each(?)"
            " WHERE row = ? AND watched",
            (change, json.dumps(listed), folder),
        )
        db.execute("DELETE FROM events WHERE number < ?", (span(db).stop - KEPT,))


def span(db: Database) -> range:
    """The numbers of the events that are still kept."""
    first, last = db.execute(
        "SELECT (SELECT min(number) FROM events), (SELECT max(number) FROM events)"
    ).fetchone()
    return range(first or 1, (last or 0) + 1)


def after(
    db: Database, account: str, allowed: Allowed, number: int, limit: int
) -> tuple[list[Event], int, bool]:
    """The next events on `limit` messages, the number reached, and whether more follow."""
    page: list[Event] = []
    places: set[Place] = set()
    admits = cache(lambda folder: allowed.admits(folder.aliases))
    for following, change, uid, *described in db.execute(
        "SELECT number, change, uid, wire, uidvalidity, delimiter, role FROM events"
        " WHERE number > ? ORDER BY number",
        (number,),
    ):
        if admits(folder := Folder(account, *described)):
            places.add(place := Place(folder, uid))
            if len(places) > limit:
                return page, number, True
            page.append(Event(change, place))
        number = following
    return page, number, False
