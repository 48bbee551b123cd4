"""The provider, apart from the package's `__init__` so that tool modules can import it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_mail.settings import ImapSettings

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox


def connect(account: Account[ImapSettings]) -> Connection[Mailbox, None]:
    from davenport_mail.imap.pool import Pool
    from davenport_mail.imap.reader import Reader
    from davenport_mail.mailbox import Mailbox

    pool = Pool(account)
    return Connection(Mailbox(account, Reader(pool)))


provider = Provider("mail", prefix="IMAP_", settings=ImapSettings, connect=connect)
