"""Tools for groups of contacts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

from annotated_types import MaxLen

from davenport import Accounts, Asks, Change, Paging
from davenport_contacts.fields import Note, Short
from davenport_contacts.pages import limited, page_of
from davenport_contacts.plugin import provider
from davenport_contacts.results import Group, Groups, OneGroup
from davenport_dav.naming import Selection

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks

MAX_UNRESOLVED = 100

Members = Annotated[Sequence[Short], MaxLen(500)]


@provider.read("contacts_list_groups", alone="list_groups")
async def list_groups(
    accounts: Accounts[AddressBooks], paging: Paging, address_books: Sequence[str] = ()
) -> Groups:
    """List contact groups."""
    paging = limited(paging, accounts)
    with Selection(address_books) as within:
        found = await accounts.each(
            lambda each: each.by_name(within, paging, people=False, groups=True)
        )
    page = page_of(found, paging)
    groups = [
        Group(
            row.summary.id, row.summary.formatted_name, row.members or 0, row.summary.address_book
        )
        for row in page.items
    ]
    return Groups(page.showing(groups))


@provider.read("contacts_get_group", alone="get_group")
async def get_group(accounts: Accounts[AddressBooks], id: str, paging: Paging) -> OneGroup:
    """Get a group and its members."""
    from davenport_contacts.vcard.groups import members_of
    from davenport_contacts.vcard.reading import read_searchable

    found = await accounts.find(lambda each: each.group(id))
    card, references = read_searchable(found.card), members_of(found.card)
    page = limited(paging, accounts).cut(found.members.values(), key=lambda row: row.key)
    unresolved = [each for each in references if each not in found.members]
    return OneGroup(
        Group(id, card.formatted_name, len(references), found.book.name, card.note),
        page.showing([row.summary for row in page.items]),
        () if paging.after else unresolved[:MAX_UNRESOLVED],
    )


@provider.write("contacts_create_group", alone="create_group")
async def create_group(
    accounts: Accounts[AddressBooks],
    name: Short,
    address_book: str = "",
    note: Note = "",
    members: Members = (),
) -> Change:
    """Create a group. Members are ids of contacts in its address book."""
    from davenport_contacts import group_writes

    return await group_writes.create(accounts, address_book, name, note, members)


@provider.write("contacts_update_group", alone="update_group", asks=Asks.CONFIRM)
async def update_group(
    accounts: Accounts[AddressBooks],
    id: str,
    name: Short = "",
    note: Note = "",
    add_members: Members = (),
    remove_members: Members = (),
    set_members: Members = (),
    clear: Sequence[Literal["note", "set_members"]] = (),
) -> Change:
    """Change a group's name, note or members (contact ids)."""
    from davenport_contacts import group_writes

    return await group_writes.update(
        accounts,
        id,
        name=name,
        note=note if note or "note" in clear else None,
        add=add_members,
        remove=remove_members,
        only=set_members if set_members or "set_members" in clear else None,
    )


@provider.write("contacts_delete_group", alone="delete_group", asks=Asks.CONFIRM)
async def delete_group(accounts: Accounts[AddressBooks], id: str) -> Change:
    """Delete a group, but not its members."""
    from davenport_contacts import group_writes

    return await group_writes.delete(accounts, id)
