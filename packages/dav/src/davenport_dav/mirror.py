"""The tables of items that every DAV mirror has, and the SQL on them.

Two things are kept apart. A *listing* says which items exist and in which version; only it moves
the sync token and writes the change log. A *body* is an item's bytes, from whichever request
brought them. An item whose body is not of the listed version is pending, and is fetched again, so
no order of answers from several calls or processes can leave a wrong body behind.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from davenport_dav import change_log
from davenport_dav.collections import Collection
from davenport_dav.download import Copy
from davenport_dav.hrefs import version_of
from davenport_dav.ids import item_id
from davenport_dav.index import Index, Parsed
from davenport_dav.listing import Listing, Member

if TYPE_CHECKING:
    from davenport import Database


# Times of checks are written at most this often, so that a warm read writes nothing.
CHECKED_PRECISION = 60.0

SCHEMA = """
CREATE TABLE dav_states (
    collection TEXT PRIMARY KEY,
    mark TEXT,
    token TEXT NOT NULL,
    revision INTEGER NOT NULL,
    checked REAL NOT NULL
);
CREATE TABLE dav_items (
    row INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    collection TEXT NOT NULL,
    href TEXT NOT NULL,
    etag TEXT,  -- as listed; NULL until a listing names the item
    modified INTEGER NOT NULL,
    need INTEGER NOT NULL
);
CREATE INDEX dav_items_collection ON dav_items (collection);
CREATE INDEX dav_items_needy ON dav_items (collection, need, modified) WHERE need > 0;
CREATE INDEX dav_items_unlisted ON dav_items (collection) WHERE etag IS NULL;
CREATE TABLE dav_bodies (
    item INTEGER PRIMARY KEY REFERENCES dav_items (row) ON DELETE CASCADE,
    etag TEXT NOT NULL,
    data BLOB NOT NULL
);
"""


class Need(IntEnum):
    """Queries say `need > 0` even beside `need = 1`, or SQLite would not use the partial index."""

    NOTHING = 0
    PENDING = 1
    UNREADABLE = 2
    CLASHING = 3  # Two hrefs give this id.


@dataclass(frozen=True, slots=True)
class State:
    """How far a collection's listing has come. Its `mark` is None if none vouches for it."""

    mark: str | None = None
    token: str = ""
    revision: int = 0
    checked: float = 0
    unlisted: tuple[str, ...] = ()
    pending: int = 0
    unreadable: int = 0

    @property
    def listed(self) -> bool:
        return self.revision > 0

    @property
    def is_unvouched(self) -> bool:
        """No mark can match, so the changes may as well be asked for at once."""
        return self.mark == "" or (self.mark is None and bool(self.token))


@dataclass(frozen=True, slots=True)
class Row:
    href: str
    etag: str | None
    need: int
    body_etag: str | None


def forget(db: Database, collection: str) -> None:
    listed = "SELECT id FROM dav_items WHERE collection = ? AND etag IS NOT NULL"
    change_log.record(db, [(id, "removed") for (id,) in db.execute(listed, [collection])])
    db.execute("DELETE FROM dav_items WHERE collection = ?", [collection])
    db.execute("DELETE FROM dav_states WHERE collection = ?", [collection])


def touch(db: Database, collections: Iterable[str], checked: float) -> None:
    query = "UPDATE dav_states SET checked = ? WHERE collection = ?"
    db.executemany(query, [(checked, each) for each in collections])


def state(db: Database, collection: str) -> State:
    query = "SELECT mark, token, revision, checked FROM dav_states WHERE collection = ?"
    mark, token, revision, checked = db.execute(query, [collection]).fetchone() or (None, "", 0, 0)
    query = "SELECT id FROM dav_items INDEXED BY dav_items_unlisted"
    unlisted = db.execute(query + " WHERE collection = ? AND etag IS NULL", [collection])
    ids = tuple(id for (id,) in unlisted)
    query = "SELECT need, count(*) FROM dav_items WHERE collection = ? AND need > 0 GROUP BY need"
    needs = dict(db.execute(query, [collection]).fetchall())
    pending = needs.pop(Need.PENDING, 0)
    return State(None if ids else mark, token, revision, checked, ids, pending, sum(needs.values()))


def revision(db: Database, collection: str) -> int:
    """Counts the listings that changed something."""
    query = "SELECT revision FROM dav_states WHERE collection = ?"
    return int((db.execute(query, [collection]).fetchone() or [0])[0])


def states(db: Database, collections: Iterable[Collection]) -> dict[str, State]:
    return {each.id: state(db, each.id) for each in collections}


def coverage(db: Database, collections: Sequence[Collection]) -> tuple[int, int | None]:
    """How many items are mirrored, and of how many, if every collection has been listed."""
    query = "SELECT count(*) FROM dav_items WHERE collection = ?"
    total = sum(db.execute(query, [each.id]).fetchone()[0] for each in collections)
    known = states(db, collections).values()
    mirrored = total - sum(each.pending for each in known)
    return mirrored, total if all(each.listed for each in known) else None


def vouch(db: Database, collection: str, mark: str | None, revision: int) -> None:
    query = "UPDATE dav_states SET mark = ? WHERE collection = ? AND revision = ?"
    db.execute(query, [mark, collection, revision])


def apply_listing(
    db: Database, collection: str, began: State, listing: Listing, checked: float
) -> State | None:
    """Take in a listing that was asked for in state `began`. None if another one got in first."""
    if revision(db, collection) != began.revision:
        return None
    members, clashing = _by_id(collection, listing.members)
    known = _rows(db, collection, None if listing.whole else [*members, *began.unlisted])
    for id, row in known.items():
        if id in members and unquote(row.href) != unquote(members[id].href):
            clashing.add(id)
        elif id not in members and (row.etag is not None or id in began.unlisted):
            members[id] = Member(row.href, None)
    events = [_apply(db, collection, id, each, known.get(id)) for id, each in members.items()]
    changes = list(filter(None, events))
    change_log.record(db, changes)
    if changes:
        retry(db, [collection])
    for id in clashing:
        if find(db, id):
            _store(db, id, None, Need.CLASHING)
    # Only a whole listing can tell when a clash is over.
    token = "" if clashing else listing.token
    moved = bool(changes or token != began.token or not began.listed)
    values = [collection, None if moved else began.mark, token, began.revision + moved, checked]
    db.execute("INSERT OR REPLACE INTO dav_states VALUES (?, ?, ?, ?, ?)", values)
    return state(db, collection)


def retry(db: Database, collections: Iterable[str]) -> None:
    """Ask again for what could not be read."""
    query = "UPDATE dav_items SET need = 1 WHERE collection = ? AND need > 0 AND need = 2"
    db.executemany(query, [(each,) for each in collections])


def pending(db: Database, collection: str, limit: int) -> dict[str, str | None]:
    """The listed ETag by href, of the newest items that lack their body."""
    query = """SELECT href, etag FROM dav_items WHERE collection = ? AND need > 0 AND need = 1
               ORDER BY modified DESC LIMIT ?"""
    return dict(db.execute(query, [collection, limit]).fetchall())


def store_pending(
    db: Database,
    index: Index[Any],
    collection: str,
    asked: Mapping[str, str | None],
    batch: Sequence[Parsed],
) -> None:
    """Store bodies that were asked for at the listed ETags `asked`, unless those have moved on."""
    for parsed in batch:
        id = item_id(collection, parsed.copy.href)
        row = find(db, id)
        if row and row.need == Need.PENDING and row.etag == asked[parsed.copy.href]:
            unreadable = parsed.copy.withheld or (parsed.copy.data and not parsed.records)
            _index(db, index, id, parsed, Need.UNREADABLE if unreadable else Need.NOTHING)


def store_seen(
    db: Database, index: Index[Any], collection: str, batch: Sequence[Parsed], asked_at: int
) -> bool:
    """Store bodies that a read or a query brought, asked for at the revision `asked_at`.

    After a newer listing they may be the older ones, so only the listed versions are taken.
    The result is whether all were.
    """
    overtaken, all_taken = revision(db, collection) != asked_at, True
    for parsed in batch:
        copy, id = parsed.copy, item_id(collection, parsed.copy.href)
        row = find(db, id)
        if (row.need == Need.CLASHING) if row else copy.data is None:
            continue
        if row and copy.data and _same(row.etag, copy.etag):
            _index(db, index, id, parsed, Need.NOTHING if parsed.records else Need.UNREADABLE)
        elif overtaken:
            all_taken = False
        else:
            if not row:
                _insert(db, collection, id, Member(copy.href, None))
            _index(db, index, id, parsed, Need.PENDING)
            db.execute("UPDATE dav_states SET mark = NULL WHERE collection = ?", [collection])
    return all_taken


def store_again(db: Database, index: Index[Any], batch: Mapping[str, Parsed]) -> None:
    """Replace the index entries of items, by id, whose bodies are still the ones parsed."""
    for id, parsed in batch.items():
        if parsed.records and (row := find(db, id)) and body(db, id) == parsed.copy:
            _index(db, index, id, parsed, Need(row.need))


def bodies(db: Database, rows: Iterable[int]) -> dict[str, Copy]:
    query = "SELECT id FROM dav_items WHERE row = ?"
    ids = [id for row in rows for (id,) in db.execute(query, [row])]
    return {id: copy for id in ids if (copy := body(db, id))}


def find(db: Database, id: str) -> Row | None:
    row = db.execute(f"SELECT {_ROW} WHERE id = ?", [id]).fetchone()
    return Row(*row[1:]) if row else None


def body(db: Database, id: str) -> Copy | None:
    query = """SELECT href, dav_bodies.etag, data FROM dav_items JOIN dav_bodies ON item = row
               WHERE id = ?"""
    row = db.execute(query, [id]).fetchone()
    return Copy(*row) if row else None


_ROW = """id, href, dav_items.etag, need, dav_bodies.etag
          FROM dav_items LEFT JOIN dav_bodies ON item = row"""


def _rows(db: Database, collection: str, ids: Iterable[str] | None) -> dict[str, Row]:
    if ids is not None:
        return {id: row for id in ids if (row := find(db, id))}
    rows = db.execute(f"SELECT {_ROW} WHERE collection = ?", [collection])
    return {id: Row(*rest) for id, *rest in rows}


def _by_id(collection: str, members: Iterable[Member]) -> tuple[dict[str, Member], set[str]]:
    by_id: dict[str, Member] = {}
    clashing = set()
    for member in members:
        id = item_id(collection, member.href)
        if id in by_id and unquote(by_id[id].href) != unquote(member.href):
            clashing.add(id)
        else:
            by_id[id] = member
    return by_id, clashing


def _apply(
    db: Database, collection: str, id: str, member: Member, row: Row | None
) -> change_log.Event | None:
    if member.etag is None:
        db.execute("DELETE FROM dav_items WHERE id = ?", [id])
        return (id, "removed") if row and row.etag is not None else None
    if row is None:
        _insert(db, collection, id, member)
        return id, "added"
    unchanged = row.etag is not None and version_of(row.etag) == version_of(member.etag)
    if unchanged and member.etag and row.need != Need.CLASHING:
        return None
    fresh = _same(row.body_etag, member.etag)
    values = [member.href, member.etag, member.modified, int(not fresh), id]
    db.execute(
        "UPDATE dav_items SET href = ?, etag = ?, modified = ?, need = ? WHERE id = ?", values
    )
    return None if unchanged else (id, "added" if row.etag is None else "changed")


def _insert(db: Database, collection: str, id: str, member: Member) -> None:
    values = [id, collection, member.href, member.etag, member.modified]
    db.execute("INSERT INTO dav_items VALUES (NULL, ?, ?, ?, ?, ?, 1)", values)


def _index(db: Database, index: Index[Any], id: str, parsed: Parsed, need: Need) -> None:
    number = _store(db, id, parsed.copy if parsed.records else None, need)
    for record in parsed.records:
        index.insert(db, number, record)


def _store(db: Database, id: str, copy: Copy | None, need: Need) -> int:
    """Replace an item's body. Its row is deleted first, so that its index entries go too."""
    query = """SELECT row, id, collection, href, dav_items.etag, modified, item
               FROM dav_items LEFT JOIN dav_bodies ON item = row WHERE id = ?"""
    *old, has_body = db.execute(query, [id]).fetchone()
    if has_body:
        db.execute("DELETE FROM dav_items WHERE row = ?", [old[0]])
        db.execute("INSERT INTO dav_items VALUES (?, ?, ?, ?, ?, ?, ?)", [*old, int(need)])
    else:
        db.execute("UPDATE dav_items SET need = ? WHERE row = ?", [int(need), old[0]])
    if copy:
        db.execute("INSERT INTO dav_bodies VALUES (?, ?, ?)", [old[0], copy.etag, copy.data])
    return int(old[0])


def _same(one: str | None, other: str | None) -> bool:
    return bool(one and other and version_of(one) == version_of(other))
