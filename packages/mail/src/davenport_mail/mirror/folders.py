"""The folders in the mirror, and how far each is in step with the server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from davenport_mail.folders import Folder
from davenport_mail.mirror import events

if TYPE_CHECKING:
    from davenport import Database


@dataclass(frozen=True)
class Mark:
    """A folder's state on the server. While it stays the same, so do its UIDs and flags."""

    uidnext: int = 0
    messages: int = 0
    modseq: int = 0
    fingerprint: str = ""
    """Of all flags where there is no `modseq`. Empty only if the folder was never compared."""


@dataclass(frozen=True)
class Known:
    folder: Folder
    mark: Mark
    filled: bool


def known(db: Database, account: str) -> dict[bytes, Known]:
    rows = db.execute(
        "SELECT wire, uidvalidity, delimiter, role, view, row,"
        " uidnext, messages, modseq, fingerprint, fingerprint != ''"
        " AND NOT EXISTS (SELECT 1 FROM pending WHERE folder = f.row) AND NOT EXISTS"
        " (SELECT 1 FROM messages INDEXED BY unindexed WHERE folder = f.row AND NOT indexed)"
        " FROM folders f"
    )
    return {
        wire: Known(
            Folder(account, wire, validity, delimiter, role, bool(view), row),
            Mark(uidnext, messages, int(modseq), fingerprint),
            bool(filled),
        )
        for (
            wire, validity, delimiter, role, view, row,
            uidnext, messages, modseq, fingerprint, filled,
        ) in rows
    }  # fmt: skip


def differ(stored: Mapping[bytes, Known], listed: Sequence[Folder]) -> bool:
    """Whether `store` would change anything. A UIDVALIDITY of 0 was not asked for."""

    def facts(folder: Folder, validity: int) -> object:
        return folder.delimiter, folder.role, folder.view, folder.uidvalidity or validity

    return stored.keys() != {folder.wire for folder in listed} or any(
        facts(folder, (old := stored[folder.wire].folder).uidvalidity) != facts(old, 0)
        for folder in listed
    )


def store(db: Database, account: str, listed: Sequence[Folder]) -> dict[bytes, Known]:
    """Take over a listing. A folder with a new UIDVALIDITY starts again from nothing."""
    stored = {wire: item.folder for wire, item in known(db, account).items()}
    watched = bool(stored)
    for folder in listed:
        if old := stored.pop(folder.wire, None):
            folder = replace(folder, uidvalidity=folder.uidvalidity or old.uidvalidity)
            if old.uidvalidity not in (0, folder.uidvalidity):
                _remove(db, old)
        db.execute(
            "INSERT INTO folders (wire, uidvalidity, delimiter, role, view, watched)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE"
            " SET uidvalidity = ?2, delimiter = ?3, role = ?4, view = ?5",
            (folder.wire, folder.uidvalidity, folder.delimiter, folder.role, folder.view, watched),
        )
    for folder in stored.values():
        _remove(db, folder)
    return known(db, account)


def advance(db: Database, folder: Folder, old: Mark, new: Mark) -> bool:
    """False if another process got there first, so that `old` is no longer the mirror's mark."""
    return bool(
        db.execute(
            "UPDATE folders SET uidnext = ?, messages = ?, modseq = ?, fingerprint = ?"
            " WHERE row = ? AND (uidnext, messages, modseq, fingerprint) = (?, ?, ?, ?)",
            (*_columns(new), folder.row, *_columns(old)),
        ).rowcount
    )


def watch(db: Database, folder: Folder) -> None:
    db.execute("UPDATE folders SET watched = 1 WHERE row = ?", (folder.row,))


def uids(db: Database, folder: Folder) -> set[int]:
    rows = db.execute(
        "SELECT uid FROM messages WHERE folder = ?1"
        " UNION ALL SELECT uid FROM pending WHERE folder = ?1",
        (folder.row,),
    )
    return {uid for (uid,) in rows}


def _columns(mark: Mark) -> tuple[int, int, str, str]:
    # As text, because an older server's modification sequence may need all 64 bits.
    return mark.uidnext, mark.messages, str(mark.modseq), mark.fingerprint


def _remove(db: Database, folder: Folder) -> None:
    events.record(db, "removed", folder.row, uids(db, folder))
    db.execute("DELETE FROM folders WHERE row = ?", (folder.row,))
