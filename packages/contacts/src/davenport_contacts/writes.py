"""Describes each write to a contact, and the reverse of any write. Nothing here changes a thing."""

import asyncio
from collections.abc import Collection as Names
from collections.abc import Sequence
from itertools import chain

from davenport import (
    Accounts,
    Change,
    Conflict,
    Difference,
    Entry,
    InvalidInput,
    Own,
    counted,
)
from davenport_contacts.books import AddressBooks
from davenport_contacts.differences import differences
from davenport_contacts.fields import Amendments, Fields
from davenport_contacts.results import Remarks
from davenport_contacts.search.keys import keys_of
from davenport_contacts.vcard import whole
from davenport_contacts.vcard.editing import edit, named_in
from davenport_contacts.vcard.groups import conventions_of, members_of
from davenport_contacts.vcard.properties import card_in
from davenport_contacts.vcard.reading import read_searchable
from davenport_dav.collections import Item
from davenport_dav.components import Component, parse
from davenport_dav.destinations import collection_named
from davenport_dav.reversal import reverse
from davenport_dav.steps import Create, Delete, ItemStep, Move, Replace, moves

_STALE_NAME = Own("formatted_name still holds the old name. Set it too, if it should follow.")


async def create(
    accounts: Accounts[AddressBooks], book_name: str, fields: Fields, raw: str
) -> Change:
    if raw and named_in(fields):
        raise InvalidInput("Give either raw_vcard or contact fields, not both.")
    card = whole.from_text(raw) if raw else edit(whole.blank(), fields, ["formatted_name"])
    contact = read_searchable(card)
    keys = keys_of(contact)
    book, found = await asyncio.gather(
        collection_named(accounts, book_name), accounts.each(lambda each: each.lookalikes(keys))
    )
    for row, lookalike in chain(*found):
        if row.book == book.id and "uid" in lookalike.same:
            raise Conflict(f"That book has a card with this UID. Update {lookalike.id} instead.")
    return Change(
        "Create 1 contact",
        [Create(book, bytes(card))],
        about=contact.formatted_name,
        differences=differences(None, card),
        details=Remarks([lookalike for _, lookalike in chain(*found)]),
    )


async def update(
    accounts: Accounts[AddressBooks],
    id: str,
    fields: Fields,
    clear: Names[str],
    more: Amendments,
    raw: str,
) -> Change:
    if bool(raw) == bool(named_in(fields) or named_in(more) or clear):
        raise InvalidInput("Give either the fields to change, or raw_vcard.")
    item, card = await _contact(accounts, id)
    edited = whole.from_text(raw, replacing=card) if raw else edit(card, fields, clear, more)
    is_stale = not raw and _keeps_old_name(card, edited)
    remarks = Remarks(reminder=_STALE_NAME if is_stale else "")
    return replacement("contact", item, edited, differences(card, edited), remarks)


async def delete(accounts: Accounts[AddressBooks], id: str) -> Change:
    item, card = await _contact(accounts, id)
    return Change("Delete 1 contact", [Delete(item)], name_on(card), differences(card, None))


async def move(accounts: Accounts[AddressBooks], id: str, destination: str) -> Change:
    item, card = await _contact(accounts, id)
    book = await collection_named(accounts, destination, near=item.collection.account)
    if book.id == item.collection.id:
        return Change("Move 1 contact", [], details=Remarks(unchanged=True))
    return Change(
        "Move 1 contact to another address book",
        moves(item, book),
        name_on(card),
        [Difference("address_book", item.collection.name, book.name)],
    )


async def undo(accounts: Accounts[AddressBooks], entries: Sequence[Entry]) -> Change:
    reversed_steps = await reverse(lambda key: accounts.with_key(key).store, entries)
    steps = [step for step in reversed_steps if isinstance(step, ItemStep)]
    before = next((card_in(step.before) for step in steps if step.before), None)
    after = next((card_in(step.after) for step in steps if step.after), None)
    card = before or after
    assert card
    noun, suffix = ("group", "_group") if conventions_of(card) else ("contact", "")
    changed = differences(before, after) + member_counts(before, after)
    match steps:
        case [Replace()]:
            action, verb = f"Put back the earlier version of 1 {noun}", "update"
        case [Delete()]:
            action, verb = f"Delete 1 {noun}", "delete"
        case [Create()]:
            action, verb = f"Restore 1 deleted {noun}", "create"
        case [Move() as last] | [Create(), Delete() as last]:
            action, verb = f"Move 1 {noun} back to its earlier address book", "move"
            changed = [Difference("address_book", last.item.collection.name, _book_of(steps[0]))]
        case _:
            raise Conflict("That change cannot be undone as a whole.")
    return Change(action, steps, name_on(card), changed, acts_as=[f"contacts_{verb}{suffix}"])


def replacement(
    noun: str, item: Item, edited: Component, changed: Sequence[Difference], remarks: Remarks
) -> Change:
    """The item with its card replaced. Whatever else its file holds stays."""
    file = parse(item.data)
    (card, *_) = file.components("VCARD")
    data = bytes(file.replace(card, edited))
    if data == item.data:
        return Change(f"Change 1 {noun}", [], details=Remarks(unchanged=True))
    which = f" ({', '.join(each.field for each in changed)})" if changed else ""
    steps = [Replace(item, data)]
    return Change(f"Change 1 {noun}{which}", steps, name_on(card), changed, details=remarks)


def name_on(card: Component) -> str:
    return read_searchable(card).formatted_name


def member_counts(before: Component | None, after: Component | None) -> list[Difference]:
    old, new = (members_of(card) if card else [] for card in (before, after))
    texts = (counted(len(members), "member") if members else "" for members in (old, new))
    return [Difference("members", *texts)] if old != new else []


async def _contact(accounts: Accounts[AddressBooks], id: str) -> tuple[Item, Component]:
    item, card = await accounts.find(lambda each: each.card(id, whole=True))
    if conventions_of(card):
        raise InvalidInput("That id is a group's. Groups have tools of their own.")
    return item, card


def _book_of(step: ItemStep) -> str:
    assert isinstance(step, Create | Move)
    return step.collection.name


def _keeps_old_name(before: Component, after: Component) -> bool:
    old, new = read_searchable(before), read_searchable(after)
    return old.name != new.name and old.formatted_name == new.formatted_name
