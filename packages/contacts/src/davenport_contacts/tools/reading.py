"""Tools that list, find and show contacts."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge, Le, MaxLen

from davenport import (
    Accounts,
    Image,
    InvalidInput,
    NotFound,
    Own,
    Paging,
    TooLarge,
    excerpt,
    fold,
    topics,
)
from davenport_contacts.model import SearchField
from davenport_contacts.pages import contacts_of, limited, page_of
from davenport_contacts.plugin import provider
from davenport_contacts.results import (
    Birthdays,
    Books,
    Changes,
    Contacts,
    Duplicates,
    Export,
    OneContact,
    Portrait,
)
from davenport_dav.naming import Selection

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks

MAX_PHOTO_BYTES = 4_000_000
_NOT_SHOWN = {
    "inline": "The photo is not a JPEG, PNG, GIF or WebP image.",
    "linked": "The card only links to its photo, and links are never fetched.",
    "damaged": "The photo's data is damaged.",
}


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


@provider.read("contacts_get_photo", alone="get_contact_photo")
async def get_photo(accounts: Accounts[AddressBooks], id: str) -> Portrait:
    """Show a contact's photo."""
    from davenport_contacts.vcard.photos import read_photo

    item, card = await accounts.find(lambda each: each.card(id))
    photo, content = read_photo(card)
    if not photo:
        raise NotFound("That contact has no photo.")
    if content and len(content) > MAX_PHOTO_BYTES:
        raise TooLarge(f"The photo is larger than {MAX_PHOTO_BYTES // 10**6} MB.")
    if content and photo.type:
        return Portrait(item.id, photo, Image(photo.type, content))
    return Portrait(item.id, photo, None, Own(_NOT_SHOWN[photo.kind]))


@provider.read("contacts_export", alone="export_contacts")
async def export(
    accounts: Accounts[AddressBooks],
    paging: Paging,
    ids: Annotated[Sequence[str], MaxLen(100)] = (),
    address_book: str = "",
) -> Export:
    """Get exact vCard text, for either ids or an address book."""
    from davenport_contacts import exporting

    if bool(ids) == bool(address_book.strip()):
        raise InvalidInput("Give either ids or address_book.")
    if ids:
        return Export(await exporting.of_ids(accounts, ids, paging))
    return Export(await exporting.of_book(accounts, address_book, paging))


@provider.read("contacts_list_changes", alone="list_changes")
async def list_changes(
    accounts: Accounts[AddressBooks],
    address_book: str = "",
    sync_token: str = "",
    limit: Annotated[int, Ge(1), Le(500)] | None = None,
) -> Changes:
    """Contacts added, changed or removed since a sync_token; without one, all. Call again with the
    new token while `more`."""
    from davenport_dav.destinations import collection_named

    books = next(iter(accounts))
    if len(accounts) > 1:
        books = accounts.with_key((await collection_named(accounts, address_book)).account)
    since = topics.Since(sync_token.strip() or None, limit or books.limited(Paging()).limit)
    with Selection([address_book]) as within:
        feed = await books.changes(since, within, everything=True)
    added, changed, removed = (
        [each.item for each in feed.changes if each.change == kind]
        for kind in ("added", "changed", "removed")
    )
    return Changes(added, changed, removed, len(feed.changes), feed.position, feed.more, feed.reset)


@provider.read("contacts_birthdays")
async def birthdays(
    accounts: Accounts[AddressBooks], paging: Paging, days: Annotated[int, Ge(0), Le(366)] = 30
) -> Birthdays:
    """Birthdays from today to `days` ahead, soonest first."""
    from davenport_contacts.birthdays import birthday_of

    today = accounts.context.now().date()
    page = page_of(await accounts.each(lambda each: each.birthdays(today, days, paging)), paging)
    return Birthdays(page.showing([birthday_of(row, today) for row in page.items]))


@provider.read("contacts_find_duplicates")
async def find_duplicates(
    accounts: Accounts[AddressBooks], paging: Paging, address_books: Sequence[str] = ()
) -> Duplicates:
    """Contacts that share a name, email or phone, likeliest duplicates first."""
    with Selection(address_books) as within:
        found = await accounts.each(lambda each: each.duplicates(within, paging))
    keyed = (pair for pairs, _ in found for pair in pairs)
    page = paging.cut(keyed, key=lambda pair: pair[0], total=sum(total for _, total in found))
    return Duplicates(page.showing([candidate for _, candidate in page.items]))
