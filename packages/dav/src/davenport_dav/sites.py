"""What the mirror remembers of discovery, so that a new process need not repeat it.

It is kept by configured URL: two configurations of one login share the items, but not the way to
them.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from davenport_dav import change_log, mirror
from davenport_dav.collections import Collection
from davenport_dav.discovery import Principal

if TYPE_CHECKING:
    from davenport import Database

SCHEMA = """
CREATE TABLE dav_sites (
    url TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    collections TEXT NOT NULL,
    checked REAL NOT NULL
);
"""


@dataclass(frozen=True, slots=True)
class Site:
    principal: Principal
    collections: tuple[Collection, ...]
    checked: float


def load(db: Database, url: str) -> Site | None:
    query = "SELECT principal, collections, checked FROM dav_sites WHERE url = ?"
    if not (row := db.execute(query, [url]).fetchone()):
        return None
    fields = json.loads(row[0])
    principal = Principal(**fields | {key: tuple(fields[key]) for key in ("homes", "addresses")})
    return Site(principal, tuple(map(Collection.from_json, json.loads(row[1]))), row[2])


def save(db: Database, url: str, site: Site, gone: Iterable[str]) -> None:
    collections = json.dumps([asdict(each) for each in site.collections])
    values = [url, json.dumps(asdict(site.principal)), collections, site.checked]
    db.execute("INSERT OR REPLACE INTO dav_sites VALUES (?, ?, ?, ?)", values)
    change_log.note_paths(db, site.collections)
    for collection in gone:
        mirror.forget(db, collection)


def touch(db: Database, url: str, checked: float) -> None:
    db.execute("UPDATE dav_sites SET checked = ? WHERE url = ?", [checked, url])


def distrust(db: Database) -> None:
    """After a refused login, nothing may be answered from the mirror until a check succeeds."""
    db.execute("UPDATE dav_sites SET checked = 0")
    db.execute("UPDATE dav_states SET checked = 0")
