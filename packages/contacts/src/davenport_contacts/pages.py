"""One page out of what several accounts found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from davenport import Accounts, Page, Paging
from davenport_contacts.results import Contacts

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks
    from davenport_contacts.mirror.listing import Row, Rows


def limited(paging: Paging, accounts: Accounts[AddressBooks]) -> Paging:
    """With the smallest of the accounts' default limits."""
    return min((books.limited(paging) for books in accounts), key=lambda each: each.limit)


def page_of(found: Sequence[Rows], paging: Paging) -> Page[Row]:
    rows = (row for each in found for row in each.rows)
    return paging.cut(rows, key=lambda row: row.key, total=sum(each.total for each in found))


def contacts_of(found: Sequence[Rows], paging: Paging) -> Contacts:
    """Guesses are dropped if any account has a real match."""
    certain = [each for each in found if each.total and not each.approximate]
    page = page_of(certain or found, paging)
    summaries = page.showing([row.summary for row in page.items])
    return Contacts(summaries, approximate=bool(page.total) and not certain)
