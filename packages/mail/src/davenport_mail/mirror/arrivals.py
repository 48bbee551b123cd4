"""What rules ask of the mirror: the order of arrival, and a few facts of the header."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from davenport_mail.folders import Folder
from davenport_mail.mirror.scope import Scope

if TYPE_CHECKING:
    from davenport import Database

_UIDS = (
    "SELECT uid FROM pending WHERE folder = ?1 AND uid >= ?2"
    " UNION ALL SELECT uid FROM messages WHERE folder = ?1 AND uid >= ?2"
)


def uids_from(db: Database, folder: Folder, first: int) -> list[int]:
    return [uid for (uid,) in db.execute(f"{_UIDS} ORDER BY uid", (folder.row, first))]


def newest_uid(db: Database, folder: Folder) -> int:
    row = db.execute(f"{_UIDS} ORDER BY uid DESC LIMIT 1", (folder.row, 0)).fetchone()
    return int(row[0]) if row else 0


def has_message_id(db: Database, scope: Scope, message_id: str) -> bool:
    query = (
        "SELECT 1 FROM headers CROSS JOIN messages m ON m.row = message"
        f" WHERE message_id = ? AND {scope.sql}"
    )
    return db.execute(query, [message_id]).fetchone() is not None


def senders_and_subjects(db: Database, rows: Sequence[int]) -> list[tuple[int, str, str]]:
    return db.execute(
        "SELECT message, sender_address, subject FROM json_each(?) AS wanted"
        " CROSS JOIN headers ON message = wanted.value ORDER BY wanted.key",
        [json.dumps(rows)],
    ).fetchall()
