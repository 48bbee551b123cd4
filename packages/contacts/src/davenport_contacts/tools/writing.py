"""Tools that create, change, move and delete a contact."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, Asks, Change, Entry, Spread
from davenport_contacts.fields import Amendments, FieldName, Fields, RawCard
from davenport_contacts.plugin import provider

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks


@provider.write("contacts_create", alone="create_contact", essential=True)
async def create(
    accounts: Accounts[AddressBooks],
    fields: Annotated[Fields, Spread],
    address_book: str = "",
    raw_vcard: RawCard = "",
) -> Change:
    """Create a contact from fields or raw_vcard. Reports likely duplicates."""
    from davenport_contacts import writes

    return await writes.create(accounts, address_book, fields, raw_vcard)


@provider.write("contacts_update", alone="update_contact", asks=Asks.CONFIRM, essential=True)
async def update(
    accounts: Accounts[AddressBooks],
    id: str,
    fields: Annotated[Fields, Spread],
    more: Annotated[Amendments, Spread],
    clear: Sequence[FieldName] = (),
    raw_vcard: RawCard = "",
) -> Change:
    """Change only the given fields; to rename, give formatted_name and the name parts. A list
    replaces the old one, and raw_vcard the whole card."""
    from davenport_contacts import writes

    return await writes.update(accounts, id, fields, clear, more, raw_vcard)


@provider.write("contacts_delete", alone="delete_contact", asks=Asks.CONFIRM)
async def delete(accounts: Accounts[AddressBooks], id: str) -> Change:
    """Delete a contact."""
    from davenport_contacts import writes

    return await writes.delete(accounts, id)


@provider.write("contacts_move", alone="move_contact", asks=Asks.CONFIRM)
async def move(accounts: Accounts[AddressBooks], id: str, destination: str) -> Change:
    """Move a contact to another address book. Its id changes."""
    from davenport_contacts import writes

    return await writes.move(accounts, id, destination)


@provider.undo
async def undo(accounts: Accounts[AddressBooks], entries: Sequence[Entry]) -> Change:
    from davenport_contacts import writes

    return await writes.undo(accounts, entries)
