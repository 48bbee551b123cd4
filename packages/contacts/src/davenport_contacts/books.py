"""One account's address books, as far as reading them goes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import TYPE_CHECKING

from davenport import InvalidInput, Paging, topics
from davenport_contacts.birthdays import days_ahead
from davenport_contacts.duplicates import CROWD, clusters, likenesses
from davenport_contacts.mirror import listing, relations
from davenport_contacts.mirror.listing import Row, Rows
from davenport_contacts.model import Contact, SearchField
from davenport_contacts.results import Book, Candidate, Lookalike
from davenport_contacts.search.keys import Key
from davenport_contacts.search.query import plan
from davenport_contacts.settings import CardDavSettings
from davenport_contacts.vcard.groups import APPLE, STANDARD, Convention, conventions_of, members_of
from davenport_contacts.vcard.properties import card_in
from davenport_contacts.vcard.reading import read_contact
from davenport_dav.collections import Collection, Item
from davenport_dav.components import Component
from davenport_dav.naming import Selection
from davenport_dav.store import Scope, Store

if TYPE_CHECKING:
    from davenport import Database

_CARDS_IN_CANDIDATE = 10
_LOOKALIKES = 5


@dataclass(frozen=True)
class Membership:
    card: Component
    book: Collection
    members: dict[str, Row]
    """By reference, those that mean a card inside the allow-list."""


class AddressBooks:
    def __init__(self, store: Store, settings: CardDavSettings) -> None:
        self.store = store
        self._settings = settings

    def limited(self, paging: Paging) -> Paging:
        is_set = "max_contacts" in self._settings.model_fields_set
        return paging.default(self._settings.max_contacts, chosen=is_set)

    async def books(self) -> list[Book]:
        counts, collections = await self.store.read(
            lambda db, scope: (listing.count_by_book(db, scope), scope.collections)
        )
        books = []
        for book in collections.values():
            people, groups = counts.get(book.id, (0, 0))
            described = Book(
                book.id, book.name, book.path, book.description, people, groups or None
            )
            books.append(replace(described, read_only=book.read_only, default=book.default))
        return books

    async def by_name(
        self, within: Selection, paging: Paging, *, people: bool = True, groups: bool = False
    ) -> Rows:
        return await self.store.read(
            lambda db, scope: listing.by_name(db, scope, paging, people=people, groups=groups),
            within=within,
        )

    async def search(
        self,
        query: str,
        paging: Paging,
        fields: Sequence[SearchField] = (),
        within: Selection | None = None,
    ) -> Rows:
        wanted = plan(query, fields)
        return await self.store.read(
            lambda db, scope: listing.matching(db, scope, paging, wanted), within=within
        )

    async def card(self, id: str, *, whole: bool = False) -> tuple[Item, Component]:
        item = await self.store.item(id.strip(), whole=whole)
        return item, _readable(item.data)

    async def contact(self, id: str) -> Contact:
        item, card = await self.card(id)
        return replace(read_contact(card), id=item.id, address_book=item.collection.name)

    async def birthdays(
        self, start: date, days: int, paging: Paging, within: Selection | None = None
    ) -> Rows:
        ahead = days_ahead(start, days)
        return await self.store.read(
            lambda db, scope: listing.by_birthday(db, scope, paging, ahead), within=within
        )

    async def changes(
        self, since: topics.Since, within: Selection | None = None, *, everything: bool = False
    ) -> topics.Feed:
        names = relations.names_of
        return await self.store.changes(since, names, within=within, everything=everything)

    async def duplicates(
        self, within: Selection, paging: Paging
    ) -> tuple[list[tuple[tuple[object, ...], Candidate]], int]:
        """One more than a page of candidates with their sort keys, and how many there are."""
        account = self.store.key[:4]

        def read(
            db: Database, scope: Scope
        ) -> tuple[list[tuple[tuple[object, ...], Candidate]], int]:
            found = clusters(relations.shared_keys(db, scope))
            page = replace(paging, limit=paging.limit + 1).cut(
                found, key=lambda each: (each.doubt, account, *each.items[:CROWD])
            )
            candidates = []
            for cluster in page.items:
                rows = listing.of_items(db, scope, cluster.items[:_CARDS_IN_CANDIDATE]).values()
                shown = [row.summary for row in sorted(rows, key=lambda row: row.key)]
                left_out = len(cluster.items) - len(shown)
                candidates.append(Candidate(cluster.same, shown, left_out or None))
            return list(zip(page.keys, candidates, strict=True)), len(found)

        return await self.store.read(read, within=within)

    async def lookalikes(self, keys: Iterable[Key]) -> list[tuple[Row, Lookalike]]:
        """The cards that share some of these keys, the likeliest first."""

        def read(db: Database, scope: Scope) -> list[tuple[Row, Lookalike]]:
            found = likenesses(relations.holders(db, scope, keys))[:_LOOKALIKES]
            rows = listing.of_items(db, scope, [cluster.items[0] for cluster in found]).values()
            return [
                (row, Lookalike(row.summary.id, row.summary.formatted_name, cluster.same))
                for row, cluster in zip(rows, found, strict=True)
            ]

        return await self.store.read(read)

    async def group(self, id: str) -> Membership:
        def read(db: Database, scope: Scope) -> Membership | None:
            if not (stored := relations.stored_card(db, scope, id)):
                return None
            return _membership(db, scope, scope.collections[stored[0]], _readable(stored[1]))

        # A mirror that is still filling may lack the card.
        found = await self.store.read(read) or await self.membership(*await self.card(id))
        require_group(found.card)
        return found

    async def membership(self, item: Item, card: Component) -> Membership:
        return await self.store.read(
            lambda db, scope: _membership(db, scope, item.collection, card)
        )

    async def convention(self, book: Collection) -> Convention:
        """That of the book's groups or, if it has none, the one that suits most of its cards."""

        def is_standard(db: Database, scope: Scope) -> bool | None:
            groups = relations.mostly_standard(db, scope, groups=True)
            return relations.mostly_standard(db, scope, groups=False) if groups is None else groups

        return (
            STANDARD if await self.store.read(is_standard, within=Selection([book.id])) else APPLE
        )


def require_group(card: Component) -> None:
    if not conventions_of(card):
        raise InvalidInput("That id is a contact's, not a group's.")


def _membership(db: Database, scope: Scope, book: Collection, card: Component) -> Membership:
    return Membership(card, book, relations.members(db, scope, book.id, members_of(card)))


def _readable(data: bytes) -> Component:
    try:
        return card_in(data)
    except ValueError as error:
        raise InvalidInput(f"{error} Use another program for it.") from None
