"""Cards found through other cards: a group's members, and those that share a key."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from davenport_contacts.mirror.listing import GROUPS, IN_SCOPE, Row, of_items
from davenport_contacts.results import Named
from davenport_contacts.search.keys import Key
from davenport_contacts.vcard.groups import plain_uid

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


def addresses_of(db: Database, row: Row) -> list[str]:
    """All of a card's email addresses, of which its summary has only the foremost."""
    query = (
        "SELECT key FROM card_keys INDEXED BY card_keys_by_item WHERE item = ? AND kind = 'email'"
    )
    foremost = [email.value.lower() for email in row.summary.emails]
    return list(dict.fromkeys(foremost + [key for (key,) in db.execute(query, (row.item,))]))


def members(db: Database, scope: Scope, book: str, references: Sequence[str]) -> dict[str, Row]:
    """The card that each reference means, if any. One in the group's own book comes first."""
    found = holders(db, scope, (("uid", plain_uid(each)) for each in references))
    rows = of_items(db, scope, [item for items in found.values() for item in items])
    cards = {}
    for reference in references:
        if items := found.get(("uid", plain_uid(reference))):
            cards[reference] = max((rows[item] for item in items), key=lambda row: row.book == book)
    return cards


def names_of(db: Database, ids: Sequence[str]) -> dict[str, Named]:
    """For the change log, whose ids have been through the allow-list."""
    found = db.execute(
        """SELECT id, summary ->> 0 FROM dav_items CROSS JOIN card_summaries ON item = row
        WHERE id IN (SELECT value FROM json_each(?))""",
        (json.dumps(ids),),
    )
    return {id: Named(id, name) for id, name in found}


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
