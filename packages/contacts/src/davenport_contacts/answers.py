"""What contacts contribute to core's tools, and tell other providers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from typing import TYPE_CHECKING

from davenport import Accounts, InvalidInput, Paging, topics
from davenport_contacts.model import Contact, Summary
from davenport_contacts.pages import contacts_of, page_of
from davenport_contacts.plugin import provider
from davenport_contacts.results import Birthday

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks

_BRIEFING_DAYS = 7
_BRIEFING_BIRTHDAYS = 5


@dataclass(frozen=True)
class Soon:
    birthdays: Sequence[Birthday]
    more_birthdays: int | None


@dataclass(frozen=True)
class Hits:
    contacts: Sequence[Summary]
    contacts_approximate: bool = False


@dataclass(frozen=True)
class Card:
    contact: Contact | None


@dataclass(frozen=True)
class Acquaintance:
    contact_id: str
    formatted_name: str
    organization: str


@provider.answers(topics.STATUS)
async def status(books: AddressBooks, _: None) -> topics.Health:
    return await books.store.status()


@provider.answers(topics.SYNC)
async def sync(books: AddressBooks, progress: topics.Progress) -> None:
    await books.store.sync(progress)


@provider.answers(topics.CHANGES, needs="contacts_list_changes")
async def changes(books: AddressBooks, since: topics.Since) -> topics.Feed:
    return await books.changes(since)


@provider.answers(topics.BRIEFING, needs="contacts_birthdays")
async def briefing(accounts: Accounts[AddressBooks], day: date) -> Soon:
    from davenport_contacts.birthdays import birthday_of

    paging = Paging(_BRIEFING_BIRTHDAYS)
    found = await accounts.each(lambda each: each.birthdays(day, _BRIEFING_DAYS, paging))
    page = page_of(found, paging)
    soon = [replace(birthday_of(row, day), birthday=None) for row in page.items]
    return Soon(soon, (page.total or 0) - len(soon) or None)


@provider.answers(topics.SEARCH, needs="contacts_search")
async def search(accounts: Accounts[AddressBooks], asked: topics.Search) -> Hits:
    paging = Paging(asked.limit)
    try:
        found = await accounts.each(lambda each: each.search(asked.query, paging))
    except InvalidInput:  # A whole sentence, which no card would match.
        return Hits(())
    hits = contacts_of(found, paging)
    return Hits(hits.contacts.items, hits.approximate)


@provider.answers(topics.IDENTIFY, needs="contacts_search")
async def identify(accounts: Accounts[AddressBooks], query: str) -> Sequence[topics.Identity]:
    from davenport_contacts import identifying

    found = await accounts.each(lambda each: identifying.identify(each.store, query))
    return identifying.likeliest(list(chain(*found)), query)


@provider.answers(topics.PERSON, needs="contacts_get")
async def person(accounts: Accounts[AddressBooks], someone: topics.Identity) -> Card:
    from davenport_contacts.vcard.reading import shortened

    known = {} if someone.contact_id else await _known(accounts, someone.addresses)
    if not (id := someone.contact_id or next((each.contact_id for each in known.values()), "")):
        return Card(None)
    contact = await accounts.find(lambda each: each.contact(id))
    return Card(replace(contact, note=shortened(contact.note), other=(), uid=""))


@provider.answers(topics.ACQUAINTANCES, needs="contacts_search")
async def acquaintances(
    accounts: Accounts[AddressBooks], addresses: Sequence[str]
) -> Mapping[str, object]:
    return await _known(accounts, addresses)


async def _known(
    accounts: Accounts[AddressBooks], addresses: Sequence[str]
) -> dict[str, Acquaintance]:
    """An address that people of different names share tells nobody's name."""
    from davenport_contacts.identifying import by_address

    found = await accounts.each(lambda each: by_address(each.store, addresses))
    known = {}
    for address in addresses:
        cards = [row.summary for each in found for row in each.get(address.lower(), ())]
        if len({card.formatted_name for card in cards}) == 1:
            card = cards[0]
            known[address] = Acquaintance(card.id, card.formatted_name, card.organization)
    return known
