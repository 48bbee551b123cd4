"""Single facts about known entries."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import TYPE_CHECKING

from davenport_calendar.ical.times import from_stamp, local
from davenport_calendar.mirror.labels import View
from davenport_calendar.refs import Ref
from davenport_calendar.results import Event

if TYPE_CHECKING:
    from davenport import Database


def with_uids(db: Database, view: View, uids: Sequence[str]) -> list[Ref]:
    query = f"""SELECT id, nth FROM entries CROSS JOIN dav_items ON row = item
                WHERE uid = ? AND {view.scope.sql} ORDER BY id"""
    return [Ref(*row) for uid in uids if uid for row in db.execute(query, [uid])]


def organizer(db: Database, view: View, id: str) -> str:
    query = f"""SELECT address FROM dav_items CROSS JOIN parts ON item = dav_items.row
                CROSS JOIN people ON part = parts.row
                WHERE id = ? AND answer = '' AND {view.scope.sql}"""
    return next((address for (address,) in db.execute(query, [Ref.parse(id).item])), "")


def main_parts(db: Database, ids: Sequence[str], zone: tzinfo) -> dict[str, Event]:
    """A line for each item of a change feed, which has applied the allow-list to the ids."""
    query = """SELECT summary, start, form, recurring, kind
               FROM dav_items CROSS JOIN parts ON item = dav_items.row
               WHERE id = ? ORDER BY parts.row LIMIT 1"""
    return {
        id: Event(
            id,
            summary,
            start=None if start is None else local(from_stamp(start, form), zone),
            recurring=bool(recurring),
            kind=kind,
        )
        for id in ids
        for summary, start, form, recurring, kind in db.execute(query, [id])
    }
