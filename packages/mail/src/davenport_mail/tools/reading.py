"""Tools that read what messages hold."""

from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge, MaxLen

from davenport import Accounts, Paging
from davenport_mail.plugin import provider
from davenport_mail.results.reading import Read, Thread

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox

MAX_IDS = 25


@provider.read("mail_read", essential=True)
async def read(
    mails: Accounts[Mailbox],
    ids: Annotated[list[str], MaxLen(MAX_IDS)],
    quoted: Annotated[bool, "Keep quoted history"] = False,
    links: Annotated[bool, "Keep long link targets"] = False,
    html: bool = False,
    offset: Annotated[int, Ge(0)] = 0,
) -> Read:
    """Read messages' text and list their attachments. They stay unread."""
    from davenport_mail.reading import View, read_messages

    return await read_messages(mails, ids, View(quoted, links, html), offset)


@provider.read("mail_read_thread")
async def read_thread(mails: Accounts[Mailbox], id: str, paging: Paging) -> Thread:
    """Read a message's whole conversation from all folders, oldest first, without repeats."""
    from davenport_mail import locating, threads

    mail, place = await locating.locate(mails, id)
    return await threads.read_thread(mail, place, paging.default(MAX_IDS, chosen=True))
