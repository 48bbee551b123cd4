"""Tools that list, find and show contacts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from annotated_types import MaxLen

from davenport import Accounts, Paging, excerpt, fold
from davenport_contacts.model import SearchField
from davenport_contacts.pages import contacts_of, limited
from davenport_contacts.plugin import provider
from davenport_contacts.results import Books, Contacts, OneContact
from davenport_dav.collections import Selection

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks


@provider.read("contacts_list_books", alone="list_address_books", essential_alone=True)
async def list_books(accounts: Accounts[AddressBooks]) -> Books:
    """List the address books."""
    books = list(chain(*await accounts.each(lambda each: each.books())))
    everything = Paging(len(books), chosen=True)
    return Books(everything.cut(books, key=lambda book: (fold(book.name), book.id)))


@provider.read("contacts_list", alone="list_contacts", essential_alone=True)
async def list_contacts(
    accounts: Accounts[AddressBooks],
    paging: Paging,
    address_books: Sequence[str] = (),
    include_groups: bool = False,
) -> Contacts:
    """List contacts by name, in short."""
    paging = limited(paging, accounts)
    with Selection(address_books) as within:
        found = await accounts.each(
            lambda each: each.by_name(within, paging, groups=include_groups)
        )
    return contacts_of(found, paging)


@provider.read("contacts_search", alone="search_contacts", essential=True)
async def search(
    accounts: Accounts[AddressBooks],
    query: Annotated[str, MaxLen(256)],
    paging: Paging,
    fields: Sequence[SearchField] = (),
    address_books: Sequence[str] = (),
) -> Contacts:
    """Find contacts by name, email, phone or company, best first. Forgives word order, accents,
    a typo and phone formats. Titles, notes and categories need `fields`."""
    paging = limited(paging, accounts)
    with Selection(address_books) as within:
        found = await accounts.each(lambda each: each.search(query, paging, fields, within))
    return contacts_of(found, paging)


@provider.read("contacts_get", alone="get_contact", essential=True, card=True)
async def get(
    accounts: Accounts[AddressBooks], id: str, offset: Annotated[int, "Into a long note"] = 0
) -> OneContact:
    """Get a contact's whole card."""
    contact = await accounts.find(lambda each: each.contact(id))
    note = excerpt(contact.note, offset)
    return OneContact(replace(contact, note=note.text), note.next_offset)
