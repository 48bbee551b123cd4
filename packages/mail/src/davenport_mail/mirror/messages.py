"""Stores headers and texts, and tells which are still missing."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import TYPE_CHECKING

from davenport_mail.criteria import searchable
from davenport_mail.folders import Folder
from davenport_mail.ids import Place
from davenport_mail.imap.uids import MAX_UID
from davenport_mail.mime import Address, Headers, Layout
from davenport_mail.mirror import flags, substrings
from davenport_mail.mirror.scope import Scope

if TYPE_CHECKING:
    from davenport import Database


@dataclass(frozen=True)
class Loaded:
    place: Place
    date: datetime
    identity: int
    flags: frozenset[str]
    headers: Headers
    layout: Layout


@dataclass(frozen=True)
class Unindexed:
    row: int
    place: Place
    layout: Layout


def store_headers(db: Database, messages: Iterable[Loaded]) -> None:
    """Only those still pending: the rest were expunged or loaded while these were on their way."""
    indexed = []
    for message in messages:
        folder, uid = message.place.folder.row, message.place.uid
        headers, layout = message.headers, message.layout
        pending = db.execute(
            "DELETE FROM pending WHERE folder = ? AND uid = ? RETURNING flags", (folder, uid)
        ).fetchall()
        if not pending:
            continue
        # Flags that a check noted may be newer than ours, and it will not report them again.
        noted = message.flags if pending[0][0] is None else frozenset(pending[0][0].split())
        facts = int(message.date.timestamp()), message.identity, headers.bulk, layout.has_attachment
        address = headers.sender.key if headers.sender else ""
        row = db.execute(
            "INSERT INTO messages (folder, uid, sender_key, date, identity, bulk, attached,"
            f" {flags.COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (folder, uid, _hashed(address), *facts, *flags.columns(noted)),
        ).lastrowid
        recipients = headers.to + headers.cc + headers.bcc
        db.execute(
            "INSERT INTO headers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                row,
                headers.subject,
                str(headers.sender or ""),
                address,
                json.dumps([(to.name, to.address) for to in recipients], separators=(",", ":")),
                headers.message_id,
                headers.references[0] if headers.references else headers.message_id,
                " ".join(headers.references),
                layout.dumps(),
            ),
        )
        fields = [headers.subject], _people(headers.authors), _people(recipients), layout.names
        indexed.append((row, *(substrings.indexable(map(searchable, texts)) for texts in fields)))
    db.executemany(
        "INSERT INTO header_index (rowid, subject, sender, recipients, files) VALUES (?,?,?,?,?)",
        indexed,
    )


def _hashed(address: str) -> int:
    return int.from_bytes(blake2b(address.encode(), digest_size=8).digest(), signed=True)


def _people(addresses: Iterable[Address]) -> Iterable[str]:
    return (f"{person.name} <{person.address}>" for person in addresses)


def store_texts(db: Database, texts: Iterable[tuple[int, str]]) -> None:
    # In rising order, or the index would write a segment for each.
    new = [
        (row, body)
        for row, body in sorted(texts)
        if db.execute(
            "UPDATE messages SET indexed = 1 WHERE row = ? AND NOT indexed", (row,)
        ).rowcount
    ]
    db.executemany("INSERT INTO texts VALUES (?, ?)", new)
    db.executemany(
        "INSERT INTO text_index (rowid, body) VALUES (?, ?)",
        ((row, substrings.indexable([searchable(body)])) for row, body in new),
    )


def missing(
    db: Database, folder: Folder, *, texts: bool, below: int = MAX_UID + 1, limit: int = -1
) -> list[int]:
    """The UIDs without a header, and with `texts` those without a text too, highest first."""
    query = "SELECT uid FROM pending WHERE folder = ?1 AND uid < ?2"
    if texts:
        query += (
            " UNION ALL SELECT uid FROM messages INDEXED BY unindexed"
            " WHERE folder = ?1 AND uid < ?2 AND NOT indexed"
        )
    (uids,) = db.execute(
        f"SELECT json_group_array(uid) FROM ({query} ORDER BY uid DESC LIMIT ?3)",
        (folder.row, below, limit),
    ).fetchone()
    return sorted(json.loads(uids), reverse=True)


def count_missing(db: Database, folders: Iterable[Folder], *, texts: bool) -> int:
    rows = ",".join(str(folder.row) for folder in folders)
    query = f"SELECT (SELECT count(*) FROM pending WHERE folder IN ({rows}))"
    if texts:
        query += (
            " + (SELECT count(*) FROM messages INDEXED BY unindexed"
            f" WHERE folder IN ({rows}) AND NOT indexed)"
        )
    return int(db.execute(query).fetchone()[0])


def pending(db: Database, places: Iterable[Place]) -> list[Place]:
    query = "SELECT 1 FROM pending WHERE folder = ? AND uid = ?"
    return [p for p in places if db.execute(query, (p.folder.row, p.uid)).fetchone()]


def rows(db: Database, scope: Scope, places: Iterable[Place]) -> list[int]:
    """Of those that are mirrored and within the scope."""
    query = f"SELECT row FROM messages m WHERE folder = ? AND uid = ? AND {scope.sql}"
    return [row for place in places for (row,) in db.execute(query, (place.folder.row, place.uid))]


def unindexed(db: Database, places: Iterable[Place]) -> list[Unindexed]:
    return [
        Unindexed(row, place, Layout.loads(layout))
        for place in places
        for row, layout in db.execute(
            "SELECT row, layout FROM messages JOIN headers ON message = row"
            " WHERE folder = ? AND uid = ? AND NOT indexed",
            (place.folder.row, place.uid),
        )
    ]


def texts_of_copies(db: Database, rows: Sequence[int]) -> dict[int, str]:
    """The texts that are already here under another label."""
    return dict(
        db.execute(
            "SELECT m.row, body FROM json_each(?) CROSS JOIN messages m ON m.row = value"
            " CROSS JOIN messages copy USING (date, identity)"
            " CROSS JOIN texts ON message = copy.row",
            (json.dumps(rows),),
        )
    )


def layouts(db: Database, places: Iterable[Place]) -> dict[Place, Layout]:
    return {
        place: Layout.loads(layout)
        for place in places
        for (layout,) in db.execute(
            "SELECT layout FROM messages JOIN headers ON message = row"
            " WHERE folder = ? AND uid = ?",
            (place.folder.row, place.uid),
        )
    }
