"""What contacts contribute to core's tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from davenport import topics
from davenport_contacts.plugin import provider

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks


@provider.answers(topics.STATUS)
async def status(books: AddressBooks, _: None) -> topics.Health:
    return await books.store.status()


@provider.answers(topics.SYNC)
async def sync(books: AddressBooks, progress: topics.Progress) -> None:
    await books.store.sync(progress)
