"""From an iCalendar UID to an id."""

from __future__ import annotations

from typing import TYPE_CHECKING

from davenport_calendar.mirror.labels import View
from davenport_calendar.refs import Ref

if TYPE_CHECKING:
    from davenport import Database


def with_uid(db: Database, view: View, uid: str) -> Ref | None:
    query = f"""SELECT id, nth FROM entries CROSS JOIN dav_items ON row = item
                WHERE uid = ? AND {view.scope.sql} ORDER BY id LIMIT 1"""
    row = db.execute(query, [uid]).fetchone() if uid else None
    return Ref(*row) if row else None
