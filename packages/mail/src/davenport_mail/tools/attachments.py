"""Tools that open, save and stage files."""

from typing import TYPE_CHECKING, Annotated

from annotated_types import Ge, MaxLen

from davenport import Accounts, Change, topics
from davenport_mail.plugin import provider
from davenport_mail.results.reading import Opened
from davenport_mail.tools.reading import MAX_IDS

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox


@provider.read("mail_get_attachment")
async def get_attachment(
    mails: Accounts[Mailbox], id: str, offset: Annotated[int, Ge(0)] = 0
) -> Opened:
    """Read an attachment: the text of a PDF, office file, invitation or message, or an image."""
    from davenport_mail.attachments import open_attachment

    return await open_attachment(mails, id, offset)


@provider.write("mail_save_attachment")
async def save_attachment(
    mails: Accounts[Mailbox], ids: Annotated[list[str], MaxLen(MAX_IDS)]
) -> Change:
    """Save attachments to the person's files folder."""
    from davenport_mail.files import save

    return await save(mails, ids)


@provider.write("mail_stage_attachment")
async def stage_attachment(mails: Accounts[Mailbox], name: str, content: str = "") -> Change:
    """Get an id to attach to a draft: for a file in the files folder, or for text `content`."""
    from davenport_mail.files import stage

    return stage(mails, name, content)


@provider.answers(topics.FILE, needs="mail_get_attachment")
async def file(mails: Accounts[Mailbox], id: str) -> topics.File | None:
    from davenport_mail.attachments import fetch_attachment, is_attachment_id

    return (await fetch_attachment(mails, id)).file if is_attachment_id(id) else None
