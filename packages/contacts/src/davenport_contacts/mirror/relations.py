"""Cards found through other cards: a group's members, and those that share a key."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from davenport_contacts.mirror.listing import GROUPS, IN_SCOPE
from davenport_contacts.search.keys import Key

if TYPE_CHECKING:
    from davenport import Database
    from davenport_dav.store import Scope


def holders(db: Database, scope: Scope, keys: Iterable[Key]) -> dict[Key, list[int]]:
    """The items that have each key."""
    wanted = "SELECT value ->> 0 AS kind, value ->> 1 AS key FROM json_each(?)"
    return _holders(db, scope, wanted, json.dumps(list(keys)))


def shared_keys(db: Database, scope: Scope) -> dict[Key, list[int]]:
    repeated = "SELECT kind, key FROM card_keys GROUP BY kind, key HAVING count(*) > 1"
    return {key: items for key, items in _holders(db, scope, repeated).items() if items[1:]}


def stored_card(db: Database, scope: Scope, id: str) -> tuple[str, bytes] | None:
    """Its address book's id, and its bytes."""
    found: tuple[str, bytes] | None = db.execute(
        f"""SELECT dav_items.collection, data FROM dav_items
        CROSS JOIN dav_bodies ON dav_bodies.item = dav_items.row
        WHERE dav_items.id = ? AND {scope.sql}""",
        (id,),
    ).fetchone()
    return found


def books_of(db: Database, scope: Scope, items: Iterable[int]) -> dict[int, str]:
    query = f"""SELECT dav_items.row, dav_items.collection FROM json_each(?) AS wanted
        CROSS JOIN dav_items ON dav_items.row = wanted.value WHERE {scope.sql}"""
    return dict(db.execute(query, (json.dumps(list(items)),)))


def mostly_standard(db: Database, scope: Scope, *, groups: bool) -> bool | None:
    """Whether most groups, or most cards, follow vCard 4. None if there are none."""
    among = GROUPS if groups else "TRUE"
    query = f"SELECT avg(standard) FROM cards {IN_SCOPE} WHERE {among} AND {scope.sql}"
    (share,) = db.execute(query).fetchone()
    return None if share is None else bool(share > 0.5)


def _holders(db: Database, scope: Scope, keys: str, *values: str) -> dict[Key, list[int]]:
    found = db.execute(
        f"""SELECT kind, key, item FROM ({keys}) CROSS JOIN card_keys USING (kind, key)
        CROSS JOIN dav_items ON dav_items.row = card_keys.item WHERE {scope.sql}""",
        values,
    )
    items = defaultdict(list)
    for kind, key, item in found:
        items[kind, key].append(item)
    return dict(items)
