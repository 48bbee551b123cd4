"""The provider, apart from the package's `__init__` so that tool modules can import it."""

from typing import TYPE_CHECKING

from davenport import Account, Connection, Provider
from davenport_mail.settings import ImapSettings

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox
    from davenport_mail.triage.steps import MailWriter


def connect(account: Account[ImapSettings]) -> Connection[Mailbox, MailWriter]:
    from davenport_mail.imap.pool import Pool
    from davenport_mail.imap.reader import Reader
    from davenport_mail.imap.writer import Writer
    from davenport_mail.mailbox import Mailbox
    from davenport_mail.triage.steps import MailWriter

    pool = Pool(account)
    mail = Mailbox(account, Reader(pool))
    return Connection(
        mail, MailWriter(Writer(pool), mail), lambda names: mail.allowed.admits(names.split("\n"))
    )


provider = Provider("mail", prefix="IMAP_", settings=ImapSettings, connect=connect)
