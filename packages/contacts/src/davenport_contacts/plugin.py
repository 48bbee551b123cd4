"""The provider, on which the tool modules declare themselves."""

from __future__ import annotations

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_contacts.settings import CardDavSettings

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks


def connect(account: Account[CardDavSettings]) -> Connection[AddressBooks, None]:
    from davenport_contacts.books import AddressBooks

    return Connection(AddressBooks(account))


provider = Provider(
    "contacts",
    prefix="CARDDAV_",
    settings=CardDavSettings,
    connect=connect,
    status_alone="get_server_info",
)
