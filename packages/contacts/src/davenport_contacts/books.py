"""One account's address books, as far as reading them goes."""

from collections.abc import Sequence
from dataclasses import replace

from davenport import Account, Paging
from davenport_contacts.mirror import listing
from davenport_contacts.mirror.index import INDEX
from davenport_contacts.mirror.listing import Rows
from davenport_contacts.model import Contact, SearchField
from davenport_contacts.results import Book
from davenport_contacts.search.query import plan
from davenport_contacts.settings import CardDavSettings
from davenport_contacts.vcard.properties import card_in
from davenport_contacts.vcard.reading import read_contact
from davenport_dav.collections import Selection
from davenport_dav.service import CARDDAV
from davenport_dav.store import Store


class AddressBooks:
    def __init__(self, account: Account[CardDavSettings]) -> None:
        self._settings = account.settings
        self.store = Store(account, CARDDAV, INDEX, allowed=account.settings.addressbooks)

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

    async def contact(self, id: str) -> Contact:
        item = await self.store.item(id)
        return replace(
            read_contact(card_in(item.data)), id=item.id, address_book=item.collection.name
        )
