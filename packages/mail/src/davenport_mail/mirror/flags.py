"""Brings one folder's UIDs and flags in step with the server."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from davenport_mail.folders import Folder
from davenport_mail.imap import items
from davenport_mail.mirror import events, folders
from davenport_mail.mirror.folders import Mark

if TYPE_CHECKING:
    from davenport import Database

COLUMNS = "seen, flagged, answered, draft, deleted, keywords"
_SYSTEM = (items.SEEN, items.FLAGGED, items.ANSWERED, items.DRAFT, items.DELETED)


@dataclass(frozen=True)
class Update:
    folder: Folder
    old: Mark
    new: Mark
    flags: Mapping[int, frozenset[str]] = field(default_factory=dict)
    """Of the messages that changed, or of all where the server cannot tell which did."""
    present: Collection[int] | None = None
    """Every UID; or None, and then `vanished` names those that went."""
    vanished: Sequence[range] = ()


@lru_cache(maxsize=1024)
def columns(flags: frozenset[str]) -> tuple[object, ...]:
    return *(flag in flags for flag in _SYSTEM), " ".join(items.keywords(flags))


def apply(db: Database, update: Update) -> bool:
    """False if it does not fit the mirror, which is then unchanged."""
    folder = update.folder
    db.execute("SAVEPOINT folder")
    fits = folders.advance(db, folder, update.old, update.new) and _apply(db, update)
    if not fits:
        db.execute("ROLLBACK TO folder")
    db.execute("RELEASE folder")
    return fits


def _apply(db: Database, update: Update) -> bool:
    folder, flags = update.folder, update.flags
    if update.present is None:
        removed = _held(db, folder, update.vanished)
        added = flags.keys() - _held(db, folder, [range(uid, uid + 1) for uid in flags])
        if update.old.messages - len(removed) + len(added) != update.new.messages:
            return False
    else:
        held, present = folders.uids(db, folder), set(update.present)
        removed, added = held - present, present - held
    changed = flags.keys() - added - removed if update.new.modseq else _different(db, folder, flags)
    # To a reader, a message goes when it is flagged deleted, and not again when it is expunged.
    was_deleted = _deleted(db, folder, changed | removed)
    is_deleted = {uid for uid in changed | added if items.DELETED in flags.get(uid, ())}
    events.record(db, "removed", folder.row, (removed | is_deleted) - was_deleted - added)
    events.record(db, "added", folder.row, (added | was_deleted) - is_deleted - removed)
    events.record(db, "changed", folder.row, changed - was_deleted - is_deleted)
    for table in ("messages", "pending"):
        db.execute(
            f"DELETE FROM {table} WHERE folder = ? AND uid IN (SELECT value FROM json_each(?))",
            (folder.row, json.dumps(list(removed))),
        )
    db.execute(
        "INSERT INTO pending SELECT ?, value, NULL FROM json_each(?)",
        (folder.row, json.dumps(sorted(added))),
    )
    _set(db, folder, {uid: flags[uid] for uid in changed | (added & flags.keys())})
    folders.watch(db, folder)
    return True


def _held(db: Database, folder: Folder, ranges: Sequence[range]) -> set[int]:
    query = (
        "SELECT uid FROM json_each(?1) CROSS JOIN {}"
        " WHERE folder = ?2 AND uid >= value ->> 0 AND uid < value ->> 1"
    )
    rows = db.execute(
        f"{query.format('messages')} UNION {query.format('pending')}",
        (json.dumps([(span.start, span.stop) for span in ranges]), folder.row),
    )
    return {uid for (uid,) in rows}


def _deleted(db: Database, folder: Folder, uids: set[int]) -> set[int]:
    among = "folder = ?1 AND uid IN (SELECT value FROM json_each(?2))"
    rows = db.execute(
        f"SELECT uid FROM messages WHERE {among} AND deleted"
        f" UNION SELECT uid FROM pending WHERE {among} AND instr(flags, ?3)",
        (folder.row, json.dumps(list(uids)), items.DELETED),
    )
    return {uid for (uid,) in rows}


def _different(db: Database, folder: Folder, flags: Mapping[int, frozenset[str]]) -> set[int]:
    loaded = db.execute(f"SELECT uid, {COLUMNS} FROM messages WHERE folder = ?", (folder.row,))
    different = {row[0] for row in loaded if row[0] in flags and columns(flags[row[0]]) != row[1:]}
    pending = db.execute("SELECT uid, flags FROM pending WHERE folder = ?", (folder.row,))
    return different | {uid for uid, text in pending if uid in flags and _text(flags[uid]) != text}


def _set(db: Database, folder: Folder, flags: Mapping[int, frozenset[str]]) -> None:
    db.executemany(
        "UPDATE pending SET flags = ? WHERE folder = ? AND uid = ?",
        ((_text(value), folder.row, uid) for uid, value in flags.items()),
    )
    db.executemany(
        f"UPDATE messages SET ({COLUMNS}) = (?, ?, ?, ?, ?, ?) WHERE folder = ? AND uid = ?",
        ((*columns(value), folder.row, uid) for uid, value in flags.items()),
    )


@lru_cache(maxsize=1024)
def _text(flags: frozenset[str]) -> str:
    return " ".join(sorted(flags))
