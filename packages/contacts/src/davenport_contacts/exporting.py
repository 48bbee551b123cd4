"""Cards as the server stores them, a page at a time."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain

from davenport import Accounts, Exact, NotFound, Page, Paging, report_gap
from davenport_contacts.books import AddressBooks
from davenport_contacts.pages import limited, page_of
from davenport_contacts.results import Exported
from davenport_contacts.vcard.whole import as_text
from davenport_dav.naming import Selection

PAGE_BYTES = 200_000
"""Whatever the limit, a page ends with the card that takes it past this: photos are large."""


async def of_ids(
    accounts: Accounts[AddressBooks], ids: Sequence[str], paging: Paging
) -> Page[Exported]:
    places = {id: place for place, id in enumerate(ids)}
    page = paging.default(len(ids), chosen=True).cut(places, key=lambda id: (places[id],))
    cards = await _fetch(accounts, page.items)
    if missing := [id for id in page.items if id not in cards]:
        raise NotFound(f"No contact has the id {missing[0]}. It may have moved; search for it.")
    return _filled(page, cards)


async def of_book(accounts: Accounts[AddressBooks], name: str, paging: Paging) -> Page[Exported]:
    paging = limited(paging, accounts)
    with Selection([name]) as within:
        found = await accounts.each(lambda each: each.by_name(within, paging, groups=True))
    rows = page_of(found, paging)
    page = rows.showing([row.summary.id for row in rows.items])
    cards = await _fetch(accounts, page.items)
    if len(cards) < len(page.items):
        report_gap("A card was removed while this page was being fetched.")
    return _filled(page, cards)


async def _fetch(accounts: Accounts[AddressBooks], ids: Sequence[str]) -> dict[str, bytes]:
    found = await accounts.each(lambda each: each.store.items(ids, whole=True))
    return {item.id: item.data for item in chain(*found)}


def _filled(page: Page[str], cards: dict[str, bytes]) -> Page[Exported]:
    sizes = accumulate(len(cards.get(id, b"")) for id in page.items)
    ids = page.items[: 1 + sum(size < PAGE_BYTES for size in sizes)]
    keys = page.keys[: len(ids)]
    page = replace(page, keys=keys, more=page.more or len(ids) < len(page.items))
    return page.showing([Exported(id, Exact(as_text(cards.get(id, b"")))) for id in ids])
