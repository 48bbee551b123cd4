"""Pages of cards: by name, by how well they match, or by their next birthday."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from davenport import Paging
from davenport_contacts.mirror.index import read_summary
from davenport_contacts.model import Summary
from davenport_contacts.search.query import Fit

if TYPE_CHECKING:
    from davenport import Database
    from davenport_dav.store import Scope

# CROSS JOIN fixes the order of the tables, which SQLite would otherwise choose without statistics.
IN_SCOPE = "CROSS JOIN dav_items ON dav_items.row = cards.item"
PEOPLE = "cards.members IS NULL"
GROUPS = "cards.members IS NOT NULL"


@dataclass(frozen=True, slots=True)
class Row:
    item: int
    book: str
    rank: int
    sort: str
    summary: Summary
    members: int | None
    birthday: int | None
    birth_year: int | None

    @property
    def key(self) -> tuple[int, str, str]:
        return self.rank, self.sort, self.summary.id


@dataclass(frozen=True, slots=True)
class Rows:
    """One more than a page, if there are that many."""

    rows: Sequence[Row]
    total: int
    approximate: bool = False


def by_name(db: Database, scope: Scope, paging: Paging, *, people: bool, groups: bool) -> Rows:
    kinds = "TRUE" if people and groups else PEOPLE if people else GROUPS
    source = f"cards {IN_SCOPE} WHERE {kinds} AND {scope.sql}"
    rows = _page(db, scope, source, (), 0, paging.after, paging.limit + 1)
    return Rows(rows, _total(db, rows, paging, source, ()))


def matching(db: Database, scope: Scope, paging: Paging, plan: Mapping[Fit, str]) -> Rows:
    for approximate in (False, True):
        fits = {fit: match for fit, match in plan.items() if fit.is_approximate == approximate}
        if fits and (found := _matching(db, scope, paging, fits)).total:
            return Rows(found.rows, found.total, approximate)
    return Rows((), 0)


def by_birthday(db: Database, scope: Scope, paging: Paging, days: Mapping[int, int]) -> Rows:
    """`days` gives, for each wanted `month * 100 + day`, how many days ahead it is."""
    source = f"""json_each(?) AS ahead
        CROSS JOIN cards ON cards.birthday = CAST(ahead.key AS INTEGER) {IN_SCOPE}
        WHERE {scope.sql}"""
    values = (json.dumps(days),)
    rows = _page(db, scope, source, values, "ahead.value", paging.after, paging.limit + 1)
    return Rows(rows, _total(db, rows, paging, source, values))


def of_items(db: Database, scope: Scope, items: Sequence[int]) -> dict[int, Row]:
    return _rows(db, scope, dict.fromkeys(items, 0))


def of_ids(db: Database, scope: Scope, ids: Sequence[str]) -> dict[int, Row]:
    query = "SELECT row FROM dav_items WHERE id IN (SELECT value FROM json_each(?))"
    return of_items(db, scope, [item for (item,) in db.execute(query, (json.dumps(ids),))])


def count_by_book(db: Database, scope: Scope) -> dict[str, tuple[int, int]]:
    """How many people and how many groups each address book holds."""
    counts = db.execute(
        f"""SELECT dav_items.collection, count(*), count(cards.members)
        FROM dav_items CROSS JOIN cards ON cards.item = dav_items.row
        WHERE {scope.sql} GROUP BY 1"""
    )
    return {book: (cards - groups, groups) for book, cards, groups in counts}


def _matching(db: Database, scope: Scope, paging: Paging, fits: Mapping[Fit, str]) -> Rows:
    found = "card_tokens CROSS JOIN dav_items ON dav_items.row = card_tokens.rowid"
    where = f"WHERE card_tokens MATCH ? AND {scope.sql}"
    # The loosest kind includes the others, except a whole name that was typed without its spaces.
    anything = " OR ".join(match for fit, match in fits.items() if fit in (Fit.WHOLE, max(fits)))
    total = _count(db, f"{found} {where}", (anything,))
    source = f"{found} CROSS JOIN cards ON cards.item = dav_items.row {where}"
    rows: list[Row] = []
    better: list[str] = []
    for fit, match in fits.items():
        if room := min(total, paging.limit + 1) - len(rows):
            if not paging.after or paging.after[0] <= fit:
                only = f"{match} NOT ({' OR '.join(better)})" if better else match
                rows += _page(db, scope, source, (only,), int(fit), paging.after, room)
            better.append(match)
    return Rows(rows, total)


def _page(
    db: Database,
    scope: Scope,
    source: str,
    values: Sequence[Any],
    rank: int | str,
    after: Sequence[Any] | None,
    limit: int,
) -> list[Row]:
    """`rank` is the same number for all rows, or a column."""
    order = ["cards.sort", "dav_items.id"]
    if isinstance(rank, str):
        order.insert(0, rank)
    elif after:
        after = after[1:] if after[0] == rank else None
    columns = ", ".join(order)
    past = f"AND ({columns}) > ({', '.join('?' * len(order))})" if after else ""
    found = db.execute(
        f"SELECT cards.item, {rank} FROM {source} {past} ORDER BY {columns} LIMIT ?",
        (*values, *(after or ()), limit),
    )
    return list(_rows(db, scope, dict(found)).values())


def _rows(db: Database, scope: Scope, ranks: Mapping[int, int]) -> dict[int, Row]:
    found = db.execute(
        f"""SELECT cards.item, dav_items.id, dav_items.collection, summary, sort, members,
            birthday, birth_year
        FROM json_each(?) AS wanted CROSS JOIN cards ON cards.item = wanted.value {IN_SCOPE}
        CROSS JOIN card_summaries ON card_summaries.item = cards.item WHERE {scope.sql}""",
        (json.dumps(list(ranks)),),
    )
    rows = {}
    for item, id, book, stored, sort, members, birthday, birth_year in found:
        name = scope.collections[book].name if len(scope.collections) > 1 else ""
        summary = read_summary(id, stored, group=members is not None, address_book=name)
        rows[item] = Row(item, book, ranks[item], sort, summary, members, birthday, birth_year)
    return rows


def _total(
    db: Database, rows: Sequence[Row], paging: Paging, source: str, values: Sequence[Any]
) -> int:
    is_all = not paging.after and len(rows) <= paging.limit
    return len(rows) if is_all else _count(db, source, values)


def _count(db: Database, source: str, values: Sequence[Any]) -> int:
    return int(db.execute(f"SELECT count(*) FROM {source}", values).fetchone()[0])
