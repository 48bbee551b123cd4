"""What listings found added, changed and removed, in order, and reading that in pages.

A position is a place in the log. While paging it also fixes where the round ends, so that an item
is reported once a round, with the net effect of all that happened to it.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from davenport import topics
from davenport_dav.ids import COLLECTION_ID_LENGTH

if TYPE_CHECKING:
    from davenport import Database
    from davenport_dav.collections import Collection

Kind = Literal["added", "changed", "removed"]
Event = tuple[str, Kind]
Describe = Callable[["Database", Sequence[str]], Mapping[str, object]]

KEPT_EVENTS = 200_000
SCHEMA = """
CREATE TABLE dav_log (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    kind TEXT NOT NULL
);
-- Outlives a collection, because the allow-list also decides who hears of its end.
CREATE TABLE dav_paths (collection TEXT PRIMARY KEY, path TEXT NOT NULL);
"""

_BEFORE_ALL = -1
_POSITION = re.compile(r"([a-z]+)(-1|[0-9]{1,18})(?:\.([0-9]{1,18})\.([0-9]{1,18}))?")
_OURS = f"substr(id, 1, {COLLECTION_ID_LENGTH}) IN (SELECT value FROM json_each(:collections))"
_NET_CHANGES = f"""
SELECT first.position, first.id,
       CASE WHEN last.kind = 'removed' THEN 'removed'
            WHEN first.kind = 'added' THEN 'added' ELSE 'changed' END
FROM (SELECT min(position) AS earliest, max(position) AS latest FROM dav_log
      WHERE position > :start AND position <= :end AND {_OURS} GROUP BY id)
JOIN dav_log AS first ON first.position = earliest
JOIN dav_log AS last ON last.position = latest
WHERE earliest > :cursor AND NOT (first.kind = 'added' AND last.kind = 'removed')
ORDER BY earliest LIMIT :limit
"""
_EVERYTHING = f"""
SELECT row, id, 'added' FROM dav_items
WHERE row > :cursor AND etag IS NOT NULL AND {_OURS}
  AND id NOT IN (SELECT id FROM dav_log WHERE position > :end AND kind = 'added')
ORDER BY row LIMIT :limit
"""


@dataclass(frozen=True, slots=True)
class Unnamed:
    """An item that is gone, or that could not be read."""

    id: str


def record(db: Database, events: Sequence[Event]) -> None:
    if events:
        db.executemany("INSERT INTO dav_log (id, kind) VALUES (?, ?)", events)
        db.execute("DELETE FROM dav_log WHERE position <= ?", [_span(db)[1] - KEPT_EVENTS])


def note_paths(db: Database, collections: Iterable[Collection]) -> None:
    rows = [(each.id, each.path) for each in collections]
    db.executemany("INSERT OR REPLACE INTO dav_paths VALUES (?, ?)", rows)


def paths(db: Database) -> dict[str, str]:
    return dict(db.execute("SELECT collection, path FROM dav_paths").fetchall())


def feed(
    db: Database,
    generation: str,
    since: topics.Since,
    collections: Iterable[str],
    describe: Describe,
    *,
    everything: bool,
) -> topics.Feed:
    """`generation` tells this mirror's positions from those of one that was lost."""
    oldest, newest = _span(db)
    if since.position is None and not everything:
        return topics.Feed(f"{generation}{newest}")
    found = _POSITION.fullmatch(since.position or f"{generation}{_BEFORE_ALL}")
    if not found or found[1] != generation:
        return topics.Feed(f"{generation}{newest}", reset=True)
    start, end, cursor = int(found[2]), int(found[3] or newest), int(found[4] or 0)
    if not oldest <= (end if start == _BEFORE_ALL else start) <= end <= newest:
        return topics.Feed(f"{generation}{newest}", reset=True)

    ids = json.dumps(list(collections))
    asked = {"start": start, "end": end, "cursor": cursor, "collections": ids}
    query = _EVERYTHING if start == _BEFORE_ALL else _NET_CHANGES
    rows = db.execute(query, asked | {"limit": since.limit + 1}).fetchall()
    page = rows[: since.limit]
    described = describe(db, [id for _, id, kind in page if kind != "removed"])
    changes = [topics.Changed(kind, described.get(id) or Unnamed(id)) for _, id, kind in page]
    if len(rows) > len(page):
        cursor = page[-1][0] if page else cursor
        return topics.Feed(f"{generation}{start}.{end}.{cursor}", changes, more=True)
    later = asked | {"start": end, "end": newest, "cursor": 0, "limit": 1}
    more = db.execute(_NET_CHANGES, later).fetchone() is not None
    return topics.Feed(f"{generation}{end}", changes, more)


def _span(db: Database) -> tuple[int, int]:
    """The oldest position that can still be honoured, and the newest."""
    query = "SELECT (SELECT min(position) FROM dav_log), (SELECT max(position) FROM dav_log)"
    first, last = db.execute(query).fetchone()
    return (first - 1, last) if last else (0, 0)
