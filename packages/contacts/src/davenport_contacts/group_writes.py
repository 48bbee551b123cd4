"""Describes each write to a group."""

from collections.abc import Sequence

from davenport import Accounts, Change, Difference, InvalidInput, NotFound
from davenport_contacts.books import AddressBooks, require_group
from davenport_contacts.differences import differences
from davenport_contacts.model import Contact
from davenport_contacts.results import Remarks
from davenport_contacts.vcard.groups import members_of, plain_uid
from davenport_contacts.vcard.membership import blank_group, edit_group
from davenport_contacts.vcard.properties import card_in
from davenport_contacts.vcard.reading import read_searchable
from davenport_contacts.writes import member_counts, name_on, replacement
from davenport_dav.collections import Collection, Item
from davenport_dav.components import Component
from davenport_dav.destinations import collection_named
from davenport_dav.steps import Create, Delete


async def create(
    accounts: Accounts[AddressBooks], book_name: str, name: str, note: str, members: Sequence[str]
) -> Change:
    if not name:
        raise InvalidInput("A group needs a name.")
    book = await collection_named(accounts, book_name)
    books = accounts.with_key(book.account)
    uids = [contact.uid for contact in await _joining(books, book, members)]
    card = edit_group(blank_group(await books.convention(book)), name=name, note=note, add=uids)
    return Change("Create 1 group", [Create(book, bytes(card))], name, differences(None, card))


async def update(
    accounts: Accounts[AddressBooks],
    id: str,
    *,
    name: str,
    note: str | None,
    add: Sequence[str],
    remove: Sequence[str],
    only: Sequence[str] | None,
) -> Change:
    """`only`, unless None, is to be the whole membership."""
    if only is not None and (add or remove):
        raise InvalidInput("set_members excludes add_members and remove_members.")
    if not (name or add or remove) and note is None and only is None:
        raise InvalidInput("Give something to change. To empty the group, clear set_members.")
    item, card = await _group(accounts, id)
    books = accounts.with_key(item.collection.account)
    known = (await books.membership(item, card)).members
    references = {each: each for each in members_of(card)}
    references |= {row.summary.id: reference for reference, row in known.items()}
    if strangers := [each for each in remove if each not in references]:
        raise NotFound(f"{strangers[0]} is not a member of that group.")
    if both := set(add) & set(remove):
        raise InvalidInput(f"{min(both)} is both added and removed. Choose one.")

    wanted = add if only is None else only
    joining = await _joining(books, item.collection, [id for id in wanted if id not in references])
    staying = {references[each] for each in wanted if each in references}
    leaving = [references[each] for each in remove]
    if only is not None:
        leaving = [each for each in members_of(card) if each not in staying]
    uids = [contact.uid for contact in joining]
    edited = edit_group(card, name=name, note=note, add=uids, remove=leaving)

    names = {plain_uid(each): row.summary.formatted_name for each, row in known.items()}
    names |= {plain_uid(contact.uid): contact.formatted_name for contact in joining}
    changed = [each for each in differences(card, edited) if each.field != "name"]
    changed += _member_differences(card, edited, names)
    return replacement("group", item, edited, changed, Remarks())


async def delete(accounts: Accounts[AddressBooks], id: str) -> Change:
    item, card = await _group(accounts, id)
    changed = differences(card, None) + member_counts(card, None)
    return Change(
        "Delete 1 group", [Delete(item)], name_on(card), changed, caveat="Its members stay."
    )


async def _group(accounts: Accounts[AddressBooks], id: str) -> tuple[Item, Component]:
    item, card = await accounts.find(lambda each: each.card(id, whole=True))
    require_group(card)
    return item, card


async def _joining(books: AddressBooks, book: Collection, ids: Sequence[str]) -> list[Contact]:
    items = {item.id: item for item in await books.store.items(list(dict.fromkeys(ids)))}
    contacts = []
    for id in ids:
        if not (item := items.get(id)):
            raise NotFound(f"No contact of that account has the id {id}.")
        if item.collection.id != book.id:
            # Other programs look for members only there.
            raise InvalidInput(f"{id} is not in the group's address book. Move it there first.")
        contact = read_searchable(card_in(item.data))
        if contact.group or not contact.uid or not contact.uid.isprintable():
            raise InvalidInput(f"{id} cannot be a member: it is a group, or has no usable UID.")
        contacts.append(contact)
    return contacts


def _member_differences(
    before: Component, after: Component, names: dict[str, str]
) -> list[Difference]:
    old, new = ({plain_uid(each): each for each in members_of(card)} for card in (before, after))
    left = "\n".join(names.get(uid, old[uid]) for uid in old if uid not in new)
    joined = "\n".join(names.get(uid, new[uid]) for uid in new if uid not in old)
    rows = [Difference("members removed", before=left), Difference("members added", after=joined)]
    return [row for row in rows if row.before or row.after]
