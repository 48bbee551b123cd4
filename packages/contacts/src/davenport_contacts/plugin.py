"""The provider, on which the tool modules declare themselves."""

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_contacts.settings import CardDavSettings

if TYPE_CHECKING:
    from davenport_contacts.books import AddressBooks
    from davenport_dav.writer import Writer


def connect(account: Account[CardDavSettings]) -> Connection[AddressBooks, Writer]:
    from davenport_contacts.books import AddressBooks
    from davenport_contacts.mirror.index import INDEX
    from davenport_dav import connection
    from davenport_dav.service import CARDDAV
    from davenport_dav.writer import Writer

    store, writer = connection.connect(account, CARDDAV, INDEX, Writer)
    return Connection(AddressBooks(store, account.settings), writer, store.allows)


provider = Provider(
    "contacts",
    prefix="CARDDAV_",
    settings=CardDavSettings,
    connect=connect,
    status_alone="get_server_info",
)
