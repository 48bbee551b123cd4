"""The provider, and how it connects an account."""

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_passwords.settings import VaultSettings

if TYPE_CHECKING:
    from davenport_passwords.vault import Vault
    from davenport_passwords.writer import Writer


def connect(account: Account[VaultSettings]) -> Connection[Vault, Writer]:
    from davenport_passwords.client import Client
    from davenport_passwords.session import Session
    from davenport_passwords.vault import Vault
    from davenport_passwords.writer import Writer

    client = Client(account)
    session = Session(account, client)
    vault = Vault(account, session)
    return Connection(vault, Writer(client, session, vault))


provider = Provider(
    "passwords",
    connect=connect,
    settings=VaultSettings,
    prefix="NEXTCLOUD_",
    filter_prefix="PASSWORDS_",
    status_alone="ping",
)
