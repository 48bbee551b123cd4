"""Who is meant by a name, an address, a number or an id, as far as one account's cards tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from davenport import Paging, topics
from davenport_contacts.mirror import listing, relations
from davenport_contacts.mirror.listing import Row
from davenport_contacts.search.query import Fit, plan
from davenport_dav.store import Scope, Store

if TYPE_CHECKING:
    from davenport import Database

_CANDIDATES = 10


@dataclass(frozen=True)
class Match:
    identity: topics.Identity
    fit: Fit


async def identify(store: Store, query: str) -> list[Match]:
    wanted = plan(query)

    def read(db: Database, scope: Scope) -> list[Match]:
        by_id = [row for row in listing.of_ids(db, scope, [query]).values() if row.members is None]
        rows = by_id or listing.matching(db, scope, Paging(_CANDIDATES), wanted).rows
        return [Match(_identity(db, row), Fit(row.rank)) for row in rows]

    return await store.read(read)


def likeliest(matches: Sequence[Match], query: str) -> list[topics.Identity]:
    """Someone called Ford comes before all who work there, and those before any typo."""
    is_address = "@" in query[1:-1]  # One that merely starts like it is somebody else's.
    for worst in [Fit.WHOLE] if is_address else [Fit.NAME_STARTS, Fit.STARTS, max(Fit)]:
        if good := [match for match in matches if match.fit <= worst]:
            return [match.identity for match in sorted(good, key=lambda match: match.fit)]
    return []


async def by_address(store: Store, addresses: Sequence[str]) -> dict[str, list[Row]]:
    def read(db: Database, scope: Scope) -> dict[str, list[Row]]:
        found = relations.holders(db, scope, (("email", each.lower()) for each in addresses))
        return {
            address: list(listing.of_items(db, scope, items[:_CANDIDATES]).values())
            for (_, address), items in found.items()
        }

    return await store.read(read)


def _identity(db: Database, row: Row) -> topics.Identity:
    card = row.summary
    addresses = relations.addresses_of(db, row)
    exact = row.rank == Fit.WHOLE
    return topics.Identity(card.formatted_name, addresses, card.id, card.organization, exact)
