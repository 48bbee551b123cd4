"""Tools that write drafts. Sending is left to the person."""

from typing import TYPE_CHECKING, Annotated

from davenport import Accounts, Asks, Change, Spread
from davenport_mail.drafts.request import Request
from davenport_mail.plugin import provider

if TYPE_CHECKING:
    from davenport_mail.mailbox import Mailbox


@provider.write("mail_draft", sometimes_asks=True, essential=True)
async def draft(mails: Accounts[Mailbox], request: Annotated[Request, Spread]) -> Change:
    """Save a draft for the person to send. A reply or forward gets its subject, quote and
    recipients or attachments by itself. `id` edits a draft, keeping what is not named.
    """
    from davenport_mail.drafts.saving import save_draft

    return await save_draft(mails, request)


@provider.write("mail_delete_draft", asks=Asks.CONFIRM)
async def delete_draft(mails: Accounts[Mailbox], id: str) -> Change:
    """Move a draft to the trash."""
    from davenport_mail.drafts.saving import discard_draft

    return await discard_draft(mails, id)
